#include "loop.h"

#include <pthread.h>

/* These loops offer only a wake-up, so posts go through a locked queue. It is two arrays that swap,
 * each with room for every post. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static callback **filling, **draining;
static long filled;

static void *post_all(void *arg)
{
    for (long i = 0; i < workload_size; i++) {
        pthread_mutex_lock(&lock);
        bool was_empty = filled == 0;
        filling[filled++] = phase_count;
        pthread_mutex_unlock(&lock);
        if (was_empty)
            wakeable_wake(0);
    }
    return arg;
}

static void drain(void)
{
    pthread_mutex_lock(&lock);
    callback **batch = filling;
    long count = filled;
    filling = draining;
    filled = 0;
    pthread_mutex_unlock(&lock);
    draining = batch;
    for (long i = 0; i < count; i++)
        batch[i]();
}

static void post(void)
{
    filling = allocate(workload_size, sizeof *filling);
    draining = allocate(workload_size, sizeof *draining);
    wakeable_open(0, drain);
    phase_begin();
    start_other_thread(post_all);
    wakeable_run(0);
}

static void ping(void)
{
    count_operations(1);
    wakeable_wake(1);
}

static void pong(void)
{
    wakeable_wake(0);
}

static void *run_other_loop(void *arg)
{
    wakeable_run(1);
    return arg;
}

static void thread_round_trip(void)
{
    wakeable_open(0, ping);
    wakeable_open(1, pong);
    start_other_thread(run_other_loop);
    ping();
    wakeable_run(0);
}

const workload thread_workloads[] = {
    {"post", post, NULL},
    {"thread_round_trip", thread_round_trip, NULL},
    {NULL, NULL, NULL},
};
