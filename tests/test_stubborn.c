/* C6: tasks that ignore their cancellation or their deadline. */
#include "actors.h"

enum { TOLD = 1000 };

static void ignore(int times, int status)
{
    for (int i = 0; i < times; i++)
        CHECK_STATUS(lull_sleep(HOUR), status);
}

static void check_the_thousandth_time(int status)
{
    lull_time start = lull_now();
    ignore(TOLD - 1, status);
    CHECK_EQUAL(test_log_count("mule"), 0);
    ignore(1, status);
    CHECK_EQUAL(test_log_count("mule"), 1);
    CHECK_EQUAL(lull_now().ns, start.ns);
    ignore(TOLD + 1, status);
    CHECK_STATUS(lull_yield(), status);
    CHECK_EQUAL(lull_now().ns, start.ns + (TOLD + 1) * HOUR);
    CHECK_EQUAL(test_log_count("mule"), 1);
}

static int ignores_its_cancellation(void *unused)
{
    (void)unused;
    check_the_thousandth_time(LULL_CANCELLED);
    return LULL_OK;
}

static void run_cancelled(lull_task_fn *fn)
{
    lull_task task = spawn_named("mule", fn, NULL);
    CHECK_OK(lull_cancel(task));
    CHECK_OK(join(task));
}

static void test_c6_an_ignored_cancellation_is_logged_once_and_sleeps_then_last(void)
{
    run_cancelled(ignores_its_cancellation);
}

static int ignores_a_deadline(void *unused)
{
    (void)unused;
    lull_time previous = lull_deadline_push(at(0));
    check_the_thousandth_time(LULL_TIMED_OUT);
    lull_deadline_pop(previous);
    lull_time next = lull_after(10);
    lull_deadline_push(next);
    ignore(2, LULL_TIMED_OUT);
    CHECK_EQUAL(lull_now().ns, next.ns);
    return LULL_OK;
}

static void test_c6_so_is_an_ignored_deadline_and_the_next_one_works_as_usual(void)
{
    CHECK_OK(join(spawn_named("mule", ignores_a_deadline, NULL)));
}

static int sleeps_on_past_its_deadline(void *unused)
{
    (void)unused;
    lull_deadline_push(at(0));
    ignore(TOLD, LULL_TIMED_OUT);
    return lull_sleep(HOUR);
}

static void test_c6_a_task_that_ignores_a_deadline_can_still_be_cancelled(void)
{
    lull_task task = spawn(sleeps_on_past_its_deadline, NULL);
    CHECK_OK(lull_sleep(1));
    CHECK_OK(lull_cancel(task));
    CHECK_STATUS(join(task), LULL_CANCELLED);
    CHECK_EQUAL(lull_now().ns, 1);
}

static void test_c6_many_different_timeouts_are_not_stubborn(void)
{
    for (int i = 0; i < 2 * TOLD; i++) {
        lull_time previous = lull_deadline_push(lull_after(1));
        ignore(1, LULL_TIMED_OUT);
        lull_deadline_pop(previous);
    }
    CHECK_EQUAL(lull_now().ns, 2 * TOLD);
    CHECK_TEXT(test_log(), "");
}

static void test_c6_a_deadline_that_is_popped_each_time_is_not_ignored(void)
{
    for (int i = 0; i < 2 * TOLD && !test_failed(); i++) {
        lull_time previous = lull_deadline_push(at(0));
        ignore(1, LULL_TIMED_OUT);
        lull_deadline_pop(previous);
        CHECK_EQUAL(lull_now().ns, 0);
    }
    CHECK_TEXT(test_log(), "");
}

static int times_out(void *unused)
{
    lull_deadline_push(lull_after(1));
    return sleeps_forever(unused);
}

static int times_out_between_cancellations(void *unused)
{
    for (int i = 0; i < TOLD; i++) {
        ignore(1, LULL_CANCELLED);
        CHECK_STATUS(lull_shield(times_out, unused), LULL_TIMED_OUT);
    }
    return LULL_OK;
}

