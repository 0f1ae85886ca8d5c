/* A task's life: spawning, starting and ending. */
#include "core/task.h"

#include "core/group.h"
#include "core/log.h"
#include "core/pool.h"
#include "core/shutdown.h"
#include "core/wait.h"

#include <stdlib.h>

enum { DEFAULT_STACK_CLASS = 18 - LULL__SMALLEST_STACK_BITS }; /* 256 KiB */

/* ---- Spawning ---- */

/* What a task's options come to, once they are checked. */
typedef struct plan {
    lull__name *name;
    int stack_class;
    bool parallel, migrates;
} plan;

static int make_plan(lull__worker *self, const lull_task_options *options, plan *made)
{
    if (options->stack_size)
        made->stack_class = lull__stack_class_for(options->stack_size);
    if (made->stack_class < 0 || (options->migrate && !options->parallel))
        return LULL_INVALID;
    made->parallel = options->parallel;
    made->migrates = options->migrate;
    int status = options->parallel ? lull__pool_open(self) : LULL_OK;
    if (status == LULL_OK && options->name &&
        !(made->name = lull__name_new(self->run, options->name)))
        return LULL_NO_MEMORY;
    return status;
}

/* Under the run's lock. */
LULL_INLINE int allocate(lull__worker *self, int stack_class, lull__task **task)
{
    lull__run *run = self->run;
    lull__stack_class *stacks = &run->stacks.classes[stack_class];
    if (LULL_UNLIKELY(run->ended))
        return LULL_CLOSED;
    if (!lull__stack_reserve(run, stacks))
        return LULL_NO_MEMORY;
    *task = (lull__task *)lull__slots_take(run, &run->slots[LULL__TASKS], sizeof(lull__task));
    if (LULL_LIKELY(*task))
        return LULL_OK;
    lull__stack_unreserve(self, stacks);
    return LULL_NO_MEMORY;
}

LULL_INLINE int spawn(lull__worker *self, plan how, lull_group *group, lull_task *handle,
                      lull_task_fn *fn, void *arg)
{
    lull__run *run = self->run;
    lull__task *task = NULL;
    lull__acquire(self, &run->lock);
    int status = allocate(self, how.stack_class, &task);
    if (LULL_UNLIKELY(status)) {
        lull__release(&run->lock);
        lull__name_drop(run, how.name);
        return status;
    }
    memset(&task->next, 0, offsetof(lull__task, value) - offsetof(lull__task, next));
    task->worker = how.parallel ? NULL : self;
    task->deadline = LULL__NEVER;
    task->cancelled.value = lull__load(&run->closing) || (group && group->cancelled);
    task->chores = LULL__START;
    task->stack_class = (uint8_t)how.stack_class;
    task->migrates = how.migrates;
    task->released = !handle;
    task->waits_for = task->awaited = NULL;
    task->stack = NULL;
    task->group = group;
    task->id = ++run->spawned;
    task->start.fn = fn;
    task->start.arg = arg;
    task->name = how.name;
    task->locals = NULL;
    task->told_cancelled = task->told_late = 0;
    task->standing.value = 0;
    task->system_error = 0;
    run->live++;
    lull__list_append(&run->tasks, &task->age);
    if (group)
        lull__list_append(&group->members, &task->member);
    lull__release(&run->lock);

    if (handle)
        handle->lull__id = lull__object_handle(&task->object);
    if (LULL_UNLIKELY(self->pooled) && !how.parallel)
        lull__store(&self->residents, lull__load(&self->residents) + 1);
    lull__ready(self, task);
    return LULL_OK;
}

LULL_INLINE int check_and_spawn(lull__worker *self, const lull_task_options *options,
                                lull_group *group, lull_task *handle, lull_task_fn *fn, void *arg)
{
    plan how = {.stack_class = DEFAULT_STACK_CLASS};
    if (handle)
        *handle = (lull_task){{0}};
    if (!fn)
        return LULL_INVALID;
    if (!self)
        return LULL_NOT_IN_TASK;
    int status = options ? make_plan(self, options, &how) : LULL_OK;
    return status ? status : spawn(self, how, group, handle, fn, arg);
}

