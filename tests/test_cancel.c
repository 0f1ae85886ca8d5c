/* C1 to C4: cancellation, deadlines and shields. */
#include "actors.h"

/* Runs `fn` in a task that is cancelled before it starts, and returns its result. */
static int run_cancelled(lull_task_fn *fn, void *arg)
{
    lull_task task = spawn(fn, arg);
    CHECK_OK(lull_cancel(task));
    return join(task);
}

static int ignores_the_first_statuses(void *unused)
{
    (void)unused;
    for (int i = 0; i < 5; i++)
        CHECK_STATUS(lull_sleep(HOUR), LULL_CANCELLED);
    return 7;
}

static void test_c1_cancellation_is_permanent(void)
{
    CHECK_EQUAL(run_cancelled(ignores_the_first_statuses, NULL), 7);
    CHECK_EQUAL(lull_now().ns, 0);
}

static void test_c1_a_passed_deadline_lasts_until_it_is_popped(void)
{
    lull_time previous = lull_deadline_push(at(10));
    CHECK_EQUAL(previous.ns, LULL_NEVER.ns);
    CHECK_OK(lull_sleep(9));
    for (int i = 0; i < 3; i++)
        CHECK_STATUS(lull_sleep(HOUR), LULL_TIMED_OUT);
    CHECK_EQUAL(lull_now().ns, 10);
    lull_deadline_pop(previous);
    CHECK_OK(lull_sleep(5));
    CHECK_EQUAL(lull_now().ns, 15);
}

static void test_c1_push_only_tightens(void)
{
    lull_deadline_push(at(20));
    lull_time outer = lull_deadline_push(at(10));
    CHECK_EQUAL(outer.ns, 20);
    lull_time inner = lull_deadline_push(LULL_NEVER);
    CHECK_STATUS(lull_sleep(HOUR), LULL_TIMED_OUT);
    CHECK_EQUAL(lull_now().ns, 10);
    lull_deadline_pop(inner);
    CHECK_STATUS(lull_yield(), LULL_TIMED_OUT);
    lull_deadline_pop(outer);
    CHECK_OK(lull_yield());
    CHECK_STATUS(lull_sleep(HOUR), LULL_TIMED_OUT);
    CHECK_EQUAL(lull_now().ns, 20);
}

static void test_c1_popping_back_to_a_passed_deadline_keeps_it_passed(void)
{
    lull_deadline_push(lull_after(LULL_MS(2)));
    lull_time outer = lull_deadline_push(lull_after(LULL_MS(1)));
    test_thread_sleep(LULL_MS(4));
    lull_deadline_pop(outer);
    CHECK_STATUS(lull_yield(), LULL_TIMED_OUT);
}

static void test_c1_a_popped_deadline_never_fires(void)
{
    lull_time previous = lull_deadline_push(at(10));
    CHECK_OK(lull_sleep(1));
    lull_deadline_pop(previous);
    CHECK_OK(lull_sleep(HOUR));
    CHECK_EQUAL(lull_now().ns, HOUR + 1);
}

static int forgets_to_pop(void *unused)
{
    (void)unused;
    lull_deadline_push(lull_after(10));
    return lull_sleep(1);
}

static void test_c1_a_forgotten_pop_touches_no_later_task(void)
{
    CHECK_OK(join(spawn(forgets_to_pop, NULL)));
    CHECK_OK(join(spawn(sleeps_an_hour, NULL)));
}

static int shields_a_sleep(void *plan)
{
    CHECK_EQUAL(lull_shield(sleeps_and_traces, plan), 7);
    return lull_yield();
}

static void test_c1_a_shield_holds_off_cancellation(void)
{
    sleeper plan = {'a', HOUR, 7};
    CHECK_STATUS(run_cancelled(shields_a_sleep, &plan), LULL_CANCELLED);
    lull_task task = spawn(shields_a_sleep, &plan);
    CHECK_OK(lull_sleep(1));
    CHECK_OK(lull_cancel(task));
    CHECK_STATUS(join(task), LULL_CANCELLED);
    CHECK_EQUAL(lull_now().ns, 2 * HOUR);
}

