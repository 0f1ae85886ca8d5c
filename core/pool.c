/* The pool's shared queue, and waking workers for it. */
#include "core/pool.h"

#include "core/idle.h"
#include "core/scheduler.h"

void lull__pool_search(lull__worker *self)
{
    lull__pool *pool = self->run->pool;
    if (lull__load(&self->searching))
        return;
    lull__store(&self->searching, 1);
    lull__add(&pool->searching, 1);
}

static void stop_searching(lull__worker *self, lull__pool *pool)
{
    if (!lull__load(&self->searching))
        return;
    lull__store(&self->searching, 0);
    lull__add(&pool->searching, -1);
}

/* Wakes the sleeper with the fewest tasks of its own, or else starts a worker. */
static void summon(lull__run *run, lull__pool *pool)
{
    lull__worker *chosen = NULL;
    if (lull__load(&pool->sleepers)) {
        lull__acquire_always(&run->idle_lock);
        for (lull__worker *worker = run->home.next; worker; worker = worker->next)
            if (lull__load(&worker->asleep) &&
                (!chosen || lull__load(&worker->residents) < lull__load(&chosen->residents)))
                chosen = worker;
        if (chosen) {
            lull__pool_search(chosen);
            lull__mark_awake(chosen);
        }
        lull__release(&run->idle_lock);
    }
    if (chosen)
        lull__backend_wake(chosen->backend);
    else if (lull__load(&pool->unstarted))
        lull__pool_grow(run); /* if it fails, those that we have will do */
}

/* A worker of the pool will get to the queue itself before long, so a patrol is cover enough. */
static void recruit(const lull__worker *self, lull__pool *pool)
{
    if ((lull__load(&pool->sleepers) || lull__load(&pool->unstarted)) &&
        !(self->pooled && lull__load(&pool->patrols)) && !lull__load(&pool->searching))
        summon(self->run, pool);
}

void lull__pool_delegate(lull__worker *self)
{
    lull__pool *pool = self->run->pool;
    if (lull__load(&pool->queued) ||
        (!self->virtual_clock && lull__load64(&pool->earliest) < lull__load64(&pool->kept_until)))
        recruit(self, pool);
}

/* ---- The queue ---- */

/* A migrating task may be woken before its worker has left its stack. The later of the two to be
 * done with it queues it. Returns whether that was the caller. */
static bool enqueue(lull__pool *pool, lull__task *task)
{
    if (task->worker && !lull__load(&task->handover) && lull__add(&task->handover, 1) == 0)
        return false;
    lull__store(&task->handover, 0);
    lull__acquire_always(&pool->queue_lock);
    lull__queue_append(&pool->queue, task);
    lull__store(&pool->settlers, lull__load(&pool->settlers) + !task->migrates);
    lull__add(&pool->queued, 1);
    lull__release(&pool->queue_lock);
    return true;
}

void lull__pool_hand_over(lull__worker *self, lull__task *task)
{
    lull__pool *pool = lull__load_pointer(&self->run->pool);
    if (task == self->current) /* it is its own waker */
        lull__store(&task->handover, 1);
    else if (enqueue(pool, task))
        recruit(self, pool);
}

static lull__task *dequeue(lull__pool *pool, bool only_migrating)
{
    lull__acquire_always(&pool->queue_lock);
    lull__task *task = pool->queue.first;
    if (task && only_migrating && !task->migrates)
        task = NULL;
    if (task) {
        pool->queue.first = task->next;
        lull__prefetch(task->next);
        lull__store(&pool->taken, (int32_t)((uint32_t)lull__load(&pool->taken) + 1));
        lull__store(&pool->settlers, lull__load(&pool->settlers) - !task->migrates);
        lull__store(&pool->queued, lull__load(&pool->queued) - 1);
    }
    lull__release(&pool->queue_lock);
    return task;
}

int lull__pool_offer(lull__worker *self)
{
    lull__pool *pool = self->run->pool;
    bool takes = lull__pool_wake_due(self) || lull__pool_should_take(self);
    self->sharing.patrol_until = 0;
    if (takes)
        self->sharing.aloof_until = 0;
    stop_searching(self, pool);
    int count = takes ? lull__load(&pool->queued) : 0;
    if (!count)
        self->sharing.deferring = 0;
    return count;
}

/* Whether the worker's next round would have nothing in it but the pool's tasks, and may follow at
 * once. */
static bool only_serves(const lull__worker *self)
{
    return !self->supervised && !self->queue.first && !lull__has_mail(self) &&
           !lull__has_errands(self) && !lull__pool_has_alarms(self->run->pool);
}

void lull__pool_serve(lull__worker *self, int count, bool occupied)
{
    lull__pool *pool = self->run->pool;
    for (; count || (!occupied && lull__load(&pool->queued) && only_serves(self));
         count -= count > 0) {
        bool defer = lull__pool_should_defer(self, occupied || self->queue.first);
        lull__task *task = dequeue(pool, defer);
        if (!task && defer && lull__load(&pool->queued)) {
            if (!self->sharing.deferring)
                self->sharing.deferring = lull__clock();
            return;
        }
        if (!task)
            break;
        if (!task->migrates)
            lull__store(&self->residents, lull__load(&self->residents) + 1);
        task->worker = self;
        self->habits.company = true;
        lull__pool_delegate(self);
        lull__run_alone(self, task);
        if (self->departed)
            enqueue(pool, self->departed);
        self->departed = NULL;
        if (!lull__pool_should_go_on(self))
            break;
    }
    self->sharing.deferring = 0;
}

/* ---- Sleeping ---- */

bool lull__pool_rest(lull__worker *self)
{
    lull__pool *pool = self->run->pool;
    lull__sharing *sharing = &self->sharing;
    lull__pool_plan_patrol(self, lull__add(&pool->sleepers, 1) + 1 == lull__load(&pool->started));
    if (sharing->patrol_until)
        lull__add(&pool->patrols, 1);
    stop_searching(self, pool);
    int64_t earliest = lull__load64(&pool->earliest);
    if (earliest < lull__load64(&pool->kept_until)) {
        pool->keeper = self;
        lull__store64(&pool->kept_until, earliest);
        self->rests_until = lull__earlier(self->rests_until, earliest);
    }
    return sharing->aloof_until || !lull__load(&pool->queued);
}

void lull__pool_rise(lull__worker *worker)
{
    lull__pool *pool = worker->run->pool;
    lull__add(&pool->sleepers, -1);
    if (worker->sharing.patrol_until)
        lull__add(&pool->patrols, -1);
    if (pool->keeper == worker) {
        pool->keeper = NULL;
        lull__store64(&pool->kept_until, LULL__NEVER);
    }
}
