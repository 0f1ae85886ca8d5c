/* What can be done with a task's handle. */
#include "core/log.h"
#include "core/wait.h"

static int attempt_result(lull__worker *self, lull__task *waiter, lull__object *object, void *item)
{
    (void)self;
    const lull__task *target = (lull__task *)object;
    if (!target->ended)
        return target == waiter ? LULL_INVALID : LULL_PENDING;
    if (item)
        *(int *)item = target->value.result;
    return LULL_OK;
}

static const lull__wait_type ending = {
    .name = "task", .attempt = attempt_result, .value_size = sizeof(int), .on_task = true};

int lull_result(lull_task task, int *result)
{
    return lull__try(&ending, task.lull__id, result);
}

LULL_NOINLINE int lull_await(lull_task task, int *result)
{
    return lull__wait(&ending, task.lull__id, result);
}

lull_case lull_on_task(lull_task task, int *result)
{
    return lull__case(&ending, task.lull__id, result);
}

/* Unlocks the task. `unseen` says that nobody has taken its result. */
static inline void release(lull__worker *self, lull__task *task, bool unseen)
{
    bool ended = task->ended;
    task->released = true;
    lull__object_retire(&task->object);
    lull__object_unlock(&task->object);
    if (!ended)
        return;
    lull__acquire(self, &self->run->lock);
    if (unseen && !task->group && lull__failed(task->value.result))
        lull__log_failure(self->run, task, task->value.result);
    lull__task_recycle(self, task);
    lull__release(&self->run->lock);
}

/* Unlocks `target`, and waits for it to end whatever happens to `task` (C5). */
static int outwait(lull__task *task, lull__task *target)
{
    lull__join_waiters(task->worker, task, &ending, LULL__JOINING, &target->object, NULL);
    int status = lull__park_firmly(task);
    lull__withdraw(task, task->clause);
    return status;
}

/* Unlocks `target`, which has not ended, and locks it again once it has. Returns NULL, with the
 * reason in `*status`, if the handle was released meanwhile or the two are in a cycle of joins. */
static inline lull__task *await_end(lull__task *task, lull__task *target, lull__handle id,
                                    int *status)
{
    *status = lull__interruption(task);
    if (*status == LULL_OK) {
        *status =
            lull__wait_locked(task->worker, task, &ending, &target->object, NULL, LULL__NEVER);
        target = lull__object_lock(task->worker, id);
    }
    if (target && !target->ended) {
        lull__task_cancel(task->worker, target);
        bool broken = outwait(task, target) == LULL_DEADLOCK;
        *status = broken ? LULL_DEADLOCK : lull__resumed(task, *status);
        if (broken)
            return NULL;
        target = lull__object_lock(task->worker, id);
    }
    if (!target)
        *status = LULL_INVALID;
    return target;
}

LULL_NOINLINE int lull_join(lull_task task, int *result)
{
    lull__task *caller = lull__task_of(lull__self_on_entry());
    if (!caller)
        return LULL_NOT_IN_TASK;
    lull__task *target = lull__object_lock(caller->worker, task.lull__id);
    if (!target)
        return LULL_INVALID;
    if (target == caller) {
        lull__object_unlock(&target->object);
        return LULL_INVALID;
    }
    int status = LULL_OK;
    if (!target->ended && !(target = await_end(caller, target, task.lull__id, &status)))
        return status;
    if (result)
        *result = target->value.result;
    release(caller->worker, target, false);
    return status;
}

int lull_detach(lull_task task)
{
    lull__worker *self = lull__self();
    if (!self)
        return LULL_NOT_IN_TASK;
    lull__task *target = lull__object_lock(self, task.lull__id);
    if (!target)
        return LULL_INVALID;
    release(self, target, true);
    return LULL_OK;
}

int lull__cancel(lull__worker *self, lull_task task)
{
    lull__task *target = lull__object_lock(self, task.lull__id);
    if (!target)
        return LULL_INVALID;
    if (!target->ended)
        lull__task_cancel(self, target);
    lull__object_unlock(&target->object);
    return LULL_OK;
}

int lull_cancel(lull_task task)
{
    lull__worker *self = lull__self();
    return self ? lull__cancel(self, task) : LULL_NOT_IN_TASK;
}
