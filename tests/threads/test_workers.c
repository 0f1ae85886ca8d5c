/* The pool of workers. A task that blocks its thread stands for CPU-bound work. */
#include "tasks.h"

#include <errno.h>

static int notes_its_thread(void *thread)
{
    *(uint64_t *)thread = test_thread_id();
    return LULL_OK;
}

/* A joined thread may be counted for a moment longer. */
static void check_threads_fall_to(int count)
{
    for (int i = 0; i < 5000 && test_thread_count() > count; i++)
        test_thread_sleep(LULL_MS(1));
    CHECK_AT_MOST(test_thread_count(), count);
}

CASE_IN_RUN(test_p1_a_program_that_asks_for_no_thread_gets_none, .workers = 4)
{
    SKIP_IF(test_thread_count() < 0 || test_under(TEST_WINDOWS), "threads cannot be counted");
    lull_remote *remote = NULL;
    CHECK_OK(lull_remote_new(&remote));
    lull_task task = spawn(runs_errand, &(errand){.duration = LULL_MS(1)});
    CHECK_OK(lull_remote_cancel(remote, task));
    CHECK_OK(lull_join(task, NULL));
    CHECK_OK(lull_sleep(LULL_MS(1)));
    if (!test_backend_is("kqueue")) /* libkqueue has threads of its own */
        check_threads_fall_to(1);
    lull_remote_free(remote);
}

static void check_threads_used(int workers)
{
    uint64_t threads[100] = {0};
    lull_task tasks[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        tasks[i] = spawn_with(i % 2 ? &parallel : &migrating, notes_its_thread, &threads[i]);
    int distinct = 0;
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        CHECK_OK(join(tasks[i]));
        CHECK(threads[i] != test_thread_id());
        size_t first = 0;
        while (threads[first] != threads[i])
            first++;
        distinct += first == i;
    }
    CHECK_BETWEEN(distinct, 1, workers);
}

CASE_IN_RUN(test_p2_one_worker_is_not_the_runs_own_thread, .workers = 1)
{
    check_threads_used(1);
}

CASE_IN_RUN(test_p2_many_tasks_share_the_workers, .workers = 3)
{
    check_threads_used(3);
}

CASE_IN_RUN(test_p2_a_waiting_task_adds_no_thread, .workers = 2, .virtual_clock = true)
{
    int before = test_thread_count();
    SKIP_IF(before < 0 || test_under(TEST_WINDOWS), "threads cannot be counted");
    for (int i = 0; i < 100; i++)
        CHECK_OK(lull_spawn_with(&parallel, NULL, sleeps_forever, NULL));
    settle();
    CHECK_AT_MOST(test_thread_count(), before + 2);
}

CASE_IN_RUN(test_p2_workers_start_on_demand, .workers = 1024, .virtual_clock = true)
{
    int before = test_thread_count();
    SKIP_IF(before < 0 || test_under(TEST_WINDOWS), "threads cannot be counted");
    for (int i = 0; i < 20; i++) {
        CHECK_OK(join(spawn_with(&parallel, returns_its_number, NULL)));
        settle();
    }
    CHECK_AT_MOST(test_thread_count(), before + 4);
}

enum { CROWD = 4 };

static int meets_the_crowd(void *arrived)
{
    test_atomic_add(arrived, 1);
    block_until(arrived, CROWD);
    return LULL_OK;
}

static void check_crowd_meets(void)
{
    test_atomic arrived = {0};
    lull_task tasks[CROWD];
    for (int i = 0; i < CROWD; i++)
        tasks[i] = spawn_with(&parallel, meets_the_crowd, &arrived);
    block_until(&arrived, CROWD);
    for (int i = 0; i < CROWD; i++)
        CHECK_OK(join(tasks[i]));
}

/* The workers are first absent, then spinning or asleep. */
CASE_IN_RUN(test_p2_every_worker_runs_at_once_while_the_spawner_is_busy, .workers = CROWD)
{
    for (int i = 0; i < 20 && !test_failed(); i++) {
        check_crowd_meets();
        CHECK_OK(lull_sleep(LULL_US(test_random_below(200))));
    }
}

