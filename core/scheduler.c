#include "core/scheduler.h"

#include "core/host.h"
#include "core/idle.h"
#include "core/io.h"
#include "core/log.h"
#include "core/observe.h"
#include "core/pool.h"
#include "core/shutdown.h"
#include "core/timer.h"
#include "core/trim.h"
#include "core/wait.h"

#include <stdlib.h>

void lull__refuse_child(void)
{
    lull__log_to_stderr("the child of a fork went back into its parent's run", NULL);
    abort();
}

void lull__call(lull__worker *self, lull_callback_fn *fn, void *arg)
{
    fn(arg);
    if (LULL_UNLIKELY(self->forked))
        lull__refuse_child();
}

void lull__ready_indirectly(lull__worker *self, lull__task *task)
{
    if (self->run->timeline)
        lull__observe_ready(self, task);
    if (task->migrates || !task->worker) {
        lull__pool_hand_over(self, task);
    } else if (task->worker != self) {
        lull__send_task(task->worker, task);
    } else {
        lull__queue_append(&self->queue, task);
        lull__host_refresh(self);
    }
}

/* ---- Running part of a round ---- */

void lull__run_alone(lull__worker *self, lull__task *task)
{
    lull__observation seen;
    bool observed = self->run->observed;
    self->tethered = true;
    if (observed)
        lull__observe_start(self, task, &seen);
    lull__enter(self, task);
    if (observed)
        lull__observe_stop(self, &seen);
}

/* Splitting at random, and shuffling each half, makes every order equally likely. */
static lull__queue shuffle(lull__worker *self, lull__queue tasks)
{
    if (!tasks.first || !tasks.first->next)
        return tasks;
    lull__queue halves[2] = {{0}};
    for (lull__task *task = tasks.first, *next; task; task = next) {
        next = task->next;
        lull__queue_append(&halves[lull__random(self) >> 31], task);
    }
    tasks = shuffle(self, halves[0]);
    lull__queue_join(&tasks, shuffle(self, halves[1]));
    return tasks;
}

/* `last` says that the round ends with these tasks, so they may go straight on to the next. */
static void run_tasks(lull__worker *self, lull__queue tasks, bool last)
{
    if (!tasks.first)
        return;
    if (self->pooled)
        lull__pool_delegate(self);
    if (self->run->options.seed)
        tasks = shuffle(self, tasks);
    if (self->run->observed) {
        for (lull__task *task = tasks.first, *next; task; task = next) {
            next = task->next;
            lull__run_alone(self, task);
        }
        return;
    }
    self->tethered = !last || self->supervised;
    self->round = tasks.first;
    lull__enter(self, lull__next_task(self));
}

/* ---- Timers ---- */

static void count_fired(lull__worker *self, const lull__alarm *alarm, int64_t now)
{
    lull__counters *counters = &self->counters;
    int64_t lateness = alarm->deadline > 0 ? now - alarm->deadline : 0;
    lull__count(&counters->timers_fired, 1);
    lull__store64(&counters->lateness_total,
                  lull__later_by(lull__load64(&counters->lateness_total), lateness));
    if (lateness > lull__load64(&counters->lateness_worst))
        lull__store64(&counters->lateness_worst, lateness);
}

lull__task *lull__alarm_claim(lull__worker *self, lull__alarm *alarm)
{
    lull__task *task = LULL_CONTAINER(alarm, lull__task, alarm);
    if (!lull__claim(self, task))
        return NULL;
    count_fired(self, alarm, self->now);
    return task;
}

/* Every sleeper that is due wakes now, before any runs, and so keeps its place if one of the others
 * cancels it (C2). A callback can still be stopped until its turn comes (T5). */
static void collect_due(lull__worker *self)
{
    if (!self->timers->levels || !lull__passed(self, lull__timers_earliest(self->timers)))
        return;
    int64_t now = lull__now(self);
    lull__timers_collect(self->timers, now, &self->due);
    lull__note_timers(self, now);
    if (!self->task_alarms)
        return;
    for (lull__link *link = self->due.next, *next; link != &self->due; link = next) {
        next = link->next;
        lull__alarm *alarm = (lull__alarm *)link;
        if (alarm->fn)
            continue;
        lull__task *task = lull__alarm_claim(self, alarm);
        if (!task)
            lull__list_remove(link);
        else if (self->run->timeline)
            lull__observe_ready(self, task);
    }
}