int lull__spawn(lull__worker *self, const lull_task_options *options, lull_group *group,
                lull_task *handle, lull_task_fn *fn, void *arg)
{
    return check_and_spawn(self, options, group, handle, fn, arg);
}

LULL_NOINLINE int lull_spawn(lull_task *task, lull_task_fn *fn, void *arg)
{
    return check_and_spawn(lull__self_on_entry(), NULL, NULL, task, fn, arg);
}

int lull_spawn_with(const lull_task_options *options, lull_task *task, lull_task_fn *fn, void *arg)
{
    return lull__spawn(lull__self(), options, NULL, task, fn, arg);
}

/* ---- Ending ---- */

LULL_NOINLINE static void refuse_dangling_timer(const lull__task *task)
{
    lull__log_to(lull__log_to_stderr, NULL, "task '%s' ended with a pending timer on its stack",
                 LULL_TASK_NAME(task));
    abort();
}

/* Publishes the result. The task may be recycled by then, so returns its worker. */
static inline lull__worker *end(lull__task *task, int result)
{
    if (LULL_UNLIKELY(task->worker->forked))
        lull__refuse_child();
    if (task->locals)
        lull__locals_destroy(task);
    if (LULL_UNLIKELY(lull__load(&task->stack->timers)))
        refuse_dangling_timer(task);
    lull__worker *self = task->worker;
    lull__run *run = self->run;
    if (LULL_UNLIKELY(self->pooled) && !task->migrates)
        lull__store(&self->residents, lull__load(&self->residents) - 1);

    lull__acquire(self, &run->lock);
    lull__set_current(self, NULL);
    self->streak = 0;
    lull__acquire(self, &task->object.lock);
    task->value.result = result;
    task->ended = true;
    bool released = task->released;
    if (!lull__list_empty(&task->object.waiters))
        lull__complete_all(self, &task->object.waiters, LULL_OK, task->value);
    lull__object_unlock(&task->object);

    if (task->group)
        lull__group_leave(self, task, released);
    else if (LULL_UNLIKELY(lull__failed(result)) && released)
        lull__log_failure(run, task, result);
    lull__list_remove(&task->age);
    run->live--;
    if (LULL_LIKELY(task != run->main)) { /* main's stack is not reused (E1) */
        lull__stack_give_spare(self);
        self->spare = task->stack;
        self->reservation = &run->stacks.classes[task->stack_class];
        task->stack = NULL;
    }
    if (LULL_UNLIKELY(task == run->main || lull__load(&run->closing)))
        lull__close_locked(self);
    if (released)
        lull__task_recycle(self, task);
    lull__release(&run->lock);
    return self;
}

/* ---- Running ---- */

/* The bottom frame of every task's stack. When a task ends and the next has not started, that runs
 * right here, with no switch. */
static void run_on_this_stack(void *arg)
{
    lull__context_entered();
    lull_case clause;
    for (lull__task *task = arg;;) {
        lull__task_stack *stack = task->stack;
        task->clause = &clause;
        task->chores = 0;
        lull__worker *self = end(task, task->start.fn(task->start.arg));
        task = lull__next_task(self);
        if (!task || task->chores != LULL__START || stack != self->spare ||
            task->stack_class != stack->size_class)
            lull__exit_to(self, task);
        self->spare = NULL;
        task->stack = stack;
        lull__set_current(self, task);
    }
}

void lull__task_start(lull__worker *self, lull__task *task)
{
    lull__task_stack *stack = self->spare;
    if (stack && stack->size_class == task->stack_class) {
        self->spare = NULL;
        lull__context_destroy(stack->memory);
    } else {
        lull__acquire(self, &self->run->lock);
        stack = lull__stack_take(&self->run->stacks.classes[task->stack_class]);
        lull__release(&self->run->lock);
    }
    task->stack = stack;
    task->context = lull__context_make(stack->memory, stack->skip, run_on_this_stack, task);
}
