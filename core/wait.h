/* The one way to wait.
 *
 * A task begins a wait, lets its wakers know of it, and parks. Whoever first claims the wait (a
 * waker, its alarm or a cancellation) makes the task ready; every other claim fails. Only the
 * claimant may move anything, so an interrupted wait has moved nothing (C4).
 *
 * Most waits are on objects. The task then enrolls a lull_case among the object's waiters, one for
 * each case of a select, and lull__wait does all of this from a lull__wait_type.
 */
#ifndef LULL_CORE_WAIT_H
#define LULL_CORE_WAIT_H

#include "core/scheduler.h"

#include <string.h>

enum { LULL__STREAK_LIMIT = 64 };

/* What may end a wait besides its wakers. */
typedef enum lull__wait_mode {
    LULL__OPEN = 1, /* cancellation and the deadline */
    LULL__SHIELDED, /* a deadline pushed inside the shield, and a second deadlock (E2) */
    LULL__JOINING,  /* only the breaking of a cycle of joins */
    LULL__FIRM,     /* nothing */
    LULL__SEEN = 8  /* added to any but the first by the watchdog of C6 */
} lull__wait_mode;

typedef struct lull__wait_type {
    const char *name; /* completes "waits for ..." */
    /* Called on the locked object. Does the thing and returns its status, or LULL_PENDING. `waiter`
     * is the task that would then wait, or NULL. */
    int (*attempt)(lull__worker *self, lull__task *waiter, lull__object *object, void *item);
    size_t waiters;    /* the offset of its list of waiters, if that is not the object's own */
    size_t value_size; /* how much of the waker's `value` to store in the case's item */
    bool moves;        /* success takes or gives something: C3 applies first, and C4 after */
    bool budgeted;     /* counts toward the yield of O5 */
    bool on_task;      /* its object is a task */
    bool external;     /* ended from outside the run's tasks: by the kernel or another thread */
} lull__wait_type;

/* ---- Interruptions ---- */

bool lull__deadline_passed(lull__task *task);

/* LULL_CANCELLED, LULL_TIMED_OUT or LULL_OK. */
static inline int lull__interruption(lull__task *task)
{
    if (LULL_UNLIKELY(lull__load(&task->cancelled)) && !task->shielded)
        return LULL_CANCELLED;
    if (LULL_UNLIKELY(task->deadline != LULL__NEVER) && lull__deadline_passed(task))
        return LULL_TIMED_OUT;
    return LULL_OK;
}

/* Returns `interruption`, having counted that the task is told of it (C6). */
int lull__tell(lull__task *task, int interruption);

/* Sets how often the task has been told of its deadline, now that it has another. */
void lull__retell(lull__task *task, int told_late);

/* Whether the task has been told of its present interruption often enough to sleep through it. */
bool lull__stubborn(lull__task *task);

/* What to report on resuming, when nothing was moved: an interruption outranks `status` (C3). */
static inline int lull__resumed(lull__task *task, int status)
{
    int interruption = lull__interruption(task);
    if (LULL_UNLIKELY(interruption || status == LULL_DEADLOCK))
        return lull__tell(task, interruption ? interruption : status);
    return status;
}

int lull__yield(lull__task *task);

/* Whether the task is interrupted (C3), or has had a long run of budgeted calls (O5). */
static inline bool lull__must_yield(lull__worker *self, lull__task *task, bool budgeted)
{
    return lull__interruption(task) || (budgeted && ++self->streak > LULL__STREAK_LIMIT);
}

/* The start of a call that might wait. Returns LULL_OK, or the interruption. */
static inline int lull__checkpoint(lull__task *task, bool budgeted)
{
    return LULL_UNLIKELY(lull__must_yield(task->worker, task, budgeted)) ? lull__yield(task)
                                                                         : LULL_OK;
}

/* ---- The waiter's side ---- */

/* The time at which a wait begins, for a dump. While waits come by the dozen within one tick of the
 * coarse clock, most reuse the last reading. That is then odd, which means "at this time or later".
 */