static void test_c1_a_shield_holds_off_earlier_deadlines(void)
{
    sleeper plan = {'a', HOUR, 7};
    lull_deadline_push(at(10));
    CHECK_STATUS(shields_a_sleep(&plan), LULL_TIMED_OUT);
    CHECK_STATUS(shields_a_sleep(&plan), LULL_TIMED_OUT);
    CHECK_EQUAL(lull_now().ns, 2 * HOUR);
}

static int times_out_and_never_pops(void *unused)
{
    (void)unused;
    lull_deadline_push(lull_after(50));
    return lull_sleep(HOUR);
}

static int shields_a_timeout(void *unused)
{
    return lull_shield(times_out_and_never_pops, unused);
}

static void test_c1_a_deadline_pushed_inside_a_shield_applies_there_alone(void)
{
    CHECK_STATUS(run_cancelled(shields_a_timeout, NULL), LULL_TIMED_OUT);
    CHECK_EQUAL(lull_now().ns, 50);
    CHECK_STATUS(shields_a_timeout(NULL), LULL_TIMED_OUT);
    CHECK_OK(lull_yield());
    lull_deadline_push(lull_after(10));
    CHECK_STATUS(shields_a_timeout(NULL), LULL_TIMED_OUT);
    CHECK_EQUAL(lull_now().ns, 150);
}

static int sleeps_after_an_inner_shield(void *unused)
{
    CHECK_OK(lull_shield(sleeps_an_hour, unused));
    return lull_sleep(HOUR);
}

static int nests_shields(void *unused)
{
    CHECK_OK(lull_shield(sleeps_after_an_inner_shield, unused));
    return lull_yield();
}

static void test_c1_shields_nest(void)
{
    CHECK_STATUS(run_cancelled(nests_shields, NULL), LULL_CANCELLED);
}

static int cancels_a_child(void *unused)
{
    return run_cancelled(sleeps_an_hour, unused);
}

static int spawns_a_sleeper(void *task)
{
    return lull_spawn(task, sleeps_an_hour, NULL);
}

static void test_c1_children_inherit_no_deadline_shield_or_cancellation(void)
{
    CHECK_STATUS(lull_shield(cancels_a_child, NULL), LULL_CANCELLED);
    lull_time previous = lull_deadline_push(at(10));
    lull_task child = spawn(sleeps_an_hour, NULL);
    lull_deadline_pop(previous);
    CHECK_OK(join(child));
    CHECK_OK(run_cancelled(spawns_a_sleeper, &child));
    CHECK_OK(join(child));
}

static void test_c2_cancelling_a_waiting_task_appends_it(void)
{
    lull_task first = spawn(sleeps_and_traces, &(sleeper){'c', HOUR, 0});
    lull_task second = spawn(sleeps_and_traces, &(sleeper){'b', HOUR, 0});
    CHECK_OK(lull_yield());
    spawn(traces, "a");
    CHECK_OK(lull_cancel(second));
    CHECK_OK(lull_cancel(first));
    CHECK_OK(lull_cancel(second));
    spawn(traces, "d");
    CHECK_TRACE("");
    CHECK_OK(lull_yield());
    CHECK_TRACE("aBCd");
}

static void test_c2_a_ready_task_keeps_its_place(void)
{
    spawn(sleeps_and_traces, &(sleeper){'a', 0, 0});
    lull_task middle = spawn(sleeps_and_traces, &(sleeper){'b', 0, 0});
    spawn(sleeps_and_traces, &(sleeper){'c', 0, 0});
    CHECK_OK(lull_yield());
    CHECK_OK(lull_cancel(middle));
    CHECK_OK(lull_yield());
    CHECK_TRACE("aBc");
}

static void test_c2_a_cancelled_task_still_starts(void)
{
    CHECK_OK(run_cancelled(traces, "a"));
    CHECK_TRACE("a");
}

static void test_c2_cancelling_an_ended_task_does_nothing(void)
{
    lull_task task = spawn(returns, &(int){7});
    CHECK_OK(lull_yield());
    CHECK_OK(lull_cancel(task));
    CHECK_EQUAL(join(task), 7);
}

