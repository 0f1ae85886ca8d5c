/* H2 on a host's own libevent base, which has libevent's default, coarse, timers. */
#include "actors.h"
#include "host_script.h"

#include <event2/event.h>

static struct event_base *base;

static void open_on_a_base(bool virtual_clock)
{
    base = event_base_new();
    open_run(&(lull_run_options){.event_base = base, .virtual_clock = virtual_clock});
}

/* The base must be left as it was found: nothing of the run's keeps its loop going. */
static void close_the_run_and_the_base(void)
{
    CHECK_OK(lull_close());
    CHECK_EQUAL(event_base_loop(base, EVLOOP_NONBLOCK), 1);
    event_base_free(base);
}

static int loop_until_ended(lull_task task)
{
    int result = LULL_PENDING;
    while (lull_result(task, &result) == LULL_PENDING && !test_failed())
        CHECK_EQUAL(event_base_loop(base, EVLOOP_ONCE), 0);
    return result;
}

static void call_in(int milliseconds, event_callback_fn fn, void *arg)
{
    struct timeval delay = {0, milliseconds * 1000};
    CHECK_EQUAL(event_base_once(base, -1, EV_TIMEOUT, fn, arg, &delay), 0);
}

static int sleeps_at_random(void *unused)
{
    (void)unused;
    check_random_sleeps(1, 10);
    check_random_sleeps(50, 10);
    return LULL_OK;
}

static void test_t1_no_sleep_is_short_on_a_default_base(void)
{
    open_on_a_base(false);
    CHECK_OK(loop_until_ended(spawn(sleeps_at_random, NULL)));
    close_the_run_and_the_base();
}

static void test_o3_equal_deadlines_keep_their_order(void)
{
    static const char letters[] = "abcdefghijklmnop";
    lull_timer timers[sizeof letters - 1] = {0};
    open_on_a_base(false);
    lull_time deadline = lull_after(LULL_MS(2));
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        CHECK_OK(lull_timer_start(&timers[i], deadline, callback_traces, (void *)&letters[i]));
    CHECK_OK(loop_until_ended(spawn(sleeps_and_traces, &(sleeper){'q', LULL_MS(3), 0})));
    CHECK_TRACE("abcdefghijklmnopq");
    close_the_run_and_the_base();
}

static void cancels(evutil_socket_t unused, short what, void *task)
{
    (void)unused;
    CHECK_EQUAL(what, EV_TIMEOUT);
    check_no_call_can_wait(*(lull_task *)task);
    CHECK_OK(lull_cancel(*(lull_task *)task));
}

static void test_h2_a_yielder_starves_no_callback_of_the_host(void)
{
    for (int virtual_clock = 0; virtual_clock < 2; virtual_clock++) {
        open_on_a_base(virtual_clock);
        lull_task task = spawn(yields_until_interrupted, NULL);
        call_in(2, cancels, &task);
        CHECK_STATUS(loop_until_ended(task), LULL_CANCELLED);
        close_the_run_and_the_base();
    }
}

static void counts(evutil_socket_t unused, short what, void *count)
{
    (void)unused;
    (void)what;
    callback_counts(count);
}

static void test_h2_a_callback_that_is_always_ready_starves_no_task(void)
{
    open_on_a_base(false);
    lull_socket socket;
    lull_address address;
    lull_descriptor writable = -1;
    CHECK_OK(lull_address_parse(&address, "127.0.0.1", 0));
    CHECK_OK(lull_bind_udp(NULL, &socket, &address));
    CHECK_OK(lull_socket_descriptor(socket, &writable));
    int calls = 0;
    struct event *busy =
        event_new(base, (evutil_socket_t)writable, EV_WRITE | EV_PERSIST, counts, &calls);
    CHECK_EQUAL(event_add(busy, NULL), 0);
    CHECK_OK(loop_until_ended(spawn(sleeps_and_traces, &(sleeper){'a', LULL_MS(2), 0})));
    CHECK_AT_LEAST(calls, 1);
    event_free(busy);
    close_the_run_and_the_base();
}

