/* Small tasks that many cases need, and checked ways to start and end them. */
#ifndef LULL_TESTS_ACTORS_H
#define LULL_TESTS_ACTORS_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HOUR LULL_SECONDS(3600)

/* ---- Calls that fail the case unless they succeed ---- */

lull_task spawn(lull_task_fn *fn, void *arg);
lull_task spawn_named(const char *name, lull_task_fn *fn, void *arg);
int join(lull_task task); /* returns the task's result */
lull_event new_event(void);
lull_counters read_counters(void);

/* Opens a run on test_options. */
bool open_run(const lull_run_options *options);

lull_time at(int64_t ns);

/* ---- Tasks ---- */

/* Traces the first letter of a string. */
int traces(void *letter);
void callback_traces(void *letter);

/* Returns the int that `result` points to. */
int returns(void *result);

/* These return the status of their last wait. */
int sleeps_an_hour(void *unused);
int sleeps_forever(void *unused);
int yields_until_interrupted(void *unused);
int waits_for_event(void *event);
int awaits_task(void *task);

/* Sleeps, and then traces its letter and returns `result`. If interrupted, it traces the letter in
 * upper case and returns the status. */
typedef struct sleeper {
    char letter;
    lull_duration duration;
    int result;
} sleeper;

int sleeps_and_traces(void *plan);

/* Holds its thread for the lull_duration that `duration` points to. */
int blocks_the_thread(void *duration);

/* Adds one to an int. */
void callback_counts(void *count);

/* ---- Whole checks ---- */

/* For the host or a callback. `unfinished` is a task that has not ended. */
void check_no_call_can_wait(lull_task unfinished);

/* Has `tasks` tasks each sleep `sleeps` times for 1 ns to 3 ms, and checks that none was short. */
void check_random_sleeps(int tasks, int sleeps);

/* ---- Deep stacks ---- */

/* Calls itself until the stack overflows. */
int recurses_without_end(void *unused);

/* Writes to about `bytes` of stack, calls `fn` with NULL down there, and returns its result. */
int call_at_depth(size_t bytes, lull_task_fn *fn);

#ifdef __cplusplus
}
#endif

#endif
