/* Yielding, spawning, cancelling, and whole runs. */
#include "tasks.h"

void spawn_all(const lull_task_options *options, lull_task *tasks, long count, lull_task_fn *fn,
               void *arg)
{
    for (long i = 0; i < count; i++)
        must(options ? lull_spawn_with(options, &tasks[i], fn, arg)
                     : lull_spawn(&tasks[i], fn, arg));
}

void join_all(const lull_task *tasks, long count)
{
    for (long i = 0; i < count; i++)
        must(lull_join(tasks[i], NULL));
}

void repeat_in_each(lull_task_fn *fn, void *arg)
{
    lull_task *tasks = allocate(workload_size, sizeof *tasks);
    warm_up_tasks(workload_size);
    spawn_all(NULL, tasks, workload_size, fn, arg);
    join_all(tasks, workload_size);
}

int trivial(UNUSED void *arg)
{
    return 0;
}

int sleep_an_hour(UNUSED void *arg)
{
    return lull_sleep(HOUR);
}

int yield_for_ever(UNUSED void *arg)
{
    for (;;)
        must(lull_yield());
}

static _Noreturn int count_yields(UNUSED void *arg)
{
    for (;; count_operations(1))
        must(lull_yield());
}

static void yielders(void)
{
    repeat_in_each(count_yields, NULL);
}

static void yielders_beside_a_timer(void)
{
    must(lull_spawn(NULL, sleep_an_hour, NULL));
    yielders();
}

static void yield_once(void)
{
    must(lull_yield());
}

static _Noreturn int count_deep_yields(UNUSED void *arg)
{
    for (;; count_operations(1))
        call_deeply(CALL_DEPTH, yield_once);
}

static void deep_yielders(void)
{
    repeat_in_each(count_deep_yields, NULL);
}

static void run_seeded(callback *body)
{
    run_with((lull_run_options){.seed = 1}, body);
}

static void run_with_timeline(callback *body)
{
    run_with((lull_run_options){.timeline = "/dev/null"}, body);
}

static void spawn_batches(void)
{
    lull_task *tasks = allocate(workload_size, sizeof *tasks);
    for (;; count_operations(workload_size)) {
        spawn_all(NULL, tasks, workload_size, trivial, NULL);
        join_all(tasks, workload_size);
    }
}

static int fill_group(lull_group *group, UNUSED void *arg)
{
    for (long i = 0; i < workload_size; i++)
        must(lull_group_spawn(group, trivial, NULL));
    return 0;
}

static void group(void)
{
    for (;; count_operations(workload_size))
        must(lull_scope(fill_group, NULL));
}

static void race(void)
{
    lull_racer *racers = allocate(workload_size, sizeof *racers);
    for (long i = 0; i < workload_size; i++)
        racers[i].fn = i == workload_size - 1 ? trivial : sleep_an_hour;
    for (;; count_operations(1))
        must(lull_race(racers, (size_t)workload_size, NULL, NULL));
}

static void put_to_sleep(lull_task *tasks)
{
    spawn_all(NULL, tasks, workload_size, sleep_an_hour, NULL);
    must(lull_yield());
}

static void cancel_and_join(const lull_task *tasks)
{
    for (long i = 0; i < workload_size; i++)
        must(lull_cancel(tasks[i]));
    join_all(tasks, workload_size);
}

static void cancel(void)
{
    lull_task *tasks = allocate(workload_size, sizeof *tasks);
    for (;; count_operations(workload_size)) {
        put_to_sleep(tasks);
        cancel_and_join(tasks);
    }
}

static void cancel_sleepers(void)
{
    lull_task *tasks = allocate(workload_size, sizeof *tasks);
    put_to_sleep(tasks);
    phase_begin();
    cancel_and_join(tasks);
    phase_end();
}

static void shield(void)
{
    for (;; count_operations(1))
        must(lull_shield(trivial, NULL));
}

static void local(void)
{
    static const lull_local key;
    static long one = 1;
    must(lull_local_set(&key, &one));
    for (;;)
        count_operations(*(long *)lull_local_get(&key));
}

static void whole_runs(void)
{
    for (;; count_operations(1))
        must(lull_run(trivial, NULL));
}

static void step_beside(long busy)
{
    must(lull_open(NULL));
    must(lull_spawn(NULL, sleep_an_hour, NULL));
    for (long i = 0; i < busy; i++)
        must(lull_spawn(NULL, yield_for_ever, NULL));
    for (;; count_operations(1))
        must(lull_step(0));
}

static void step(void)
{
    step_beside(workload_size);
}

static void step_idle(void)
{
    step_beside(0);
}

const workload task_workloads[] = {
    {"yield", yielders, run_in_task},
    {"yield_timer", yielders_beside_a_timer, run_in_task},
    {"yield_deep", deep_yielders, run_in_task},
    {"yield_seeded", yielders, run_seeded},
    {"yield_timeline", yielders, run_with_timeline},
    {"spawn", spawn_batches, run_in_task},
    {"group", group, run_in_task},
    {"race", race, run_in_task},
    {"cancel", cancel, run_in_task},
    {"cancel_sleepers", cancel_sleepers, run_in_task},
    {"shield", shield, run_in_task},
    {"local", local, run_in_task},
    {"run", whole_runs, NULL},
    {"step", step, NULL},
    {"step_idle", step_idle, NULL},
    {NULL, NULL, NULL},
};
