/* What lull's workloads share. They use only the public API, with its defaults. */
#ifndef BENCH_TASKS_H
#define BENCH_TASKS_H

#include "meter.h"

#include <lull.h>

extern const workload task_workloads[], sleep_workloads[], coordination_workloads[],
    worker_workloads[], network_workloads[];

static inline void expect(int status, int expected)
{
    if (status != expected)
        fail("lull", lull_strerror(status));
}

static inline void must(int status)
{
    expect(status, LULL_OK);
}

/* Calls `body` in the main task. If BENCH_WORKERS is set, it does so in a parallel task of a run
 * with that many workers. */
void run_with(lull_run_options options, callback *body);
void run_in_task(callback *body);

/* Spawns `count` tasks, and joins them in the same order. */
void spawn_all(const lull_task_options *options, lull_task *tasks, long count, lull_task_fn *fn,
               void *arg);
void join_all(const lull_task *tasks, long count);

/* Runs `workload_size` tasks, which count their operations for ever. */
void repeat_in_each(lull_task_fn *fn, void *arg);

/* Bodies of tasks. */
int trivial(void *arg);
int sleep_an_hour(void *arg);
int yield_for_ever(void *arg);

/* Two channels of one long, and a task that returns each ping as a pong. */
typedef struct rally {
    lull_channel pings, pongs;
} rally;
rally rally_new(void);
int rally_answer(void *arg);
int rally_serve(void *arg); /* counts round trips */

/* Tasks that send on the channel that `arg` points to, and that count what it brings. */
lull_channel channel_of_longs(long capacity);
int produce(void *arg);
int consume(void *arg);

#endif
