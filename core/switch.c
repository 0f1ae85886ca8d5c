/* The switches that the inline path of scheduler.h leaves out. */
#include "core/scheduler.h"

#include <stdlib.h>

/* The C++ runtime keeps one record of exceptions for the thread. A context takes its own along, so
 * that the record is empty at every switch. `task` is NULL for the scheduler. */
LULL_NOINLINE static int switch_in_exception(lull__worker *self, lull__task *task, void *context,
                                             lull__stack *stack, int outcome)
{
    lull__exceptions own = *self->exceptions;
    *self->exceptions = (lull__exceptions){0};
    outcome = lull__context_pass(task ? &task->context : &self->context, context, stack, outcome);
    *(task ? task->worker : self)->exceptions = own;
    return outcome;
}

/* Makes `next` current, and returns what it is to be handed. */
static inline int prepare(lull__worker *self, lull__task *next)
{
    int outcome = LULL_OK;
    if (next && next->chores == LULL__START)
        lull__task_start(self, next);
    else if (next && !lull__plain(next))
        outcome = lull__settle(next);
    lull__set_current(self, next);
    return outcome;
}

/* Either of `task` and `next` may be NULL for the scheduler. */
LULL_INLINE int switch_between(lull__worker *self, lull__task *task, lull__task *next)
{
    self->previous = task;
    int outcome = prepare(self, next);
    void *context = next ? next->context : self->context;
    lull__stack *stack = next ? next->stack->memory : &self->thread_stack;
    if (LULL_UNLIKELY(lull__in_exception(self)))
        return switch_in_exception(self, task, context, stack, outcome);
    return lull__context_pass(task ? &task->context : &self->context, context, stack, outcome);
}

int lull__suspend_slowly(lull__worker *self, lull__task *task)
{
    lull__task *next = lull__next_task(self);
    if (next && next == task)
        return lull__plain(task) ? LULL_OK : lull__settle(task);
    if (task->migrates)
        self->departed = task;
    return switch_between(self, task, next);
}

void lull__exit_to(lull__worker *self, lull__task *next)
{
    self->previous = NULL;
    int outcome = prepare(self, next);
    lull__context_exit_with(&self->discarded, next ? next->context : self->context,
                            next ? next->stack->memory : &self->thread_stack, outcome);
    abort();
}

void lull__enter(lull__worker *self, lull__task *task)
{
    switch_between(self, NULL, task);
}
