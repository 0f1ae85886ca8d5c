/* Groups, with their members on each kind of thread. */
#include "tasks.h"

static const lull_task_options *place;

static void add(lull_group *group, lull_task_fn *fn, void *arg)
{
    CHECK_OK(lull_group_spawn_with(group, place, NULL, fn, arg));
}

static void everywhere(void (*check)(void))
{
    const lull_task_options *places[] = {NULL, &parallel, &migrating};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        place = places[i];
        test_log_clear();
        run_body(&(lull_run_options){.virtual_clock = true, .workers = 2}, check);
    }
}

/* Defines a case whose body runs once for each place. */
#define CASE_EVERYWHERE(name)                                                                      \
    static void name##_body(void);                                                                 \
    static void name(void)                                                                         \
    {                                                                                              \
        everywhere(name##_body);                                                                   \
    }                                                                                              \
    static void name##_body(void)

enum { ERRANDS = 3 };

static int adds_errands(lull_group *group, void *errands)
{
    for (int i = 0; i < ERRANDS; i++)
        add(group, runs_errand, (errand *)errands + i);
    return 7;
}

static int run_errands(int (*body)(lull_group *group, void *arg), errand *errands)
{
    int result = lull_scope(body, errands);
    for (int i = 0; i < ERRANDS; i++)
        CHECK(errands[i].ended);
    return result;
}

CASE_EVERYWHERE(test_c5_a_scope_waits_for_every_member)
{
    errand errands[] = {{30, 1, false}, {10, 2, false}, {20, 3, false}};
    CHECK_EQUAL(run_errands(adds_errands, errands), 7);
    CHECK_EQUAL(lull_now().ns, 30);
}

CASE_EVERYWHERE(test_the_first_failure_cancels_the_rest)
{
    errand errands[] = {{30, -1, false}, {10, -2, false}, {LULL_FOREVER, 0, false}};
    CHECK_EQUAL(run_errands(adds_errands, errands), -2);
    CHECK_EQUAL(lull_now().ns, 10);
    CHECK_TEXT(test_log(), "");
}

CASE_EVERYWHERE(test_a_members_cancellation_is_no_failure_but_its_timeout_is)
{
    errand cancelled[] = {{10, LULL_CANCELLED, false}, {20, 0, false}, {30, 0, false}};
    CHECK_EQUAL(run_errands(adds_errands, cancelled), 7);
    CHECK_EQUAL(lull_now().ns, 30);
    errand late[] = {{10, LULL_TIMED_OUT, false}, {20, 0, false}, {30, 0, false}};
    CHECK_STATUS(run_errands(adds_errands, late), LULL_TIMED_OUT);
    CHECK_EQUAL(lull_now().ns, 40);
}

static int keeps_going(lull_group *group, void *errands)
{
    CHECK_OK(lull_group_keep_going(group));
    return adds_errands(group, errands);
}

CASE_EVERYWHERE(test_a_group_that_keeps_going_logs_failures)
{
    errand errands[] = {{10, -1, false}, {20, LULL_CANCELLED, false}, {30, -3, false}};
    CHECK_EQUAL(run_errands(keeps_going, errands), 7);
    CHECK_EQUAL(lull_now().ns, 30);
    CHECK_EQUAL(test_log_count(""), 2);
}

static int keeps_going_and_fails(lull_group *group, void *errands)
{
    keeps_going(group, errands);
    return -9;
}

CASE_EVERYWHERE(test_the_bodys_failure_ends_even_a_group_that_keeps_going)
{
    errand errands[] = {{10, 0, false}, {20, 0, false}, {30, 0, false}};
    CHECK_EQUAL(run_errands(keeps_going_and_fails, errands), -9);
    CHECK_EQUAL(lull_now().ns, 0);
}

static int cancels_midway(lull_group *group, void *unused)
{
    add(group, sleeps_forever, unused);
    settle();
    CHECK_OK(lull_group_cancel(group));
    lull_task latecomer = {0};
    CHECK_OK(lull_group_spawn_with(group, place, &latecomer, sleeps_forever, NULL));
    CHECK_STATUS(join(latecomer), LULL_CANCELLED);
    return lull_sleep(1);
}

CASE_EVERYWHERE(test_cancel_reaches_present_and_future_members_but_not_the_body)
{
    CHECK_OK(lull_scope(cancels_midway, NULL));
}

static int adds_a_slow_member(lull_group *group, void *ended)
{
    add(group, is_slow_to_cancel, ended);
    return LULL_OK;
}

CASE_EVERYWHERE(test_c5_an_interrupted_scope_cancels_and_still_waits)
{
    bool ended = false;
    lull_deadline_push(lull_after(LULL_SECONDS(2)));
    CHECK_STATUS(lull_scope(adds_a_slow_member, &ended), LULL_TIMED_OUT);
    CHECK(ended);
    CHECK_EQUAL(lull_now().ns, LULL_SECONDS(3));
}

static int opens_an_inner_scope(void *ended)
{
    return lull_scope(adds_a_slow_member, ended);
}

static int nests_and_fails(lull_group *group, void *ended)
{
    add(group, opens_an_inner_scope, ended);
    settle();
    add(group, returns_its_number, as_pointer(-4));
    return LULL_OK;
}

CASE_EVERYWHERE(test_a_failure_reaches_through_nested_scopes)
{
    bool ended = false;
    CHECK_EQUAL(lull_scope(nests_and_fails, &ended), -4);
    CHECK(ended);
}

typedef struct family {
    lull_group *group;
    test_atomic born;
} family;

enum { FAMILY_SIZE = 200 };

static int breeds(void *arg)
{
    family *all = arg;
    for (int i = 0; i < 2; i++)
        if (test_atomic_tally(&all->born, 1) <= FAMILY_SIZE)
            add(all->group, breeds, all);
    return lull_yield();
}

static int founds(lull_group *group, void *all)
{
    ((family *)all)->group = group;
    add(group, breeds, all);
    return LULL_OK;
}

CASE_EVERYWHERE(test_members_add_members_after_the_body_has_returned)
{
    family all = {0};
    CHECK_OK(lull_scope(founds, &all));
    CHECK_EQUAL(test_atomic_load(&all.born), 2 * (FAMILY_SIZE + 1));
}

static int keeps_a_handle(lull_group *group, void *task)
{
    return lull_group_spawn_with(group, place, task, returns_its_number, as_pointer(5));
}

CASE_EVERYWHERE(test_a_members_handle_outlives_the_scope)
{
    lull_task task = {0};
    CHECK_OK(lull_scope(keeps_a_handle, &task));
    CHECK(has_ended(task));
    CHECK_EQUAL(join(task), 5);
}

static void intrudes(void *group)
{
    CHECK_STATUS(lull_group_spawn(group, sleeps_forever, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_group_cancel(group), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_group_keep_going(group), LULL_NOT_IN_TASK);
}

static int is_misused(lull_group *group, void *unused)
{
    CHECK_STATUS(lull_group_spawn(group, NULL, unused), LULL_INVALID);
    test_thread_join(test_thread_start(intrudes, group));
    return LULL_OK;
}

static void test_bad_arguments_are_refused(void)
{
    CHECK_STATUS(lull_group_spawn(NULL, sleeps_forever, NULL), LULL_INVALID);
    CHECK_STATUS(lull_group_cancel(NULL), LULL_INVALID);
    CHECK_STATUS(lull_group_keep_going(NULL), LULL_INVALID);
    CHECK_OK(lull_scope(is_misused, NULL));
}

static int fails_regardless(void *number)
{
    lull_sleep(LULL_FOREVER);
    return -as_number(number);
}

static int adds_two_failures(lull_group *group, void *handles)
{
    static errand first = {10, -1, false};
    lull_task *tasks = handles;
    CHECK_OK(lull_group_spawn_with(group, place, &tasks[0], runs_errand, &first));
    return lull_group_spawn_with(group, place, &tasks[1], fails_regardless, as_pointer(2));
}

CASE_EVERYWHERE(test_e1_a_failure_that_the_scope_did_not_return_is_logged_on_detaching)
{
    lull_task tasks[2];
    CHECK_EQUAL(lull_scope(adds_two_failures, tasks), -1);
    CHECK_OK(lull_detach(tasks[0]));
    CHECK_TEXT(test_log(), "");
    CHECK_OK(lull_detach(tasks[1]));
    CHECK_EQUAL(test_log_count("failed with -2"), 1);
}

TEST_MAIN(TEST(test_c5_a_scope_waits_for_every_member),
          TEST(test_the_first_failure_cancels_the_rest),
          TEST(test_a_members_cancellation_is_no_failure_but_its_timeout_is),
          TEST(test_a_group_that_keeps_going_logs_failures),
          TEST(test_the_bodys_failure_ends_even_a_group_that_keeps_going),
          TEST(test_cancel_reaches_present_and_future_members_but_not_the_body),
          TEST(test_c5_an_interrupted_scope_cancels_and_still_waits),
          TEST(test_a_failure_reaches_through_nested_scopes),
          TEST(test_members_add_members_after_the_body_has_returned),
          TEST(test_a_members_handle_outlives_the_scope),
          TEST(test_e1_a_failure_that_the_scope_did_not_return_is_logged_on_detaching),
          TEST_IN_VIRTUAL_RUN(test_bad_arguments_are_refused))
