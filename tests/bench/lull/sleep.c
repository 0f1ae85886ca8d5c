/* Sleeps, deadlines and intervals. */
#include "tasks.h"

static int sleeper(UNUSED void *arg)
{
    sleeper_begin();
    must(lull_sleep(SECOND));
    sleeper_end();
    return 0;
}

static void sleepers(void)
{
    phase_begin();
    lull_task *tasks = allocate(workload_size, sizeof *tasks);
    spawn_all(NULL, tasks, workload_size, sleeper, NULL);
    join_all(tasks, workload_size);
    phase_end();
}

static void lateness(void)
{
    for (;; lateness_end())
        must(lull_sleep(lateness_begin()));
}

static void lateness_loaded(void)
{
    for (int i = 0; i < LOAD_YIELDERS; i++)
        must(lull_spawn(NULL, yield_for_ever, NULL));
    lateness();
}

static void run_for_pacing(callback *body)
{
    run_with((lull_run_options){.wake_ahead = LULL_WAKE_AHEAD_WORST}, body);
}

static _Noreturn int count_random_sleeps(UNUSED void *arg)
{
    for (;; count_operations(1))
        must(lull_sleep((1 + random_below(60000)) * MILLISECOND));
}

static void random_sleepers(void)
{
    repeat_in_each(count_random_sleeps, NULL);
}

static void run_on_virtual_clock(callback *body)
{
    run_with((lull_run_options){.virtual_clock = true}, body);
}

static int receive_within(lull_channel channel, lull_duration limit)
{
    long item;
    lull_time previous = lull_deadline_push(lull_after(limit));
    int status = lull_channel_receive(channel, &item);
    lull_deadline_pop(previous);
    return status;
}

static _Noreturn int count_receives_in_time(lull_channel sent, lull_channel received)
{
    for (long item = 0;; count_operations(1)) {
        must(lull_channel_send(sent, &item));
        must(receive_within(received, 30 * SECOND));
    }
}

static void deadline_ready(void)
{
    lull_channel channel = channel_of_longs(1);
    count_receives_in_time(channel, channel);
}

static int count_round_trips_in_time(UNUSED void *arg)
{
    rally channels = rally_new();
    must(lull_spawn(NULL, rally_answer, &channels));
    return count_receives_in_time(channels.pings, channels.pongs);
}

static void deadline_unused(void)
{
    repeat_in_each(count_round_trips_in_time, NULL);
}

static _Noreturn int count_timeouts(UNUSED void *arg)
{
    for (lull_channel silent = channel_of_longs(1);; count_operations(1))
        expect(receive_within(silent, MILLISECOND), LULL_TIMED_OUT);
}

static void deadline_passes(void)
{
    repeat_in_each(count_timeouts, NULL);
}

static _Noreturn int count_ticks(UNUSED void *arg)
{
    lull_interval ticks;
    must(lull_interval_new(&ticks, MILLISECOND, LULL_TICKS_SKIP));
    for (;; count_operations(1))
        must(lull_interval_wait(ticks, NULL));
}

static void interval(void)
{
    repeat_in_each(count_ticks, NULL);
}

const workload sleep_workloads[] = {
    {"sleepers", sleepers, run_in_task},
    {"lateness", lateness, run_in_task},
    {"lateness_loaded", lateness_loaded, run_in_task},
    {"lateness_pacing", lateness, run_for_pacing},
    {"virtual_sleep", random_sleepers, run_on_virtual_clock},
    {"deadline_ready", deadline_ready, run_in_task},
    {"deadline_unused", deadline_unused, run_in_task},
    {"deadline_passes", deadline_passes, run_in_task},
    {"interval", interval, run_in_task},
    {NULL, NULL, NULL},
};
