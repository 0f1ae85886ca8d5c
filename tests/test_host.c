/* H1 and H2: a run that the host's own loop steps. */
#include "actors.h"
#include "host_script.h"

static bool open_virtual(void)
{
    return open_run(&(lull_run_options){.virtual_clock = true});
}

static void test_h1_a_thread_has_one_run_from_open_to_close(void)
{
    for (int i = 0; i < 2 && open_virtual(); i++) {
        CHECK_STATUS(lull_open(NULL), LULL_INVALID);
        CHECK_EQUAL(lull_now().ns, 0);
        CHECK_OK(lull_close());
        CHECK_STATUS(lull_spawn(NULL, traces, "x"), LULL_NOT_IN_TASK);
        CHECK_STATUS(lull_step(0), LULL_NOT_IN_TASK);
        CHECK_STATUS(lull_close(), LULL_NOT_IN_TASK);
    }
}

static int shields(void *plan)
{
    return lull_shield(sleeps_and_traces, plan);
}

static void test_h1_closing_ends_the_run(void)
{
    lull_timer timer = {0};
    open_virtual();
    spawn(shields, &(sleeper){'c', 10, 0});
    spawn(sleeps_and_traces, &(sleeper){'a', HOUR, 0});
    CHECK_OK(lull_step(0));
    spawn(sleeps_and_traces, &(sleeper){'b', HOUR, 0});
    CHECK_OK(lull_timer_start(&timer, at(HOUR), callback_traces, "x"));
    CHECK_OK(lull_close());
    CHECK_TRACE("ABc");
}

static void test_h1_closing_reports_a_deadlock(void)
{
    open_run(NULL);
    spawn(shields, &(sleeper){'a', LULL_FOREVER, 0});
    CHECK_STATUS(lull_close(), LULL_DEADLOCK);
    CHECK_TRACE("A");
}

static void test_h1_the_host_may_make_every_call_that_cannot_wait(void)
{
    open_virtual();
    lull_event event = new_event();
    lull_task waiter = spawn(waits_for_event, &event);
    lull_task doomed = spawn(sleeps_an_hour, NULL);
    CHECK_OK(lull_step(0));
    check_no_call_can_wait(waiter);
    CHECK_OK(lull_event_set(event));
    CHECK_OK(lull_cancel(doomed));
    CHECK_OK(lull_step(0));
    int result = -1;
    CHECK_OK(lull_result(waiter, &result));
    CHECK_OK(result);
    CHECK_OK(lull_result(doomed, &result));
    CHECK_STATUS(result, LULL_CANCELLED);
    CHECK_OK(lull_detach(waiter));
    CHECK_OK(lull_close());
}

static int traces_the_bottom(void *unused)
{
    (void)unused;
    return traces("b");
}

static void needs_a_large_stack(void *unused)
{
    (void)unused;
    call_at_depth((size_t)128 * 1024, traces_the_bottom);
}

static int starts_a_greedy_callback(void *timer)
{
    CHECK_OK(lull_timer_start(timer, at(0), needs_a_large_stack, NULL));
    return lull_yield();
}

static void test_h1_a_callback_runs_on_the_stack_of_the_thread(void)
{
    lull_timer timer = {0};
    lull_task task;
    CHECK_OK(lull_spawn_with(&(lull_task_options){.stack_size = 4096}, &task,
                             starts_a_greedy_callback, &timer));
    CHECK_OK(join(task));
    CHECK_TRACE("b");
}

static void tries_to_be_the_host(void *unused)
{
    (void)unused;
    CHECK_STATUS(lull_step(0), LULL_INVALID);
    CHECK_STATUS(lull_close(), LULL_INVALID);
    test_trace('t');
}

static int task_tries_to_be_the_host(void *unused)
{
    tries_to_be_the_host(unused);
    return LULL_OK;
}

