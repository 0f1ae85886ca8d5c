/* The scheduler on the kqueue backend and macOS's clock, over the double in xnu/. */
#include "harness.h"
#include "xnu/kernel.h"

#include <errno.h>

/* Lateness that is the library's own: a few readings of the clock, or one wake-up shared. */
#define SLACK LULL_US(200)

static int sleeps(void *arg)
{
    lull_duration duration = *(const lull_duration *)arg;
    lull_duration start = xnu.awake;
    lull_time before = lull_now();
    int status = lull_sleep(duration);
    if (status == LULL_OK) {
        CHECK_BETWEEN(xnu.awake - start, duration, duration + SLACK);
        CHECK_BETWEEN(lull_now().ns - before.ns, duration, duration + SLACK);
    }
    return status;
}

static int sleep_on(xnu_kernel kernel, lull_duration duration)
{
    xnu = kernel;
    return test_run_real(sleeps, &duration);
}

static void test_a_sleep_is_one_punctual_timer(void)
{
    CHECK_TEXT(lull_backend_name(), "kqueue");
    CHECK_OK(sleep_on((xnu_kernel){0}, LULL_MS(100)));
    CHECK_BETWEEN(xnu.blocking_waits, 1, 2);
}

static void test_a_sleep_of_ten_years_is_made_of_capped_waits(void)
{
    CHECK_OK(sleep_on((xnu_kernel){0}, LULL_SECONDS(3650 * 86400)));
    CHECK_BETWEEN(xnu.blocking_waits, 3650, 3660);
}

static void test_t1_timers_that_fire_early_shorten_nothing(void)
{
    for (lull_duration duration = 1; duration < LULL_SECONDS(1); duration *= 3)
        CHECK_OK(sleep_on((xnu_kernel){.delay = -duration / 4}, duration));
}

static void test_t1_signals_neither_shorten_a_sleep_nor_lose_its_timer(void)
{
    CHECK_OK(sleep_on((xnu_kernel){.signal_gap = LULL_MS(1)}, LULL_MS(100)));
    CHECK_AT_LEAST(xnu.blocking_waits, 99);
}

static void test_t2_a_suspend_does_not_count(void)
{
    xnu_kernel kernel = {.suspend_at = LULL_SECONDS(3), .suspend_for = LULL_SECONDS(3600)};
    CHECK_OK(sleep_on(kernel, LULL_SECONDS(10)));
    CHECK_EQUAL(xnu.suspended, LULL_SECONDS(3600));
}

static int sleeps_by_letter(void *arg)
{
    char letter = *(const char *)arg;
    CHECK_OK(lull_sleep(LULL_MS(10) * (letter - 'a' + 1)));
    test_trace(letter);
    return 0;
}

static int spawn_sleepers(lull_group *group, void *letters)
{
    for (char *letter = letters; *letter; letter++)
        CHECK_OK(lull_group_spawn(group, sleeps_by_letter, letter));
    return 0;
}

static int sleepers(void *letters)
{
    return lull_scope(spawn_sleepers, letters);
}

static void test_o3_late_timers_keep_sleepers_in_order(void)
{
    xnu = (xnu_kernel){.delay = LULL_MS(150)};
    char letters[] = "dbeac";
    CHECK_OK(test_run_real(sleepers, letters));
    CHECK_TRACE("abcde");
    CHECK_AT_LEAST(xnu.awake, LULL_MS(159));
}

static void test_a_refused_timer_fails_the_run(void)
{
    CHECK_STATUS(sleep_on((xnu_kernel){.timer_error = ENOMEM}, LULL_SECONDS(1)), LULL_NO_MEMORY);
}

TEST_MAIN(TEST(test_a_sleep_is_one_punctual_timer),
          TEST(test_a_sleep_of_ten_years_is_made_of_capped_waits),
          TEST(test_t1_timers_that_fire_early_shorten_nothing),
          TEST(test_t1_signals_neither_shorten_a_sleep_nor_lose_its_timer),
          TEST(test_t2_a_suspend_does_not_count), TEST(test_o3_late_timers_keep_sleepers_in_order),
          TEST(test_a_refused_timer_fails_the_run))
