/* Mutexes, semaphores and condition variables. What a waiter wants is handed straight to it, so
 * nobody can barge in before it runs. */
#include "core/mutex.h"

#include "core/log.h"
#include "core/wait.h"

typedef struct turnstile {
    lull__object object;
    int64_t owner;            /* of a mutex: a task's id, or 0 */
    const lull__task *holder; /* that task, unless it has ended and its slot was reused */
    size_t permits;
} turnstile;

static int create(lull__handle *id)
{
    return lull__object_create(LULL__LOCKS, sizeof(turnstile), id);
}

/* ---- Mutexes ---- */

static inline int attempt_lock(lull__worker *self, lull__task *waiter, lull__object *object,
                               void *item)
{
    (void)self, (void)item;
    turnstile *mutex = (turnstile *)object;
    if (mutex->owner)
        return mutex->owner == waiter->id ? LULL_INVALID : LULL_PENDING;
    mutex->owner = waiter->id;
    mutex->holder = waiter;
    return LULL_OK;
}

static const lull__wait_type locking = {.name = "a mutex", .attempt = attempt_lock, .moves = true};

static inline int check_owner(lull__worker *self, lull__object *object, void *unused)
{
    (void)unused;
    return self->current && ((turnstile *)object)->owner == self->current->id ? LULL_OK
                                                                              : LULL_NOT_OWNER;
}

static inline int hand_on(lull__worker *self, lull__object *object, void *unused)
{
    if (check_owner(self, object, unused))
        return LULL_NOT_OWNER;
    lull__task *next = lull__claim_first(self, &object->waiters);
    turnstile *mutex = (turnstile *)object;
    mutex->owner = next ? next->id : 0;
    mutex->holder = next;
    if (next)
        lull__complete(self, next, LULL_OK);
    return LULL_OK;
}

int lull_mutex_new(lull_mutex *mutex)
{
    return create(mutex ? &mutex->lull__id : NULL);
}

void lull_mutex_free(lull_mutex mutex)
{
    lull__object_destroy(LULL__LOCKS, mutex.lull__id);
}

LULL_NOINLINE int lull_mutex_lock(lull_mutex mutex)
{
    return lull__wait(&locking, mutex.lull__id, NULL);
}

int lull_mutex_try_lock(lull_mutex mutex)
{
    lull__task *task = lull__current();
    return task ? lull__attempt(task->worker, task, &locking, mutex.lull__id, NULL)
                : LULL_NOT_IN_TASK;
}

LULL_NOINLINE int lull_mutex_unlock(lull_mutex mutex)
{
    return lull__object_apply(lull__self_on_entry(), mutex.lull__id, NULL, hand_on);
}

typedef struct listing {
    lull__worker *self;
    lull_log_fn *log;
    void *arg;
} listing;

/* Only the header is set while the object is being made, and then it has no waiters. */
static void describe(lull__object *object, void *arg)
{
    const listing *to = arg;
    const turnstile *mutex = (turnstile *)object;
    lull__acquire(to->self, &object->lock);
    if (!lull__list_empty(&object->waiters) && mutex->owner) {
        const lull__task *first =
            LULL_CONTAINER(object->waiters.next, lull_case, lull__queue)->lull__waiter;
        const lull__task *holder = mutex->holder;
        if (!holder->object.in_use || holder->id != mutex->owner)
            holder = NULL;
        lull__label label;
        lull__log_to(to->log, to->arg, "task '%s': %s the mutex that task '%s' waits for",
                     lull__name_text(holder ? holder->name : NULL, mutex->owner, &label),
                     holder && !holder->ended ? "holds" : "ended without unlocking",
                     LULL_TASK_NAME(first));
    }
    lull__object_unlock(object);
}

void lull__mutexes_describe(lull__worker *self, lull_log_fn *log, void *arg)
{
    lull__slots *slots = &self->run->slots[LULL__LOCKS];
    lull__acquire(self, &slots->lock);
    lull__slots_each(slots, describe, &(listing){self, log, arg});
    lull__release(&slots->lock);
}