/* The call must give a ready task exactly one turn: one more would show the second letter. */
#define CHECK_GOES_TO_THE_BACK_ONCE(call, status)                                                  \
    (spawn(takes_two_turns, NULL), CHECK_STATUS(call, status), check_one_turn_was_taken())

static int takes_two_turns(void *unused)
{
    (void)unused;
    test_trace('1');
    CHECK_OK(lull_yield());
    return traces("2");
}

static void check_one_turn_was_taken(void)
{
    CHECK_TRACE("1");
    lull_yield();
    CHECK_TRACE("2");
}

static int tries_every_wait(void *expected)
{
    int status = *(int *)expected;
    lull_event unset = new_event();
    lull_task endless = spawn(sleeps_forever, NULL);
    CHECK_GOES_TO_THE_BACK_ONCE(lull_yield(), status);
    CHECK_GOES_TO_THE_BACK_ONCE(lull_sleep(0), status);
    CHECK_GOES_TO_THE_BACK_ONCE(lull_sleep(HOUR), status);
    CHECK_GOES_TO_THE_BACK_ONCE(lull_sleep_until(LULL_NEVER), status);
    CHECK_GOES_TO_THE_BACK_ONCE(lull_event_wait(unset), status);
    CHECK_GOES_TO_THE_BACK_ONCE(lull_await(endless, NULL), status);
    CHECK_STATUS(lull_result(endless, NULL), LULL_PENDING);

    lull_channel roomy;
    CHECK_OK(lull_channel_new(&roomy, 1, 1));
    CHECK_GOES_TO_THE_BACK_ONCE(lull_channel_send(roomy, "x"), status);
    CHECK_STATUS(lull_channel_try_receive(roomy, NULL), LULL_PENDING);
    CHECK_EQUAL(lull_now().ns, 0);
    return LULL_OK;
}

static void test_c3_a_cancelled_task_goes_to_the_back_once(void)
{
    CHECK_OK(run_cancelled(tries_every_wait, &(int){LULL_CANCELLED}));
}

static void test_c3_a_task_past_its_deadline_goes_to_the_back_once(void)
{
    lull_deadline_push(lull_now());
    tries_every_wait(&(int){LULL_TIMED_OUT});
}

static int awaits_what_is_done(void *ended)
{
    lull_event event = new_event();
    CHECK_OK(lull_event_set(event));
    int64_t switches = read_counters().switches;
    int result = 0;
    CHECK_OK(lull_event_wait(event));
    CHECK_OK(lull_await(*(lull_task *)ended, &result));
    CHECK_EQUAL(read_counters().switches, switches);
    return result;
}

static void test_c3_an_ended_task_and_a_set_event_still_succeed(void)
{
    lull_task ended = spawn(returns, &(int){7});
    CHECK_EQUAL(run_cancelled(awaits_what_is_done, &ended), 7);
    lull_deadline_push(at(-1));
    CHECK_EQUAL(awaits_what_is_done(&ended), 7);
}

static int waits_until_ten(void *event)
{
    lull_deadline_push(at(10));
    return waits_for_event(event);
}

static void test_c3_cancellation_outranks_a_timeout(void)
{
    lull_event event = new_event();
    lull_task task = spawn(waits_until_ten, &event);
    CHECK_OK(lull_sleep(10));
    CHECK_OK(lull_cancel(task));
    CHECK_STATUS(join(task), LULL_CANCELLED);
    CHECK_STATUS(run_cancelled(waits_until_ten, &event), LULL_CANCELLED);
}

static void test_c3_cancellation_outranks_a_plain_wake_up(void)
{
    lull_event event = new_event();
    lull_task waiter = spawn(waits_for_event, &event);
    lull_task due = spawn(sleeps_an_hour, NULL);
    CHECK_OK(lull_sleep(HOUR));
    CHECK_OK(lull_event_set(event));
    CHECK_OK(lull_cancel(waiter));
    CHECK_OK(lull_cancel(due));
    CHECK_STATUS(join(waiter), LULL_CANCELLED);
    CHECK_STATUS(join(due), LULL_CANCELLED);
}

static void test_c3_a_timeout_outranks_a_sleep_that_ends_with_it(void)
{
    lull_deadline_push(at(10));
    CHECK_STATUS(lull_sleep(10), LULL_TIMED_OUT);
}

