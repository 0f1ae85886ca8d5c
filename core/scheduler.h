/* Who runs next on one worker (O1 to O4).
 *
 * A task that suspends switches straight to the next one of its round, and even starts the next
 * round if nothing else is due. The scheduler proper, on the thread's own stack, is entered only
 * for timers, I/O, mail, callbacks and idling.
 */
#ifndef LULL_CORE_SCHEDULER_H
#define LULL_CORE_SCHEDULER_H

#include "core/clock.h"
#include "platform/context.h"

#define LULL__POLL_INTERVAL LULL_US(50)

/* Runs one round, or many if the worker is not supervised. Returns whether anything ran. */
bool lull__round(lull__worker *self);

/* Runs one task until it suspends or ends. */
void lull__run_alone(lull__worker *self, lull__task *task);

/* Calls into the backend, which blocks until the real time `deadline` at the latest. */
void lull__poll(lull__worker *self, int64_t deadline);

/* Tells the sockets what the polls so far have finished. */
void lull__finish_io(lull__worker *self);

/* Claims the wait whose alarm has fallen due. Returns its task, or NULL if that woke already. */
lull__task *lull__alarm_claim(lull__worker *self, lull__alarm *alarm);

/* Runs a user's callback. */
void lull__call(lull__worker *self, lull_callback_fn *fn, void *arg);

/* Stops a child process that would otherwise go on to run its parent's tasks. */
LULL_NORETURN void lull__refuse_child(void);

/* Switches from the scheduler to a task. Returns when it is the scheduler's turn again. */
void lull__enter(lull__worker *self, lull__task *task);

/* Leaves the stack of a task that has ended, for `next` or, if that is NULL, the scheduler. */
LULL_NORETURN void lull__exit_to(lull__worker *self, lull__task *next);

/* The less common cases of the functions below. */
void lull__ready_indirectly(lull__worker *self, lull__task *task);
bool lull__anything_due(lull__worker *self);
int lull__suspend_slowly(lull__worker *self, lull__task *task);

/* Finishes the wait of a task that is about to resume, and returns what its call reports. */
int lull__settle(lull__task *task);

static inline bool lull__ready_is_direct(const lull__worker *self, const lull__task *task)
{
    return task->worker == self->direct && !task->migrates;
}

/* Queues a task that is new, that yields, or whose wait the caller has claimed. */
static inline void lull__ready(lull__worker *self, lull__task *task)
{
    if (LULL_LIKELY(lull__ready_is_direct(self, task)))
        lull__queue_append(&self->queue, task);
    else
        lull__ready_indirectly(self, task);
}

static inline bool lull__may_go_on(const lull__worker *self)
{
    return !self->tethered && !lull__has_mail(self);
}

/* Whether anything of the worker's own could fall due between rounds. */
static inline bool lull__has_errands(const lull__worker *self)
{
    return (self->timers->levels | self->io_waits | (uint64_t)self->trim_time) != 0;
}

/* Whether lull__anything_due could be true. */
static inline bool lull__expectant(const lull__worker *self)
{
    return lull__has_errands(self) || self->pooled;
}

/* Takes the first task of the round, and warms the cache for the two behind it. */
static inline void lull__advance(lull__worker *self, const lull__task *first)
{
    lull__task *later = first->next;
    self->round = later;
    if (later) {
        uintptr_t context = (uintptr_t)later->context;
        lull__prefetch((void *)context);
        lull__prefetch((void *)(context + LULL__CACHE_LINE));
        lull__prefetch((void *)((uintptr_t)later->next + offsetof(lull__task, next)));
    }
}

/* Takes the next task to run, or returns NULL if it is the scheduler's turn. */
static inline lull__task *lull__next_task(lull__worker *self)
{
    if (!self->round) {
        if (!self->queue.first || !lull__may_go_on(self) ||
            (lull__expectant(self) && lull__anything_due(self)))
            return NULL;
        self->round = self->queue.first;
        self->queue.first = NULL;
    }
    lull__task *task = self->round;
    lull__advance(self, task);
    return task;
}

static inline bool lull__in_exception(const lull__worker *self)
{
    return ((uintptr_t)self->exceptions->caught | self->exceptions->uncaught) != 0;
}

static inline void lull__set_current(lull__worker *self, lull__task *task)
{
    lull__store_pointer((void **)&self->current, task);
}

/* Whether a ready task can simply resume, with LULL_OK. */
static inline bool lull__plain(const lull__task *task)
{
    return !(task->status | task->chores | lull__load(&task->cancelled)) &&
           task->deadline == LULL__NEVER;
}

/* The task whose turn is next, unless the scheduler steps in; `task` is NULL if there is none.
 *
 * Many processors let no load pass a store whose address is still unknown. The paths to a switch
 * therefore find their pointers first, as with this, and keep them in registers. */
typedef struct lull__successor {
    lull__task *task;
    void *context;
} lull__successor;

static inline lull__successor lull__look_ahead(const lull__worker *self)
{
    lull__task *task = self->round ? self->round : self->queue.first;
    return (lull__successor){task, task ? task->context : NULL};
}

/* Gives up the thread. Once the task has been made ready, before or after this call, and its turn
 * has come, returns what lull__settle did. `ahead` is from this turn, and if the task has no
 * chores, from before it was made ready.
 *
 * Every call here is a tail call. After a switch the processor mispredicts each return, which costs
 * more than the switch, so the side that leaves does all that is left of the next task's wait. */
LULL_INLINE int lull__suspend(lull__worker *self, lull__task *task, lull__successor ahead)
{
    lull__task *next = ahead.task;
    self->streak = 0;
    lull__count(&self->counters.switches, 1);
    if (LULL_UNLIKELY(!next || !lull__plain(next) || lull__in_exception(self)))
        return lull__suspend_slowly(self, task);
    if (!self->round) {
        if (LULL_UNLIKELY(!lull__may_go_on(self) || lull__expectant(self)))
            return lull__suspend_slowly(self, task);
        self->queue.first = NULL;
    }
    lull__advance(self, next);
    self->previous = task;
    lull__set_current(self, next);
    return lull__context_pass(&task->context, ahead.context, next->stack->memory, LULL_OK);
}

#endif
