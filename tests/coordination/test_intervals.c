/* Intervals. */
#include "tasks.h"

enum { PERIOD = 100 };

static lull_interval interval;

/* Returns the time that the tick was due, or the status if there was none. */
static int ticks(void *unused)
{
    (void)unused;
    lull_time due = {0};
    int status = lull_interval_wait(interval, &due);
    return status == LULL_OK ? (int)due.ns : status;
}

static void check_tick(int due, int taken)
{
    CHECK_EQUAL(ticks(NULL), due);
    CHECK_EQUAL(lull_now().ns, taken);
}

static void test_work_between_ticks_causes_no_drift(void)
{
    CHECK_OK(lull_interval_new(&interval, PERIOD, LULL_TICKS_DELAY));
    for (int i = 1; i <= 1000; i++) {
        check_tick(i * PERIOD, i * PERIOD);
        CHECK_OK(lull_sleep((lull_duration)test_random_below(PERIOD)));
    }
}

static void miss_ticks(lull_missed_ticks missed, int until)
{
    CHECK_OK(lull_interval_new(&interval, PERIOD, missed));
    CHECK_OK(lull_sleep(until));
    check_tick(PERIOD, until);
}

static void test_skip_returns_to_the_schedule(void)
{
    miss_ticks(LULL_TICKS_SKIP, 350);
    check_tick(400, 400);
    check_tick(500, 500);
}

static void test_catch_up_gives_every_missed_tick(void)
{
    miss_ticks(LULL_TICKS_CATCH_UP, 350);
    check_tick(200, 350);
    check_tick(300, 350);
    check_tick(400, 400);
}

static void test_delay_starts_a_new_schedule(void)
{
    miss_ticks(LULL_TICKS_DELAY, 350);
    check_tick(450, 450);
    check_tick(550, 550);
}

static void test_a_tick_is_missed_only_by_a_whole_period(void)
{
    miss_ticks(LULL_TICKS_DELAY, 199);
    CHECK_OK(lull_sleep(101));
    check_tick(200, 300);
    check_tick(400, 400);
}

static void test_skipping_years_of_ticks_takes_no_time(void)
{
    CHECK_OK(lull_interval_new(&interval, 3, LULL_TICKS_SKIP));
    CHECK_OK(lull_sleep(LULL_SECONDS(900000000) + 1));
    CHECK_OK(lull_interval_wait(interval, NULL));
    CHECK_OK(lull_interval_wait(interval, NULL));
    CHECK_EQUAL(lull_now().ns, LULL_SECONDS(900000000) + 3);
}

static void test_each_tick_goes_to_one_task(void)
{
    CHECK_OK(lull_interval_new(&interval, PERIOD, LULL_TICKS_SKIP));
    lull_task tasks[] = {spawn(ticks, NULL), spawn_with(&parallel, ticks, NULL),
                         spawn_with(&migrating, ticks, NULL), spawn(ticks, NULL)};
    unsigned seen = 0;
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        seen |= 1U << (unsigned)join(tasks[i]) / PERIOD % 32;
    CHECK_EQUAL(seen, 0x1E);
}

static void test_reset_moves_the_tick_of_a_waiting_task(void)
{
    CHECK_OK(lull_interval_new(&interval, PERIOD, LULL_TICKS_SKIP));
    for (int i = 1; i <= 2; i++) {
        lull_task waiter = spawn_with(i == 1 ? NULL : &parallel, ticks, NULL);
        CHECK_OK(lull_sleep(60));
        CHECK_OK(lull_interval_reset(interval));
        CHECK_EQUAL(join(waiter), i * 160);
        CHECK_EQUAL(lull_now().ns, i * 160);
    }
}

static void test_stop_fails_waiters_at_once_and_until_a_reset(void)
{
    CHECK_OK(lull_interval_new(&interval, PERIOD, LULL_TICKS_CATCH_UP));
    lull_task waiters[] = {spawn(ticks, NULL), spawn_with(&parallel, ticks, NULL)};
    CHECK_OK(lull_sleep(10));
    CHECK_OK(lull_interval_stop(interval));
    CHECK_STATUS(join(waiters[0]), LULL_CLOSED);
    CHECK_STATUS(join(waiters[1]), LULL_CLOSED);
    CHECK_OK(lull_sleep(1000));
    check_tick(LULL_CLOSED, 1010);
    CHECK_OK(lull_interval_reset(interval));
    check_tick(1110, 1110);
}

static void test_free_fails_waiters_and_later_calls(void)
{
    CHECK_OK(lull_interval_new(&interval, PERIOD, LULL_TICKS_SKIP));
    lull_task waiter = spawn(ticks, NULL);
    settle();
    lull_interval stale = interval;
    lull_interval_free(interval);
    CHECK_OK(lull_interval_new(&interval, PERIOD, LULL_TICKS_SKIP));
    CHECK_STATUS(join(waiter), LULL_CLOSED);
    CHECK_STATUS(lull_interval_wait(stale, NULL), LULL_CLOSED);
    CHECK_STATUS(lull_interval_reset(stale), LULL_CLOSED);
    CHECK_STATUS(lull_interval_stop(stale), LULL_CLOSED);
    lull_interval_free(stale);
    check_tick(101, 101);
}

