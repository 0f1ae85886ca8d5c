/* libev on epoll. It cannot share a program with libevent: both export event_*. */
#include "loop.h"

#include <ev.h>
#include <stdlib.h>
#include <unistd.h>

static struct ev_loop *main_loop;

static struct ev_loop *new_loop(void)
{
    struct ev_loop *loop = ev_loop_new(EVBACKEND_EPOLL);
    if (!loop)
        fail("ev_loop_new", "failed");
    return loop;
}

void loop_open(void)
{
    main_loop = new_loop();
}

void loop_step(void)
{
    ev_run(main_loop, EVRUN_NOWAIT);
}

void loop_close(void)
{
    ev_loop_destroy(main_loop);
}

void loop_run(callback *start)
{
    loop_open();
    start();
    ev_run(main_loop, 0);
}

void loop_run_precisely(callback *start)
{
    loop_run(start);
}

static void on_round(UNUSED struct ev_loop *loop, ev_idle *watcher, UNUSED int events)
{
    ((callback *)watcher->data)();
}

/* An idle watcher runs only in rounds with nothing of its own priority pending. */
void loop_each_round(callback *fn)
{
    ev_idle *watcher = allocate(1, sizeof *watcher);
    ev_idle_init(watcher, on_round);
    ev_set_priority(watcher, EV_MAXPRI);
    watcher->data = (void *)fn;
    ev_idle_start(main_loop, watcher);
}

static ev_timer *timers;
static callback *timer_fired;

static void on_timer(UNUSED struct ev_loop *loop, UNUSED ev_timer *timer, UNUSED int events)
{
    timer_fired();
}

void timers_make(long count, callback *fired)
{
    timer_fired = fired;
    timers = allocate(count, sizeof *timers);
    for (long i = 0; i < count; i++)
        ev_init(&timers[i], on_timer);
}

void timers_arm(long index, int64_t delay)
{
    ev_timer *timer = &timers[index];
    if (ev_is_active(timer)) { /* this way adjusts the heap in place */
        timer->repeat = (double)delay * 1e-9;
        ev_timer_again(main_loop, timer);
    } else {
        ev_timer_set(timer, (double)delay * 1e-9, 0);
        ev_timer_start(main_loop, timer);
    }
}

void timers_stop(long index)
{
    ev_timer_stop(main_loop, &timers[index]);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, UNUSED int events)
{
    if (((readable_fn *)watcher->data)(watcher->fd))
        return;
    ev_io_stop(loop, watcher);
    close(watcher->fd);
    free(watcher);
}

void loop_watch(int descriptor, readable_fn *fn)
{
    ev_io *watcher = allocate(1, sizeof *watcher);
    ev_io_init(watcher, on_readable, descriptor, EV_READ);
    watcher->data = (void *)fn;
    ev_io_start(main_loop, watcher);
}

static struct ev_loop *wakeable_loops[2];
static ev_async wakers[2];

static void on_wake(UNUSED struct ev_loop *loop, ev_async *waker, UNUSED int events)
{
    ((callback *)waker->data)();
}

void wakeable_open(int which, callback *woken)
{
    wakeable_loops[which] = new_loop();
    ev_async_init(&wakers[which], on_wake);
    wakers[which].data = (void *)woken;
    ev_async_start(wakeable_loops[which], &wakers[which]);
}

void wakeable_wake(int which)
{
    ev_async_send(wakeable_loops[which], &wakers[which]);
}

void wakeable_run(int which)
{
    ev_run(wakeable_loops[which], 0);
}

int main(int argc, char **argv)
{
    const workload *tables[] = {timer_workloads, loop_workloads, socket_workloads, thread_workloads,
                                NULL};
    return driver_main(argc, argv, tables);
}
