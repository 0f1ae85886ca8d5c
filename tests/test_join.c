/* Results, and C5: nothing returns before the tasks that it answers for have ended. */
#include "actors.h"

static void test_a_result_is_pending_until_the_task_has_ended(void)
{
    lull_task task = spawn(returns, &(int){99});
    int result = -1;
    CHECK_STATUS(lull_result(task, &result), LULL_PENDING);
    CHECK_EQUAL(result, -1);
    CHECK_OK(lull_sleep(0));
    for (int i = 0; i < 2; i++) {
        CHECK_OK(lull_result(task, &result));
        CHECK_EQUAL(result, 99);
    }
    CHECK_OK(lull_result(task, NULL));
    CHECK_OK(lull_join(task, NULL));
}

static void test_any_int_is_a_result(void)
{
    int results[] = {0, -1, INT32_MAX, INT32_MIN, LULL_PENDING, LULL_CANCELLED};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        CHECK_EQUAL(join(spawn(returns, &results[i])), results[i]);
}

typedef struct observer {
    char letter;
    lull_task task;
} observer;

static int observes(void *arg)
{
    observer *self = arg;
    int result = 0;
    CHECK_OK(lull_await(self->task, &result));
    test_trace(self->letter);
    return result;
}

static void test_observers_get_the_result_in_the_order_they_came(void)
{
    lull_task task = spawn(sleeps_and_traces, &(sleeper){'a', HOUR, 7});
    lull_task first = spawn(observes, &(observer){'b', task});
    lull_task second = spawn(observes, &(observer){'c', task});
    CHECK_EQUAL(join(second), 7);
    CHECK_TRACE("abc");
    CHECK_EQUAL(join(first), 7);
    CHECK_EQUAL(join(task), 7);
}

static void test_an_observer_gets_the_result_though_the_owner_resumes_first(void)
{
    lull_task task = spawn(sleeps_and_traces, &(sleeper){'a', HOUR, 7});
    lull_task watcher = spawn(observes, &(observer){'b', task});
    CHECK_EQUAL(join(task), 7);
    spawn(returns, &(int){8});
    CHECK_EQUAL(join(watcher), 7);
}

static void test_an_observer_gets_the_result_of_a_task_detached_meanwhile(void)
{
    lull_task task = spawn(sleeps_and_traces, &(sleeper){'a', HOUR, 7});
    lull_task watcher = spawn(observes, &(observer){'b', task});
    CHECK_OK(lull_yield());
    CHECK_OK(lull_detach(task));
    CHECK_EQUAL(join(watcher), 7);
}

static void test_an_interrupted_observer_leaves_the_task_alone(void)
{
    lull_task task = spawn(sleeps_an_hour, NULL);
    lull_time previous = lull_deadline_push(at(10));
    int result = 5;
    CHECK_STATUS(lull_await(task, &result), LULL_TIMED_OUT);
    CHECK_EQUAL(result, 5);
    lull_deadline_pop(previous);
    CHECK_OK(join(task));
}

static int cleans_up_slowly(void *letter)
{
    CHECK_STATUS(lull_sleep(LULL_FOREVER), LULL_CANCELLED);
    CHECK_OK(lull_shield(sleeps_an_hour, NULL));
    traces(letter);
    return 7;
}

static void test_c5_a_join_that_times_out_cancels_and_still_waits(void)
{
    lull_task task = spawn(cleans_up_slowly, "a");
    lull_deadline_push(at(10));
    int result = 0;
    CHECK_STATUS(lull_join(task, &result), LULL_TIMED_OUT);
    CHECK_EQUAL(result, 7);
    CHECK_EQUAL(lull_now().ns, HOUR + 10);
    CHECK_STATUS(lull_result(task, NULL), LULL_INVALID);
}

static int joins_a_slow_child(void *unused)
{
    (void)unused;
    int result = 0;
    int status = lull_join(spawn(cleans_up_slowly, "a"), &result);
    CHECK_EQUAL(result, 7);
    test_trace('b');
    return status;
}

static void test_c5_a_cancelled_join_cancels_and_still_waits(void)
{
    for (int turns = 0; turns < 3; turns++) {
        lull_task parent = spawn(joins_a_slow_child, NULL);
        for (int i = 0; i < turns; i++)
            CHECK_OK(lull_yield());
        CHECK_OK(lull_cancel(parent));
        CHECK_STATUS(join(parent), LULL_CANCELLED);
        CHECK_TRACE("ab");
    }
}

static int times_out_joining(void *unused)
{
    lull_deadline_push(at(10));
    return joins_a_slow_child(unused);
}

static void test_c5_a_join_reports_cancellation_that_follows_its_timeout(void)
{
    lull_task parent = spawn(times_out_joining, NULL);
    CHECK_OK(lull_sleep(20));
    CHECK_OK(lull_cancel(parent));
    CHECK_STATUS(join(parent), LULL_CANCELLED);
    CHECK_TRACE("ab");
}