static void test_c6_timeouts_behind_a_shield_do_not_excuse_a_cancellation(void)
{
    run_cancelled(times_out_between_cancellations);
    CHECK_EQUAL(test_log_count("mule"), 1);
}

/* ---- At the end of a run ---- */

/* Ignores its cancellation until the clock reaches the limit. */
static int outstays(void *limit)
{
    while (lull_now().ns < *(int64_t *)limit)
        lull_sleep(LULL_MS(100));
    return traces("m");
}

static int joins_a_mule(void *limit)
{
    lull_join(spawn_named("mule", outstays, limit), NULL);
    return traces("j");
}

static int leaves_a_mule(void *limit)
{
    spawn(joins_a_mule, limit);
    return lull_sleep(LULL_SECONDS(10));
}

static void test_c6_a_stubborn_task_that_ends_within_two_seconds_is_waited_for(void)
{
    CHECK_OK(test_run_virtual(leaves_a_mule, &(int64_t){LULL_MS(11900)}));
    CHECK_TRACE("mj");
}

static void test_c6_after_two_seconds_it_is_abandoned_with_its_waiters(void)
{
    CHECK_STATUS(test_run_virtual(leaves_a_mule, &(int64_t){LULL_MS(12100)}), LULL_STUCK);
    CHECK_TRACE("");
    CHECK_CONTAINS(test_log(), "mule");
    CHECK_OK(test_run_virtual(sleeps_an_hour, NULL));
}

static int outstays_a_failed_member(lull_group *group, void *limit)
{
    static int failure = -5;
    CHECK_OK(
        lull_group_spawn_with(group, &(lull_task_options){.name = "x"}, NULL, returns, &failure));
    return outstays(limit);
}

static int outstays_in_a_scope(void *limit)
{
    return lull_scope(outstays_a_failed_member, limit);
}

static int leaves_a_mule_in_a_scope(void *limit)
{
    spawn(outstays_in_a_scope, limit);
    return lull_yield();
}

static void test_c6_an_abandoned_scope_reports_its_failure_and_leaks_nothing(void)
{
    CHECK_STATUS(test_run_virtual(leaves_a_mule_in_a_scope, &(int64_t){INT64_MAX}), LULL_STUCK);
    CHECK_CONTAINS(test_log(), "task 'x': failed with -5");
    CHECK_EQUAL(test_allocations_held(), 0);
}

static int shields(void *plan)
{
    return lull_shield(sleeps_and_traces, plan);
}

static int leaves_a_mule_and_honest_work(void *plan)
{
    static int64_t never = INT64_MAX;
    spawn(shields, plan);
    return leaves_a_mule(&never);
}

static void test_c6_honest_work_is_never_abandoned(void)
{
    sleeper plan = {'a', LULL_SECONDS(30), 0};
    CHECK_STATUS(test_run_virtual(leaves_a_mule_and_honest_work, &plan), LULL_STUCK);
    CHECK_TRACE("a");
}

/* Two tasks on a worker take turns, so each is nearly always in a wait for the other. */
typedef struct rally {
    lull_channel ball;
    test_atomic begun, finished;
} rally;

static int plays(void *arg)
{
    rally *game = arg;
    CHECK_OK(lull_sleep(LULL_SECONDS(3)));
    bool serves = test_atomic_add(&game->begun, 1) == 1;
    for (int i = 0; i < 50000; i++)
        CHECK_OK((serves ? lull_channel_send(game->ball, NULL)
                         : lull_channel_receive(game->ball, NULL)));
    test_atomic_add(&game->finished, 1);
    return LULL_OK;
}

static int plays_behind_a_shield(void *game)
{
    return lull_shield(plays, game);
}

/* Its yields have the run look for honest work in every round. */
static int heckles(void *arg)
{
    rally *game = arg;
    while (lull_now().ns < LULL_SECONDS(3))
        lull_sleep(LULL_SECONDS(1));
    while (test_atomic_load(&game->begun) >= 0)
        lull_yield();
    return LULL_OK;
}