static void test_h1_only_the_host_steps_and_closes(void)
{
    lull_timer timer = {0};
    open_virtual();
    spawn(task_tries_to_be_the_host, NULL);
    CHECK_OK(lull_timer_start(&timer, at(0), tries_to_be_the_host, NULL));
    CHECK_OK(lull_step(0));
    CHECK_TRACE("tt");
    CHECK_OK(lull_close());
}

static int traces_each_turn(void *letter)
{
    do
        traces(letter);
    while (lull_yield() == LULL_OK);
    return LULL_OK;
}

static void test_h2_a_step_runs_one_round(void)
{
    open_run(NULL);
    spawn(traces_each_turn, "a");
    CHECK_TRACE("");
    for (int i = 0; i < 3; i++) {
        CHECK_OK(lull_step(HOUR));
        CHECK_TRACE("a");
    }
    spawn(traces_each_turn, "b");
    for (int i = 0; i < 3; i++) {
        CHECK_OK(lull_step(LULL_FOREVER));
        CHECK_TRACE("ab");
    }
    CHECK_OK(lull_close());
}

static void test_h2_a_step_blocks_until_something_is_ready(void)
{
    open_run(NULL);
    int64_t start = test_clock();
    spawn(sleeps_and_traces, &(sleeper){'a', LULL_MS(5), 0});
    CHECK_OK(lull_step(HOUR));
    CHECK_TRACE("");
    CHECK_OK(lull_step(HOUR));
    CHECK_TRACE("a");
    CHECK_AT_LEAST(test_clock() - start, LULL_MS(5));
    CHECK_OK(lull_close());
}

static void test_h2_a_step_blocks_for_its_limit_and_is_no_deadlock(void)
{
    open_run(NULL);
    lull_task task = spawn(sleeps_forever, NULL);
    CHECK_OK(lull_step(0));
    CHECK_OK(lull_step(0));
    CHECK_OK(lull_step(INT64_MIN));
    lull_time limit = lull_after(LULL_MS(5));
    CHECK_OK(lull_step(LULL_MS(5)));
    CHECK_AT_LEAST(lull_now().ns, limit.ns);
    CHECK_STATUS(lull_result(task, NULL), LULL_PENDING);
    CHECK_OK(lull_close());
}

static void test_h2_the_virtual_clock_moves_no_further_than_the_limit(void)
{
    open_virtual();
    spawn(sleeps_and_traces, &(sleeper){'a', 100, 0});
    CHECK_OK(lull_step(0));
    CHECK_OK(lull_step(0));
    CHECK_EQUAL(lull_now().ns, 0);
    CHECK_OK(lull_step(60));
    CHECK_EQUAL(lull_now().ns, 60);
    CHECK_TRACE("");
    CHECK_OK(lull_step(60));
    CHECK_EQUAL(lull_now().ns, 100);
    CHECK_TRACE("a");
    CHECK_OK(lull_close());
}

static void test_h2_the_next_step_is_never_later_than_need_be(void)
{
    open_virtual();
    CHECK_EQUAL(lull_next_step().ns, LULL_NEVER.ns);
    lull_task task = spawn(sleeps_an_hour, NULL);
    CHECK_AT_MOST(lull_next_step().ns, 0);
    CHECK_OK(lull_step(0));
    CHECK_BETWEEN(lull_next_step().ns, 1, HOUR);
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, at(50), callback_traces, "x"));
    CHECK_BETWEEN(lull_next_step().ns, 1, 50);
    CHECK_OK(lull_timer_stop(&timer));
    CHECK_OK(lull_cancel(task));
    CHECK_AT_MOST(lull_next_step().ns, 0);
    CHECK_OK(lull_step(0));
    CHECK_EQUAL(lull_next_step().ns, LULL_NEVER.ns);
    CHECK_OK(lull_close());
}

