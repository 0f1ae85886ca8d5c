#include "system.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

unsigned long long system_process_id(void)
{
    return (unsigned long long)getpid();
}

unsigned long long system_thread_id(void)
{
    /* The compiler may reuse an earlier answer of a direct call, and a task may have moved since.
     */
    static pthread_t (*volatile self)(void) = pthread_self;
    return (uintptr_t)self();
}

void system_sleep(lull_duration duration)
{
    struct timespec length = {.tv_sec = (time_t)(duration / LULL_SECONDS(1)),
                              .tv_nsec = (long)(duration % LULL_SECONDS(1))};
    nanosleep(&length, NULL);
}
