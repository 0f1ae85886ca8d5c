#include "core/offload.h"

#include "core/idle.h"
#include "core/wait.h"

#define LINGER LULL_US(20)

typedef struct helper {
    lull__thread thread;
    struct helper *next;
} helper;

typedef struct lull__offload_pool {
    lull__run *run;
    lull__gate gate; /* a permit sends one resting thread to the queue */
    lull__lock lock; /* guards the rest, and the pool's part of every job */
    lull__link jobs;
    lull__atomic queued;
    int jobs_left; /* queued or running; while there are any, the run is busy */
    int coming;    /* threads that will look at the queue without being told */
    int resting;   /* threads at the gate that have no permit yet */
    int started;
    bool stopping;
    helper *helpers;
} lull__offload_pool;

static const lull__wait_type offloading = {.name = "an offloaded job", .external = true};

static void dequeue(lull__offload_pool *pool, lull__job *job)
{
    lull__list_remove(&job->link);
    lull__store(&pool->queued, lull__load(&pool->queued) - 1);
}

static void end_job(lull__offload_pool *pool)
{
    if (--pool->jobs_left == 0)
        lull__busy_end(pool->run);
}

static void serve(void *arg);

static int start_helper(lull__offload_pool *pool)
{
    helper *added = lull__allocate(pool->run, sizeof *added);
    int status = added ? lull__thread_start(&added->thread, serve, pool) : LULL_NO_MEMORY;
    if (status) {
        lull__free(pool->run, added);
        return status;
    }
    added->next = pool->helpers;
    pool->helpers = added;
    pool->started++;
    pool->coming++;
    return LULL_OK;
}

/* Unlocks the pool, having made sure that a thread is coming for the queue if the bound allows.
 * That one does the same before it runs a job, so short jobs wake few threads and long ones get
 * many. */
static void unlock_staffed(lull__offload_pool *pool)
{
    bool wanted = !pool->coming && !lull__list_empty(&pool->jobs), call = wanted && pool->resting;
    if (call) {
        pool->resting--;
        pool->coming++;
    } else if (wanted && pool->started < pool->run->options.offload_threads) {
        start_helper(pool); /* if it fails, those that we have will do */
    }
    lull__release(&pool->lock);
    if (call)
        lull__gate_give(&pool->gate);
}

/* This and the next are called with the lock held, and let go of it meanwhile. */
static void run_first_job(lull__offload_pool *pool)
{
    lull__job *job = LULL_CONTAINER(pool->jobs.next, lull__job, link);
    dequeue(pool, job);
    if (lull__load(&job->waiter->wait)) {
        job->state = LULL__JOB_RUNNING;
        pool->coming--;
        unlock_staffed(pool);
        job->result = job->fn(job->arg);
        lull__acquire_always(&pool->lock);
        pool->coming++;
        job->state = LULL__JOB_DONE;
        if (job->waiter)
            lull__wake(&pool->run->outside, job->waiter, LULL_OK);
        else
            job->discard(pool->run, job);
    } else {
        job->state = LULL__JOB_SKIPPED; /* its task is interrupted, and has yet to resume */
    }
    end_job(pool);
}

/* A task that offloads once often does so again at once, and waking a thread is slow. */
static void await_job(lull__offload_pool *pool)
{
    if (pool->coming == 1) {
        lull__release(&pool->lock);
        for (int64_t end = lull__clock() + LINGER;
             !lull__load(&pool->queued) && lull__clock() < end;)
            lull__pause();
        lull__acquire_always(&pool->lock);
        if (lull__load(&pool->queued) || pool->stopping)
            return;
    }
    pool->coming--;
    pool->resting++;
    lull__release(&pool->lock);
    lull__gate_take(&pool->gate);
    lull__acquire_always(&pool->lock);
}

static void serve(void *arg)
{
    lull__offload_pool *pool = arg;
    lull__acquire_always(&pool->lock);
    while (!pool->stopping) {
        if (lull__list_empty(&pool->jobs))
            await_job(pool);
        else
            run_first_job(pool);
    }
    lull__release(&pool->lock);
}

