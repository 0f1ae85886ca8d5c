/* Callbacks at a time (T5). A timer is pending exactly while it has an owner, which is a wheel. */
#include "core/timer.h"

#include "core/host.h"
#include "core/scheduler.h"

/* Stacks count the timers on them, so that a task cannot end and leave one dangling. */
static lull__task_stack *stack_holding(lull__worker *self, const void *timer)
{
    timer = lull__sanitizer_unmoved(timer);
    lull__task_stack *stack = self->current ? self->current->stack : NULL;
    if (stack && (uintptr_t)timer - (uintptr_t)stack->memory->low < stack->memory->size)
        return stack;
    lull__acquire(self, &self->run->lock);
    stack = lull__stack_at(&self->run->stacks, timer);
    lull__release(&self->run->lock);
    return stack;
}

static void count_on(const lull__worker *self, lull__task_stack *stack, int amount)
{
    if (self->shared)
        lull__add(&stack->timers, amount);
    else
        lull__store(&stack->timers, lull__load(&stack->timers) + amount);
}

static void make_idle(const lull__worker *self, lull_timer *timer)
{
    lull__task_stack *stack = timer->lull__stack;
    lull__store_pointer(&timer->lull__owner, NULL);
    if (stack)
        count_on(self, stack, -1);
}

LULL_NOINLINE static int adopt(lull__worker *self, lull_timer *timer, int64_t deadline)
{
    lull__store_pointer(&timer->lull__owner, self->timers);
    timer->lull__stack = stack_holding(self, timer);
    if (timer->lull__stack)
        count_on(self, timer->lull__stack, 1);
    timer->lull__entry.deadline = deadline;
    lull__timers_add(self->timers, &timer->lull__entry);
    lull__host_refresh(self);
    return LULL_OK;
}

LULL_NOINLINE int lull_timer_start(lull_timer *timer, lull_time deadline, lull_callback_fn *fn,
                                   void *arg)
{
    lull__worker *self = lull__self_on_entry();
    if (LULL_UNLIKELY(!timer || !fn))
        return LULL_INVALID;
    lull__timers *wheel = lull__load_pointer(&timer->lull__owner);
    if (LULL_UNLIKELY(!self || (wheel && wheel != self->timers)))
        return wheel ? LULL_INVALID : LULL_NOT_IN_TASK;
    timer->lull__entry.fn = fn;
    timer->lull__arg = arg;
    if (!wheel)
        return adopt(self, timer, deadline.ns);
    lull__timers_move(self->timers, &timer->lull__entry, deadline.ns);
    lull__host_refresh(self);
    return LULL_OK;
}

LULL_NOINLINE int lull_timer_stop(lull_timer *timer)
{
    lull__worker *self = lull__self_on_entry();
    if (!timer)
        return LULL_INVALID;
    lull__timers *wheel = lull__load_pointer(&timer->lull__owner);
    if (!wheel)
        return LULL_OK;
    if (!self || wheel != self->timers)
        return LULL_INVALID;
    lull__timers_remove(wheel, &timer->lull__entry);
    make_idle(self, timer);
    return LULL_OK;
}

void lull__timer_fire(lull__worker *self, lull__alarm *alarm)
{
    lull_timer *timer = LULL_CONTAINER(alarm, lull_timer, lull__entry);
    lull_callback_fn *fn = alarm->fn;
    void *arg = timer->lull__arg;
    make_idle(self, timer);
    lull__call(self, fn, arg);
}

void lull__timers_abandon(lull__worker *worker)
{
    lull__timers_drain(worker->timers, &worker->due);
    while (!lull__list_empty(&worker->due)) {
        lull__alarm *alarm = (lull__alarm *)lull__list_take(&worker->due);
        if (alarm->fn)
            make_idle(worker, LULL_CONTAINER(alarm, lull_timer, lull__entry));
    }
}
