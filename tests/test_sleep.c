/* T1 and T3: real sleeps are never short, and cost nothing while they last. */
#include "actors.h"

/* 25,000 sleeps, here in three settings and under signals in a fourth, make 100,000. */
static void check_a_crowd_of_sleepers(void)
{
    check_random_sleeps(test_under(TEST_ANY_TOOL) ? 20 : 500, 50);
}

static void test_t1_no_sleep_is_short_on_an_idle_loop(void)
{
    check_random_sleeps(1, (int)test_count("LULL_TEST_SLEEPS", 50));
    check_a_crowd_of_sleepers();
}

static void test_t1_no_sleep_is_short_beside_yielders(void)
{
    spawn(yields_until_interrupted, NULL);
    spawn(yields_until_interrupted, NULL);
    check_a_crowd_of_sleepers();
}

static int works_between_yields(void *unused)
{
    (void)unused;
    while (lull_yield() == LULL_OK)
        test_spin((lull_duration)test_random_below(LULL_US(300)));
    return LULL_OK;
}

static void test_t1_no_sleep_is_short_beside_cpu_bound_work(void)
{
    spawn(works_between_yields, NULL);
    check_a_crowd_of_sleepers();
}

static void test_t1_a_sleep_after_blocking_work_counts_from_the_call(void)
{
    spawn(sleeps_an_hour, NULL);
    CHECK_OK(lull_sleep(1));
    test_thread_sleep(LULL_MS(20));
    int64_t start = test_clock();
    CHECK_OK(lull_sleep(LULL_MS(10)));
    CHECK_AT_LEAST(test_clock() - start, LULL_MS(10));
}

static void test_t1_a_timeout_after_blocking_work_counts_from_the_call(void)
{
    CHECK_OK(lull_sleep(1));
    test_thread_sleep(LULL_MS(20));
    int64_t start = test_clock();
    lull_time previous = lull_deadline_push(lull_after(LULL_MS(10)));
    CHECK_STATUS(lull_event_wait(new_event()), LULL_TIMED_OUT);
    CHECK_AT_LEAST(test_clock() - start, LULL_MS(10));
    lull_deadline_pop(previous);
}

static int sleeps_alone(void *unused)
{
    (void)unused;
    check_random_sleeps(1, 40);
    return LULL_OK;
}

static void test_t1_no_way_of_waking_ahead_makes_a_sleep_short(void)
{
    CHECK_OK(test_run_with(&(lull_run_options){.wake_ahead = LULL_WAKE_AHEAD_WORST}, sleeps_alone,
                           NULL));
    CHECK_OK(
        test_run_with(&(lull_run_options){.wake_ahead = LULL_WAKE_AHEAD_OFF}, sleeps_alone, NULL));
}

static void test_t1_outside_a_run_the_thread_sleeps(void)
{
    int64_t start = test_clock();
    CHECK_OK(lull_sleep(LULL_MS(3)));
    CHECK_AT_LEAST(test_clock() - start, LULL_MS(3));
    lull_time deadline = lull_after(LULL_US(1500));
    CHECK_OK(lull_sleep_until(deadline));
    CHECK_AT_LEAST(lull_now().ns, deadline.ns);
    CHECK_OK(lull_yield());
    CHECK_OK(lull_sleep(INT64_MIN));
    CHECK_OK(lull_sleep_until(at(INT64_MIN)));
}

static void test_t1_cancelling_the_earliest_sleeper_leaves_the_rest_whole(void)
{
    lull_task earliest = spawn(sleeps_and_traces, &(sleeper){'a', LULL_MS(2), 0});
    spawn(sleeps_and_traces, &(sleeper){'b', LULL_MS(4), 0});
    lull_task last = spawn(sleeps_and_traces, &(sleeper){'c', LULL_MS(6), 0});
    int64_t start = test_clock();
    CHECK_OK(lull_yield());
    CHECK_OK(lull_cancel(earliest));
    CHECK_OK(join(last));
    CHECK_AT_LEAST(test_clock() - start, LULL_MS(6));
    CHECK_CONTAINS(test_trace_text(), "b");
}

static void test_t3_an_idle_run_blocks_and_has_no_periodic_wake_up(void)
{
    spawn(sleeps_an_hour, NULL);
    CHECK_OK(lull_sleep(LULL_MS(1)));
    int64_t polls = read_counters().polls;
    lull_duration cpu = test_cpu_time();
    CHECK_OK(lull_sleep(LULL_MS(200)));
    CHECK_BETWEEN(read_counters().polls - polls, 1, 5);
    if (!test_under(TEST_VALGRIND))
        CHECK_AT_MOST(test_cpu_time() - cpu, LULL_MS(50));
}

/* A coarse kernel timer fires before the deadline, and shows here as further polls. */
static void test_t3_a_short_sleep_takes_about_one_poll(void)
{
    enum { SLEEPS = 40 };
    int64_t polls = read_counters().polls;
    for (int i = 0; i < SLEEPS; i++)
        CHECK_OK(lull_sleep(LULL_MS(1)));
    CHECK_AT_MOST(read_counters().polls - polls, 3 * SLEEPS);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_t1_no_sleep_is_short_on_an_idle_loop),
          TEST_IN_REAL_RUN(test_t1_no_sleep_is_short_beside_yielders),
          TEST_IN_REAL_RUN(test_t1_no_sleep_is_short_beside_cpu_bound_work),
          TEST_IN_REAL_RUN(test_t1_a_sleep_after_blocking_work_counts_from_the_call),
          TEST_IN_REAL_RUN(test_t1_a_timeout_after_blocking_work_counts_from_the_call),
          TEST(test_t1_no_way_of_waking_ahead_makes_a_sleep_short),
          TEST(test_t1_outside_a_run_the_thread_sleeps),
          TEST_IN_REAL_RUN(test_t1_cancelling_the_earliest_sleeper_leaves_the_rest_whole),
          TEST_IN_REAL_RUN(test_t3_an_idle_run_blocks_and_has_no_periodic_wake_up),
          TEST_IN_REAL_RUN(test_t3_a_short_sleep_takes_about_one_poll))
