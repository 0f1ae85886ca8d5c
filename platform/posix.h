/* What the POSIX files share, and what they need from the files of one system. */
#ifndef LULL_PLATFORM_POSIX_H
#define LULL_PLATFORM_POSIX_H

#include "platform/platform.h"

#include <time.h>

/* No single wait is longer: some kernels refuse a huge timeout, and time_t may have 32 bits. */
#define LULL__LONGEST_WAIT LULL_SECONDS(24 * 60 * 60)

/* The time left until `deadline`, from 0 to LULL__LONGEST_WAIT. */
static inline int64_t lull__time_left(int64_t deadline)
{
    int64_t now = lull__clock();
    if (deadline <= now)
        return 0;
    return deadline - now < LULL__LONGEST_WAIT ? deadline - now : LULL__LONGEST_WAIT;
}

static inline struct timespec lull__timespec(int64_t nanoseconds)
{
    return (struct timespec){.tv_sec = (time_t)(nanoseconds / LULL_SECONDS(1)),
                             .tv_nsec = (long)(nanoseconds % LULL_SECONDS(1))};
}

static inline int64_t lull__clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return LULL_SECONDS((int64_t)now.tv_sec) + now.tv_nsec;
}

/* ---- stack_posix.c ---- */

/* Makes the `guard` bytes below each stack inaccessible, at two mappings a stack. */
int lull__guards_protect(const lull__stack *stacks, size_t count, size_t guard);

/* ---- stack_linux.c or stack_bsd.c ---- */

/* What mmap needs, beyond private and anonymous, for a block of stacks. */
extern const int lull__stack_map_flags;

/* What madvise needs to take pages back. */
extern const int lull__discard_advice;

/* Guards a fresh block in the best way that the system has. */
int lull__guards_install(const lull__stack *stacks, size_t count, size_t guard);

#endif
