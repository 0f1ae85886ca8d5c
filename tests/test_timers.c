/* T5: callbacks without a stack. */
#include "actors.h"

#include <stdlib.h>

static void notes_the_time(void *reading)
{
    *(lull_time *)reading = lull_now();
}

static void test_t5_a_timer_fires_at_its_deadline(void)
{
    lull_timer timer = {0};
    lull_time fired = LULL_NEVER;
    CHECK_OK(lull_timer_start(&timer, at(HOUR + 1), notes_the_time, &fired));
    CHECK_OK(lull_sleep(2 * HOUR));
    CHECK_EQUAL(fired.ns, HOUR + 1);
}

static void test_t5_a_real_timer_is_never_early(void)
{
    lull_timer timers[100] = {0};
    lull_time deadlines[COUNT_OF(timers)];
    lull_time fired[COUNT_OF(timers)] = {0};
    for (size_t i = 0; i < COUNT_OF(timers); i++) {
        deadlines[i] = lull_after((lull_duration)test_random_below(LULL_MS(3)));
        CHECK_OK(lull_timer_start(&timers[i], deadlines[i], notes_the_time, &fired[i]));
    }
    CHECK_OK(lull_sleep(LULL_MS(3)));
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        CHECK_AT_LEAST(fired[i].ns, deadlines[i].ns);
}

static void test_t5_starting_a_pending_timer_re_arms_it(void)
{
    lull_timer later = {0};
    lull_timer sooner = {0};
    CHECK_OK(lull_timer_start(&later, at(10), callback_traces, "x"));
    CHECK_OK(lull_timer_start(&sooner, at(HOUR), callback_traces, "y"));
    CHECK_OK(lull_timer_start(&later, at(HOUR), callback_traces, "b"));
    CHECK_OK(lull_timer_start(&sooner, at(20), callback_traces, "a"));
    CHECK_OK(lull_sleep(HOUR - 1));
    CHECK_TRACE("a");
    CHECK_OK(lull_sleep(HOUR));
    CHECK_TRACE("b");
}

static void test_t5_re_arming_goes_behind_equal_deadlines(void)
{
    lull_timer timers[3] = {0};
    CHECK_OK(lull_timer_start(&timers[0], at(HOUR), callback_traces, "b"));
    CHECK_OK(lull_timer_start(&timers[1], at(HOUR - 1), callback_traces, "c"));
    CHECK_OK(lull_timer_start(&timers[2], at(HOUR), callback_traces, "a"));
    CHECK_OK(lull_timer_start(&timers[0], at(HOUR), callback_traces, "b"));
    CHECK_OK(lull_timer_start(&timers[1], at(HOUR), callback_traces, "c"));
    CHECK_OK(lull_sleep(HOUR));
    CHECK_TRACE("abc");
}

static void test_t5_past_deadlines_fire_in_the_next_round_and_in_order(void)
{
    lull_timer timers[4] = {0};
    CHECK_OK(lull_sleep(HOUR));
    spawn(traces, "e");
    CHECK_OK(lull_timer_start(&timers[0], lull_now(), callback_traces, "d"));
    CHECK_OK(lull_timer_start(&timers[1], at(5), callback_traces, "b"));
    CHECK_OK(lull_timer_start(&timers[2], at(INT64_MIN), callback_traces, "a"));
    CHECK_OK(lull_timer_start(&timers[3], at(5), callback_traces, "c"));
    CHECK_TRACE("");
    CHECK_OK(lull_yield());
    CHECK_TRACE("abcde");
    CHECK_EQUAL(lull_now().ns, HOUR);
}

static void test_t5_a_real_timer_may_have_the_earliest_deadline_of_all(void)
{
    lull_timer timer = {0};
    CHECK_OK(lull_sleep(LULL_MS(2)));
    CHECK_OK(lull_timer_start(&timer, at(INT64_MIN), callback_traces, "a"));
    CHECK_OK(lull_sleep(LULL_MS(1)));
    CHECK_TRACE("a");
}

typedef struct repeater {
    lull_timer timer;
    int calls;
} repeater;

static void restarts_in_the_past(void *arg)
{
    repeater *self = arg;
    self->calls++;
    CHECK_OK(lull_timer_start(&self->timer, at(0), restarts_in_the_past, self));
}

static void test_t5_a_timer_that_restarts_itself_fires_once_a_round(void)
{
    repeater self = {0};
    restarts_in_the_past(&self);
    for (int round = 1; round <= 5; round++) {
        CHECK_OK(lull_yield());
        CHECK_EQUAL(self.calls, 1 + round);
    }
    CHECK_OK(lull_timer_stop(&self.timer));
}

