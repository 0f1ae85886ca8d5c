/* The bounded pool of threads for jobs that block. */
#ifndef LULL_CORE_OFFLOAD_H
#define LULL_CORE_OFFLOAD_H

#include "core/run.h"

typedef struct lull__job {
    lull_task_fn *fn;
    void *arg;
    /* NULL, or frees a job that owns all its memory, whose caller need not wait for it. */
    void (*discard)(lull__run *run, struct lull__job *job);
    int result;

    /* The pool's. */
    lull__link link;
    lull__task *waiter;
    enum { LULL__JOB_QUEUED, LULL__JOB_RUNNING, LULL__JOB_DONE, LULL__JOB_SKIPPED } state;
} lull__job;

/* Waits for the job. LULL_OK means that it ran and is the caller's again. On any other status it
 * has not run or, if it has a `discard`, may still be running; that is then called, now or later.
 */
int lull__offload(lull__task *task, lull__job *job);

/* Waits for the jobs that still run, and ends the threads. */
void lull__offload_close(lull__run *run);

#endif
