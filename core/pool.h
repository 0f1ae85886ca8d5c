/* The workers that run parallel tasks (P2, P3).
 *
 * Tasks that any worker may take wait in one queue: those that have not started, and migrating ones
 * that are ready. Workers take them one at a time, so a busy worker holds none back. The alarms of
 * migrating tasks are shared for the same reason, and one sleeping worker keeps time for them.
 */
#ifndef LULL_CORE_POOL_H
#define LULL_CORE_POOL_H

#include "core/run.h"

typedef struct lull__pool {
    lull__lock queue_lock;
    lull__atomic queued, settlers; /* how many there are, and how many of them do not migrate */
    lull__atomic taken;            /* ever; it wraps */
    lull__queue queue;
    char apart[LULL__CACHE_LINE];

    lull__atomic searching; /* workers that will look at the queue before they do anything else */
    char further_apart[LULL__CACHE_LINE];

    lull__atomic sleepers;     /* changes under the run's idle lock, as do the next three */
    lull__atomic patrols;      /* sleepers that will soon look at the queue unasked */
    lull__worker *keeper;      /* sleeps no later than `kept_until` */
    lull__atomic64 kept_until; /* LULL__NEVER if there is no keeper */
    lull__atomic64 earliest;   /* of `timers`; changes under `timers_lock` */

    lull__lock start_lock;
    lull__atomic unstarted; /* how many more workers may start; changes under `start_lock` */
    lull__atomic started, stopping;

    lull__lock timers_lock;
    lull__timers timers;
} lull__pool;

/* Makes sure that the pool exists and has a worker. */
int lull__pool_open(lull__worker *self);

/* Ends the threads. The workers stay, for lull__pool_close to free. */
void lull__pool_stop(lull__run *run);
void lull__pool_close(lull__run *run);

/* Starts one more worker, if there is room for it. */
int lull__pool_grow(lull__run *run);

/* Offers the workers a parallel task that is new, or a migrating one that is ready. */
void lull__pool_hand_over(lull__worker *self, lull__task *task);

/* The alarm of a migrating task. */
void lull__pool_arm(lull__worker *self, lull__alarm *alarm);
void lull__pool_disarm(lull__worker *self, lull__alarm *alarm);

/* ---- For the pool's own workers ---- */

/* At the start of a round. Returns how many tasks are on offer. */
int lull__pool_offer(lull__worker *self);

/* Takes and runs up to `count` of them. `occupied` says that its own tasks are ready too. */
void lull__pool_serve(lull__worker *self, int count, bool occupied);

/* Precedes running anything, which may take long: has another worker look after what is left. */
void lull__pool_delegate(lull__worker *self);

/* Says that the worker is watching the queue, so that nobody need be woken for it. */
void lull__pool_search(lull__worker *self);

static inline bool lull__pool_has_alarms(const lull__pool *pool)
{
    return lull__load64(&pool->earliest) != LULL__NEVER;
}

static inline bool lull__pool_has_work(const lull__worker *self)
{
    return !self->sharing.aloof_until && lull__load(&((lull__pool *)self->run->pool)->queued) > 0;
}

/* Queues the migrating tasks whose alarms are due. Returns whether there may have been any. */
bool lull__pool_wake_due(lull__worker *self);

/* The advice of pool_balance.c: whether to take from the queue in this round, whether to take one
 * more, and whether to take only a migrating task. `last` says that all other workers are asleep.
 */
bool lull__pool_should_take(lull__worker *self);
bool lull__pool_should_go_on(lull__worker *self);
bool lull__pool_should_defer(lull__worker *self, bool occupied);
void lull__pool_plan_patrol(lull__worker *self, bool last);

/* As the worker falls asleep, and as it is marked awake, under the idle lock. The first returns
 * false if there is work for it. */
bool lull__pool_rest(lull__worker *self);
void lull__pool_rise(lull__worker *worker);

#endif
