/* macOS's clocks, cores and C++ runtime. */
#include "platform/posix.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

/* CLOCK_MONOTONIC counts a suspend here, which kqueue's timers do not, and has only microseconds.
 */
int64_t lull__clock(void)
{
    return (int64_t)clock_gettime_nsec_np(CLOCK_UPTIME_RAW);
}

int64_t lull__clock_coarse(void)
{
    return (int64_t)clock_gettime_nsec_np(CLOCK_UPTIME_RAW_APPROX);
}

int lull__core_count(void)
{
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (int)count : 1;
}

static lull__exceptions *(*get_exceptions)(void);

/* Apple's linker refuses even a weak reference that no library defines. */
static void find_runtime(void)
{
    get_exceptions = (lull__exceptions * (*)(void)) dlsym(RTLD_DEFAULT, "__cxa_get_globals");
}

lull__exceptions *lull__thread_exceptions(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_runtime);
    return get_exceptions ? get_exceptions() : NULL;
}