int64_t lull__stamp(lull__worker *self);

/* From here on the wait can be claimed, and the task must park. */
static inline void lull__wait_begin(lull__worker *self, lull__task *task,
                                    const lull__wait_type *type, lull__wait_mode mode)
{
    if (mode == LULL__OPEN && task->shielded)
        mode = LULL__SHIELDED;
    task->status = LULL_PENDING;
    task->winner = NULL;
    task->enrolled = false;
    lull__store_pointer(&task->waits_for, (void *)type);
    lull__store64(&task->since,
                  LULL_LIKELY(--self->stamps.credit >= 0) ? self->stamps.time : lull__stamp(self));
    if (LULL_UNLIKELY(self->shared)) /* orders this before our look at `cancelled`, as
                                        lull__task_cancel needs */
        lull__exchange(&task->wait, (int32_t)mode);
    else
        lull__store(&task->wait, (int32_t)mode);
}

int lull__park_bounded(lull__task *task, int64_t until);

/* Parks a wait that began as LULL__OPEN, and returns what the call reports (C3, C4). That is
 * LULL_PENDING if the time `until` came first. */
LULL_INLINE int lull__park_to_outcome(lull__worker *self, lull__task *task, int64_t until,
                                      lull__successor ahead)
{
    if (until != LULL__NEVER ||
        LULL_UNLIKELY(task->deadline != LULL__NEVER || lull__load(&task->cancelled)))
        return lull__park_bounded(task, until);
    return lull__suspend(self, task, ahead);
}

/* The same for a caller with more to do. Returns the waker's status, or LULL_PENDING if the task is
 * interrupted or the time `until` has come. */
static inline int lull__park(lull__task *task, int64_t until)
{
    task->chores = LULL__RAW;
    return lull__park_to_outcome(task->worker, task, until, lull__look_ahead(task->worker));
}

/* Parks a wait that began as LULL__JOINING or LULL__FIRM. */
int lull__park_firmly(lull__task *task);

/* ---- The waker's side ---- */

/* The caller holds a lock that the task will take before it begins another wait. */
static inline bool lull__claim(const lull__worker *self, lull__task *task)
{
    if (LULL_UNLIKELY(self->shared))
        return lull__exchange(&task->wait, 0) != 0;
    bool waiting = lull__load(&task->wait) != 0;
    lull__store(&task->wait, 0);
    return waiting;
}

/* Ends a wait that the caller has claimed. */
static inline void lull__complete(lull__worker *self, lull__task *task, int status)
{
    task->status = status;
    lull__ready(self, task);
}

/* Claims the wait and ends it, unless another has. */
static inline void lull__wake(lull__worker *self, lull__task *task, int status)
{
    if (lull__claim(self, task))
        lull__complete(self, task, status);
}

/* Takes and claims the first of a locked object's waiters that still waits, or returns NULL. The
 * case by which it waited is then its `winner`. */
static inline lull__task *lull__claim_first(const lull__worker *self, lull__link *waiters)
{
    while (!lull__list_empty(waiters)) {
        lull_case *clause = LULL_CONTAINER(waiters->next, lull_case, lull__queue);
        lull__task *task = clause->lull__waiter;
        lull__list_take(waiters);
        if (LULL_LIKELY(lull__claim(self, task))) {
            task->winner = clause;
            return task;
        }
    }
    return NULL;
}

/* Completes all waiters in the order they came. */
void lull__complete_all(lull__worker *self, lull__link *waiters, int status, lull__value value);

/* ---- Waits on objects ---- */

static inline lull_case lull__case(const lull__wait_type *type, lull__handle id, const void *item)
{
    return (lull_case){.lull__type = type, .lull__id = id, .lull__item = (void *)item};
}

static inline int lull__stale(const lull__wait_type *type)
{
    return type->on_task ? LULL_INVALID : LULL_CLOSED;
}