/* Returns the sleepers that follow the last callback, without running them. */
static lull__queue run_due(lull__worker *self)
{
    lull__queue sleepers = {0};
    while (!lull__list_empty(&self->due)) {
        lull__alarm *alarm = (lull__alarm *)self->due.next;
        if (alarm->fn && sleepers.first) {
            run_tasks(self, sleepers, false);
            sleepers.first = NULL;
            continue;
        }
        lull__list_take(&self->due);
        if (!alarm->fn) {
            lull__queue_append(&sleepers, LULL_CONTAINER(alarm, lull__task, alarm));
            continue;
        }
        count_fired(self, alarm, self->timers->base);
        if (self->pooled)
            lull__pool_delegate(self);
        lull__timer_fire(self, alarm);
    }
    return sleepers;
}

/* ---- I/O ---- */

void lull__poll(lull__worker *self, int64_t deadline)
{
    int status = lull__backend_wait(self->backend, deadline, &self->finished);
    if (LULL_UNLIKELY(status)) {
        lull__clock_sleep(lull__earlier(deadline, lull__clock() + LULL_MS(1))); /* or we spin */
        lull__run_fail(self, status);
    }
    lull__count(&self->counters.polls, 1);
    self->polled = lull__clock();
}

static bool poll_due(lull__worker *self)
{
    int64_t now = lull__clock();
    if (!self->virtual_clock)
        self->now = now;
    return now - self->polled >= LULL__POLL_INTERVAL;
}

bool lull__anything_due(lull__worker *self)
{
    const lull__pool *pool = self->pooled ? self->run->pool : NULL;
    if (pool && (lull__load(&pool->queued) || lull__pool_has_alarms(pool)))
        return true;
    if ((self->io_waits && poll_due(self)) ||
        (self->trim_time && lull__clock_coarse() >= self->trim_time))
        return true;
    if (!self->timers->levels)
        return false;
    int64_t earliest = lull__timers_earliest(self->timers);
    if (self->io_waits && !self->virtual_clock)
        return earliest <= self->now;
    return lull__passed(self, earliest);
}

void lull__finish_io(lull__worker *self)
{
    lull__watch *watch = self->finished.first;
    self->finished = (lull__finished){0};
    while (watch) {
        lull__watch *next = watch->next;
        int what = watch->finished;
        watch->finished = 0;
        lull__socket_finished(self, watch, what);
        watch = next;
    }
}

/* ---- A round, in the order of O3 ---- */

bool lull__round(lull__worker *self)
{
    lull__queue queued = self->queue;
    self->queue.first = NULL;

    if (self->trim_time && lull__clock() >= self->trim_time)
        lull__trim(self);
    collect_due(self);
    if (self->io_waits && poll_due(self))
        lull__poll(self, 0);
    if (self->finished.first)
        lull__finish_io(self);
    lull__queue woken = self->queue;
    self->queue.first = NULL;
    lull__message *messages = NULL;
    if (lull__has_mail(self)) {
        self->habits.company = true;
        lull__queue_join(&woken, lull__take_woken(self));
        messages = lull__take_messages(self);
    }
    lull__queue_join(&woken, queued);
    int offered = self->pooled ? lull__pool_offer(self) : 0;

    if (lull__list_empty(&self->due) && !woken.first && !messages && !offered)
        return false;
    if (!self->pooled)
        self->run->grace_end = 0;
    lull__queue tasks = run_due(self);
    if (messages || offered) {
        run_tasks(self, tasks, false);
        tasks.first = NULL;
        if (messages && self->pooled)
            lull__pool_delegate(self);
        lull__deliver(self, messages);
        if (offered)
            lull__pool_serve(self, offered, woken.first != NULL);
    }
    lull__queue_join(&tasks, woken);
    run_tasks(self, tasks, true);
    return true;
}
