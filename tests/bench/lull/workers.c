/* Workers, the offload pool and other threads. A run has one worker for each CPU it is given. */
#include "tasks.h"

#include <pthread.h>

enum { COMPUTE_STEPS = 500000 };

static const lull_task_options parallel = {.parallel = true};

/* Tasks of Go and Tokio may move between threads, so those compared with them may too. */
static const lull_task_options migrating = {.parallel = true, .migrate = true};

static void run_pair(const lull_task_options *options, lull_task_fn *first, lull_task_fn *second,
                     void *arg)
{
    lull_task tasks[2];
    must(lull_spawn_with(options, &tasks[0], first, arg));
    must(lull_spawn_with(options, &tasks[1], second, arg));
    join_all(tasks, 2);
}

static _Noreturn int spawn_batches(UNUSED void *arg)
{
    lull_task *tasks = allocate(workload_size, sizeof *tasks);
    for (;; count_operations(workload_size)) {
        spawn_all(&parallel, tasks, workload_size, trivial, NULL);
        join_all(tasks, workload_size);
    }
}

static void spawn_from_main(void)
{
    spawn_batches(NULL);
}

static void spawn_from_a_worker(void)
{
    lull_task task;
    spawn_all(&migrating, &task, 1, spawn_batches, NULL);
    join_all(&task, 1);
}

static void parallel_channel(void)
{
    lull_channel channel = channel_of_longs(workload_size);
    run_pair(&migrating, produce, consume, &channel);
}

static void parallel_round_trip(void)
{
    rally channels = rally_new();
    run_pair(&migrating, rally_answer, rally_serve, &channels);
}

static lull_mutex mutex;

/* The yield lets every task take part. The mutex also guards the meter. */
static _Noreturn int count_under_the_mutex(UNUSED void *arg)
{
    for (;; must(lull_yield())) {
        must(lull_mutex_lock(mutex));
        count_operations(1);
        must(lull_mutex_unlock(mutex));
    }
}

static void parallel_mutex(void)
{
    lull_task *tasks = allocate(workload_size, sizeof *tasks);
    must(lull_mutex_new(&mutex));
    spawn_all(&migrating, tasks, workload_size, count_under_the_mutex, NULL);
    join_all(tasks, workload_size);
}

/* Holding one worker until the other task has started puts the two on different threads. */
static pthread_barrier_t both_started;

static int answer_on_cpu_1(void *arg)
{
    pthread_barrier_wait(&both_started);
    pin_thread(1);
    return rally_answer(arg);
}

static int serve_on_cpu_0(void *arg)
{
    pthread_barrier_wait(&both_started);
    pin_thread(0);
    return rally_serve(arg);
}

static void thread_round_trip(void)
{
    rally channels = rally_new();
    pthread_barrier_init(&both_started, NULL, 2);
    run_pair(&parallel, answer_on_cpu_1, serve_on_cpu_0, &channels);
}

static int compute(UNUSED void *arg)
{
    volatile uint64_t state = 1;
    for (int i = 0; i < COMPUTE_STEPS; i++)
        state = state * 6364136223846793005U + 1;
    return 0;
}

static int fill_with_computation(lull_group *group, UNUSED void *arg)
{
    for (long i = 0; i < workload_size; i++)
        must(lull_group_spawn_with(group, &parallel, NULL, compute, NULL));
    return 0;
}

static int compute_in_parallel(UNUSED void *arg)
{
    return lull_scope(fill_with_computation, NULL);
}

static double time_computation(int workers)
{
    int64_t began = wall_time();
    must(lull_run_with(&(lull_run_options){.workers = workers}, compute_in_parallel, NULL));
    return (double)(wall_time() - began);
}

static void speedup(void)
{
    double alone = time_computation(1);
    report("speedup", alone / time_computation(2));
    finish();
}

static _Noreturn int count_jobs(UNUSED void *arg)
{
    for (;; count_operations(1))
        must(lull_offload(trivial, NULL, NULL));
}

static void offload(void)
{
    repeat_in_each(count_jobs, NULL);
}

static lull_remote *remote;

static void serve_other_thread(void *(*fn)(void *))
{
    must(lull_remote_new(&remote));
    start_other_thread(fn);
    must(lull_sleep(LULL_FOREVER));
}

static void on_post(UNUSED void *arg)
{
    phase_count();
}

static void *post_all(void *arg)
{
    for (long i = 0; i < workload_size; i++)
        must(lull_remote_post(remote, on_post, NULL));
    return arg;
}

static void post(void)
{
    phase_begin();
    serve_other_thread(post_all);
}

static _Noreturn void *count_calls(UNUSED void *arg)
{
    for (;; count_operations(1))
        must(lull_remote_call(remote, trivial, NULL, NULL));
}

static void remote_call(void)
{
    serve_other_thread(count_calls);
}

const workload worker_workloads[] = {
    {"parallel_spawn", spawn_from_a_worker, run_in_task},
    {"parallel_spawn_main", spawn_from_main, run_in_task},
    {"parallel_channel", parallel_channel, run_in_task},
    {"parallel_round_trip", parallel_round_trip, run_in_task},
    {"parallel_mutex", parallel_mutex, run_in_task},
    {"thread_round_trip", thread_round_trip, run_in_task},
    {"compute", speedup, NULL},
    {"offload", offload, run_in_task},
    {"post", post, run_in_task},
    {"remote_call", remote_call, run_in_task},
    {NULL, NULL, NULL},
};
