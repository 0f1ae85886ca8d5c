/* Stepping a run from a host's loop (H1, H2). */
#include "core/host.h"

#include "core/idle.h"
#include "core/pool.h"
#include "core/scheduler.h"
#include "core/shutdown.h"

/* How the host learns that a step is needed. */
typedef enum messenger { BY_ASKING, BY_DESCRIPTOR, BY_EVENT_BASE, BY_HOOK } messenger;

/* What the thread behind the wake hook is to do when it next comes through `go`. */
typedef enum order { NO_ORDER, WATCH, WITHDRAWN, STOP } order;

typedef struct lull__host {
    messenger told_by;

    int failure;  /* of the backend, between steps */
    int64_t told; /* the real time for which the host's signal is set, or -1 if it is not set */

    /* With a hook, a thread waits on the backend from `go` until it gives `parked`. */
    lull__thread watcher;
    lull__gate go, parked;
    lull__atomic order, hushed;
    bool watching;
} lull__host;

static bool has_work(const lull__worker *self)
{
    return self->queue.first || !lull__load(&self->asleep);
}

/* ---- The thread behind the wake hook ---- */

/* Returns whether a step is needed. If the backend fails, the step will find that out too. */
static bool await_need(lull__worker *home, lull__host *host)
{
    while (!lull__load(&host->hushed)) {
        if (home->finished.first || !lull__load(&home->asleep) || lull__clock() >= host->told ||
            lull__backend_wait(home->backend, host->told, &home->finished) != LULL_OK)
            return true;
    }
    return false;
}

static void watch(void *arg)
{
    lull__run *run = arg;
    lull__host *host = run->host;
    for (;;) {
        lull__gate_take(&host->go);
        int taken = lull__exchange(&host->order, NO_ORDER);
        if (taken == STOP)
            return;
        if (taken == WITHDRAWN)
            continue;
        bool needed = await_need(&run->home, host);
        lull__gate_give(&host->parked);
        if (needed)
            run->options.wake_hook(run->options.wake_arg);
    }
}

static int start_watcher(lull__run *run, lull__host *host)
{
    lull__gate_open(&host->go);
    lull__gate_open(&host->parked);
    int status = lull__thread_start(&host->watcher, watch, run);
    if (status) {
        lull__gate_close(&host->go);
        lull__gate_close(&host->parked);
    }
    return status;
}

static void give_order(lull__host *host, order given)
{
    if (lull__exchange(&host->order, given) == NO_ORDER)
        lull__gate_give(&host->go);
}

static void stop_watcher(lull__host *host)
{
    give_order(host, STOP);
    lull__thread_join(&host->watcher);
    lull__gate_close(&host->go);
    lull__gate_close(&host->parked);
}

void lull__host_hush(lull__worker *self)
{
    lull__host *host = self->run->host;
    if (!host->watching)
        return;
    /* A thread that has yet to take its order may be in the hook, waiting for the host. */
    if (!lull__replace(&host->order, WATCH, WITHDRAWN)) {
        lull__exchange(&host->hushed, 1);
        lull__backend_wake(self->backend);
        lull__gate_take(&host->parked);
        lull__store(&host->hushed, 0);
    }
    host->watching = false;
    host->told = -1;
}

/* ---- Going to the host and coming back ---- */

/* The real time at which the next step is needed. */
static int64_t step_time(lull__worker *self)
{
    if (has_work(self))
        return 0;
    int64_t earliest = lull__timers_earliest(self->timers);
    if (!self->virtual_clock)
        return lull__earlier(earliest > 0 ? earliest : 0, lull__trim_time(self));
    return earliest < self->own_earliest
               ? 0
               : lull__earlier(lull__judgement_time(self), lull__trim_time(self));
}

void lull__host_tell(lull__worker *self)
{
    lull__host *host = self->run->host;
    if (host->told_by == BY_ASKING)
        return;
    int64_t time = step_time(self);
    if (host->told >= 0 && host->told <= time)
        return;
    lull__host_hush(self);
    host->told = time;
    if (host->told_by == BY_HOOK) {
        host->watching = true;
        give_order(host, WATCH);
        return;
    }
    int status = lull__backend_leave(self->backend, time);
    if (status) {
        lull__backend_wake(self->backend);
        host->failure = status;
    }
}

static void go_away(lull__worker *self)
{
    lull__stack_shed_spare(self);
    self->away = true;
    self->direct = &self->run->outside;
    self->run->host->told = -1;
    lull__fall_asleep(self);
    lull__host_tell(self);
}

static void come_back(lull__worker *self)
{
    lull__host *host = self->run->host;
    lull__host_hush(self);
    lull__wake_up(self);
    self->away = false;
    self->direct = self->run->timeline ? &self->run->outside : self;
    if (host->failure)
        lull__run_fail(self, host->failure);
    /* Only a poll takes back the signal. */
    if (host->told_by == BY_DESCRIPTOR || host->told_by == BY_EVENT_BASE)
        lull__poll(self, 0);
}

