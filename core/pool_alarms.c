/* The alarms of migrating tasks, which any worker of the pool may fire. */
#include "core/pool.h"

#include "core/scheduler.h"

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

bool lull__pool_wake_due(lull__worker *self)
{
    lull__pool *pool = self->run->pool;
    int64_t earliest = lull__load64(&pool->earliest);
    if (earliest == LULL__NEVER || !lull__passed(self, earliest))
        return false;
    lull__pool_search(self); /* so that queueing them wakes nobody */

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
    return true;
}
