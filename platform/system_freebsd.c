/* FreeBSD's clocks, and the cores that a process may use. */
#include "platform/posix.h"

#include <sys/param.h>

#include <sys/cpuset.h>

/* By the manual it is CLOCK_UPTIME, and not CLOCK_MONOTONIC, that stops in a suspend. */
int64_t lull__clock(void)
{
    return lull__clock_read(CLOCK_UPTIME);
}

int64_t lull__clock_coarse(void)
{
    return lull__clock_read(CLOCK_UPTIME_FAST);
}

int lull__core_count(void)
{
    cpuset_t allowed;
    if (cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_PID, -1, sizeof allowed, &allowed) != 0)
        return 1;
    return (int)CPU_COUNT(&allowed);
}
