/* Opening a run, and releasing all that it holds. */
#include "core/run.h"

#include "core/channel.h"
#include "core/group.h"
#include "core/io.h"
#include "core/log.h"
#include "core/observe.h"
#include "core/offload.h"
#include "core/pool.h"
#include "core/remote.h"
#include "core/shutdown.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 1024,
    DEFAULT_OFFLOAD_THREADS = 16,
    DEFAULT_TIMELINE_SPANS = 262144,
    MAIN_STACK_SIZE = 8 * 1024 * 1024,
    MAIN_MARGIN = 3072
};

static void *default_allocate(size_t size, void *arg)
{
    (void)arg;
    return malloc(size);
}

static void default_release(void *memory, void *arg)
{
    (void)arg;
    free(memory);
}

void *lull__allocate_zeroed(lull__run *run, size_t size)
{
    void *memory = lull__allocate(run, size);
    return memory ? memset(memory, 0, size) : NULL;
}

/* Returns false if they make no sense. */
static bool complete_options(lull_run_options *options)
{
    lull_allocator *allocator = &options->allocator;
    if ((unsigned)options->workers > MOST_THREADS ||
        (unsigned)options->offload_threads > MOST_THREADS ||
        (unsigned)options->wake_ahead > LULL_WAKE_AHEAD_OFF ||
        !allocator->allocate != !allocator->release)
        return false;
    if (!allocator->allocate)
        *allocator = (lull_allocator){default_allocate, default_release, NULL};
    if (!options->log)
        options->log = lull__log_to_stderr;
    if (!options->offload_threads)
        options->offload_threads = DEFAULT_OFFLOAD_THREADS;
    if (!options->timeline_spans)
        options->timeline_spans = DEFAULT_TIMELINE_SPANS;
    if (options->grace <= 0)
        options->grace = options->grace ? 0 : LULL_MS(10);
    return true;
}

/* Handles carry it, so that one from another run is never followed. 0 is a zeroed handle's. */
static uint32_t next_serial(void)
{
    static lull__atomic runs;
    uint32_t serial;
    do
        serial = (uint32_t)lull__add(&runs, 1);
    while (!serial);
    return serial;
}

static lull__run *run_new(const lull_run_options *options)
{
    lull__run *run = options->allocator.allocate(sizeof *run, options->allocator.arg);
    if (!run)
        return NULL;
    memset(run, 0, sizeof *run);
    run->options = *options;
    run->observed = options->timeline || options->slow_task > 0;
    run->busy = 1;
    run->horizon = LULL__NEVER;
    lull__list_init(&run->tasks);
    lull__list_init(&run->failed_groups);
    lull__list_init(&run->remotes);
    lull__list_init(&run->vigils);
    lull__list_init(&run->calls);
    run->outside.run = run;
    run->outside.direct = &run->outside;
    run->outside.serial = next_serial();
    run->outside.shared = true;
    run->outside.virtual_clock = options->virtual_clock;
    return run;
}

int lull__run_open(const lull_run_options *options, lull__run **opened)
{
    lull_run_options completed = options ? *options : (lull_run_options){0};
    if (lull__self() || !complete_options(&completed))
        return LULL_INVALID;
    lull__run *run = run_new(&completed);
    if (!run)
        return LULL_NO_MEMORY;
    int status = completed.timeline ? lull__timeline_open(run) : LULL_OK;
    if (status == LULL_OK)
        status = lull__worker_open(run, &run->home);
    if (status == LULL_OK && (status = lull__worker_enter(&run->home)) != LULL_OK) {
        lull__worker_leave(&run->home);
        lull__worker_close(&run->home);
    }
    if (status != LULL_OK) {
        lull__timeline_close(run);
        lull__free(run, run);
        return status;
    }
    *opened = run;
    return LULL_OK;
}

/* A task whose handle was never released, or one that was abandoned. */
static void forget_task(lull__object *object, void *run)
{
    lull__task *task = (lull__task *)object;
    lull__locals_abandon(run, task);
    lull__name_drop(run, task->name);
}

static void release_stacks(lull__run *run)
{
    for (lull__worker *worker = &run->home; worker; worker = worker->next)
        lull__stack_give_spare(worker);
    /* Abandoned tasks may hold pointers into it, but then they never run again. */
    if (run->main && run->main->ended)
        lull__stack_give(&run->stacks.classes[run->main->stack_class], run->main->stack);
}

int lull__run_finish(lull__run *run)
{
    lull__run_to_end(&run->home);
    lull__pool_stop(run);
    lull__remotes_hang_up(run);
    lull__offload_close(run);
    lull__worker_leave(&run->home);
    for (lull__worker *worker = &run->home; worker; worker = worker->next)
        lull__deliver(worker, lull__take_messages(worker));
    lull__interrupts_close(run);
    lull__sockets_close(run);

    int result = run->failure || !run->main ? run->failure : run->main->value.result;
    int written = run->timeline ? lull__timeline_write(run) : LULL_OK;
    lull__timeline_close(run);
    lull__remotes_close(run);
    lull__channels_close(run);
    lull__groups_close(run);
    release_stacks(run);
    lull__slots_each(&run->slots[LULL__TASKS], forget_task, run);
    lull__pool_close(run);
    lull__worker_close(&run->home);
    lull__stacks_close(run);
    lull__slots_close(run);
    lull__free(run, run);
    return written && result >= 0 ? written : result;
}

typedef struct main_call {
    lull_task_fn *fn;
    void *arg;
} main_call;

/* The margin keeps the frames that end the task off main's own, which others may still read (E1).
 */
LULL_NOINLINE static int run_main(void *arg)
{
    const main_call *call = arg;
    volatile char margin[MAIN_MARGIN];
    char *volatile kept = (char *)margin;
    int result = call->fn(call->arg);
    (void)kept;
    return result;
}

int lull_run_with(const lull_run_options *options, lull_task_fn *fn, void *arg)
{
    if (!fn || (options && (options->event_base || options->wake_hook)))
        return LULL_INVALID;
    lull__run *run = NULL;
    int status = lull__run_open(options, &run);
    if (status)
        return status;
    const lull_task_options main_options = {.name = "main", .stack_size = MAIN_STACK_SIZE};
    main_call call = {fn, arg};
    lull_task handle;
    status = lull__spawn(&run->home, &main_options, NULL, &handle, run_main, &call);
    if (status)
        lull__run_fail(&run->home, status);
    else
        run->main = (lull__task *)handle.lull__id.object;
    return lull__run_finish(run);
}

int lull_run(lull_task_fn *fn, void *arg)
{
    return lull_run_with(NULL, fn, arg);
}

int lull_block_on(lull_task_fn *fn, void *arg)
{
    lull__worker *self = lull__self();
    if (!self || !fn)
        return lull_run(fn, arg);
    return self->current ? fn(arg) : LULL_NOT_IN_TASK;
}