/* ---- Semaphores ---- */

static inline int attempt_permit(lull__worker *self, lull__task *waiter, lull__object *object,
                                 void *item)
{
    (void)self, (void)waiter, (void)item;
    turnstile *semaphore = (turnstile *)object;
    if (!semaphore->permits)
        return LULL_PENDING;
    semaphore->permits--;
    return LULL_OK;
}

static const lull__wait_type acquiring = {
    .name = "a semaphore", .attempt = attempt_permit, .moves = true};

static inline bool wake_one(lull__worker *self, lull__object *object)
{
    lull__task *next = lull__claim_first(self, &object->waiters);
    if (next)
        lull__complete(self, next, LULL_OK);
    return next != NULL;
}

static inline int add_permit(lull__worker *self, lull__object *object, void *unused)
{
    (void)unused;
    turnstile *semaphore = (turnstile *)object;
    if (semaphore->permits == SIZE_MAX)
        return LULL_INVALID;
    semaphore->permits += !wake_one(self, object);
    return LULL_OK;
}

int lull_semaphore_new(lull_semaphore *semaphore, size_t permits)
{
    int status = create(semaphore ? &semaphore->lull__id : NULL);
    if (semaphore && status == LULL_OK)
        ((turnstile *)semaphore->lull__id.object)->permits = permits;
    return status;
}

void lull_semaphore_free(lull_semaphore semaphore)
{
    lull__object_destroy(LULL__LOCKS, semaphore.lull__id);
}

LULL_NOINLINE int lull_semaphore_acquire(lull_semaphore semaphore)
{
    return lull__wait(&acquiring, semaphore.lull__id, NULL);
}

int lull_semaphore_try_acquire(lull_semaphore semaphore)
{
    return lull__try(&acquiring, semaphore.lull__id, NULL);
}

LULL_NOINLINE int lull_semaphore_release(lull_semaphore semaphore)
{
    return lull__object_apply(lull__self_on_entry(), semaphore.lull__id, NULL, add_permit);
}

/* ---- Condition variables ---- */

static const lull__wait_type listening = {.name = "a condition", .moves = true};

int lull_condition_new(lull_condition *condition)
{
    return create(condition ? &condition->lull__id : NULL);
}

void lull_condition_free(lull_condition condition)
{
    lull__object_destroy(LULL__LOCKS, condition.lull__id);
}

static int relock(void *mutex)
{
    return lull_mutex_lock(*(lull_mutex *)mutex);
}

int lull_condition_wait(lull_condition condition, lull_mutex mutex)
{
    lull__task *task = lull__current();
    if (!task)
        return LULL_NOT_IN_TASK;
    int status = lull__object_apply(task->worker, mutex.lull__id, NULL, check_owner);
    if (status)
        return status;
    lull__worker *self = task->worker;
    lull__object *object = lull__object_lock(self, condition.lull__id);
    if (!object)
        return LULL_CLOSED;
    lull__join_waiters(self, task, &listening, LULL__OPEN, object, NULL);
    lull__object_apply(self, mutex.lull__id, NULL, hand_on);
    status = lull__park_to_outcome(self, task, LULL__NEVER, lull__look_ahead(self));
    int locked = lull_shield(relock, &mutex);
    return locked ? locked : status;
}

static int signal_one(lull__worker *self, lull__object *object, void *unused)
{
    (void)unused;
    wake_one(self, object);
    return LULL_OK;
}

static int signal_all(lull__worker *self, lull__object *object, void *unused)
{
    (void)unused;
    lull__complete_all(self, &object->waiters, LULL_OK, (lull__value){0});
    return LULL_OK;
}

int lull_condition_signal(lull_condition condition)
{
    return lull__object_apply(lull__self(), condition.lull__id, NULL, signal_one);
}

int lull_condition_broadcast(lull_condition condition)
{
    return lull__object_apply(lull__self(), condition.lull__id, NULL, signal_all);
}
