/* A run: what its workers share. */
#ifndef LULL_CORE_RUN_H
#define LULL_CORE_RUN_H

#include "core/stacks.h"
#include "core/task.h"

struct lull__run {
    lull__worker home;    /* the run's own thread */
    lull__worker outside; /* `self` for any thread that has no worker; it runs nothing */

    /* Fixed once the run is open, or set once with lull__store_pointer. */
    lull_run_options options; /* with the defaults filled in */
    bool observed;            /* tasks run one at a time from the scheduler, which times them */
    struct lull__timeline *timeline;
    struct lull__host *host;
    void *pool;    /* a lull__pool, from the first parallel task on */
    void *offload; /* a lull__offload_pool, from the first job on */
    lull__atomic64 virtual_now;
    lull__atomic closing;  /* E1 has begun; written under `lock` */
    lull__atomic draining; /* and the tasks that were alive then have ended */
    lull__atomic stubborn; /* some task has ignored its interruption (C6) */
    char apart[LULL__CACHE_LINE];

    lull__lock lock; /* guards the next block, the slots of tasks, and every group */
    lull__link tasks, failed_groups;
    int64_t spawned, live;
    lull__task *main;
    bool ended; /* nothing more may be spawned */
    int failure;
    int64_t closing_id, closing_time, closing_real_time; /* as of the start of E1 */
    lull__link remotes, vigils;
    lull__atomic remotes_shut;
    lull__slots slots[LULL__KINDS];
    lull__stacks stacks;

    lull__lock idle_lock; /* guards the next block, and whether each worker is asleep */
    int busy;             /* workers that are awake, and offloaded jobs */
    bool stirred;         /* something other than `home` was busy since it last looked */
    bool hosted;          /* a host's loop may wake a task */

    lull__atomic remote_count; /* the remotes that have not been freed; only workers change it */
    lull__atomic trim_planned; /* by some worker */
    lull__lock select_lock;
    int64_t horizon;   /* the own thread's: how far a host's step lets the virtual clock jump */
    int64_t grace_end; /* the own thread's: when the virtual clock may jump, or 0 */
    lull__link calls;  /* the own thread's: the lull_remote_calls that are running */
};

/* Makes a run and makes it the calling thread's. */
int lull__run_open(const lull_run_options *options, lull__run **opened);

/* Runs until E1 is over, frees the run, and returns its failure, or else main's result. */
int lull__run_finish(lull__run *run);

static inline void *lull__allocate(lull__run *run, size_t size)
{
    return run->options.allocator.allocate(size, run->options.allocator.arg);
}

/* Frees the slot of a task that has ended and been released. Under the run's lock. */
static inline void lull__task_recycle(lull__worker *self, lull__task *task)
{
    lull__run *run = self->run;
    if (task->name) {
        lull__name_drop(run, task->name);
        task->name = NULL;
    }
    lull__slots_give(self, &run->slots[LULL__TASKS], &task->object);
}

void *lull__allocate_zeroed(lull__run *run, size_t size);

/* Accepts NULL. */
static inline void lull__free(lull__run *run, void *memory)
{
    if (memory)
        run->options.allocator.release(memory, run->options.allocator.arg);
}

#endif