static void test_t5_a_real_timer_that_restarts_itself_locks_nothing_out(void)
{
    test_t5_a_timer_that_restarts_itself_fires_once_a_round();
}

static void test_t5_a_stopped_timer_does_not_fire(void)
{
    lull_timer timer = {0};
    CHECK_OK(lull_timer_stop(&timer));
    const lull_time deadlines[] = {{-1}, {1}, {HOUR}, {INT64_MAX}};
    for (size_t i = 0; i < COUNT_OF(deadlines); i++) {
        CHECK_OK(lull_timer_start(&timer, deadlines[i], callback_traces, "x"));
        CHECK_OK(lull_timer_stop(&timer));
        CHECK_OK(lull_timer_stop(&timer));
    }
    CHECK_OK(lull_sleep(2 * HOUR));
    CHECK_TRACE("");
}

static void stops(void *timer)
{
    CHECK_OK(lull_timer_stop(timer));
}

static void postpones(void *timer)
{
    CHECK_OK(lull_timer_start(timer, lull_after(5), callback_traces, "b"));
}

static void test_t5_a_callback_may_stop_or_re_arm_a_timer_that_is_due_with_it(void)
{
    lull_timer timers[5] = {0};
    CHECK_OK(lull_timer_start(&timers[0], at(5), stops, &timers[2]));
    CHECK_OK(lull_timer_start(&timers[1], at(5), postpones, &timers[3]));
    CHECK_OK(lull_timer_start(&timers[2], at(5), callback_traces, "x"));
    CHECK_OK(lull_timer_start(&timers[3], at(5), callback_traces, "y"));
    CHECK_OK(lull_timer_start(&timers[4], at(5), callback_traces, "a"));
    CHECK_OK(lull_sleep(9));
    CHECK_TRACE("a");
    CHECK_OK(lull_sleep(1));
    CHECK_TRACE("b");
}

static void frees(void *timer)
{
    free(timer);
    test_trace('f');
}

static void test_t5_a_callback_may_free_its_timer(void)
{
    for (int i = 0; i < 3; i++) {
        lull_timer *timer = calloc(1, sizeof *timer);
        CHECK_OK(lull_timer_start(timer, at(1), frees, timer));
    }
    CHECK_OK(lull_sleep(1));
    CHECK_TRACE("fff");
}

static void sets(void *event)
{
    CHECK_OK(lull_event_set(*(lull_event *)event));
    CHECK_OK(lull_spawn(NULL, traces, "s"));
}

static void test_t5_a_callback_may_wake_and_spawn(void)
{
    lull_event event = new_event();
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, at(HOUR), sets, &event));
    CHECK_OK(lull_event_wait(event));
    CHECK_OK(lull_yield());
    CHECK_TRACE("s");
}

static int is_refused_the_timer(void *timer)
{
    CHECK_STATUS(lull_timer_stop(timer), LULL_INVALID);
    CHECK_STATUS(lull_timer_start(timer, at(0), callback_traces, "x"), LULL_INVALID);
    return LULL_OK;
}

static void tries_from_its_own_run(void *timer)
{
    CHECK_OK(test_run_virtual(is_refused_the_timer, timer));
}

static void test_t5_a_timer_belongs_to_the_thread_that_started_it(void)
{
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, at(5), callback_traces, "a"));
    test_thread_join(test_thread_start(tries_from_its_own_run, &timer));
    lull_task worker;
    CHECK_OK(lull_spawn_with(&(lull_task_options){.parallel = true}, &worker, is_refused_the_timer,
                             &timer));
    CHECK_OK(join(worker));
    CHECK_OK(lull_sleep(5));
    CHECK_TRACE("a");
}

static int leaves_timers_pending(void *timers)
{
    lull_timer *pair = timers;
    CHECK_OK(lull_timer_start(&pair[0], at(HOUR), callback_traces, "x"));
    return lull_timer_start(&pair[1], LULL_NEVER, callback_traces, "y");
}

static int uses_the_timers_again(void *timers)
{
    lull_timer *pair = timers;
    CHECK_OK(lull_timer_stop(&pair[1]));
    CHECK_OK(lull_timer_start(&pair[0], at(1), callback_traces, "a"));
    return lull_sleep(1);
}

static void reuses_on_another_thread(void *timers)
{
    CHECK_OK(test_run_virtual(uses_the_timers_again, timers));
}

