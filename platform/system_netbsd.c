/* NetBSD's one monotonic clock, and its cores. */
#include "platform/posix.h"

#include <unistd.h>

int64_t lull__clock(void)
{
    return lull__clock_read(CLOCK_MONOTONIC);
}

int64_t lull__clock_coarse(void)
{
    return lull__clock();
}

int lull__core_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (int)count : 1;
}
