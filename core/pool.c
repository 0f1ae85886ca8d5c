/* How the pool's workers share out their work. */
#include "core/pool.h"

#include "core/idle.h"
#include "core/scheduler.h"

#define LONGEST_DEFERRAL LULL_MS(1)
#define SHORT_TASK 400 /* ns */
#define GLANCE LULL_US(2)
#define NAP LULL_US(100)

enum { TAKES_PER_LOOK = 64, FEWEST_TO_JUDGE_BY = 4 };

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
    if (task->worker && lull__add(&task->handover, 1) == 0)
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
    if (enqueue(pool, task))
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

/* A task that starts here stays for good, so leave it to a worker with clearly fewer, if that is
 * idle or we have our own to run. Not for long, though: that worker may be busy for a while. */
static bool should_defer(lull__worker *self, lull__pool *pool, bool occupied)
{
    int64_t own = lull__load(&self->residents);
    if (!own || !lull__load(&pool->settlers) ||
        (self->sharing.deferring && lull__clock() - self->sharing.deferring > LONGEST_DEFERRAL))
        return false;
    for (lull__worker *other = lull__next_worker(&self->run->home); other;
         other = lull__next_worker(other)) {
        bool idle = lull__load(&other->asleep) || lull__load(&other->searching);
        if ((idle || occupied) && (int64_t)lull__load(&other->residents) * 8 < own * 7) {
            lull__rouse(other);
            return true;
        }
    }
    return lull__load(&pool->unstarted) && lull__pool_grow(self->run) == LULL_OK;
}

/* Whether, since the last look, the others have taken most of a stream of short tasks. */
static bool stand_aloof(lull__worker *self, lull__pool *pool)
{
    lull__sharing *sharing = &self->sharing;
    int64_t now = lull__clock();
    uint32_t taken = (uint32_t)lull__load(&pool->taken), all = taken - sharing->all_taken;
    uint32_t others = all - sharing->own_taken;
    bool aloof = others >= FEWEST_TO_JUDGE_BY && others >= sharing->own_taken &&
                 now - sharing->looked < (int64_t)all * SHORT_TASK;
    sharing->aloof_until = aloof ? now + NAP : 0;
    sharing->looked = now;
    sharing->all_taken = taken;
    sharing->own_taken = 0;
    return aloof;
}

/* For a worker that was idle. Another that is working may be about to take the task, with its cache
 * still warm; and a spawner that is still spawning is best not disturbed. */
static bool worth_joining(lull__worker *self, lull__pool *pool)
{
    stand_aloof(self, pool);
    int64_t start = self->sharing.looked;
    if (lull__load(&pool->started) > lull__load(&pool->sleepers) + lull__load(&pool->searching)) {
        lull__spin_until(start + GLANCE);
        return !stand_aloof(self, pool);
    }
    for (int64_t span = GLANCE / 8, seen = 0;
         span <= 4 * GLANCE && lull__load(&pool->queued) > seen; span *= 2) {
        seen = lull__load(&pool->queued);
        lull__spin_until(start + span);
    }
    self->sharing.aloof_until = 0;
    return true;
}

/* Whether the worker's next round would have nothing in it but the pool's tasks. */
static bool only_serves(const lull__worker *self)
{
    return !self->queue.first && !lull__has_mail(self) && !lull__expectant(self) &&
           lull__load64(&((lull__pool *)self->run->pool)->earliest) == LULL__NEVER;
}

void lull__pool_serve(lull__worker *self, int count, bool occupied)
{
    lull__pool *pool = self->run->pool;
    while (count-- > 0 || (!occupied && lull__load(&pool->queued) && only_serves(self))) {
        bool defer = should_defer(self, pool, occupied || self->queue.first);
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
        if (++self->sharing.own_taken == TAKES_PER_LOOK && stand_aloof(self, pool))
            break;
    }
    self->sharing.deferring = 0;
}

/* ---- The alarms of migrating tasks ---- */

static void unlock_timers(lull__pool *pool)
{
    lull__store64(&pool->earliest, lull__timers_earliest(&pool->timers));
    lull__release(&pool->timers_lock);
}

void lull__pool_arm(lull__worker *self, lull__alarm *alarm)
{
    lull__pool *pool = self->run->pool;
    lull__acquire_always(&pool->timers_lock);
    lull__timers_add(&pool->timers, alarm);
    unlock_timers(pool);
}

void lull__pool_disarm(lull__worker *self, lull__alarm *alarm)
{
    lull__pool *pool = self->run->pool;
    lull__acquire_always(&pool->timers_lock);
    if (alarm->link.next)
        lull__timers_remove(&pool->timers, alarm);
    else if (alarm->deadline > self->now)
        self->now = alarm->deadline; /* another worker has seen the clock pass it */
    unlock_timers(pool);
}

static void wake_due_migrants(lull__worker *self, lull__pool *pool)
{
    lull__link due;
    lull__list_init(&due);
    lull__queue woken = {0};
    lull__acquire_always(&pool->timers_lock);
    lull__timers_collect(&pool->timers, lull__now(self), &due);
    while (!lull__list_empty(&due)) {
        lull__alarm *alarm = (lull__alarm *)lull__list_take(&due);
        lull__task *task = lull__alarm_claim(self, alarm);
        if (task)
            lull__queue_append(&woken, task);
    }
    unlock_timers(pool);
    for (lull__task *task = woken.first, *next; task; task = next) {
        next = task->next;
        lull__ready(self, task);
    }
}

int lull__pool_offer(lull__worker *self)
{
    lull__pool *pool = self->run->pool;
    int64_t earliest = lull__load64(&pool->earliest);
    lull__sharing *sharing = &self->sharing;
    bool takes = true, timed = earliest != LULL__NEVER && lull__passed(self, earliest);
    if (timed) {
        lull__pool_search(self);
        wake_due_migrants(self, pool);
        self->sharing.aloof_until = 0;
    } else if (sharing->aloof_until || sharing->patrol_until) {
        bool summoned = lull__load(&self->searching);
        takes = (summoned || lull__clock() >= sharing->aloof_until) && !stand_aloof(self, pool);
    }
    bool was_idle = sharing->patrol_until || lull__load(&self->searching);
    if (takes && was_idle && !timed && lull__load(&pool->queued))
        takes = worth_joining(self, pool);
    sharing->patrol_until = 0;
    stop_searching(self, pool);
    int count = takes ? lull__load(&pool->queued) : 0;
    if (!count)
        self->sharing.deferring = 0;
    return count;
}

/* ---- Sleeping ---- */

bool lull__pool_rest(lull__worker *self)
{
    lull__pool *pool = self->run->pool;
    lull__sharing *sharing = &self->sharing;
    bool last = lull__add(&pool->sleepers, 1) + 1 == lull__load(&pool->started);
    int32_t taken = lull__load(&pool->taken);
    if (last)
        sharing->aloof_until = 0;
    sharing->patrol_until = sharing->aloof_until;
    if (!last && !sharing->patrol_until && taken != sharing->taken_at_rest)
        sharing->patrol_until = lull__clock() + NAP;
    sharing->taken_at_rest = taken;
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
