/* A worker's life, and the mail that other threads send it. */
#include "core/worker.h"

#include "core/idle.h"
#include "core/scheduler.h"
#include "core/timer.h"

LULL_THREAD_LOCAL lull__worker *lull__this_worker;

LULL_NOINLINE lull__worker *lull__self(void)
{
    return lull__this_worker;
}

/* The child shares its parent's kernel objects, so it must stay out of the run. */
static void leave_in_child(void)
{
    if (lull__this_worker)
        lull__this_worker->forked = true;
    lull__this_worker = NULL;
    lull__release(&lull__sealing); /* any thread that held it has stayed behind */
}

static bool overflowed(const lull__task *task, const void *address)
{
    enum { LAST_PAGE = 4096 };
    if (!task || !task->stack)
        return false;
    uintptr_t guard = (uintptr_t)task->stack->memory->low - LULL__GUARD_SIZE;
    return (uintptr_t)address - guard < LULL__GUARD_SIZE + LAST_PAGE;
}

static const char *overflow_culprit(const void *address)
{
    lull__worker *self = lull__this_worker;
    if (!self)
        return NULL;
    lull__task *task = overflowed(self->current, address) ? self->current : self->previous;
    if (!overflowed(task, address))
        return NULL;
    return lull__name_text(task->name, task->id, &self->culprit);
}

static void on_nudge(lull__worker *self, lull__message *message)
{
    (void)message;
    lull__exchange(&self->nudged, 0);
    self->supervised = true;
}

int lull__worker_open(lull__run *run, lull__worker *worker)
{
    worker->run = run;
    worker->serial = run->outside.serial;
    worker->virtual_clock = run->options.virtual_clock;
    worker->direct = run->timeline ? &run->outside : worker;
    worker->supervised = run->options.seed != 0;
    worker->random = run->options.seed * UINT64_C(0x9E3779B97F4A7C15);
    worker->nudge.fn = on_nudge;
    lull__list_init(&worker->due);

    worker->timers = lull__allocate(run, sizeof *worker->timers);
    worker->backend = lull__allocate_zeroed(run, lull__backend_size());
    int status = worker->timers && worker->backend ? lull__on_fork(leave_in_child) : LULL_NO_MEMORY;
    if (status == LULL_OK)
        status = lull__backend_open(worker->backend);
    if (status != LULL_OK) {
        lull__free(run, worker->timers);
        lull__free(run, worker->backend);
        return status;
    }
    lull__timers_init(worker->timers, lull__now(worker), worker->virtual_clock);
    return LULL_OK;
}

void lull__worker_close(lull__worker *worker)
{
    lull__timers_abandon(worker);
    lull__backend_close(worker->backend);
    lull__free(worker->run, worker->backend);
    lull__free(worker->run, worker->timers);
}

int lull__worker_enter(lull__worker *self)
{
    lull__context_of_thread(&self->thread_stack);
    lull__exceptions *exceptions = lull__thread_exceptions();
    self->exceptions = exceptions ? exceptions : &self->no_exceptions;
    lull__this_worker = self;
    if (self->run->options.no_overflow_handler)
        return LULL_OK;
    int status = lull__overflow_watch_begin(&self->overflow, overflow_culprit);
    self->watches_overflow = status == LULL_OK;
    return status;
}

void lull__worker_leave(lull__worker *self)
{
    if (self->watches_overflow)
        lull__overflow_watch_end(&self->overflow);
    lull__this_worker = NULL;
}

bool lull__is_running(lull__run *run, const lull__task *task)
{
    for (lull__worker *worker = &run->home; worker; worker = lull__next_worker(worker))
        if (lull__load_pointer((void **)&worker->current) == task)
            return true;
    return false;
}

/* ---- Mail ---- */

void lull__send(lull__worker *worker, lull__message *message)
{
    do
        message->next = lull__load_pointer(&worker->messages);
    while (!lull__replace_pointer(&worker->messages, message->next, message));
    lull__rouse(worker);
}

void lull__send_task(lull__worker *worker, lull__task *task)
{
    do
        task->next = lull__load_pointer(&worker->woken);
    while (!lull__replace_pointer(&worker->woken, task->next, task));
    lull__rouse(worker);
}

void lull__nudge(lull__worker *worker)
{
    if (!lull__exchange(&worker->nudged, 1))
        lull__send(worker, &worker->nudge);
}

static void *take_all(void **stack)
{
    return lull__load_pointer(stack) ? lull__exchange_pointer(stack, NULL) : NULL;
}

lull__queue lull__take_woken(lull__worker *self)
{
    lull__queue tasks = {NULL, take_all(&self->woken)};
    for (lull__task *task = tasks.last, *older; task; task = older) {
        older = task->next;
        task->next = tasks.first;
        tasks.first = task;
    }
    return tasks;
}

lull__message *lull__take_messages(lull__worker *self)
{
    lull__message *first = NULL;
    for (lull__message *message = take_all(&self->messages), *older; message; message = older) {
        older = message->next;
        message->next = first;
        first = message;
    }
    return first;
}

void lull__deliver(lull__worker *self, lull__message *messages)
{
    for (lull__message *next; messages; messages = next) {
        next = messages->next;
        messages->fn(self, messages);
    }
}
