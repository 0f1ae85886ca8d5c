/* Blocking jobs on the offload pool. */
#include "tasks.h"

enum { UNTOUCHED = 99 };

static int runs_outside(void *thread)
{
    *(uint64_t *)thread = test_thread_id();
    CHECK_STATUS(lull_spawn(NULL, returns_its_number, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_offload(returns_its_number, NULL, NULL), LULL_NOT_IN_TASK);
    return lull_block_on(returns_its_number, as_pointer(-7));
}

static int offloads_and_checks(void *unused)
{
    (void)unused;
    uint64_t thread = 0;
    int result = 0;
    CHECK_OK(lull_offload(runs_outside, &thread, &result));
    CHECK(thread != test_thread_id());
    return result;
}

static void test_a_job_runs_outside_the_run_and_gives_its_result(void)
{
    CHECK_EQUAL(offloads_and_checks(NULL), -7);
    CHECK_EQUAL(join(spawn_with(&parallel, offloads_and_checks, NULL)), -7);
    CHECK_EQUAL(join(spawn_with(&migrating, offloads_and_checks, NULL)), -7);
}

/* Jobs that block until they are let go. */
typedef struct hold {
    test_atomic started, released;
} hold;

typedef struct held_job {
    hold *shared;
    char mark;
} held_job;

static int blocks_and_marks(void *arg)
{
    held_job *job = arg;
    test_atomic_add(&job->shared->started, 1);
    block_until(&job->shared->released, 1);
    job->mark = 'x';
    return 7;
}

static int offloads_held(void *shared)
{
    held_job job = {shared, 0};
    int result = UNTOUCHED;
    int status = lull_offload(blocks_and_marks, &job, &result);
    CHECK_EQUAL(result, status == LULL_OK ? 7 : UNTOUCHED);
    CHECK_EQUAL(job.mark, status == LULL_OK ? 'x' : 0);
    return status;
}

static void start_jobs(lull_task *tasks, int count, hold *shared, int running)
{
    for (int i = 0; i < count; i++)
        tasks[i] = spawn(offloads_held, shared);
    CHECK_OK(lull_yield());
    block_until(&shared->started, running);
}

static void check_bound(int bound)
{
    hold shared = {0};
    lull_task tasks[20];
    start_jobs(tasks, 20, &shared, bound);
    CHECK_OK(lull_sleep(LULL_MS(10)));
    CHECK_EQUAL(test_atomic_load(&shared.started), bound);
    test_atomic_add(&shared.released, 1);
    for (int i = 0; i < 20; i++)
        CHECK_OK(join(tasks[i]));
}

CASE_IN_RUN(test_the_pool_grows_to_its_bound_and_no_further, .offload_threads = 3)
{
    check_bound(3);
    check_bound(3);
}

static void test_the_default_bound_is_sixteen(void)
{
    check_bound(16);
}

static int offloads_a_letter(void *letter)
{
    return lull_offload(traces_its_letter, letter, NULL);
}

CASE_IN_RUN(test_jobs_start_in_order_and_a_cancelled_one_never_does, .offload_threads = 1)
{
    hold shared = {0};
    lull_task running = {0};
    start_jobs(&running, 1, &shared, 1);
    lull_task queued[4];
    for (int i = 0; i < 4; i++)
        queued[i] = spawn(offloads_a_letter, as_pointer('a' + i));
    CHECK_OK(lull_yield());
    CHECK_OK(lull_cancel(queued[1]));
    CHECK_STATUS(join(queued[1]), LULL_CANCELLED);
    lull_time previous = lull_deadline_push(lull_after(LULL_MS(1)));
    CHECK_STATUS(offloads_a_letter(as_pointer('x')), LULL_TIMED_OUT);
    lull_deadline_pop(previous);
    test_atomic_add(&shared.released, 1);
    CHECK_OK(join(queued[3]));
    CHECK_TRACE("acd");
}

static void test_c3_an_interrupted_task_starts_no_job(void)
{
    lull_time previous = expire();
    CHECK_STATUS(offloads_a_letter(as_pointer('x')), LULL_TIMED_OUT);
    lull_deadline_pop(previous);
    CHECK_OK(offloads_a_letter(as_pointer('a')));
    CHECK_TRACE("a");
}

static void test_c4_a_running_job_is_waited_for(void)
{
    hold shared = {0};
    lull_task task = {0};
    start_jobs(&task, 1, &shared, 1);
    CHECK_OK(lull_cancel(task));
    CHECK_OK(lull_sleep(LULL_MS(5)));
    CHECK(!has_ended(task));
    test_atomic_add(&shared.released, 1);
    CHECK_OK(join(task));
}

static int offloads_late(void *shared)
{
    CHECK_STATUS(offloads_held(shared), LULL_CANCELLED);
    CHECK_STATUS(offloads_held(shared), LULL_CANCELLED);
    test_atomic_add(&((hold *)shared)->released, 1);
    return LULL_OK;
}

static int ends_with_jobs_queued(void *shared)
{
    lull_task tasks[3];
    start_jobs(tasks, 3, shared, 1);
    CHECK_OK(lull_spawn(NULL, offloads_late, shared));
    return lull_yield();
}

static void test_e1_the_end_of_a_run_waits_for_the_running_job_and_drops_the_rest(void)
{
    hold shared = {0};
    CHECK_OK(
        test_run_with(&(lull_run_options){.offload_threads = 1}, ends_with_jobs_queued, &shared));
    CHECK_EQUAL(test_atomic_load(&shared.started), 1);
}

static int dawdles(void *unused)
{
    (void)unused;
    test_thread_sleep(LULL_MS(20));
    return LULL_OK;
}

static int offloads_a_dawdler(void *unused)
{
    return lull_offload(dawdles, unused, NULL);
}

CASE_IN_RUN(test_t4_the_virtual_clock_stands_still_for_a_job, .virtual_clock = true, .grace = -1)
{
    lull_task napper = spawn(runs_errand, &(errand){.duration = 1});
    CHECK_OK(offloads_a_dawdler(NULL));
    CHECK_OK(join(spawn_with(&parallel, offloads_a_dawdler, NULL)));
    CHECK_EQUAL(lull_now().ns, 0);
    CHECK_OK(join(napper));
    CHECK_EQUAL(lull_now().ns, 1);
}

static void test_o4_a_yielding_task_lets_a_job_finish(void)
{
    lull_task task = spawn(offloads_a_letter, as_pointer('a'));
    while (!has_ended(task))
        CHECK_OK(lull_yield());
    CHECK_TRACE("a");
}

static int counts(void *count)
{
    return ++*(int *)count;
}

static int offloads_in_haste(void *unused)
{
    (void)unused;
    int runs = 0;
    int successes = 0;
    for (int i = 0; i < 100; i++) {
        lull_time previous = lull_deadline_push(lull_after(LULL_US(test_random_below(100))));
        successes += lull_offload(counts, &runs, NULL) == LULL_OK;
        lull_deadline_pop(previous);
        CHECK_EQUAL(runs, successes);
    }
    return LULL_OK;
}

CASE_IN_RUN(test_c4_a_job_ran_if_and_only_if_it_succeeded, .workers = 2, .offload_threads = 2)
{
    const lull_task_options *places[] = {NULL, &parallel, &migrating};
    lull_task tasks[6];
    for (int i = 0; i < 6; i++)
        tasks[i] = spawn_with(places[i % 3], offloads_in_haste, NULL);
    for (int i = 0; i < 6; i++)
        CHECK_OK(join(tasks[i]));
}

static void offloads_from_a_callback(void *status)
{
    *(int *)status = lull_offload(returns_its_number, NULL, NULL);
}

static void test_a_job_needs_a_function_and_a_task(void)
{
    CHECK_STATUS(lull_offload(NULL, NULL, NULL), LULL_INVALID);
    int status = LULL_OK;
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, lull_now(), offloads_from_a_callback, &status));
    settle();
    CHECK_STATUS(status, LULL_NOT_IN_TASK);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_a_job_runs_outside_the_run_and_gives_its_result),
          TEST(test_the_pool_grows_to_its_bound_and_no_further),
          TEST_IN_REAL_RUN(test_the_default_bound_is_sixteen),
          TEST(test_jobs_start_in_order_and_a_cancelled_one_never_does),
          TEST_IN_VIRTUAL_RUN(test_c3_an_interrupted_task_starts_no_job),
          TEST_IN_REAL_RUN(test_c4_a_running_job_is_waited_for),
          TEST(test_e1_the_end_of_a_run_waits_for_the_running_job_and_drops_the_rest),
          TEST(test_t4_the_virtual_clock_stands_still_for_a_job),
          TEST_IN_REAL_RUN(test_o4_a_yielding_task_lets_a_job_finish),
          TEST(test_c4_a_job_ran_if_and_only_if_it_succeeded),
          TEST_IN_VIRTUAL_RUN(test_a_job_needs_a_function_and_a_task))