static int idles_behind_a_shield(void *unused)
{
    return lull_shield(sleeps_forever, unused);
}

/* The idlers put time between the run's look at one player and its look at the other. */
static int leaves_a_mule_and_a_rally(void *arg)
{
    rally *game = arg;
    lull_task_options on_a_worker = {.parallel = true};
    CHECK_OK(lull_channel_new(&game->ball, 0, 0));
    CHECK_OK(lull_spawn_with(&on_a_worker, NULL, plays_behind_a_shield, game));
    for (int i = 0; i < 100; i++)
        spawn(idles_behind_a_shield, NULL);
    CHECK_OK(lull_spawn_with(&on_a_worker, NULL, plays_behind_a_shield, game));
    return lull_spawn(NULL, heckles, game);
}

static void test_c6_nor_is_honest_work_that_passes_between_tasks(void)
{
    static rally game;
    lull_run_options options = {.virtual_clock = true, .workers = 1};
    CHECK_STATUS(test_run_with(&options, leaves_a_mule_and_a_rally, &game), LULL_STUCK);
    CHECK_EQUAL(test_atomic_load(&game.finished), 2);
}

static int yields_for_ever_after_a_nap(void *unused)
{
    (void)unused;
    lull_shield(sleeps_an_hour, NULL);
    for (int64_t turn = 0; turn < INT64_MAX; turn++) {
        test_spin(LULL_US(1));
        lull_yield();
    }
    return LULL_OK;
}

static int leaves_a_herd(void *unused)
{
    lull_task_options options = {.parallel = true, .migrate = true};
    for (int i = 0; i < 4; i++)
        CHECK_OK(lull_spawn_with(&options, NULL, yields_for_ever_after_a_nap, unused));
    return LULL_OK;
}

/* They keep the pool's queue from ever being empty, whichever moment the workers are told to stop.
 */
static void test_c6_workers_stop_though_abandoned_tasks_are_on_offer(void)
{
    lull_run_options options = {.virtual_clock = true, .workers = 2};
    for (int i = test_under(TEST_ANY_TOOL) ? 3 : 60; i > 0; i--)
        CHECK_STATUS(test_run_with(&options, leaves_a_herd, NULL), LULL_STUCK);
}

static int lends_a_local_for_ever(void *loan)
{
    int local = 12345;
    *(int **)loan = &local;
    outstays(&(int64_t){INT64_MAX});
    *(int **)loan = NULL;
    return LULL_OK;
}

static int leaves_a_lender(void *loan)
{
    return lull_spawn(NULL, lends_a_local_for_ever, loan);
}

static void test_c6_an_abandoned_task_keeps_its_stack(void)
{
    int *loan = NULL;
    CHECK_STATUS(test_run_virtual(leaves_a_lender, &loan), LULL_STUCK);
    CHECK_OK(test_run_virtual(leaves_a_mule, &(int64_t){0}));
    CHECK(loan && *loan == 12345);
}

/* Each of these takes two real seconds, so they run side by side. */
typedef struct slow_case {
    lull_task_fn *fn;
    bool virtual_clock, parallel;
} slow_case;

static int never_sleeps(void *unused)
{
    (void)unused;
    for (int64_t turn = 0; turn < INT64_MAX; turn++) {
        if (turn > TOLD)
            test_thread_sleep(LULL_MS(20));
        lull_yield();
    }
    return LULL_OK;
}

static int sleeps_forever_again(void *unused)
{
    while (sleeps_forever(unused) != LULL_OK)
        continue;
    return LULL_OK;
}

static int sleeps_an_hour_again(void *unused)
{
    while (sleeps_an_hour(unused) != LULL_OK)
        continue;
    return LULL_OK;
}

static int leaves_the_case(void *arg)
{
    slow_case *plan = arg;
    return lull_spawn_with(&(lull_task_options){.parallel = plan->parallel}, NULL, plan->fn, NULL);
}

