/* lull as a callback loop, for the timer workloads: one reading of the clock a round, as in libev.
 */
#include "loop.h"
#include "tasks.h"

static lull_time round_began;
static lull_timer *timers;
static callback *timer_fired, *loop_start;

static void start_and_wait(void)
{
    round_began = lull_now();
    loop_start();
    must(lull_sleep(LULL_FOREVER));
}

void loop_run(callback *start)
{
    loop_start = start;
    run_in_task(start_and_wait);
}

static _Noreturn int call_each_round(void *fn)
{
    for (;; must(lull_yield())) {
        round_began = lull_now();
        ((callback *)fn)();
    }
}

void loop_each_round(callback *fn)
{
    must(lull_spawn(NULL, call_each_round, (void *)fn));
}

static void on_timer(UNUSED void *arg)
{
    timer_fired();
}

void timers_make(long count, callback *fired)
{
    timer_fired = fired;
    timers = allocate(count, sizeof *timers);
}

/* Like the peers' adapters, these leave the status unread. A timer that did not start never fires,
 * which the workloads that count them would show. */
void timers_arm(long index, int64_t delay)
{
    lull_timer_start(&timers[index], lull_time_add(round_began, delay), on_timer, NULL);
}

void timers_stop(long index)
{
    lull_timer_stop(&timers[index]);
}