static inline lull__link *lull__waiters(lull__object *object, const lull__wait_type *type)
{
    return type->waiters ? (lull__link *)(void *)((char *)object + type->waiters)
                         : &object->waiters;
}

/* The case's object is locked, and the task has begun its wait. */
LULL_INLINE void lull__enroll(lull__task *task, const lull__wait_type *type, lull_case *clause)
{
    clause->lull__waiter = task;
    lull__list_append(lull__waiters(clause->lull__id.object, type), &clause->lull__queue);
}

/* Follows each enrollment, once the task has resumed. */
static inline void lull__withdraw(lull__task *task, lull_case *clause)
{
    if (clause == task->winner)
        return;
    lull__object *object = clause->lull__id.object;
    lull__acquire(task->worker, &object->lock);
    if (clause->lull__queue.next)
        lull__list_remove(&clause->lull__queue);
    lull__object_unlock(object);
}

/* What the call reports (C3, C4), given what lull__park returned. Stores the winner's value. */
int lull__outcome(lull__task *task, int status);

/* Begins a wait on one object by the task's own case. The object is locked; this unlocks it. */
LULL_INLINE void lull__join_waiters(lull__worker *self, lull__task *task,
                                    const lull__wait_type *type, lull__wait_mode mode,
                                    lull__object *object, const void *item)
{
    lull_case *clause = task->clause;
    lull__list_append(lull__waiters(object, type), &clause->lull__queue);
    clause->lull__type = type;
    clause->lull__id.object = object;
    clause->lull__item = (void *)item;
    clause->lull__waiter = task;
    if (type->on_task)
        lull__store_pointer(&task->awaited, object);
    lull__wait_begin(self, task, type, mode);
    lull__object_unlock(object);
    task->enrolled = true;
    if (type->value_size && item)
        task->chores = LULL__DELIVER;
}

/* The same, and then parks. */
LULL_INLINE int lull__wait_locked(lull__worker *self, lull__task *task, const lull__wait_type *type,
                                  lull__object *object, const void *item, int64_t until)
{
    lull__successor ahead = lull__look_ahead(self);
    lull__join_waiters(self, task, type, LULL__OPEN, object, item);
    return lull__park_to_outcome(self, task, until, ahead);
}

/* A whole call that waits. Inlined with a constant type, it is as good as code for that type. The
 * caller is LULL_NOINLINE, and does nothing else. */
LULL_INLINE int lull__wait(const lull__wait_type *type, lull__handle id, const void *item)
{
    lull__worker *self = lull__self_on_entry();
    lull__task *task = lull__task_of(self);
    if (LULL_UNLIKELY(!task))
        return LULL_NOT_IN_TASK;
    if (type->moves && LULL_UNLIKELY(lull__must_yield(self, task, type->budgeted))) {
        int interruption = lull__yield(task);
        if (interruption)
            return interruption;
        self = task->worker;
    }
    lull__object *object = lull__object_lock(self, id);
    if (LULL_UNLIKELY(!object))
        return lull__stale(type);
    int status = type->attempt(self, task, object, (void *)item);
    if (status == LULL_PENDING)
        return lull__wait_locked(self, task, type, object, item, LULL__NEVER);
    lull__object_unlock(object);
    return status;
}

LULL_INLINE int lull__attempt(lull__worker *self, lull__task *waiter, const lull__wait_type *type,
                              lull__handle id, const void *item)
{
    lull__object *object = lull__object_lock(self, id);
    if (!object)
        return lull__stale(type);
    int status = type->attempt(self, waiter, object, (void *)item);
    lull__object_unlock(object);
    return status;
}

/* The form of lull__wait that returns LULL_PENDING instead of waiting. */
LULL_INLINE int lull__try(const lull__wait_type *type, lull__handle id, const void *item)
{
    lull__worker *self = lull__self();
    return self ? lull__attempt(self, NULL, type, id, item) : LULL_NOT_IN_TASK;
}

#endif
