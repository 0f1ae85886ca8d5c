/* libevent, with its cheap coarse clock and no locks unless a workload needs otherwise. */
#include "loop.h"

#include <event2/event.h>
#include <event2/event_struct.h>
#include <event2/thread.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct watcher {
    struct event event;
    callback *fn;
    readable_fn *readable;
} watcher;

static const struct timeval at_once;
static struct event_base *main_loop;

static struct event_base *new_loop(int flags)
{
    struct event_config *config = event_config_new();
    event_config_set_flag(config, flags);
    struct event_base *loop = event_base_new_with_config(config);
    event_config_free(config);
    if (!loop)
        fail("event_base_new", "failed");
    return loop;
}

static void on_call(UNUSED int descriptor, UNUSED short events, void *fn)
{
    ((callback *)fn)();
}

void loop_open(void)
{
    main_loop = new_loop(0);
}

/* Without EVLOOP_ONCE the call would go on for as long as any event is active. */
void loop_step(void)
{
    event_base_loop(main_loop, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

void loop_close(void)
{
    event_base_free(main_loop);
}

/* `start` runs inside the loop, where the clock is cached. */
static void run_with_flags(int flags, callback *start)
{
    main_loop = new_loop(flags);
    event_base_once(main_loop, -1, EV_TIMEOUT, on_call, (void *)start, &at_once);
    event_base_loop(main_loop, EVLOOP_NO_EXIT_ON_EMPTY);
}

void loop_run(callback *start)
{
    run_with_flags(0, start);
}

void loop_run_precisely(callback *start)
{
    run_with_flags(EVENT_BASE_FLAG_PRECISE_TIMER, start);
}

/* A zero timeout waits one round; event_active would run again before the loop polls. */
static void on_round(UNUSED int descriptor, UNUSED short events, void *arg)
{
    watcher *self = arg;
    self->fn();
    event_add(&self->event, &at_once);
}

void loop_each_round(callback *fn)
{
    watcher *self = allocate(1, sizeof *self);
    self->fn = fn;
    event_assign(&self->event, main_loop, -1, 0, on_round, self);
    event_add(&self->event, &at_once);
}

static struct event *timers;

void timers_make(long count, callback *fired)
{
    timers = allocate(count, sizeof *timers);
    for (long i = 0; i < count; i++)
        event_assign(&timers[i], main_loop, -1, 0, on_call, (void *)fired);
}

void timers_arm(long index, int64_t delay)
{
    struct timeval timeout = {delay / SECOND, delay % SECOND / MICROSECOND};
    event_add(&timers[index], &timeout);
}

void timers_stop(long index)
{
    event_del(&timers[index]);
}

static void on_readable(int descriptor, UNUSED short events, void *arg)
{
    watcher *self = arg;
    if (self->readable(descriptor))
        return;
    event_del(&self->event);
    close(descriptor);
    free(self);
}

void loop_watch(int descriptor, readable_fn *fn)
{
    watcher *self = allocate(1, sizeof *self);
    self->readable = fn;
    event_assign(&self->event, main_loop, descriptor, EV_READ | EV_PERSIST, on_readable, self);
    event_add(&self->event, NULL);
}

static struct event *wakers[2];

void wakeable_open(int which, callback *woken)
{
    checked(evthread_use_pthreads(), "evthread_use_pthreads");
    wakers[which] = event_new(new_loop(0), -1, 0, on_call, (void *)woken);
}

void wakeable_wake(int which)
{
    event_active(wakers[which], EV_READ, 0);
}

void wakeable_run(int which)
{
    event_base_loop(event_get_base(wakers[which]), EVLOOP_NO_EXIT_ON_EMPTY);
}

int main(int argc, char **argv)
{
    const workload *tables[] = {timer_workloads, loop_workloads, socket_workloads, thread_workloads,
                                NULL};
    return driver_main(argc, argv, tables);
}
