/* Bad input gives a named status and harms nothing. */
#include "actors.h"

#include <string.h>

static void check_refused(lull_task task)
{
    int result = 5;
    CHECK_STATUS(lull_result(task, &result), LULL_INVALID);
    CHECK_STATUS(lull_await(task, &result), LULL_INVALID);
    CHECK_STATUS(lull_join(task, &result), LULL_INVALID);
    CHECK_STATUS(lull_detach(task), LULL_INVALID);
    CHECK_STATUS(lull_cancel(task), LULL_INVALID);
    CHECK_EQUAL(result, 5);
}

static void test_a_zeroed_handle_is_invalid(void)
{
    check_refused((lull_task){0});
}

static void test_a_stale_handle_never_reaches_the_task_that_took_its_place(void)
{
    lull_task stale = spawn(returns, &(int){0});
    CHECK_OK(join(stale));
    check_refused(stale);
    lull_task successor = spawn(sleeps_an_hour, NULL);
    check_refused(stale);
    CHECK_OK(join(successor));
}

static void test_a_detached_handle_is_stale_while_its_task_runs_on(void)
{
    lull_task task = spawn(sleeps_and_traces, &(sleeper){'a', 1, 0});
    CHECK_OK(lull_detach(task));
    check_refused(task);
    CHECK_OK(lull_sleep(2));
    CHECK_TRACE("a");
}

static void test_a_handle_stays_stale_after_a_burst_has_come_and_gone(void)
{
    static lull_task tasks[600];
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        tasks[i] = spawn(traces, "a");
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        CHECK_OK(join(tasks[i]));
    CHECK_OK(lull_sleep(HOUR));
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        check_refused(tasks[i]);
}

typedef struct keepsakes {
    lull_task task;
    lull_event event;
} keepsakes;

static int makes_keepsakes(void *arg)
{
    *(keepsakes *)arg = (keepsakes){spawn(sleeps_an_hour, NULL), new_event()};
    return LULL_OK;
}

static int tries_keepsakes(void *arg)
{
    keepsakes *old = arg;
    keepsakes own;
    makes_keepsakes(&own);
    check_refused(old->task);
    CHECK_STATUS(lull_event_set(old->event), LULL_CLOSED);
    CHECK_STATUS(lull_event_try_wait(own.event), LULL_PENDING);
    return join(own.task);
}

static void test_a_handle_from_an_earlier_run_is_stale(void)
{
    keepsakes old;
    CHECK_OK(test_run_virtual(makes_keepsakes, &old));
    CHECK_OK(test_run_virtual(tries_keepsakes, &old));
}

static void tries_from_another_run(void *arg)
{
    CHECK_OK(test_run_virtual(tries_keepsakes, arg));
}

static void test_a_handle_from_another_live_run_is_refused(void)
{
    keepsakes own;
    makes_keepsakes(&own);
    test_thread_join(test_thread_start(tries_from_another_run, &own));
    CHECK_OK(join(own.task));
}

static void test_a_null_function_is_invalid_for_a_run(void)
{
    CHECK_STATUS(lull_run(NULL, NULL), LULL_INVALID);
    CHECK_STATUS(test_run_virtual(NULL, NULL), LULL_INVALID);
    CHECK_STATUS(lull_block_on(NULL, NULL), LULL_INVALID);
    CHECK_OK(test_run_virtual(sleeps_an_hour, NULL));
}

static void test_a_null_argument_is_invalid_in_a_task(void)
{
    lull_task task;
    lull_timer timer = {0};
    CHECK_STATUS(lull_spawn(&task, NULL, NULL), LULL_INVALID);
    CHECK_STATUS(lull_block_on(NULL, NULL), LULL_INVALID);
    CHECK_STATUS(lull_scope(NULL, NULL), LULL_INVALID);
    CHECK_STATUS(lull_shield(NULL, NULL), LULL_INVALID);
    CHECK_STATUS(lull_group_spawn(NULL, traces, "x"), LULL_INVALID);
    CHECK_STATUS(lull_timer_start(&timer, at(0), NULL, NULL), LULL_INVALID);
    CHECK_STATUS(lull_timer_start(NULL, at(0), callback_traces, "x"), LULL_INVALID);
    CHECK_STATUS(lull_timer_stop(NULL), LULL_INVALID);
    CHECK_STATUS(lull_event_new(NULL), LULL_INVALID);
    CHECK_OK(lull_sleep(1));
    CHECK_TRACE("");
    CHECK_EQUAL(read_counters().tasks_spawned, 1);
}

static int waits_for_itself(void *self)
{
    CHECK_STATUS(lull_join(*(lull_task *)self, NULL), LULL_INVALID);
    CHECK_STATUS(lull_await(*(lull_task *)self, NULL), LULL_INVALID);
    return lull_sleep(1);
}

static void test_joining_oneself_is_invalid(void)
{
    lull_task task;
    task = spawn(waits_for_itself, &task);
    CHECK_OK(lull_yield());
    CHECK_OK(join(task));
}

static int joins(void *task)
{
    return lull_join(*(lull_task *)task, NULL);
}