static int brings_the_crowd(void *arrived)
{
    lull_task tasks[CROWD - 1];
    for (int i = 0; i < CROWD - 1; i++)
        tasks[i] = spawn_with(&parallel, meets_the_crowd, arrived);
    meets_the_crowd(arrived);
    for (int i = 0; i < CROWD - 1; i++)
        CHECK_OK(join(tasks[i]));
    return LULL_OK;
}

CASE_IN_RUN(test_p2_a_busy_worker_does_not_hold_back_what_it_spawned, .workers = CROWD)
{
    for (int i = 0; i < 20 && !test_failed(); i++)
        CHECK_OK(join(spawn_with(&parallel, brings_the_crowd, &(test_atomic){0})));
}

CASE_IN_RUN(test_p2_a_busy_worker_holds_back_no_task_queued_behind_it, .workers = 2)
{
    test_atomic arrived = {0};
    lull_task hog = spawn_with(&parallel, meets_the_crowd, &arrived);
    lull_task tasks[100];
    for (int i = 0; i < 100; i++)
        tasks[i] = spawn_with(&parallel, returns_its_number, as_pointer(i));
    for (int i = 0; i < 100; i++)
        CHECK_EQUAL(join(tasks[i]), i);
    CHECK_OK(lull_sleep(LULL_MS(1)));
    test_atomic_add(&arrived, CROWD);
    CHECK_OK(join(hog));
}

/* A task that has a worker to itself, keeps `company` idle tasks there, and hogs it on a cue. */
typedef struct tenant {
    int company;
    lull_event cue;
    test_atomic *housed, *released;
    test_atomic hogging;
} tenant;

static int lodges(void *arg)
{
    tenant *own = arg;
    for (int i = 0; i < own->company; i++)
        CHECK_OK(lull_spawn(NULL, waits_for_event, &own->cue));
    test_atomic_add(own->housed, 1);
    block_until(own->housed, 3);
    CHECK_OK(lull_event_wait(own->cue));
    test_atomic_add(&own->hogging, 1);
    block_until(own->released, 1);
    return LULL_OK;
}

static int releases(void *released)
{
    test_atomic_add(released, 1);
    return LULL_OK;
}

static void check_the_idle_worker_helps(void)
{
    test_atomic housed = {0};
    test_atomic released = {0};
    tenant tenants[3];
    lull_task tasks[3];
    for (int i = 0; i < 3; i++) {
        tenants[i] = (tenant){4 * i, new_event(), &housed, &released, {0}};
        tasks[i] = spawn_with(&parallel, lodges, &tenants[i]);
    }
    settle();
    CHECK_OK(lull_event_set(tenants[0].cue));
    block_until(&tenants[0].hogging, 1);
    lull_task rescuer = spawn_with(&parallel, releases, &released);
    CHECK_OK(lull_event_set(tenants[1].cue));
    CHECK_OK(join(rescuer));
    CHECK_OK(lull_event_set(tenants[2].cue));
    for (int i = 0; i < 3; i++)
        CHECK_OK(join(tasks[i]));
}

CASE_IN_RUN(test_p2_the_only_idle_worker_takes_a_task_though_it_has_the_most, .workers = 3,
            .virtual_clock = true)
{
    for (int i = 0; i < 10 && !test_failed(); i++)
        check_the_idle_worker_helps();
}

static int starts_and_yields(void *started)
{
    test_atomic_add(started, 1);
    return yields_until_interrupted(NULL);
}

CASE_IN_RUN(test_o4_a_yielding_worker_still_takes_new_tasks_and_cancellations, .workers = 1)
{
    test_atomic started = {0};
    lull_task pinned = spawn_with(&parallel, starts_and_yields, &started);
    block_until(&started, 1);
    lull_task roaming = spawn_with(&migrating, starts_and_yields, &started);
    block_until(&started, 2);
    CHECK_OK(join(spawn_with(&parallel, runs_errand, &(errand){.duration = LULL_MS(1)})));
    CHECK_OK(lull_cancel(pinned));
    CHECK_STATUS(join(pinned), LULL_CANCELLED);
    CHECK_OK(lull_cancel(roaming));
    CHECK_STATUS(join(roaming), LULL_CANCELLED);
}

