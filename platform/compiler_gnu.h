/* platform/compiler.h for gcc and clang. */
#ifndef LULL_PLATFORM_COMPILER_GNU_H
#define LULL_PLATFORM_COMPILER_GNU_H

#define LULL_THREAD_LOCAL _Thread_local
#define LULL_NOINLINE __attribute__((noinline))
#define LULL_INLINE static inline __attribute__((always_inline))
#define LULL_NORETURN __attribute__((noreturn))
#define LULL_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define LULL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LULL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Any address will do, even NULL. */
static inline void lull__prefetch(const void *address)
{
    __builtin_prefetch(address);
}

/* One step of a spin. */
static inline void lull__pause(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

/* The index of a set bit; `bits` is not zero. */
static inline unsigned lull__lowest_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

static inline unsigned lull__highest_bit(uint64_t bits)
{
    return 63U - (unsigned)__builtin_clzll(bits);
}

static inline int32_t lull__load(const lull__atomic *atomic)
{
    return __atomic_load_n(&atomic->value, __ATOMIC_SEQ_CST);
}

static inline void lull__store(lull__atomic *atomic, int32_t value)
{
    __atomic_store_n(&atomic->value, value, __ATOMIC_RELEASE);
}

/* Exchange and add return the old value. */
static inline int32_t lull__exchange(lull__atomic *atomic, int32_t value)
{
    return __atomic_exchange_n(&atomic->value, value, __ATOMIC_SEQ_CST);
}

static inline int32_t lull__add(lull__atomic *atomic, int32_t amount)
{
    return __atomic_fetch_add(&atomic->value, amount, __ATOMIC_SEQ_CST);
}

static inline bool lull__replace(lull__atomic *atomic, int32_t expected, int32_t value)
{
    return __atomic_compare_exchange_n(&atomic->value, &expected, value, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

static inline int64_t lull__load64(const lull__atomic64 *atomic)
{
    return __atomic_load_n(&atomic->value, __ATOMIC_SEQ_CST);
}

static inline void lull__store64(lull__atomic64 *atomic, int64_t value)
{
    __atomic_store_n(&atomic->value, value, __ATOMIC_RELEASE);
}

static inline void *lull__load_pointer(void *const *place)
{
    return __atomic_load_n(place, __ATOMIC_SEQ_CST);
}

static inline void lull__store_pointer(void **place, void *value)
{
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
}

static inline void *lull__exchange_pointer(void **place, void *value)
{
    return __atomic_exchange_n(place, value, __ATOMIC_SEQ_CST);
}

static inline bool lull__replace_pointer(void **place, void *expected, void *value)
{
    return __atomic_compare_exchange_n(place, &expected, value, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

#endif