static lull__offload_pool *pool_of(lull__worker *self)
{
    lull__run *run = self->run;
    lull__offload_pool *pool = lull__load_pointer(&run->offload);
    if (pool)
        return pool;
    lull__share(self);
    lull__acquire_always(&run->lock);
    pool = run->offload;
    if (!pool && (pool = lull__allocate_zeroed(run, sizeof *pool))) {
        pool->run = run;
        lull__gate_open(&pool->gate);
        lull__list_init(&pool->jobs);
        lull__store_pointer(&run->offload, pool);
    }
    lull__release(&run->lock);
    return pool;
}

/* Queues the job and begins the task's wait. */
static int submit(lull__offload_pool *pool, lull__task *task, lull__job *job)
{
    lull__acquire_always(&pool->lock);
    int status = pool->started ? LULL_OK : start_helper(pool);
    if (status == LULL_OK) {
        job->waiter = task;
        job->state = LULL__JOB_QUEUED;
        if (pool->jobs_left++ == 0)
            lull__busy_begin(pool->run);
        lull__wait_begin(task->worker, task, &offloading, LULL__OPEN);
        lull__list_append(&pool->jobs, &job->link);
        lull__store(&pool->queued, lull__load(&pool->queued) + 1);
    }
    unlock_staffed(pool);
    return status;
}

/* Returns `status` for a job that never started. */
static int give_up(lull__task *task, lull__job *job, int status)
{
    if (job->discard)
        job->discard(task->worker->run, job);
    return status;
}

int lull__offload(lull__task *task, lull__job *job)
{
    int status = lull__checkpoint(task, false);
    if (status)
        return give_up(task, job, status);
    lull__offload_pool *pool = pool_of(task->worker);
    status = pool ? submit(pool, task, job) : LULL_NO_MEMORY;
    if (status)
        return give_up(task, job, status);
    task->worker->habits.company = true;
    if (lull__park(task, LULL__NEVER) == LULL_OK)
        return LULL_OK; /* the thread that woke us is done with the job */

    lull__acquire_always(&pool->lock);
    int state = job->state;
    bool abandoned = state == LULL__JOB_RUNNING && job->discard;
    if (state == LULL__JOB_QUEUED) {
        dequeue(pool, job);
        end_job(pool);
    } else if (abandoned) {
        job->waiter = NULL;
    } else if (state == LULL__JOB_RUNNING) {
        lull__wait_begin(task->worker, task, &offloading, LULL__FIRM);
    }
    lull__release(&pool->lock);

    if (state == LULL__JOB_QUEUED || state == LULL__JOB_SKIPPED)
        return give_up(task, job, lull__resumed(task, LULL_CANCELLED));
    if (abandoned)
        return lull__resumed(task, LULL_CANCELLED);
    if (state == LULL__JOB_RUNNING)
        lull__park_firmly(task);
    return LULL_OK;
}

int lull_offload(lull_task_fn *fn, void *arg, int *result)
{
    lull__task *task = lull__current();
    if (!fn)
        return LULL_INVALID;
    if (!task)
        return LULL_NOT_IN_TASK;
    lull__job job = {.fn = fn, .arg = arg};
    int status = lull__offload(task, &job);
    if (status == LULL_OK && result)
        *result = job.result;
    return status;
}

void lull__offload_close(lull__run *run)
{
    lull__offload_pool *pool = run->offload;
    if (!pool)
        return;
    lull__acquire_always(&pool->lock);
    pool->stopping = true;
    int resting = pool->resting;
    lull__release(&pool->lock);
    while (resting--)
        lull__gate_give(&pool->gate);
    for (helper *each = pool->helpers, *next; each; each = next) {
        next = each->next;
        lull__thread_join(&each->thread);
        lull__free(run, each);
    }
    lull__gate_close(&pool->gate);
    lull__free(run, pool);
}