/* On the virtual clock the limit bounds the jump too. A host that waits for a signal gives no
 * limit, and the signal says that it is time to jump. */
static void step(lull__worker *self, lull_duration limit)
{
    lull__run *run = self->run;
    int64_t end = limit > 0 ? lull__later_by(lull__clock(), limit) : 0;
    if (self->virtual_clock && (limit > 0 || run->host->told_by == BY_ASKING))
        run->horizon = lull__later_by(lull__now(self), limit);
    for (bool last = false; !lull__round(self) && !last;) {
        if (!end && !self->io_waits && !self->virtual_clock)
            break;
        int64_t before = lull__load64(&run->virtual_now);
        lull__idle(self, end);
        int64_t after = lull__load64(&run->virtual_now);
        last = after >= run->horizon || (after == before && (!end || lull__clock() >= end));
    }
    run->horizon = LULL__NEVER;
}

/* On a host's base, going back to its loop is the poll of O4. */
static void step_from_base(void *arg)
{
    lull__worker *self = arg;
    if (self != lull__self() || !self->away)
        return;
    come_back(self);
    int64_t start = self->polled;
    step(self, 0);
    while (self->queue.first && lull__clock() - start < LULL__POLL_INTERVAL)
        lull__round(self);
    go_away(self);
}

static int connect_host(lull__run *run, lull__host *host)
{
    int status = LULL_OK;
    if (run->options.event_base) {
        status = lull__backend_join(run->home.backend, run->options.event_base, step_from_base,
                                    &run->home);
        host->told_by = status ? BY_ASKING : BY_EVENT_BASE;
    } else if (run->options.wake_hook) {
        status = start_watcher(run, host);
        host->told_by = status ? BY_ASKING : BY_HOOK;
    }
    return status;
}

int lull_open(const lull_run_options *options)
{
    if (options && options->event_base && options->wake_hook)
        return LULL_INVALID;
    lull__run *run = NULL;
    int status = lull__run_open(options, &run);
    if (status)
        return status;
    run->host = lull__allocate_zeroed(run, sizeof *run->host);
    status = run->host ? connect_host(run, run->host) : LULL_NO_MEMORY;
    if (status) {
        lull__free(run, run->host);
        lull__run_fail(&run->home, status);
        return lull__run_finish(run);
    }
    run->hosted = run->home.supervised = true;
    go_away(&run->home);
    return LULL_OK;
}

/* Sets `*self` if the caller is the host, between steps. */
static int find_host(lull__worker **self)
{
    *self = lull__self();
    if (!*self)
        return LULL_NOT_IN_TASK;
    return (*self)->away ? LULL_OK : LULL_INVALID;
}

int lull_step(lull_duration limit)
{
    lull__worker *self;
    int status = find_host(&self);
    if (status || self->run->options.event_base)
        return status ? status : LULL_INVALID;
    come_back(self);
    step(self, limit);
    go_away(self);
    return LULL_OK;
}

lull_time lull_next_step(void)
{
    lull__worker *self = lull__self();
    if (!self)
        return LULL_NEVER;
    if (!self->away || has_work(self))
        return (lull_time){lull__now(self) - 1};
    int64_t earliest = lull__timers_earliest(self->timers);
    /* Only a step moves the virtual clock, for the other workers too. */
    int64_t other = self->virtual_clock ? lull__earliest_elsewhere(self) : lull__trim_time(self);
    return (lull_time){lull__earlier(earliest, other)};
}

int lull_step_descriptor(int *descriptor)
{
    lull__worker *self = lull__self();
    if (!self)
        return LULL_NOT_IN_TASK;
    lull__host *host = self->pooled ? NULL : self->run->host;
    if (!host)
        return LULL_INVALID;
    int own = lull__backend_descriptor(self->backend);
    if (own < 0)
        return LULL_UNSUPPORTED;
    if (host->told_by == BY_HOOK)
        return LULL_INVALID;
    host->told_by = BY_DESCRIPTOR;
    lull__host_refresh(self);
    if (descriptor)
        *descriptor = own;
    return LULL_OK;
}

int lull_close(void)
{
    lull__worker *self;
    int status = find_host(&self);
    if (status)
        return status;
    lull__run *run = self->run;
    come_back(self);
    if (run->host->told_by == BY_HOOK)
        stop_watcher(run->host);
    if (run->host->told_by == BY_EVENT_BASE)
        status = lull__backend_join(self->backend, NULL, NULL, NULL);
    lull__free(run, run->host);
    run->host = NULL;
    lull__acquire(self, &run->idle_lock);
    run->hosted = false;
    lull__release(&run->idle_lock);
    lull__run_fail(self, status);
    return lull__run_finish(run);
}