/* The poller keeps taking the lock that the worker needs to end the task. Under valgrind, whose
 * time slices are exact, some of these rounds have it lose its core with the lock held, every time.
 */
static void test_o4_a_yielding_task_hears_from_a_worker(void)
{
    for (int i = 0; i < 60; i++) {
        lull_task task = spawn_with(&parallel, returns_its_number, as_pointer(7));
        for (volatile int offset = 0; offset < i; offset++)
            continue;
        while (!has_ended(task))
            CHECK_OK(lull_yield());
        CHECK_EQUAL(join(task), 7);
    }
}

static int stays_put(void *number)
{
    uint64_t home = test_thread_id();
    const int *own_errno = &errno;
    for (int i = 0; i < 30; i++) {
        errno = as_number(number);
        uint64_t child = 0;
        CHECK_OK(join(spawn(notes_its_thread, &child)));
        CHECK_OK(i % 2 ? lull_sleep(LULL_US(50)) : lull_yield());
        CHECK_OK(i % 5 ? LULL_OK : lull_offload(returns_its_number, NULL, NULL));
        CHECK(test_thread_id() == home && child == home && &errno == own_errno);
    }
    return LULL_OK;
}

CASE_IN_RUN(test_p3_a_started_task_and_its_children_stay_on_their_thread, .workers = 3)
{
    lull_task tasks[8];
    for (int i = 0; i < 8; i++)
        tasks[i] = spawn_with(i ? &parallel : NULL, stays_put, as_pointer(i + 1));
    for (int i = 0; i < 8; i++)
        CHECK_OK(join(tasks[i]));
}

static int awaits_and_returns(void *task)
{
    int result = 0;
    CHECK_OK(lull_await(*(lull_task *)task, &result));
    return result;
}

static int joins_and_returns(void *task)
{
    return join(*(lull_task *)task);
}

static int cancels(void *task)
{
    return lull_cancel(*(lull_task *)task);
}

CASE_IN_RUN(test_p4_a_task_handle_works_on_every_thread, .workers = 2, .virtual_clock = true)
{
    for (int i = 0; i < 4; i++) {
        const lull_task_options *user = i % 2 ? &parallel : NULL;
        lull_task task = spawn_with(i / 2 ? &parallel : NULL, sleeps_forever, NULL);
        lull_task observer = spawn_with(&parallel, awaits_and_returns, &task);
        settle();
        CHECK_OK(join(spawn_with(user, cancels, &task)));
        CHECK_STATUS(join(observer), LULL_CANCELLED);
        CHECK_STATUS(join(spawn_with(user, joins_and_returns, &task)), LULL_CANCELLED);
        CHECK_STATUS(lull_cancel(task), LULL_INVALID);
    }
}

static void notes_the_callbacks_thread(void *thread)
{
    notes_its_thread(thread);
}

static int stops(void *timer)
{
    return lull_timer_stop(timer);
}

static int keeps_a_timer(void *timer)
{
    uint64_t thread = 0;
    CHECK_OK(lull_timer_start(timer, lull_after(10), notes_the_callbacks_thread, &thread));
    CHECK_OK(lull_sleep(20));
    CHECK(thread == test_thread_id());
    return LULL_OK;
}

static void test_t5_a_timer_belongs_to_its_worker(void)
{
    lull_timer timer = {0};
    lull_task keeper = spawn_with(&parallel, keeps_a_timer, &timer);
    settle();
    CHECK_STATUS(stops(&timer), LULL_INVALID);
    CHECK_OK(join(keeper));
}

CASE_IN_RUN(test_t3_idle_threads_use_no_cpu, .workers = CROWD)
{
    SKIP_IF(test_under(TEST_ANY_TOOL), "the tool uses CPU of its own");
    check_crowd_meets();
    CHECK_OK(lull_offload(returns_its_number, NULL, NULL));
    CHECK_OK(lull_spawn_with(&migrating, NULL, sleeps_forever, NULL));
    CHECK_OK(lull_sleep(LULL_MS(20)));
    lull_counters before = {0};
    lull_counters after = {0};
    CHECK_OK(lull_counters_read(&before));
    lull_duration cpu = test_cpu_time();
    CHECK_OK(lull_sleep(LULL_MS(150)));
    CHECK_AT_MOST(test_cpu_time() - cpu, LULL_MS(20));
    CHECK_OK(lull_counters_read(&after));
    CHECK_AT_MOST(after.polls - before.polls, 30);
}

