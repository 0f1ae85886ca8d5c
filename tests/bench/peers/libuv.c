/* libuv. Its timers count whole milliseconds, so delays are rounded up. */
#include "loop.h"

#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

static uv_loop_t main_loop;

static void must(int status)
{
    if (status < 0)
        fail("libuv", uv_strerror(status));
}

void loop_open(void)
{
    must(uv_loop_init(&main_loop));
}

void loop_step(void)
{
    uv_run(&main_loop, UV_RUN_NOWAIT);
}

void loop_close(void)
{
    must(uv_loop_close(&main_loop));
}

void loop_run(callback *start)
{
    loop_open();
    start();
    uv_run(&main_loop, UV_RUN_DEFAULT);
}

void loop_run_precisely(callback *start)
{
    loop_run(start);
}

static void on_round(uv_idle_t *handle)
{
    ((callback *)handle->data)();
}

void loop_each_round(callback *fn)
{
    uv_idle_t *handle = allocate(1, sizeof *handle);
    handle->data = (void *)fn;
    uv_idle_init(&main_loop, handle);
    uv_idle_start(handle, on_round);
}

static uv_timer_t *timers;
static callback *timer_fired;

static void on_timer(UNUSED uv_timer_t *timer)
{
    timer_fired();
}

void timers_make(long count, callback *fired)
{
    timer_fired = fired;
    timers = allocate(count, sizeof *timers);
    for (long i = 0; i < count; i++)
        uv_timer_init(&main_loop, &timers[i]);
}

void timers_arm(long index, int64_t delay)
{
    uv_timer_start(&timers[index], on_timer, (delay + MILLISECOND - 1) / MILLISECOND, 0);
}

void timers_stop(long index)
{
    uv_timer_stop(&timers[index]);
}

typedef struct watcher {
    uv_poll_t handle;
    int descriptor;
    readable_fn *readable;
} watcher;

static void on_closed(uv_handle_t *handle)
{
    free(handle);
}

static void on_readable(uv_poll_t *handle, UNUSED int status, UNUSED int events)
{
    watcher *self = (watcher *)handle;
    if (self->readable(self->descriptor))
        return;
    uv_close((uv_handle_t *)handle, on_closed);
    close(self->descriptor);
}

void loop_watch(int descriptor, readable_fn *fn)
{
    watcher *self = allocate(1, sizeof *self);
    self->descriptor = descriptor;
    self->readable = fn;
    must(uv_poll_init(&main_loop, &self->handle, descriptor));
    must(uv_poll_start(&self->handle, UV_READABLE, on_readable));
}

static uv_loop_t wakeable_loops[2];
static uv_async_t wakers[2];

static void on_wake(uv_async_t *waker)
{
    ((callback *)waker->data)();
}

void wakeable_open(int which, callback *woken)
{
    wakers[which].data = (void *)woken;
    must(uv_loop_init(&wakeable_loops[which]));
    must(uv_async_init(&wakeable_loops[which], &wakers[which], on_wake));
}

void wakeable_wake(int which)
{
    uv_async_send(&wakers[which]);
}

void wakeable_run(int which)
{
    uv_run(&wakeable_loops[which], UV_RUN_DEFAULT);
}

static void trivial_job(UNUSED uv_work_t *job)
{
}

static void queue_job(uv_work_t *job, int status)
{
    must(status);
    count_operations(1);
    must(uv_queue_work(&main_loop, job, trivial_job, queue_job));
}

static void start_offload(void)
{
    uv_work_t *jobs = allocate(workload_size, sizeof *jobs);
    warm_up_tasks(workload_size);
    for (long i = 0; i < workload_size; i++)
        queue_job(&jobs[i], 0);
}

int main(int argc, char **argv)
{
    const workload own[] = {{"offload", start_offload, loop_run}, {NULL, NULL, NULL}};
    const workload *tables[] = {
        timer_workloads, loop_workloads, socket_workloads, thread_workloads, own, NULL};
    return driver_main(argc, argv, tables);
}