static void test_h2_a_host_that_sleeps_until_the_next_step_does_not_spin(void)
{
    open_run(NULL);
    lull_task task = spawn(sleeps_and_traces, &(sleeper){'a', LULL_MS(20), 0});
    int steps = 0;
    for (; lull_result(task, NULL) == LULL_PENDING; steps++) {
        for (lull_time next = lull_next_step(); lull_now().ns < next.ns;)
            test_thread_sleep(LULL_US(200));
        CHECK_OK(lull_step(0));
    }
    CHECK_BETWEEN(steps, 2, 12);
    CHECK_OK(lull_close());
}

static void test_h2_following_the_next_step_moves_the_virtual_clock_for_every_thread(void)
{
    for (int parallel = 0; parallel < 2; parallel++) {
        lull_task task;
        open_virtual();
        CHECK_OK(lull_spawn_with(&(lull_task_options){.parallel = parallel}, &task, sleeps_an_hour,
                                 NULL));
        for (int steps = 0; lull_now().ns < HOUR && CHECK_AT_MOST(steps, 100);) {
            lull_time next = lull_next_step();
            if (next.ns == LULL_NEVER.ns) {
                test_thread_sleep(LULL_MS(1));
                continue;
            }
            CHECK_OK(lull_step(next.ns - lull_now().ns));
            steps++;
        }
        CHECK_EQUAL(lull_now().ns, HOUR);
        CHECK_OK(lull_close());
    }
}

/* On the real clock, so many would have the wheel ask for rounds ahead of their time. */
static void test_t4_a_crowd_of_timers_brings_no_step_forward(void)
{
    static lull_timer timers[5000];
    int calls = 0;
    open_virtual();
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        CHECK_OK(lull_timer_start(&timers[i], at(HOUR), callback_counts, &calls));
    CHECK_EQUAL(lull_next_step().ns, HOUR);
    CHECK_OK(lull_step(HOUR));
    CHECK_EQUAL(calls, COUNT_OF(timers));
    CHECK_OK(lull_close());
}

static void test_t4_nor_does_a_crowd_of_migrating_sleepers(void)
{
    SKIP_IF(test_under(TEST_ANY_TOOL), "it takes too many tasks");
    open_virtual();
    const lull_task_options options = {.parallel = true, .migrate = true};
    for (int i = 0; i < 2500; i++)
        CHECK_OK(lull_spawn_with(&options, NULL, sleeps_an_hour, NULL));
    for (int i = 0; i < 30000 && lull_next_step().ns != HOUR; i++) {
        CHECK_OK(lull_step(0));
        test_thread_sleep(LULL_MS(1));
    }
    CHECK_EQUAL(lull_next_step().ns, HOUR);
    CHECK_OK(lull_close());
}

static void test_only_epoll_and_kqueue_have_a_descriptor(void)
{
    int descriptor = -1;
    bool has_one = test_backend_is("epoll") || test_backend_is("kqueue");
    open_run(NULL);
    CHECK_STATUS(lull_step_descriptor(&descriptor), has_one ? LULL_OK : LULL_UNSUPPORTED);
    CHECK_EQUAL(descriptor >= 0, has_one);
    CHECK_OK(lull_close());
}

static void test_only_libevent_takes_a_base(void)
{
    SKIP_IF(test_backend_is("libevent"), "this backend does");
    int64_t not_a_base = 0;
    lull_run_options options =
        test_options(&(lull_run_options){.event_base = (struct event_base *)&not_a_base});
    CHECK_STATUS(lull_open(&options), LULL_UNSUPPORTED);
}

static void notes_the_call(void *calls)
{
    test_atomic_add(calls, 1);
}

static bool wait_for_hook(void *calls, lull_duration limit)
{
    int64_t start = test_clock();
    while (test_atomic_load(calls) == 0 && test_clock() - start < limit)
        test_thread_sleep(LULL_US(200));
    int64_t count = test_atomic_load(calls);
    test_atomic_add(calls, -count);
    return count > 0;
}

static bool step_when_called(void *calls, lull_duration limit)
{
    return wait_for_hook(calls, limit) && CHECK_OK(lull_step(0));
}

