#include "host_script.h"

#include "actors.h"

#include <string.h>

typedef struct host {
    host_turn_fn *turn;
    void *arg;
} host;

static void step_until_idle(const host *self)
{
    for (int steps = 0; !test_failed() && self->turn(self->arg, LULL_MS(3)); steps++)
        CHECK_AT_MOST(steps, 20);
}

/* Ends with the run idle, so that the next piece of work has to tell the host by itself. */
static void step_until_traced(const host *self, const char *trace)
{
    for (int steps = 0; strcmp(test_trace_text(), trace) != 0 && !test_failed(); steps++) {
        CHECK_AT_MOST(steps, 100);
        CHECK(self->turn(self->arg, LULL_SECONDS(20)));
    }
    CHECK_TRACE(trace);
    step_until_idle(self);
}

static int yields_and_sleeps(void *unused)
{
    (void)unused;
    CHECK_OK(lull_yield());
    CHECK_OK(lull_yield());
    int64_t start = test_clock();
    CHECK_OK(lull_sleep(LULL_MS(3)));
    CHECK_AT_LEAST(test_clock() - start, LULL_MS(3));
    return traces("s");
}

static int waits_and_traces(void *event)
{
    test_trace('w');
    CHECK_OK(waits_for_event(event));
    return traces("e");
}

static void check_work_from_the_host(const host *self)
{
    spawn(yields_and_sleeps, NULL);
    step_until_traced(self, "s");

    lull_event event = new_event();
    spawn(waits_and_traces, &event);
    step_until_traced(self, "w");
    CHECK_OK(lull_event_set(event));
    step_until_traced(self, "e");

    lull_task task = spawn(sleeps_and_traces, &(sleeper){'c', HOUR, 0});
    spawn(traces, "t");
    step_until_traced(self, "t");
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, lull_after(HOUR / 2), callback_traces, "x"));
    CHECK_OK(lull_timer_start(&timer, lull_after(LULL_MS(2)), callback_traces, "t"));
    step_until_traced(self, "t");
    CHECK_OK(lull_timer_stop(&timer));
    CHECK_OK(lull_cancel(task));
    step_until_traced(self, "C");
}

static void posts_late(void *remote)
{
    test_thread_sleep(LULL_MS(2));
    CHECK_OK(lull_remote_post(remote, callback_traces, "p"));
}

static int waits_for_other_threads(void *unused)
{
    (void)unused;
    lull_duration pause = LULL_MS(2);
    lull_task worker;
    CHECK_OK(lull_offload(blocks_the_thread, &pause, NULL));
    CHECK_OK(lull_spawn_with(&(lull_task_options){.parallel = true}, &worker, blocks_the_thread,
                             &pause));
    CHECK_OK(join(worker));
    return traces("o");
}

static void check_work_from_other_threads(const host *self)
{
    lull_remote *remote = NULL;
    CHECK_OK(lull_remote_new(&remote));
    test_thread *thread = test_thread_start(posts_late, remote);
    step_until_traced(self, "p");
    test_thread_join(thread);
    lull_remote_free(remote);

    spawn(waits_for_other_threads, NULL);
    step_until_traced(self, "o");
}

static int receives(void *socket)
{
    char letter = 0;
    test_trace('r');
    CHECK_OK(lull_socket_receive_from(*(lull_socket *)socket, &letter, 1, NULL, NULL));
    return traces(&letter);
}

static int sends(void *address)
{
    lull_address any_port = *(lull_address *)address;
    any_port.port = 0;
    lull_socket socket;
    CHECK_OK(lull_bind_udp(NULL, &socket, &any_port));
    return lull_socket_send_to(socket, "d", 1, address);
}

static void sends_from_another_run(void *address)
{
    CHECK_OK(test_run_real(sends, address));
}

static void check_work_from_a_socket(const host *self)
{
    lull_socket socket;
    lull_address address;
    CHECK_OK(lull_address_parse(&address, "127.0.0.1", 0));
    CHECK_OK(lull_bind_udp(NULL, &socket, &address));
    CHECK_OK(lull_socket_local_address(socket, &address));
    spawn(receives, &socket);
    step_until_traced(self, "r");
    test_thread_join(test_thread_start(sends_from_another_run, &address));
    step_until_traced(self, "d");
    CHECK_OK(lull_socket_close(socket));
}

void check_the_host_is_told(host_turn_fn *turn, void *arg)
{
    host self = {turn, arg};
    step_until_idle(&self);
    check_work_from_the_host(&self);
    check_work_from_other_threads(&self);
    check_work_from_a_socket(&self);
}

static int joins_a_parallel_sleeper(void *unused)
{
    lull_task worker;
    CHECK_OK(
        lull_spawn_with(&(lull_task_options){.parallel = true}, &worker, sleeps_an_hour, unused));
    CHECK_OK(join(worker));
    return traces("j");
}

void check_the_host_is_told_to_jump(host_turn_fn *turn, void *arg)
{
    host self = {turn, arg};
    sleeper plan = {'a', HOUR, 0};
    lull_timer timer = {0};
    spawn(sleeps_and_traces, &plan);
    step_until_traced(&self, "a");
    CHECK_OK(lull_timer_start(&timer, lull_after(HOUR), callback_traces, "t"));
    step_until_traced(&self, "t");

    /* A remote makes each jump wait for the grace. */
    lull_remote *remote = NULL;
    CHECK_OK(lull_remote_new(&remote));
    spawn(joins_a_parallel_sleeper, NULL);
    step_until_traced(&self, "j");
    lull_remote_free(remote);
    CHECK_EQUAL(lull_now().ns, 3 * HOUR);
}