static void test_t5_the_end_of_a_run_leaves_timers_idle_and_uncalled(void)
{
    lull_timer timers[2] = {0};
    CHECK_OK(test_run_virtual(leaves_timers_pending, timers));
    CHECK_TRACE("");
    test_thread_join(test_thread_start(reuses_on_another_thread, timers));
    CHECK_TRACE("a");
}

static int starts(void *timer)
{
    return lull_timer_start(timer, at(HOUR), callback_traces, "a");
}

static void test_t5_a_timer_may_outlive_a_task_whose_stack_it_is_not_on(void)
{
    lull_timer timer = {0};
    CHECK_OK(join(spawn(starts, &timer)));
    CHECK_OK(lull_sleep(HOUR));
    CHECK_TRACE("a");
}

static int forgets_a_timer(void *unused)
{
    (void)unused;
    lull_timer timer = {0};
    return starts(&timer);
}

static int spawns_the_forgetful(void *unused)
{
    (void)unused;
    return join(spawn_named("forgetful", forgets_a_timer, NULL));
}

static void child_ends_with_a_pending_timer(void)
{
    lull_run(spawns_the_forgetful, NULL);
}

static void test_t5_ending_with_a_timer_on_the_stack_stops_the_process(void)
{
    test_child child;
    test_child_run(&child, "child_ends_with_a_pending_timer");
    CHECK(child.crashed);
    CHECK_CONTAINS(child.output, "forgetful");
    CHECK_CONTAINS(child.output, "timer");
}

typedef struct ticket {
    lull_timer timer;
    int64_t deadline;
} ticket;

static const ticket *last_called;
static int calls;

static void checks_its_turn(void *arg)
{
    const ticket *own = arg;
    CHECK_AT_LEAST(lull_now().ns, own->deadline);
    CHECK(!last_called || last_called->deadline < own->deadline || last_called < own);
    last_called = own;
    calls++;
}

/* So many share a slot that the wheel asks for rounds ahead of their time. */
static void test_o3_a_crowd_of_far_timers_fires_in_order(void)
{
    static ticket tickets[8000];
    int64_t first = lull_after(LULL_MS(1100)).ns;
    for (size_t i = 0; i < COUNT_OF(tickets); i++) {
        ticket *own = &tickets[i];
        own->deadline = first + LULL_US(100 * test_random_below(500));
        CHECK_OK(lull_timer_start(&own->timer, at(own->deadline), checks_its_turn, own));
    }
    CHECK_OK(lull_sleep_until(at(first + LULL_MS(50))));
    CHECK_EQUAL(calls, COUNT_OF(tickets));
}

TEST_MAIN(TEST_IN_REAL_RUN(test_o3_a_crowd_of_far_timers_fires_in_order),
          TEST_IN_VIRTUAL_RUN(test_t5_a_timer_fires_at_its_deadline),
          TEST_IN_REAL_RUN(test_t5_a_real_timer_is_never_early),
          TEST_IN_VIRTUAL_RUN(test_t5_starting_a_pending_timer_re_arms_it),
          TEST_IN_VIRTUAL_RUN(test_t5_re_arming_goes_behind_equal_deadlines),
          TEST_IN_VIRTUAL_RUN(test_t5_past_deadlines_fire_in_the_next_round_and_in_order),
          TEST_IN_REAL_RUN(test_t5_a_real_timer_may_have_the_earliest_deadline_of_all),
          TEST_IN_VIRTUAL_RUN(test_t5_a_timer_that_restarts_itself_fires_once_a_round),
          TEST_IN_REAL_RUN(test_t5_a_real_timer_that_restarts_itself_locks_nothing_out),
          TEST_IN_VIRTUAL_RUN(test_t5_a_stopped_timer_does_not_fire),
          TEST_IN_VIRTUAL_RUN(test_t5_a_callback_may_stop_or_re_arm_a_timer_that_is_due_with_it),
          TEST_IN_VIRTUAL_RUN(test_t5_a_callback_may_free_its_timer),
          TEST_IN_VIRTUAL_RUN(test_t5_a_callback_may_wake_and_spawn),
          TEST_IN_VIRTUAL_RUN(test_t5_a_timer_belongs_to_the_thread_that_started_it),
          TEST(test_t5_the_end_of_a_run_leaves_timers_idle_and_uncalled),
          TEST_IN_VIRTUAL_RUN(test_t5_a_timer_may_outlive_a_task_whose_stack_it_is_not_on),
          TEST(test_t5_ending_with_a_timer_on_the_stack_stops_the_process),
          TEST_CHILD(child_ends_with_a_pending_timer))
