/* The clock, yielding and sleeping, and the deadlines and shields that bound a task's waits. */
#include "core/wait.h"

lull_time lull_now(void)
{
    lull__worker *self = lull__self();
    return (lull_time){self ? lull__now(self) : lull__clock()};
}

lull_time lull_after(lull_duration duration)
{
    return lull_time_add(lull_now(), duration);
}

LULL_NOINLINE static int take_a_turn_indirectly(lull__worker *self, lull__task *task)
{
    lull__ready_indirectly(self, task);
    return lull__suspend(self, task, (lull__successor){0});
}

LULL_INLINE int take_a_turn(lull__worker *self, lull__task *task)
{
    lull__successor ahead = lull__look_ahead(self);
    task->status = LULL_OK;
    task->winner = NULL;
    if (LULL_UNLIKELY(!lull__ready_is_direct(self, task)))
        return take_a_turn_indirectly(self, task);
    lull__queue_append(&self->queue, task);
    return lull__suspend(self, task, ahead);
}

int lull__yield(lull__task *task)
{
    return take_a_turn(task->worker, task);
}

LULL_NOINLINE static int sleep_thread(int64_t until)
{
    if (until <= lull__clock())
        lull__thread_yield();
    while (lull__clock() < until)
        lull__clock_sleep(until);
    return LULL_OK;
}

LULL_NOINLINE int lull_yield(void)
{
    lull__worker *self = lull__self_on_entry();
    if (LULL_UNLIKELY(!self))
        return sleep_thread(0);
    if (LULL_UNLIKELY(!self->current))
        return LULL_NOT_IN_TASK;
    return take_a_turn(self, self->current);
}

/* No waker: only the alarm, or an interruption, ends it. */
static const lull__wait_type sleeping = {.name = "a sleep to end"};
static const lull__wait_type dormant = {.name = "an endless sleep"};

static void begin_sleep(lull__task *task, int64_t until)
{
    lull__wait_begin(task->worker, task, until == LULL__NEVER ? &dormant : &sleeping, LULL__OPEN);
}

/* C6: the interruption that the task ignores does not shorten the sleep, and is told afterwards. */
static int sleep_stubbornly(lull__task *task, int64_t until)
{
    int64_t deadline = task->deadline;
    bool shielded = task->shielded;
    task->deadline = LULL__NEVER;
    task->shielded = shielded || lull__load(&task->cancelled);
    begin_sleep(task, until);
    lull__park(task, until);
    task->deadline = deadline;
    task->shielded = shielded;
    return lull__resumed(task, LULL_OK);
}

static int sleep_task(lull__task *task, int64_t until)
{
    if (LULL_UNLIKELY(lull__stubborn(task)))
        return sleep_stubbornly(task, until);
    begin_sleep(task, until);
    task->chores = LULL__SLEEP;
    return lull__park_bounded(task, until);
}

int lull_sleep(lull_duration duration)
{
    if (duration <= 0)
        return lull_yield();
    lull__worker *self = lull__self();
    if (!self)
        return sleep_thread(lull__later_by(lull__clock(), duration));
    if (!self->current)
        return LULL_NOT_IN_TASK;
    return sleep_task(self->current, lull__later_by(lull__now(self), duration));
}

int lull_sleep_until(lull_time deadline)
{
    lull__worker *self = lull__self();
    if (!self)
        return sleep_thread(deadline.ns);
    if (!self->current)
        return LULL_NOT_IN_TASK;
    if (lull__passed(self, deadline.ns))
        return lull__yield(self->current);
    return sleep_task(self->current, deadline.ns);
}

lull_time lull_deadline_push(lull_time deadline)
{
    lull__task *task = lull__current();
    if (!task)
        return LULL_NEVER;
    lull_time previous = {task->deadline};
    task->deadline = lull__earlier(previous.ns, deadline.ns);
    return previous;
}

void lull_deadline_pop(lull_time previous)
{
    lull__task *task = lull__current();
    if (!task)
        return;
    if (LULL_UNLIKELY(task->told_late) && task->deadline != previous.ns)
        lull__retell(task, 0);
    task->deadline = previous.ns;
}

int lull_shield(lull_task_fn *fn, void *arg)
{
    lull__task *task = lull__current();
    if (!fn)
        return LULL_INVALID;
    if (!task)
        return fn(arg);
    int64_t deadline = task->deadline;
    bool shielded = task->shielded;
    task->deadline = LULL__NEVER;
    task->shielded = true;
    int told_late = task->told_late;
    task->told_late = 0;
    int result = fn(arg);
    if (LULL_UNLIKELY(told_late || task->told_late))
        lull__retell(task, told_late);
    task->deadline = deadline;
    task->shielded = shielded;
    return result;
}
