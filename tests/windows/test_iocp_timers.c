/* What Wine cannot show, against kernel_double.h. Its clock is exact, so upper bounds are too. */
#include "kernel_double.h"

#include "backends/backend.h"

#include <stdlib.h>

enum { SLEEPS = 200 };

#define PUNCTUAL LULL_US(10)

static int sleep_often(void *arg)
{
    lull_duration lateness = *(const lull_duration *)arg;
    for (int i = 0; i < SLEEPS && !test_failed(); i++) {
        lull_duration duration = LULL_US(500) + (lull_duration)test_random_below(LULL_MS(20));
        int64_t start = kernel_now();
        CHECK_OK(lull_sleep(duration));
        CHECK_BETWEEN(kernel_now() - start, duration, duration + lateness);
    }
    return 0;
}

static const kernel_tally *check_sleeps(kernel_habits habits, lull_duration lateness)
{
    const kernel_tally *tally = kernel_begin(habits);
    CHECK_OK(test_run_real(sleep_often, &lateness));
    CHECK_EQUAL(tally->packets_open, 0);
    return tally;
}

static void test_a_sleep_is_one_packet_and_is_punctual(void)
{
    const kernel_tally *tally = check_sleeps((kernel_habits){0}, PUNCTUAL);
    CHECK_EQUAL(tally->timeouts, 0);
    CHECK_EQUAL(tally->packets_delivered, tally->blocking_waits);
    CHECK_BETWEEN(tally->blocking_waits, SLEEPS, 2 * SLEEPS);
}

static void test_t1_holds_without_high_resolution(void)
{
    check_sleeps((kernel_habits){.no_high_resolution = true}, KERNEL_TICK + PUNCTUAL);
}

static void test_t1_holds_when_timers_fire_early(void)
{
    const kernel_tally *tally = check_sleeps((kernel_habits){.early_timers = true}, PUNCTUAL);
    CHECK_AT_LEAST(tally->packets_delivered, 2 * SLEEPS);
}

static void test_t1_holds_when_timeouts_end_early(void)
{
    kernel_habits habits = {.timers_fail = true, .early_timeouts = true};
    const kernel_tally *tally = check_sleeps(habits, KERNEL_TICK + PUNCTUAL);
    CHECK_AT_LEAST(tally->timeouts, SLEEPS);
}

static int sleep_through_a_suspend(void *arg)
{
    (void)arg;
    lull_time start = lull_now();
    int64_t counter = test_clock();
    CHECK_OK(lull_sleep(LULL_SECONDS(10)));
    CHECK_BETWEEN(lull_now().ns - start.ns, LULL_SECONDS(10), LULL_SECONDS(10) + PUNCTUAL);
    CHECK_BETWEEN(test_clock() - counter, LULL_SECONDS(3610), LULL_SECONDS(3610) + PUNCTUAL);
    return 0;
}

static void test_t2_the_clock_stops_in_a_suspend(void)
{
    kernel_begin((kernel_habits){.suspend_at = LULL_SECONDS(3), .suspend_for = LULL_SECONDS(3600)});
    CHECK_OK(test_run_real(sleep_through_a_suspend, NULL));
}

static int sleep_a_year(void *arg)
{
    (void)arg;
    const lull_duration year = LULL_SECONDS(365 * 24 * 3600);
    int64_t start = kernel_now();
    CHECK_OK(lull_sleep(year));
    CHECK_BETWEEN(kernel_now() - start, year, year + PUNCTUAL);
    return 0;
}

static void test_t3_a_long_sleep_has_no_periodic_wake_up(void)
{
    const kernel_tally *tally = kernel_begin((kernel_habits){0});
    CHECK_OK(test_run_real(sleep_a_year, NULL));
    CHECK_BETWEEN(tally->blocking_waits, 1, 12);
}

/* ---- The backend alone ---- */

static lull__backend *open_backend(void)
{
    lull__backend *backend = calloc(1, lull__backend_size());
    CHECK_OK(lull__backend_open(backend));
    return backend;
}

static void close_backend(lull__backend *backend)
{
    lull__backend_close(backend);
    free(backend);
}

/* Returns how late it was. */
static lull_duration wait_until(lull__backend *backend, int64_t deadline)
{
    lull__finished finished = {0};
    CHECK_OK(lull__backend_wait(backend, deadline, &finished));
    return kernel_now() - deadline;
}

/* Leaves the timer armed and its packet in use. */
static void wait_and_be_woken(lull__backend *backend, int64_t deadline)
{
    lull__backend_wake(backend);
    CHECK(wait_until(backend, deadline) < 0);
}

static void test_the_timer_is_set_only_when_the_deadline_changes(void)
{
    const kernel_tally *tally = kernel_begin((kernel_habits){0});
    lull__backend *backend = open_backend();
    int64_t deadline = kernel_now() + LULL_MS(5);
    wait_and_be_woken(backend, INT64_MAX - 1);
    wait_and_be_woken(backend, deadline);
    wait_and_be_woken(backend, deadline);
    CHECK_BETWEEN(wait_until(backend, deadline), 0, PUNCTUAL);
    CHECK_EQUAL(tally->timers_set, 2);
    close_backend(backend);
}

static void test_a_queued_packet_is_withdrawn(void)
{
    kernel_begin((kernel_habits){0});
    lull__backend *backend = open_backend();
    int64_t first = kernel_now() + LULL_US(5);
    wait_and_be_woken(backend, first);
    while (lull__clock() <= first)
        continue;
    CHECK_BETWEEN(wait_until(backend, first + LULL_MS(5)), 0, PUNCTUAL);
    close_backend(backend);
}

static void test_a_packet_that_cannot_be_withdrawn_is_not_reused(void)
{
    const kernel_tally *tally = kernel_begin((kernel_habits){.cancel_is_pending = true});
    lull__backend *backend = open_backend();
    int64_t start = kernel_now();
    wait_and_be_woken(backend, start + LULL_SECONDS(1));
    CHECK_BETWEEN(wait_until(backend, start + LULL_MS(5)), 0, KERNEL_TICK + LULL_MS(1));
    CHECK_EQUAL(tally->timeouts, 1);
    CHECK(wait_until(backend, start + LULL_SECONDS(2)) < 0); /* the old packet arrives */
    CHECK_BETWEEN(wait_until(backend, start + LULL_SECONDS(2)), 0, PUNCTUAL);
    close_backend(backend);
}

TEST_MAIN(TEST(test_a_sleep_is_one_packet_and_is_punctual),
          TEST(test_t1_holds_without_high_resolution), TEST(test_t1_holds_when_timers_fire_early),
          TEST(test_t1_holds_when_timeouts_end_early), TEST(test_t2_the_clock_stops_in_a_suspend),
          TEST(test_t3_a_long_sleep_has_no_periodic_wake_up),
          TEST(test_the_timer_is_set_only_when_the_deadline_changes),
          TEST(test_a_queued_packet_is_withdrawn),
          TEST(test_a_packet_that_cannot_be_withdrawn_is_not_reused))
