/* platform/compiler.h for cl.exe and clang-cl, on x86-64.
 *
 * There every load acquires and every store releases, so only the compiler needs holding back.
 */
#ifndef LULL_PLATFORM_COMPILER_MSVC_H
#define LULL_PLATFORM_COMPILER_MSVC_H

#ifndef _M_X64
#error "With Microsoft's ABI, lull supports x86-64 only"
#endif

#include <intrin.h>

#define LULL_THREAD_LOCAL __declspec(thread)
#define LULL_NOINLINE __declspec(noinline)
#define LULL_INLINE static __forceinline
#define LULL_NORETURN __declspec(noreturn)
#define LULL_PRINTF(text, first)
#define LULL_LIKELY(condition) (!!(condition))
#define LULL_UNLIKELY(condition) (!!(condition))

/* clang-cl honours the barrier, but warns of it. */
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
#endif
static inline void lull__compiler_barrier(void)
{
    _ReadWriteBarrier();
}
#ifdef __clang__
#pragma clang diagnostic pop
#endif

static inline void lull__prefetch(const void *address)
{
    _mm_prefetch((const char *)address, _MM_HINT_T0);
}

static inline void lull__pause(void)
{
    _mm_pause();
}

static inline unsigned lull__lowest_bit(uint64_t bits)
{
    unsigned long index;
    _BitScanForward64(&index, bits);
    return index;
}

static inline unsigned lull__highest_bit(uint64_t bits)
{
    unsigned long index;
    _BitScanReverse64(&index, bits);
    return index;
}

static inline int32_t lull__load(const lull__atomic *atomic)
{
    int32_t value = *(const volatile int32_t *)&atomic->value;
    lull__compiler_barrier();
    return value;
}

static inline void lull__store(lull__atomic *atomic, int32_t value)
{
    lull__compiler_barrier();
    *(volatile int32_t *)&atomic->value = value;
}

static inline int32_t lull__exchange(lull__atomic *atomic, int32_t value)
{
    return _InterlockedExchange((volatile long *)&atomic->value, value);
}

static inline int32_t lull__add(lull__atomic *atomic, int32_t amount)
{
    return _InterlockedExchangeAdd((volatile long *)&atomic->value, amount);
}

static inline bool lull__replace(lull__atomic *atomic, int32_t expected, int32_t value)
{
    return _InterlockedCompareExchange((volatile long *)&atomic->value, value, expected) ==
           expected;
}

static inline int64_t lull__load64(const lull__atomic64 *atomic)
{
    int64_t value = *(const volatile int64_t *)&atomic->value;
    lull__compiler_barrier();
    return value;
}

static inline void lull__store64(lull__atomic64 *atomic, int64_t value)
{
    lull__compiler_barrier();
    *(volatile int64_t *)&atomic->value = value;
}

static inline void *lull__load_pointer(void *const *place)
{
    void *value = *(void *const volatile *)place;
    lull__compiler_barrier();
    return value;
}

static inline void lull__store_pointer(void **place, void *value)
{
    lull__compiler_barrier();
    *(void *volatile *)place = value;
}

static inline void *lull__exchange_pointer(void **place, void *value)
{
    return _InterlockedExchangePointer(place, value);
}

static inline bool lull__replace_pointer(void **place, void *expected, void *value)
{
    return _InterlockedCompareExchangePointer(place, value, expected) == expected;
}

#endif