static int spawns_when_cancelled(void *ended)
{
    CHECK_STATUS(lull_sleep(LULL_FOREVER), LULL_CANCELLED);
    lull_task latecomer = spawn_with(&parallel, sleeps_forever, NULL);
    CHECK_STATUS(lull_shield(joins_and_returns, &latecomer), LULL_CANCELLED);
    test_atomic_add(ended, 1);
    return LULL_OK;
}

static int leaves_parallel_tasks(void *ended)
{
    for (int i = 0; i < 20; i++)
        CHECK_OK(
            lull_spawn_with(i % 2 ? &parallel : &migrating, NULL, spawns_when_cancelled, ended));
    return 7;
}

static void test_e1_the_end_of_a_run_ends_parallel_tasks_and_their_threads(void)
{
    lull_run_options options = {.workers = 3};
    test_atomic ended = {0};
    CHECK_EQUAL(test_run_with(&options, leaves_parallel_tasks, &ended), 7);
    int threads = test_thread_count();
    int descriptors = test_descriptor_count();
    for (int i = 0; i < 5; i++)
        CHECK_EQUAL(test_run_with(&options, leaves_parallel_tasks, &ended), 7);
    CHECK_EQUAL(test_atomic_load(&ended), 6 * 20);
    CHECK_AT_MOST(test_descriptor_count(), descriptors);
    check_threads_fall_to(threads);
}

static void test_bad_options_are_refused(void)
{
    static const lull_run_options bad[] = {
        {.workers = -1}, {.workers = 1025}, {.offload_threads = -1}, {.offload_threads = 1025}};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK_STATUS(test_run_with(&bad[i], returns_its_number, NULL), LULL_INVALID);
}

static void test_only_a_parallel_task_may_migrate(void)
{
    lull_task_options options = {.migrate = true};
    CHECK_STATUS(lull_spawn_with(&options, NULL, returns_its_number, NULL), LULL_INVALID);
}

static int nests_a_run(void *unused)
{
    CHECK_EQUAL(lull_block_on(returns_its_number, as_pointer(7)), 7);
    return lull_run(returns_its_number, unused);
}

static void test_h1_a_worker_has_no_second_run(void)
{
    CHECK_STATUS(join(spawn_with(&parallel, nests_a_run, NULL)), LULL_INVALID);
}

TEST_MAIN(TEST(test_p1_a_program_that_asks_for_no_thread_gets_none),
          TEST(test_p2_one_worker_is_not_the_runs_own_thread),
          TEST(test_p2_many_tasks_share_the_workers), TEST(test_p2_a_waiting_task_adds_no_thread),
          TEST(test_p2_workers_start_on_demand),
          TEST(test_p2_every_worker_runs_at_once_while_the_spawner_is_busy),
          TEST(test_p2_a_busy_worker_does_not_hold_back_what_it_spawned),
          TEST(test_p2_a_busy_worker_holds_back_no_task_queued_behind_it),
          TEST(test_p2_the_only_idle_worker_takes_a_task_though_it_has_the_most),
          TEST(test_o4_a_yielding_worker_still_takes_new_tasks_and_cancellations),
          TEST_IN_REAL_RUN(test_o4_a_yielding_task_hears_from_a_worker),
          TEST(test_p3_a_started_task_and_its_children_stay_on_their_thread),
          TEST(test_p4_a_task_handle_works_on_every_thread),
          TEST_IN_VIRTUAL_RUN(test_t5_a_timer_belongs_to_its_worker),
          TEST(test_t3_idle_threads_use_no_cpu),
          TEST(test_e1_the_end_of_a_run_ends_parallel_tasks_and_their_threads),
          TEST(test_bad_options_are_refused),
          TEST_IN_VIRTUAL_RUN(test_only_a_parallel_task_may_migrate),
          TEST_IN_REAL_RUN(test_h1_a_worker_has_no_second_run))
