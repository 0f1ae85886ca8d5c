/* Select: one wait with a case enrolled on each of several objects. */
#include "core/wait.h"

static const lull__wait_type selecting = {.name = "a case of a select"};

/* Such a case has no object, and keeps its time in the handle's stamp. */
static const lull__wait_type timing = {.name = "a deadline"};

lull_case lull_on_deadline(lull_time deadline)
{
    return lull__case(&timing, (lull__handle){NULL, (uint64_t)deadline.ns}, NULL);
}

static int64_t deadline_of(const lull_case *clause)
{
    return (int64_t)clause->lull__id.stamp;
}

/* `locked` says that the case's handle is of this run and its object is locked. */
static inline int attempt(lull__worker *self, lull_case *clause, bool locked)
{
    const lull__wait_type *type = clause->lull__type;
    if (type == &timing)
        return lull__passed(self, deadline_of(clause)) ? LULL_OK : LULL_PENDING;
    if (!locked)
        return lull__attempt(self, clause->lull__waiter, type, clause->lull__id,
                             clause->lull__item);
    lull__object *object = clause->lull__id.object;
    return object->stamp == clause->lull__id.stamp
               ? type->attempt(self, clause->lull__waiter, object, clause->lull__item)
               : lull__stale(type);
}

/* Tries the cases until one happens. An odd stride visits every index below a power of two, and a
 * random one favours no case for being next to those that are not ready. */
static int attempt_any(lull__worker *self, lull_case *cases, size_t count, size_t *chosen,
                       bool locked)
{
    size_t mask =
        count > 1 ? SIZE_MAX >> (sizeof(size_t) * 8 - 1 - lull__highest_bit(count - 1)) : 0;
    size_t index = lull__random(self), stride = count > 2 ? lull__random(self) | 1 : 1;
    for (size_t left = count; left; index += stride) {
        if ((index &= mask) >= count)
            continue;
        int status = attempt(self, &cases[index], locked);
        if (status != LULL_PENDING) {
            *chosen = index;
            return status;
        }
        left--;
    }
    return LULL_PENDING;
}

/* Only one select at a time holds several locks, so they need no order, and one that bears the mark
 * of a select is ours already. */
static void lock_all(lull__run *run, lull_case *cases, size_t count)
{
    lull__acquire_always(&run->select_lock);
    for (size_t i = 0; i < count; i++) {
        lull__object *object = cases[i].lull__id.object;
        if (object && lull__load(&object->lock.holder) != LULL__HELD_BY_SELECT)
            lull__lock_wait(&object->lock, LULL__HELD_BY_SELECT);
    }
}

static void unlock_all(lull__run *run, lull_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        lull__object *object = cases[i].lull__id.object;
        if (object && lull__load(&object->lock.holder) == LULL__HELD_BY_SELECT)
            lull__object_unlock(object);
    }
    lull__release(&run->select_lock);
}

/* Returns the index of the earliest deadline, or `count`. */
static size_t enroll_all(lull__task *task, lull_case *cases, size_t count)
{
    size_t earliest = count;
    for (size_t i = 0; i < count; i++) {
        if (cases[i].lull__type != &timing)
            lull__enroll(task, cases[i].lull__type, &cases[i]);
        else if (earliest == count || deadline_of(&cases[i]) < deadline_of(&cases[earliest]))
            earliest = i;
    }
    return earliest;
}

/* No case was ready a moment ago, so every handle is of this run. */
static int wait_for_any(lull__task *task, lull_case *cases, size_t count, size_t *chosen)
{
    lull__worker *self = task->worker;
    if (self->shared) {
        lock_all(self->run, cases, count);
        int status = attempt_any(self, cases, count, chosen, true);
        if (status != LULL_PENDING) {
            unlock_all(self->run, cases, count);
            return status;
        }
    }
    lull__wait_begin(task->worker, task, &selecting, LULL__OPEN);
    size_t earliest = enroll_all(task, cases, count);
    if (self->shared)
        unlock_all(self->run, cases, count);

    int woken = lull__park(task, earliest < count ? deadline_of(&cases[earliest]) : LULL__NEVER);
    for (size_t i = 0; i < count; i++)
        if (cases[i].lull__type != &timing)
            lull__withdraw(task, &cases[i]);
    int status = lull__outcome(task, woken);
    if (status == LULL_PENDING) {
        *chosen = earliest;
        return LULL_OK;
    }
    if (task->winner && status == woken)
        *chosen = (size_t)(task->winner - cases);
    return status;
}

/* `task` is NULL for the form that never waits. */
static int prepare(lull__task *task, lull_case *cases, size_t count)
{
    if (!cases || !count)
        return LULL_INVALID;
    for (size_t i = 0; i < count; i++) {
        if (!cases[i].lull__type)
            return LULL_INVALID;
        cases[i].lull__waiter = task;
    }
    return LULL_OK;
}

int lull_select(lull_case *cases, size_t count, size_t *chosen)
{
    size_t index = count;
    lull__task *task = lull__current();
    int status = prepare(task, cases, count);
    if (status == LULL_OK)
        status = task ? lull__checkpoint(task, true) : LULL_NOT_IN_TASK;
    if (status == LULL_OK) {
        status = attempt_any(task->worker, cases, count, &index, false);
        if (status == LULL_PENDING)
            status = wait_for_any(task, cases, count, &index);
    }
    if (chosen)
        *chosen = index;
    return status;
}

int lull_try_select(lull_case *cases, size_t count, size_t *chosen)
{
    size_t index = count;
    lull__worker *self = lull__self();
    int status = prepare(NULL, cases, count);
    if (status == LULL_OK)
        status = self ? attempt_any(self, cases, count, &index, false) : LULL_NOT_IN_TASK;
    if (chosen)
        *chosen = index;
    return status;
}