static void completes(evutil_socket_t unused, short what, void *future)
{
    (void)unused;
    (void)what;
    CHECK_OK(lull_future_complete(*(lull_future *)future, "f"));
}

static int waits_for_a_callback(void *unused)
{
    (void)unused;
    lull_future future;
    void *letter = "x";
    CHECK_OK(lull_future_new(&future));
    call_in(5, completes, &future);
    CHECK_OK(lull_future_wait(future, &letter));
    return traces(letter);
}

static void test_e2_a_task_may_wait_for_a_callback_of_the_host(void)
{
    open_on_a_base(false);
    CHECK_OK(loop_until_ended(spawn(waits_for_a_callback, NULL)));
    CHECK_TRACE("f");
    close_the_run_and_the_base();
}

static int breaks_the_loop(void *unused)
{
    CHECK_EQUAL(event_base_loopbreak(base), 0);
    return yields_until_interrupted(unused);
}

static int sleeps_briefly(void *unused)
{
    (void)unused;
    return sleeps_and_traces(&(sleeper){'b', LULL_MS(5), 0});
}

static int shields_a_sleep(void *unused)
{
    return lull_shield(sleeps_briefly, unused);
}

static void test_h1_closing_ends_the_tasks_after_the_loop_has_stopped(void)
{
    open_on_a_base(false);
    spawn(sleeps_and_traces, &(sleeper){'a', HOUR, 0});
    spawn(breaks_the_loop, NULL);
    CHECK_EQUAL(event_base_dispatch(base), 0);
    spawn(shields_a_sleep, NULL);
    close_the_run_and_the_base();
    CHECK_TRACE("Ab");
}

static void closes(evutil_socket_t unused, short what, void *status)
{
    (void)unused;
    (void)what;
    spawn(shields_a_sleep, NULL);
    *(int *)status = lull_close();
}

static void test_h1_a_callback_of_the_host_may_close_the_run(void)
{
    int status = LULL_PENDING;
    open_on_a_base(false);
    spawn(yields_until_interrupted, NULL);
    call_in(1, closes, &status);
    CHECK_EQUAL(event_base_dispatch(base), 1);
    CHECK_OK(status);
    CHECK_TRACE("b");
    event_base_free(base);
}

static bool loop_once(void *unused, lull_duration limit)
{
    (void)unused;
    int expiries = 0;
    struct event *timer = evtimer_new(base, counts, &expiries);
    struct timeval delay = {(int)(limit / LULL_SECONDS(1)),
                            (int)(limit % LULL_SECONDS(1) / LULL_US(1))};
    CHECK_EQUAL(evtimer_add(timer, &delay), 0);
    CHECK_EQUAL(event_base_loop(base, EVLOOP_ONCE), 0);
    event_free(timer);
    return expiries == 0;
}

static void test_the_base_steps_whenever_a_step_is_needed(void)
{
    open_on_a_base(false);
    check_the_host_is_told(loop_once, NULL);
    close_the_run_and_the_base();
}

static void test_t4_the_virtual_clock_jumps_on_a_base(void)
{
    open_on_a_base(true);
    check_the_host_is_told_to_jump(loop_once, NULL);
    close_the_run_and_the_base();
}

TEST_MAIN(TEST(test_t1_no_sleep_is_short_on_a_default_base),
          TEST(test_o3_equal_deadlines_keep_their_order),
          TEST(test_h2_a_yielder_starves_no_callback_of_the_host),
          TEST(test_h2_a_callback_that_is_always_ready_starves_no_task),
          TEST(test_e2_a_task_may_wait_for_a_callback_of_the_host),
          TEST(test_h1_closing_ends_the_tasks_after_the_loop_has_stopped),
          TEST(test_h1_a_callback_of_the_host_may_close_the_run),
          TEST(test_the_base_steps_whenever_a_step_is_needed),
          TEST(test_t4_the_virtual_clock_jumps_on_a_base))
