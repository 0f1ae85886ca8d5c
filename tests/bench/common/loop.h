/* Workloads written once for every callback loop. A driver links the tables that it wants, and
 * defines the functions listed above each. */
#ifndef BENCH_LOOP_H
#define BENCH_LOOP_H

#include "meter.h"

/* Opens a loop, calls `start` inside it and runs for ever. All tables but the last need this. */
void loop_run(callback *start);

/* Calls `fn` once in every round, so that the loop never blocks. */
void loop_each_round(callback *fn);

/* One array of timers. A delay counts from the round's reading of the clock. */
void timers_make(long count, callback *fired);
void timers_arm(long index, int64_t delay);
void timers_stop(long index);
extern const workload timer_workloads[];

/* The timers above, a loop with its most exact timers, and one stepped without blocking. */
void loop_run_precisely(callback *start);
void loop_open(void);
void loop_step(void);
void loop_close(void);
extern const workload loop_workloads[];

/* Calls `fn` when `descriptor` becomes readable, and closes it once `fn` returns false. */
typedef bool readable_fn(int descriptor);
void loop_watch(int descriptor, readable_fn *fn);
extern const workload socket_workloads[];

/* Loops 0 and 1, which any thread may wake to have `woken` called. */
void wakeable_open(int which, callback *woken);
void wakeable_wake(int which);
void wakeable_run(int which);
extern const workload thread_workloads[];

#endif
