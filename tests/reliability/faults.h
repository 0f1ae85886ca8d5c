/* Fails the first step of a program, then the second, and so on. The test says what a step is. */
#ifndef LULL_TESTS_FAULTS_H
#define LULL_TESTS_FAULTS_H

#include "tasks.h"

/* Counts a step, on any thread, and returns whether it is to fail. */
bool fault_strikes(const char *step);

typedef struct fault_plan {
    lull_allocator allocator;
    bool lasting;                 /* every step after the first to fail does too */
    bool (*is_clean)(int status); /* whether a program may end so after a fault */
    void (*check_leaks)(void);    /* NULL, or called after each program */
} fault_plan;

/* Takes each tour until it has outlasted the faults. */
void fail_each_step(const fault_plan *plan);

/* Programs that between them use the whole API. Each stops at its first failure and returns it. */
typedef struct tour {
    const char *name;
    int (*take)(lull_run_options *options);
    bool deadlocks; /* on purpose */
} tour;

extern const tour tours[];
extern const size_t tour_count;

#endif