static void runs_the_case(void *arg)
{
    slow_case *plan = arg;
    lull_run_options options = {.virtual_clock = plan->virtual_clock};
    lull_time start = lull_now();
    CHECK_STATUS(test_run_with(&options, leaves_the_case, plan), LULL_STUCK);
    if (!plan->virtual_clock)
        CHECK_AT_LEAST(lull_now().ns - start.ns, LULL_SECONDS(2));
}

static void test_c6_no_way_of_ignoring_it_hangs_the_run(void)
{
    slow_case plans[] = {{sleeps_an_hour_again, false, false}, {sleeps_an_hour_again, false, true},
                         {sleeps_forever_again, false, false}, {sleeps_forever_again, true, false},
                         {never_sleeps, false, false},         {never_sleeps, true, true}};
    test_thread *threads[COUNT_OF(plans)];
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        threads[i] = test_thread_start(runs_the_case, &plans[i]);
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        test_thread_join(threads[i]);
}

typedef struct callback_case {
    lull_remote *remote;
    test_atomic called;
    int status;
} callback_case;

static int is_called_and_never_returns(void *arg)
{
    test_atomic_store(&((callback_case *)arg)->called, 1);
    while (sleeps_forever(NULL) != LULL_OK)
        continue;
    return LULL_OK;
}

static int calls_back(void *arg)
{
    callback_case *plan = arg;
    plan->status = lull_remote_call(plan->remote, is_called_and_never_returns, plan, NULL);
    return LULL_OK;
}

static int offloads_the_call(void *arg)
{
    return lull_offload(calls_back, arg, NULL);
}

static int offloads_as_a_mule(void *arg)
{
    lull_time previous = lull_deadline_push(at(0));
    ignore(TOLD, LULL_TIMED_OUT);
    int status = lull_shield(offloads_the_call, arg);
    lull_deadline_pop(previous);
    return status;
}

static int leaves_a_job_in_a_call(void *arg)
{
    callback_case *plan = arg;
    CHECK_OK(lull_remote_new(&plan->remote));
    spawn(offloads_as_a_mule, plan);
    while (!test_atomic_load(&plan->called))
        CHECK_OK(lull_sleep(LULL_MS(1)));
    return LULL_OK;
}

/* The end of the run waits for the job, so it must answer the call first. */
static void test_c6_a_job_that_called_an_abandoned_task_is_let_go(void)
{
    callback_case plan = {0};
    CHECK_STATUS(test_run_real(leaves_a_job_in_a_call, &plan), LULL_STUCK);
    CHECK_STATUS(plan.status, LULL_CLOSED);
    lull_remote_free(plan.remote);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_c6_an_ignored_cancellation_is_logged_once_and_sleeps_then_last),
          TEST_IN_VIRTUAL_RUN(test_c6_so_is_an_ignored_deadline_and_the_next_one_works_as_usual),
          TEST_IN_VIRTUAL_RUN(test_c6_a_task_that_ignores_a_deadline_can_still_be_cancelled),
          TEST_IN_VIRTUAL_RUN(test_c6_many_different_timeouts_are_not_stubborn),
          TEST_IN_VIRTUAL_RUN(test_c6_a_deadline_that_is_popped_each_time_is_not_ignored),
          TEST_IN_VIRTUAL_RUN(test_c6_timeouts_behind_a_shield_do_not_excuse_a_cancellation),
          TEST(test_c6_a_stubborn_task_that_ends_within_two_seconds_is_waited_for),
          TEST(test_c6_after_two_seconds_it_is_abandoned_with_its_waiters),
          TEST(test_c6_an_abandoned_scope_reports_its_failure_and_leaks_nothing),
          TEST(test_c6_honest_work_is_never_abandoned),
          TEST(test_c6_nor_is_honest_work_that_passes_between_tasks),
          TEST(test_c6_workers_stop_though_abandoned_tasks_are_on_offer),
          TEST(test_c6_an_abandoned_task_keeps_its_stack),
          TEST(test_c6_a_job_that_called_an_abandoned_task_is_let_go),
          TEST(test_c6_no_way_of_ignoring_it_hangs_the_run))
