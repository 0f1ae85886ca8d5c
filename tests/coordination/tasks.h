/* More short ways to place and pace the tasks of a test. Each checks the calls that it makes. */
#ifndef LULL_TESTS_TASKS_H
#define LULL_TESTS_TASKS_H

#include "actors.h"

/* Defines a case, for TEST, whose body is the main task of a run with these options. */
#define CASE_IN_RUN(name, ...)                                                                     \
    static void name##_body(void);                                                                 \
    static void name(void)                                                                         \
    {                                                                                              \
        run_body(&(lull_run_options){__VA_ARGS__}, name##_body);                                   \
    }                                                                                              \
    static void name##_body(void)

void run_body(const lull_run_options *options, void (*body)(void));

/* A small number as a task's argument or a future's value, and back. */
void *as_pointer(int number);
int as_number(const void *pointer);

extern const lull_task_options parallel, migrating;

lull_task spawn_with(const lull_task_options *options, lull_task_fn *fn, void *arg);

bool has_ended(lull_task task);

/* On the virtual clock, returns once every other task on every thread waits (T4). */
void settle(void);

/* Makes the calling task's deadline a past one, and returns what lull_deadline_pop needs. */
lull_time expire(void);

/* Blocks the thread until `atomic` reaches `value`, or fails the case after half a minute. */
bool block_until(test_atomic *atomic, int64_t value);

/* ---- Task bodies ---- */

int returns_its_number(void *number);
int traces_its_letter(void *letter);

/* Sleeps, then ends with `result`, or with what interrupted it. */
typedef struct errand {
    lull_duration duration;
    int result;
    bool ended;
} errand;

int runs_errand(void *arg);

/* Sleeps until it is interrupted, then takes a shielded second to end. Sets the bool at `ended`. */
int is_slow_to_cancel(void *ended);

#endif
