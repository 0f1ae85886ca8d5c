/* P1: plain tasks stay on their thread, and threads may each have a run. */
#include "actors.h"

static int stays_on_the_thread(void *expected)
{
    for (int i = 0; i < 4; i++) {
        CHECK_EQUAL(test_thread_id(), *(uint64_t *)expected);
        CHECK_OK(lull_sleep(i));
    }
    return LULL_OK;
}

static int spawns_on_its_thread(void *unused)
{
    (void)unused;
    uint64_t thread = test_thread_id();
    lull_task first = spawn(stays_on_the_thread, &thread);
    CHECK_OK(join(spawn(stays_on_the_thread, &thread)));
    return join(first);
}

static void test_p1_main_runs_on_the_calling_thread(void)
{
    CHECK_OK(test_run_real(stays_on_the_thread, &(uint64_t){test_thread_id()}));
}

static void test_p1_a_task_stays_on_the_thread_of_its_spawner(void)
{
    CHECK_OK(spawns_on_its_thread(NULL));
    lull_task worker;
    CHECK_OK(lull_spawn_with(&(lull_task_options){.parallel = true}, &worker, spawns_on_its_thread,
                             NULL));
    CHECK_OK(join(worker));
}

static int counts_threads(void *unused)
{
    CHECK_OK(spawns_on_its_thread(unused));
    CHECK_OK(lull_sleep(LULL_MS(1)));
    return test_thread_count();
}

static void test_p1_a_program_that_asks_for_no_threads_gets_none(void)
{
    int before = test_thread_count();
    SKIP_IF(before < 0 || test_under(TEST_WINDOWS), "lull's own threads cannot be counted here");
    CHECK_BETWEEN(test_run_real(counts_threads, NULL), 1, before);
}

enum { RUNS = 4 };

/* No run goes on until all are open, so they surely overlap. */
static int keeps_its_own_clock(void *arrivals)
{
    lull_duration step = test_atomic_add(arrivals, 1);
    while (test_atomic_load(arrivals) < RUNS)
        test_thread_sleep(LULL_MS(1));
    for (int i = 1; i <= 100; i++) {
        CHECK_OK(lull_sleep(step));
        CHECK_EQUAL(lull_now().ns, i * step);
    }
    return spawns_on_its_thread(NULL);
}

static void has_a_run(void *arrivals)
{
    CHECK_OK(test_run_virtual(keeps_its_own_clock, arrivals));
}

static void test_p1_separate_threads_may_each_have_a_run(void)
{
    test_atomic arrivals = {0};
    test_thread *threads[RUNS];
    for (int i = 0; i < RUNS; i++)
        threads[i] = test_thread_start(has_a_run, &arrivals);
    for (int i = 0; i < RUNS; i++)
        test_thread_join(threads[i]);
}

TEST_MAIN(TEST(test_p1_main_runs_on_the_calling_thread),
          TEST_IN_VIRTUAL_RUN(test_p1_a_task_stays_on_the_thread_of_its_spawner),
          TEST(test_p1_a_program_that_asks_for_no_threads_gets_none),
          TEST(test_p1_separate_threads_may_each_have_a_run))