static void test_only_one_of_two_joins_gets_the_task(void)
{
    lull_task task = spawn(sleeps_an_hour, NULL);
    lull_task first = spawn(joins, &task);
    lull_task second = spawn(joins, &task);
    CHECK_OK(join(first));
    CHECK_STATUS(join(second), LULL_INVALID);
}

static void test_an_absurd_stack_size_is_invalid(void)
{
    const size_t sizes[] = {1, 4095, ((size_t)1 << 30) + 1, SIZE_MAX / 2 + 1, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        lull_task task;
        CHECK_STATUS(
            lull_spawn_with(&(lull_task_options){.stack_size = sizes[i]}, &task, traces, "x"),
            LULL_INVALID);
    }
    CHECK_OK(lull_yield());
    CHECK_TRACE("");
}

static void test_absurd_run_options_are_invalid(void)
{
    lull_allocator whole = test_options(NULL).allocator;
    const lull_run_options bad[] = {{.workers = -1},
                                    {.workers = 1025},
                                    {.offload_threads = -1},
                                    {.offload_threads = 1025},
                                    {.wake_ahead = (lull_wake_ahead)3},
                                    {.allocator = {.allocate = whole.allocate}},
                                    {.allocator = {.release = whole.release}}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        CHECK_STATUS(lull_run_with(&bad[i], traces, "x"), LULL_INVALID);
        CHECK_STATUS(lull_open(&bad[i]), LULL_INVALID);
    }
    CHECK_OK(test_run_real(traces, "a"));
    CHECK_TRACE("a");
}

static void test_a_nested_run_is_invalid(void)
{
    CHECK_STATUS(lull_run(traces, "x"), LULL_INVALID);
    CHECK_STATUS(lull_open(NULL), LULL_INVALID);
    CHECK_STATUS(lull_step(0), LULL_INVALID);
    CHECK_STATUS(lull_close(), LULL_INVALID);
    CHECK_OK(lull_sleep(1));
    CHECK_TRACE("");
}

static void tries_to_wait(void *task)
{
    check_no_call_can_wait(*(lull_task *)task);
    CHECK_STATUS(lull_step(0), LULL_INVALID);
    CHECK_STATUS(lull_close(), LULL_INVALID);
    test_trace('c');
}

static void test_waiting_in_a_timer_callback_is_refused(void)
{
    lull_task task = spawn(sleeps_an_hour, NULL);
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, at(1), tries_to_wait, &task));
    CHECK_OK(lull_sleep(2));
    CHECK_TRACE("c");
    CHECK_OK(join(task));
}

static void test_calls_outside_a_run_are_refused(void)
{
    CHECK_EQUAL(lull_shield(returns, &(int){7}), 7);
    lull_task task = {0};
    lull_event event;
    lull_timer timer = {0};
    lull_counters counters;
    CHECK_STATUS(lull_spawn(&task, traces, "x"), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_result(task, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_await(task, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_join(task, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_detach(task), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_cancel(task), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_event_new(&event), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_timer_start(&timer, at(0), callback_traces, "x"), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_dump(test_log_line, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_counters_read(&counters), LULL_NOT_IN_TASK);
    lull_deadline_pop(lull_deadline_push(at(0)));
    CHECK_TRACE("");
}

static void test_each_status_has_its_own_description(void)
{
    for (int status = LULL_CANCELLED; status >= LULL_SYSTEM_ERROR; status--) {
        CHECK(strcmp(lull_strerror(status), lull_strerror(LULL_OK)) != 0);
        CHECK(strcmp(lull_strerror(status), lull_strerror(-1)) != 0);
        for (int other = LULL_CANCELLED; other > status; other--)
            CHECK(strcmp(lull_strerror(status), lull_strerror(other)) != 0);
    }
    const int others[] = {INT32_MIN, LULL_SYSTEM_ERROR - 1, -30000, -1, 1, INT32_MAX};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        CHECK_AT_LEAST(strlen(lull_strerror(others[i])), 1);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_a_zeroed_handle_is_invalid),
          TEST_IN_VIRTUAL_RUN(test_a_stale_handle_never_reaches_the_task_that_took_its_place),
          TEST_IN_VIRTUAL_RUN(test_a_detached_handle_is_stale_while_its_task_runs_on),
          TEST_IN_VIRTUAL_RUN(test_a_handle_stays_stale_after_a_burst_has_come_and_gone),
          TEST(test_a_handle_from_an_earlier_run_is_stale),
          TEST_IN_VIRTUAL_RUN(test_a_handle_from_another_live_run_is_refused),
          TEST(test_a_null_function_is_invalid_for_a_run),
          TEST_IN_VIRTUAL_RUN(test_a_null_argument_is_invalid_in_a_task),
          TEST_IN_VIRTUAL_RUN(test_joining_oneself_is_invalid),
          TEST_IN_VIRTUAL_RUN(test_only_one_of_two_joins_gets_the_task),
          TEST_IN_VIRTUAL_RUN(test_an_absurd_stack_size_is_invalid),
          TEST(test_absurd_run_options_are_invalid),
          TEST_IN_VIRTUAL_RUN(test_a_nested_run_is_invalid),
          TEST_IN_VIRTUAL_RUN(test_waiting_in_a_timer_callback_is_refused),
          TEST(test_calls_outside_a_run_are_refused),
          TEST(test_each_status_has_its_own_description))
