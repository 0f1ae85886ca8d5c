/* Probes of the rules on order and time. */
#include "probes.h"

/* Only a broken library makes a probe wait this long. */
#define PATIENCE LULL_SECONDS(10)

static void work_for(lull_duration duration)
{
    lull_time end = lull_after(duration);
    while (lull_now().ns <= end.ns)
        continue;
}

static int sleep_a_millisecond(void *arg)
{
    (void)arg;
    return lull_sleep(LULL_MS(1));
}

static bool has_ended(lull_task task)
{
    return lull_result(task, NULL) == LULL_OK;
}

static bool start_sleeper(lull_task *sleeper)
{
    return lull_spawn(sleeper, sleep_a_millisecond, NULL) == LULL_OK && lull_yield() == LULL_OK;
}

static int yield_once_to_an_overdue_sleeper(void *arg)
{
    lull_task sleeper;
    (void)arg;
    if (!start_sleeper(&sleeper))
        return false;
    work_for(LULL_MS(1));
    return lull_yield() == LULL_OK && has_ended(sleeper);
}

bool probe_one_yield_is_enough(void)
{
    return holds(false, yield_once_to_an_overdue_sleeper, NULL);
}

static int yield_until_a_sleeper_ends(void *arg)
{
    lull_task sleeper;
    lull_time limit = lull_after(PATIENCE);
    (void)arg;
    if (!start_sleeper(&sleeper))
        return false;
    while (!has_ended(sleeper) && lull_now().ns < limit.ns)
        lull_yield();
    return has_ended(sleeper);
}

bool probe_yielders_starve_nothing(void)
{
    return holds(false, yield_until_a_sleeper_ends, NULL);
}

static int end_at_once(void *arg)
{
    (void)arg;
    return 0;
}

static int use_a_channel_that_never_waits(void *arg)
{
    lull_channel channel;
    lull_task other;
    int turns = 0;
    (void)arg;
    if (lull_channel_new(&channel, sizeof turns, 1) != LULL_OK ||
        lull_spawn(&other, end_at_once, NULL) != LULL_OK)
        return false;
    for (; turns < 100000 && !has_ended(other); turns++)
        if (lull_channel_send(channel, &turns) != LULL_OK ||
            lull_channel_receive(channel, &turns) != LULL_OK)
            return false;
    return turns > 1 && has_ended(other);
}

bool probe_busy_channel_takes_turns(void)
{
    return holds(true, use_a_channel_that_never_waits, NULL);
}

/* A library that timed a sleep from the start of the round would end this one at once. */
static int sleep_after_work(void *arg)
{
    (void)arg;
    work_for(LULL_MS(10));
    lull_time due = lull_after(LULL_MS(5));
    return lull_sleep(LULL_MS(5)) == LULL_OK && lull_now().ns >= due.ns;
}

bool probe_sleep_after_work(void)
{
    return holds(false, sleep_after_work, NULL);
}

static int use_extreme_durations(void *arg)
{
    (void)arg;
    lull_time last = lull_now();
    for (int i = 0; i < 1000; i++) {
        lull_time now = lull_now();
        if (now.ns < last.ns)
            return false;
        last = now;
    }
    if (lull_after(LULL_FOREVER - 1).ns != LULL_NEVER.ns || lull_sleep(INT64_MIN) != LULL_OK)
        return false;
    lull_deadline_push(lull_after(LULL_MS(1)));
    return lull_sleep(LULL_FOREVER - 1) == LULL_TIMED_OUT;
}

bool probe_time_saturates(void)
{
    return holds(false, use_extreme_durations, NULL);
}

/* A backend may return early, so a few polls are right. A tick of 10 ms would make ten. */
static int count_polls_of_a_long_sleep(void *arg)
{
    lull_counters before, after;
    (void)arg;
    return lull_counters_read(&before) == LULL_OK && lull_sleep(LULL_MS(100)) == LULL_OK &&
           lull_counters_read(&after) == LULL_OK && after.polls - before.polls < 10;
}

bool probe_idle_run_blocks(void)
{
    return holds(false, count_polls_of_a_long_sleep, NULL);
}

static int sleep_a_virtual_year(void *arg)
{
    lull_duration year = LULL_SECONDS(365 * 24 * 3600);
    (void)arg;
    return lull_yield() == LULL_OK && lull_now().ns == 0 && lull_sleep(year) == LULL_OK &&
           lull_now().ns == year;
}

bool probe_virtual_clock_jumps(void)
{
    return holds(true, sleep_a_virtual_year, NULL);
}

static void add_the_time(void *sum)
{
    *(int64_t *)sum += lull_now().ns;
}

static int rearm_one_timer_and_stop_another(void *arg)
{
    lull_timer rearmed = {0}, stopped = {0};
    int64_t sum = 0;
    (void)arg;
    lull_timer_start(&rearmed, lull_after(1), add_the_time, &sum);
    lull_timer_start(&stopped, lull_after(10), add_the_time, &sum);
    lull_timer_start(&rearmed, lull_after(100), add_the_time, &sum);
    lull_timer_stop(&stopped);
    lull_sleep(1000);
    lull_timer_stop(&rearmed);
    return sum == 100;
}

bool probe_timers(void)
{
    return holds(true, rearm_one_timer_and_stop_another, NULL);
}
