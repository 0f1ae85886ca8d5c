#include "loop.h"

enum { CHANGES_PER_ROUND = 1024 };

static void do_nothing(void)
{
}

static int64_t within_a_second(void)
{
    return random_below(1000000) * MICROSECOND;
}

static int64_t in_the_next_second(void)
{
    return SECOND + within_a_second();
}

static int64_t within_a_minute(void)
{
    return SECOND + random_below(59000000) * MICROSECOND;
}

static int64_t within_two_years(void)
{
    int64_t delay = in_the_next_second();
    return delay << random_below(26);
}

static int64_t in_a_moment(void)
{
    return 100 * MILLISECOND;
}

static int64_t in_half_a_minute(void)
{
    return 30 * SECOND;
}

static void arm_all(callback *fired, int64_t (*delay)(void))
{
    timers_make(workload_size, fired);
    for (long i = 0; i < workload_size; i++)
        timers_arm(i, delay());
}

static inline void rearm_some(int64_t (*delay)(void))
{
    for (int i = 0; i < CHANGES_PER_ROUND; i++) {
        long index = random_below(workload_size);
        timers_arm(index, delay());
    }
    count_operations(CHANGES_PER_ROUND);
}

static void rearm_within_a_minute(void)
{
    rearm_some(within_a_minute);
}

static void rearm_within_two_years(void)
{
    rearm_some(within_two_years);
}

static void replace_the_oldest(void)
{
    static long oldest;
    for (int i = 0; i < CHANGES_PER_ROUND; i++) {
        timers_stop(oldest);
        timers_arm(oldest, in_half_a_minute());
        if (++oldest == workload_size)
            oldest = 0;
    }
    count_operations(CHANGES_PER_ROUND);
}

/* A pause is the CPU time from one callback of any kind to the next, so that preemption does not
 * count. That clock is slow to read, and is left alone for 20 us after each reading. */
static int64_t longest_pause;
static long left_to_fire;

static void note_pause(void)
{
    static int64_t previous, next_reading;
    if (wall_time() < next_reading)
        return;
    next_reading = wall_time() + 20 * MICROSECOND;
    int64_t now = cpu_time();
    if (previous && now - previous > longest_pause)
        longest_pause = now - previous;
    previous = now;
}

static void note_pause_and_count(void)
{
    note_pause();
    if (--left_to_fire == 0) {
        report("pause", (double)longest_pause);
        finish();
    }
}

static void start_rearm(void)
{
    arm_all(do_nothing, within_a_minute);
    loop_each_round(rearm_within_a_minute);
}

static void start_years(void)
{
    arm_all(do_nothing, within_two_years);
    loop_each_round(rearm_within_two_years);
}

static void start_unused(void)
{
    arm_all(do_nothing, in_half_a_minute);
    loop_each_round(replace_the_oldest);
}

static void start_fire(void)
{
    phase_begin();
    arm_all(phase_count, within_a_second);
}

static void start_equal(void)
{
    phase_begin();
    arm_all(phase_count, in_a_moment);
}

static void start_pause(void)
{
    left_to_fire = workload_size;
    arm_all(note_pause_and_count, in_the_next_second);
    loop_each_round(note_pause);
}

static void start_pause_minute(void)
{
    left_to_fire = workload_size / 30 + 1;
    arm_all(note_pause_and_count, within_a_minute);
    loop_each_round(note_pause);
}

const workload timer_workloads[] = {
    {"timer_rearm", start_rearm, loop_run},
    {"timer_years", start_years, loop_run},
    {"timer_unused", start_unused, loop_run},
    {"timer_fire", start_fire, loop_run},
    {"timer_equal", start_equal, loop_run},
    {"timer_pause", start_pause, loop_run},
    {"timer_pause_minute", start_pause_minute, loop_run},
    {NULL, NULL, NULL},
};
