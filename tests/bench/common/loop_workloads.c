#include "loop.h"

static void do_nothing(void)
{
}

static void sleep_again(void)
{
    lateness_end();
    timers_arm(0, lateness_begin());
}

static void start_lateness(void)
{
    timers_make(1, sleep_again);
    timers_arm(0, lateness_begin());
}

static void start_lateness_loaded(void)
{
    for (int i = 0; i < LOAD_YIELDERS; i++)
        loop_each_round(do_nothing);
    start_lateness();
}

static void step_beside(long busy)
{
    loop_open();
    timers_make(1, do_nothing);
    timers_arm(0, HOUR);
    for (long i = 0; i < busy; i++)
        loop_each_round(do_nothing);
    for (;; count_operations(1))
        loop_step();
}

static void step(void)
{
    step_beside(workload_size);
}

static void step_idle(void)
{
    step_beside(0);
}

static void open_and_close(void)
{
    for (;; count_operations(1)) {
        loop_open();
        loop_step();
        loop_close();
    }
}

const workload loop_workloads[] = {
    {"lateness", start_lateness, loop_run_precisely},
    {"lateness_loaded", start_lateness_loaded, loop_run_precisely},
    {"step", step, NULL},
    {"step_idle", step_idle, NULL},
    {"run", open_and_close, NULL},
    {NULL, NULL, NULL},
};