static void test_c4_an_interrupted_wait_takes_no_tick(void)
{
    CHECK_OK(lull_interval_new(&interval, PERIOD, LULL_TICKS_SKIP));
    lull_time previous = lull_deadline_push(lull_after(50));
    check_tick(LULL_TIMED_OUT, 50);
    lull_deadline_pop(previous);
    lull_task cancelled = spawn(ticks, NULL);
    settle();
    CHECK_OK(lull_cancel(cancelled));
    check_tick(100, 100);
    CHECK_STATUS(join(cancelled), LULL_CANCELLED);
}

static int ticks_forever(void *unused)
{
    int status = LULL_OK;
    while (status >= 0)
        status = ticks(unused);
    return status;
}

static void test_a_task_that_is_always_behind_can_be_cancelled(void)
{
    CHECK_OK(lull_interval_new(&interval, 1, LULL_TICKS_CATCH_UP));
    CHECK_OK(lull_sleep(LULL_MS(1)));
    lull_task behind = spawn(ticks_forever, NULL);
    CHECK_OK(lull_yield());
    CHECK_OK(lull_cancel(behind));
    CHECK_STATUS(join(behind), LULL_CANCELLED);
    CHECK_AT_MOST(ticks(NULL), LULL_MS(1) / 2);
}

static int waits_for_a_tick_that_never_comes(void *unused)
{
    lull_interval unwatched = {0};
    CHECK_OK(lull_interval_new(&unwatched, PERIOD, LULL_TICKS_SKIP));
    settle();
    CHECK_OK(lull_interval_new(&interval, LULL_FOREVER, LULL_TICKS_SKIP));
    return ticks(unused);
}

static void test_e2_an_interval_that_wakes_nobody_hides_no_deadlock(void)
{
    CHECK_STATUS(test_run_virtual(waits_for_a_tick_that_never_comes, NULL), LULL_DEADLOCK);
}

static void test_t1_real_ticks_are_never_early(void)
{
    lull_time due = lull_now();
    CHECK_OK(lull_interval_new(&interval, LULL_US(500), LULL_TICKS_CATCH_UP));
    for (int i = 0; i < 20; i++) {
        lull_time last = due;
        CHECK_OK(lull_interval_wait(interval, &due));
        CHECK_AT_LEAST(lull_now().ns, due.ns);
        CHECK_BETWEEN(due.ns - last.ns, LULL_US(500), i == 0 ? LULL_FOREVER : LULL_US(500));
    }
}

static void test_bad_arguments_are_refused(void)
{
    CHECK_STATUS(lull_interval_new(NULL, 1, LULL_TICKS_SKIP), LULL_INVALID);
    CHECK_STATUS(lull_interval_new(&interval, 0, LULL_TICKS_SKIP), LULL_INVALID);
    CHECK_STATUS(lull_interval_new(&interval, INT64_MIN, LULL_TICKS_SKIP), LULL_INVALID);
    CHECK_STATUS(lull_interval_new(&interval, 1, (lull_missed_ticks)3), LULL_INVALID);
    CHECK_STATUS(lull_interval_wait((lull_interval){0}, NULL), LULL_CLOSED);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_work_between_ticks_causes_no_drift),
          TEST_IN_VIRTUAL_RUN(test_skip_returns_to_the_schedule),
          TEST_IN_VIRTUAL_RUN(test_catch_up_gives_every_missed_tick),
          TEST_IN_VIRTUAL_RUN(test_delay_starts_a_new_schedule),
          TEST_IN_VIRTUAL_RUN(test_a_tick_is_missed_only_by_a_whole_period),
          TEST_IN_VIRTUAL_RUN(test_skipping_years_of_ticks_takes_no_time),
          TEST_IN_VIRTUAL_RUN(test_each_tick_goes_to_one_task),
          TEST_IN_VIRTUAL_RUN(test_reset_moves_the_tick_of_a_waiting_task),
          TEST_IN_VIRTUAL_RUN(test_stop_fails_waiters_at_once_and_until_a_reset),
          TEST_IN_VIRTUAL_RUN(test_free_fails_waiters_and_later_calls),
          TEST_IN_VIRTUAL_RUN(test_c4_an_interrupted_wait_takes_no_tick),
          TEST_IN_VIRTUAL_RUN(test_a_task_that_is_always_behind_can_be_cancelled),
          TEST(test_e2_an_interval_that_wakes_nobody_hides_no_deadlock),
          TEST_IN_REAL_RUN(test_t1_real_ticks_are_never_early),
          TEST_IN_VIRTUAL_RUN(test_bad_arguments_are_refused))
