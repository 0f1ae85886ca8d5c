/* The counters. */
#include "actors.h"

static void test_tasks_are_counted(void)
{
    lull_task first = spawn(sleeps_an_hour, NULL);
    spawn(traces, "a");
    CHECK_EQUAL(read_counters().tasks_spawned, 3);
    CHECK_EQUAL(read_counters().tasks_live, 3);
    CHECK_OK(lull_yield());
    CHECK_EQUAL(read_counters().tasks_live, 2);
    CHECK_OK(join(first));
    CHECK_EQUAL(read_counters().tasks_spawned, 3);
    CHECK_EQUAL(read_counters().tasks_live, 1);
    CHECK_OK(lull_counters_read(NULL));
}

static void test_each_suspension_is_a_switch(void)
{
    CHECK_EQUAL(read_counters().switches, 0);
    spawn(sleeps_an_hour, NULL);
    for (int i = 0; i < 10; i++)
        CHECK_OK(lull_yield());
    CHECK_OK(lull_sleep(1));
    CHECK_EQUAL(read_counters().switches, 12);
}

static void test_callbacks_sleeps_and_deadlines_count_when_they_fall_due(void)
{
    lull_timer timers[2] = {0};
    CHECK_OK(lull_timer_start(&timers[0], at(1), callback_traces, "a"));
    CHECK_OK(lull_timer_start(&timers[1], at(1), callback_traces, "x"));
    CHECK_OK(lull_timer_stop(&timers[1]));
    lull_deadline_push(at(10));
    CHECK_OK(lull_sleep(5));
    CHECK_EQUAL(read_counters().timers_fired, 2);
    CHECK_STATUS(lull_sleep(HOUR), LULL_TIMED_OUT);
    CHECK_EQUAL(read_counters().timers_fired, 3);
    CHECK_EQUAL(read_counters().lateness_total, 0);
    CHECK_EQUAL(read_counters().lateness_worst, 0);
}

static void test_lateness_is_summed_and_its_worst_is_kept(void)
{
    lull_timer timers[2] = {0};
    lull_time start = lull_now();
    CHECK_OK(lull_timer_start(&timers[0], lull_time_add(start, LULL_MS(1)), callback_traces, "a"));
    CHECK_OK(lull_timer_start(&timers[1], lull_time_add(start, LULL_MS(3)), callback_traces, "b"));
    while (lull_now().ns - start.ns < LULL_MS(6))
        test_thread_sleep(LULL_MS(1));
    CHECK_OK(lull_yield());
    lull_counters counters = read_counters();
    CHECK_BETWEEN(counters.lateness_worst, LULL_MS(5), lull_now().ns - start.ns - LULL_MS(1));
    CHECK_EQUAL(counters.lateness_total, 2 * counters.lateness_worst - LULL_MS(2));
}

static void test_the_most_overdue_timers_do_not_overflow_the_lateness(void)
{
    lull_timer timers[3] = {0};
    CHECK_OK(lull_sleep(HOUR));
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        CHECK_OK(lull_timer_start(&timers[i], at(INT64_MIN), callback_traces, "a"));
    CHECK_OK(lull_yield());
    CHECK_TRACE("aaa");
    CHECK_BETWEEN(read_counters().lateness_worst, 0, read_counters().lateness_total);
}

static int has_a_child(void *unused)
{
    return join(spawn(sleeps_an_hour, unused));
}

static void test_the_totals_cover_every_thread(void)
{
    lull_task worker;
    CHECK_OK(lull_spawn_with(&(lull_task_options){.parallel = true}, &worker, has_a_child, NULL));
    CHECK_OK(join(worker));
    lull_counters counters = read_counters();
    CHECK_EQUAL(counters.tasks_spawned, 3);
    CHECK_EQUAL(counters.timers_fired, 1);
    CHECK_EQUAL(counters.switches, 3);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_tasks_are_counted),
          TEST_IN_VIRTUAL_RUN(test_each_suspension_is_a_switch),
          TEST_IN_VIRTUAL_RUN(test_callbacks_sleeps_and_deadlines_count_when_they_fall_due),
          TEST_IN_REAL_RUN(test_lateness_is_summed_and_its_worst_is_kept),
          TEST_IN_VIRTUAL_RUN(test_the_most_overdue_timers_do_not_overflow_the_lateness),
          TEST_IN_VIRTUAL_RUN(test_the_totals_cover_every_thread))