static void test_the_wake_hook_tells_of_every_step_that_is_needed(void)
{
    test_atomic calls = {0};
    open_run(&(lull_run_options){.wake_hook = notes_the_call, .wake_arg = &calls});
    check_the_host_is_told(step_when_called, &calls);
    CHECK_OK(lull_close());
}

static void test_the_wake_hook_tells_when_the_virtual_clock_can_jump(void)
{
    test_atomic calls = {0};
    open_run(&(lull_run_options){
        .virtual_clock = true, .wake_hook = notes_the_call, .wake_arg = &calls});
    check_the_host_is_told_to_jump(step_when_called, &calls);
    CHECK_OK(lull_close());
}

static test_atomic host_is_busy;

/* As a hook does that needs a lock which the host holds. */
static void waits_for_the_host(void *calls)
{
    notes_the_call(calls);
    int64_t end = test_clock() + LULL_SECONDS(20);
    while (test_atomic_load(&host_is_busy) && CHECK(test_clock() < end))
        test_thread_sleep(LULL_MS(1));
}

static void test_a_wake_hook_that_waits_holds_up_no_call_and_misses_no_step(void)
{
    test_atomic calls = {0};
    test_atomic_store(&host_is_busy, 1);
    open_run(&(lull_run_options){.wake_hook = waits_for_the_host, .wake_arg = &calls});
    spawn(traces, "a");
    CHECK(wait_for_hook(&calls, LULL_SECONDS(20)));
    for (int i = 0; i < 3; i++) {
        CHECK_OK(lull_step(0));
        spawn(traces, "b");
    }
    test_atomic_store(&host_is_busy, 0);
    CHECK(step_when_called(&calls, LULL_SECONDS(20)));
    CHECK_TRACE("abbb");
    CHECK_OK(lull_close());
}

static void test_the_wake_hook_is_silent_once_the_run_is_closed(void)
{
    test_atomic calls = {0};
    for (int i = 0; i < 20; i++) {
        open_run(&(lull_run_options){.wake_hook = notes_the_call, .wake_arg = &calls});
        spawn(sleeps_and_traces, &(sleeper){'a', LULL_US(100), 0});
        if (i % 2)
            CHECK_OK(lull_step(0));
        CHECK_OK(lull_close());
        test_atomic_store(&calls, 0);
        CHECK(!wait_for_hook(&calls, LULL_US(500)));
    }
}

TEST_MAIN(TEST(test_h1_a_thread_has_one_run_from_open_to_close), TEST(test_h1_closing_ends_the_run),
          TEST(test_h1_closing_reports_a_deadlock),
          TEST(test_h1_the_host_may_make_every_call_that_cannot_wait),
          TEST_IN_VIRTUAL_RUN(test_h1_a_callback_runs_on_the_stack_of_the_thread),
          TEST(test_h1_only_the_host_steps_and_closes), TEST(test_h2_a_step_runs_one_round),
          TEST(test_h2_a_step_blocks_until_something_is_ready),
          TEST(test_h2_a_step_blocks_for_its_limit_and_is_no_deadlock),
          TEST(test_h2_the_virtual_clock_moves_no_further_than_the_limit),
          TEST(test_h2_the_next_step_is_never_later_than_need_be),
          TEST(test_h2_a_host_that_sleeps_until_the_next_step_does_not_spin),
          TEST(test_h2_following_the_next_step_moves_the_virtual_clock_for_every_thread),
          TEST(test_only_epoll_and_kqueue_have_a_descriptor), TEST(test_only_libevent_takes_a_base),
          TEST(test_the_wake_hook_tells_of_every_step_that_is_needed),
          TEST(test_the_wake_hook_tells_when_the_virtual_clock_can_jump),
          TEST(test_t4_a_crowd_of_timers_brings_no_step_forward),
          TEST(test_t4_nor_does_a_crowd_of_migrating_sleepers),
          TEST(test_a_wake_hook_that_waits_holds_up_no_call_and_misses_no_step),
          TEST(test_the_wake_hook_is_silent_once_the_run_is_closed))