static void test_c3_a_timeout_outranks_a_wake_up_in_the_same_round(void)
{
    lull_event event = new_event();
    lull_task task = spawn(waits_until_ten, &event);
    CHECK_OK(lull_sleep(10));
    CHECK_OK(lull_event_set(event));
    CHECK_STATUS(join(task), LULL_TIMED_OUT);
}

static int receives_until_ten(void *channel)
{
    char item = 0;
    lull_deadline_push(at(10));
    int status = lull_channel_receive(*(lull_channel *)channel, &item);
    return status == LULL_OK ? item : status;
}

static void test_c4_a_call_that_moved_an_item_reports_it(void)
{
    lull_channel channel;
    CHECK_OK(lull_channel_new(&channel, 1, 0));
    lull_task receiver = spawn(receives_until_ten, &channel);
    CHECK_OK(lull_yield());
    CHECK_OK(lull_channel_try_send(channel, "x"));
    CHECK_OK(lull_cancel(receiver));
    CHECK_EQUAL(join(receiver), 'x');
}

static void test_c4_an_interrupted_call_moved_nothing(void)
{
    lull_channel channel;
    CHECK_OK(lull_channel_new(&channel, 1, 1));
    lull_task receiver = spawn(receives_until_ten, &channel);
    CHECK_OK(lull_yield());
    CHECK_OK(lull_cancel(receiver));
    CHECK_OK(lull_channel_try_send(channel, "x"));
    CHECK_STATUS(join(receiver), LULL_CANCELLED);
    CHECK_EQUAL(receives_until_ten(&channel), 'x');
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_c1_cancellation_is_permanent),
          TEST_IN_VIRTUAL_RUN(test_c1_a_passed_deadline_lasts_until_it_is_popped),
          TEST_IN_VIRTUAL_RUN(test_c1_push_only_tightens),
          TEST_IN_REAL_RUN(test_c1_popping_back_to_a_passed_deadline_keeps_it_passed),
          TEST_IN_VIRTUAL_RUN(test_c1_a_popped_deadline_never_fires),
          TEST_IN_VIRTUAL_RUN(test_c1_a_forgotten_pop_touches_no_later_task),
          TEST_IN_VIRTUAL_RUN(test_c1_a_shield_holds_off_cancellation),
          TEST_IN_VIRTUAL_RUN(test_c1_a_shield_holds_off_earlier_deadlines),
          TEST_IN_VIRTUAL_RUN(test_c1_a_deadline_pushed_inside_a_shield_applies_there_alone),
          TEST_IN_VIRTUAL_RUN(test_c1_shields_nest),
          TEST_IN_VIRTUAL_RUN(test_c1_children_inherit_no_deadline_shield_or_cancellation),
          TEST_IN_VIRTUAL_RUN(test_c2_cancelling_a_waiting_task_appends_it),
          TEST_IN_VIRTUAL_RUN(test_c2_a_ready_task_keeps_its_place),
          TEST_IN_VIRTUAL_RUN(test_c2_a_cancelled_task_still_starts),
          TEST_IN_VIRTUAL_RUN(test_c2_cancelling_an_ended_task_does_nothing),
          TEST_IN_VIRTUAL_RUN(test_c3_a_cancelled_task_goes_to_the_back_once),
          TEST_IN_VIRTUAL_RUN(test_c3_a_task_past_its_deadline_goes_to_the_back_once),
          TEST_IN_VIRTUAL_RUN(test_c3_an_ended_task_and_a_set_event_still_succeed),
          TEST_IN_VIRTUAL_RUN(test_c3_cancellation_outranks_a_timeout),
          TEST_IN_VIRTUAL_RUN(test_c3_cancellation_outranks_a_plain_wake_up),
          TEST_IN_VIRTUAL_RUN(test_c3_a_timeout_outranks_a_sleep_that_ends_with_it),
          TEST_IN_VIRTUAL_RUN(test_c3_a_timeout_outranks_a_wake_up_in_the_same_round),
          TEST_IN_VIRTUAL_RUN(test_c4_a_call_that_moved_an_item_reports_it),
          TEST_IN_VIRTUAL_RUN(test_c4_an_interrupted_call_moved_nothing))