static int joins_a_chain(void *length)
{
    int rest = *(int *)length - 1;
    if (rest == 0)
        return cleans_up_slowly("a");
    return lull_join(spawn(joins_a_chain, &rest), NULL);
}

static void test_c5_cancellation_passes_down_a_chain_of_joins(void)
{
    lull_deadline_push(at(10));
    CHECK_STATUS(joins_a_chain(&(int){50}), LULL_TIMED_OUT);
    CHECK_TRACE("a");
}

/* The members of a scope, up to the first with no letter, and what its body returns. */
typedef struct scope_plan {
    int result;
    bool with_slow_member;
    sleeper members[4];
} scope_plan;

static int spawns_members(lull_group *group, void *arg)
{
    scope_plan *plan = arg;
    for (sleeper *member = plan->members; member->letter; member++)
        CHECK_OK(lull_group_spawn(group, sleeps_and_traces, member));
    if (plan->with_slow_member)
        CHECK_OK(lull_group_spawn(group, cleans_up_slowly, "z"));
    return plan->result;
}

static void test_c5_a_scope_waits_for_every_member(void)
{
    scope_plan plan = {.result = 5, .members = {{'c', 30, 1}, {'a', 10, 2}, {'b', 20, 3}}};
    CHECK_EQUAL(lull_scope(spawns_members, &plan), 5);
    CHECK_TRACE("abc");
}

static void test_c5_the_first_failure_cancels_the_rest_and_is_returned(void)
{
    scope_plan plan = {.with_slow_member = true,
                       .members = {{'b', 30, -1}, {'a', 10, -2}, {'c', 20, -3}}};
    CHECK_EQUAL(lull_scope(spawns_members, &plan), -2);
    CHECK_TRACE("aBCz");
    CHECK_OK(lull_yield());
}

static void test_c5_a_failing_body_cancels_the_members(void)
{
    scope_plan plan = {.result = -5, .with_slow_member = true, .members = {{'a', 10, 0}}};
    CHECK_EQUAL(lull_scope(spawns_members, &plan), -5);
    CHECK_TRACE("Az");
}

static void test_c5_an_interrupted_scope_cancels_and_still_waits(void)
{
    scope_plan plan = {.with_slow_member = true, .members = {{'a', 5, 0}, {'b', 20, 0}}};
    lull_deadline_push(at(10));
    CHECK_STATUS(lull_scope(spawns_members, &plan), LULL_TIMED_OUT);
    CHECK_TRACE("aBz");
}

static void test_c5_a_race_waits_for_its_losers(void)
{
    const lull_racer racers[] = {{cleans_up_slowly, "b", NULL},
                                 {sleeps_and_traces, &(sleeper){'a', 10, 3}, NULL}};
    size_t winner = 0;
    int result = 0;
    CHECK_OK(lull_race(racers, COUNT_OF(racers), &winner, &result));
    CHECK_EQUAL(winner, 1);
    CHECK_EQUAL(result, 3);
    CHECK_TRACE("ab");
}

static void test_c5_an_interrupted_race_cancels_and_still_waits(void)
{
    const lull_racer racers[] = {{cleans_up_slowly, "a", NULL}, {cleans_up_slowly, "b", NULL}};
    lull_deadline_push(at(10));
    CHECK_STATUS(lull_race(racers, COUNT_OF(racers), NULL, NULL), LULL_TIMED_OUT);
    CHECK_TRACE("ab");
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_a_result_is_pending_until_the_task_has_ended),
          TEST_IN_VIRTUAL_RUN(test_any_int_is_a_result),
          TEST_IN_VIRTUAL_RUN(test_observers_get_the_result_in_the_order_they_came),
          TEST_IN_VIRTUAL_RUN(test_an_observer_gets_the_result_though_the_owner_resumes_first),
          TEST_IN_VIRTUAL_RUN(test_an_observer_gets_the_result_of_a_task_detached_meanwhile),
          TEST_IN_VIRTUAL_RUN(test_an_interrupted_observer_leaves_the_task_alone),
          TEST_IN_VIRTUAL_RUN(test_c5_a_join_that_times_out_cancels_and_still_waits),
          TEST_IN_VIRTUAL_RUN(test_c5_a_cancelled_join_cancels_and_still_waits),
          TEST_IN_VIRTUAL_RUN(test_c5_a_join_reports_cancellation_that_follows_its_timeout),
          TEST_IN_VIRTUAL_RUN(test_c5_cancellation_passes_down_a_chain_of_joins),
          TEST_IN_VIRTUAL_RUN(test_c5_a_scope_waits_for_every_member),
          TEST_IN_VIRTUAL_RUN(test_c5_the_first_failure_cancels_the_rest_and_is_returned),
          TEST_IN_VIRTUAL_RUN(test_c5_a_failing_body_cancels_the_members),
          TEST_IN_VIRTUAL_RUN(test_c5_an_interrupted_scope_cancels_and_still_waits),
          TEST_IN_VIRTUAL_RUN(test_c5_a_race_waits_for_its_losers),
          TEST_IN_VIRTUAL_RUN(test_c5_an_interrupted_race_cancels_and_still_waits))
