/* Tells ASan and TSan about switches between stacks. Without them every function here is empty.
 *
 * The two that surround a switch are always inlined: TSan keeps a call stack for each fiber, and a
 * call that began on one fiber must not return on another.
 */
#ifndef LULL_PLATFORM_SANITIZERS_H
#define LULL_PLATFORM_SANITIZERS_H

#include "platform/platform.h"

#ifdef __has_feature
#define LULL_HAS_FEATURE(name) __has_feature(name)
#else
#define LULL_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || LULL_HAS_FEATURE(address_sanitizer)

#include <sanitizer/asan_interface.h>

/* ASan reveals the bounds of a stack only as it leaves it, so pretend to leave and come back. */
static inline void lull__sanitizer_thread(lull__stack *stack)
{
    void *frames = NULL;
    const void *low = NULL;
    size_t size = 0;
    __sanitizer_start_switch_fiber(&frames, NULL, 0);
    __sanitizer_finish_switch_fiber(frames, &low, &size);
    __sanitizer_start_switch_fiber(&frames, low, size);
    __sanitizer_finish_switch_fiber(frames, NULL, NULL);
    stack->low = (char *)low;
    stack->size = (uint32_t)size;
}

static inline void lull__sanitizer_make(lull__stack *stack)
{
    (void)stack;
}

/* `frames` keeps the locals that ASan moved off the stack. NULL has them freed. */
LULL_INLINE void lull__sanitizer_leave(void **frames, lull__stack *to)
{
    __sanitizer_start_switch_fiber(frames, to->low, to->size);
}

LULL_INLINE void lull__sanitizer_arrive(void *frames)
{
    __sanitizer_finish_switch_fiber(frames, NULL, NULL);
}

/* Where on the real stack the running context would have kept a local that ASan moved off it. */
static inline const void *lull__sanitizer_unmoved(const void *address)
{
    void *real =
        __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), (void *)address, NULL, NULL);
    return real ? real : address;
}

/* Frames that never returned leave poison behind. Looking first keeps the shadow of the untouched
 * part of the stack from becoming resident. */
static inline void lull__sanitizer_destroy(lull__stack *stack)
{
    const size_t step = 4096;
    for (char *part = stack->low; part < stack->low + stack->size; part += step)
        if (__asan_region_is_poisoned(part, step))
            __asan_unpoison_memory_region(part, step);
}

#elif defined(__SANITIZE_THREAD__) || LULL_HAS_FEATURE(thread_sanitizer)

#include <sanitizer/tsan_interface.h>

#define lull__sanitizer_unmoved(address) (address)

static inline void lull__sanitizer_thread(lull__stack *stack)
{
    stack->state = __tsan_get_current_fiber();
}

static inline void lull__sanitizer_make(lull__stack *stack)
{
    stack->state = __tsan_create_fiber(0);
}

LULL_INLINE void lull__sanitizer_leave(void **frames, lull__stack *to)
{
    (void)frames;
    __tsan_switch_to_fiber(to->state, 0);
}

LULL_INLINE void lull__sanitizer_arrive(void *frames)
{
    (void)frames;
}

static inline void lull__sanitizer_destroy(lull__stack *stack)
{
    __tsan_destroy_fiber(stack->state);
    stack->state = NULL;
}

#else

#define lull__sanitizer_unmoved(address) (address)
#define lull__sanitizer_thread(stack) ((void)(stack))
#define lull__sanitizer_make(stack) ((void)(stack))
#define lull__sanitizer_leave(frames, to) ((void)(frames), (void)(to))
#define lull__sanitizer_arrive(frames) ((void)(frames))
#define lull__sanitizer_destroy(stack) ((void)(stack))

#endif

#endif
