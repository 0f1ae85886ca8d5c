/* Starting and ending the pool's threads. */
#include "core/pool.h"

#include "core/idle.h"
#include "core/log.h"
#include "core/scheduler.h"

#include <string.h>

enum { MOST_WORKERS = 1024 };

static void work(void *arg)
{
    lull__worker *self = arg;
    lull__pool *pool = self->run->pool;
    int status = lull__worker_enter(self);
    if (status != LULL_OK) /* the guard still stops the process */
        LULL_LOG(self->run, "a worker cannot name a task that overflows: %s",
                 lull_strerror(status));
    for (;;) {
        lull__round(self);
        if (lull__load(&pool->stopping))
            break;
        lull__idle(self, LULL__NEVER);
    }
    lull__worker_leave(self);
}

/* The thread waits here until its worker is in the run's list. */
static void begin_work(void *arg)
{
    lull__worker *self = arg;
    lull__pool *pool = self->run->pool;
    lull__acquire_always(&pool->start_lock);
    lull__release(&pool->start_lock);
    work(self);
}

static int start_worker(lull__run *run)
{
    lull__worker *worker = lull__allocate_zeroed(run, sizeof *worker);
    if (!worker)
        return LULL_NO_MEMORY;
    worker->pooled = worker->shared = true;
    int status = lull__worker_open(run, worker);
    if (status == LULL_OK) {
        status = lull__thread_start(&worker->thread, begin_work, worker);
        if (status != LULL_OK)
            lull__worker_close(worker);
    }
    if (status != LULL_OK) {
        lull__free(run, worker);
        return status;
    }
    lull__pool_search(worker);
    lull__acquire_always(&run->idle_lock);
    run->busy++;
    lull__add(&((lull__pool *)run->pool)->started, 1);
    worker->next = run->home.next;
    lull__store_pointer((void **)&run->home.next, worker);
    lull__release(&run->idle_lock);
    return LULL_OK;
}

/* Under the start lock. After a failure the pool makes do with the workers it has, if any. */
static int grow(lull__run *run, lull__pool *pool)
{
    int unstarted = lull__load(&pool->unstarted);
    if (!unstarted)
        return LULL_CLOSED;
    int status = start_worker(run);
    if (run->home.next)
        lull__store(&pool->unstarted, status == LULL_OK ? unstarted - 1 : 0);
    return status;
}

int lull__pool_grow(lull__run *run)
{
    lull__pool *pool = run->pool;
    lull__acquire_always(&pool->start_lock);
    int status = grow(run, pool);
    lull__release(&pool->start_lock);
    return status;
}

/* Until the first worker exists, only the run's own thread can get here. */
int lull__pool_open(lull__worker *self)
{
    lull__run *run = self->run;
    if (lull__load_pointer((void **)&run->home.next))
        return LULL_OK;
    if (!run->pool) {
        lull__pool *pool = lull__allocate(run, sizeof *pool);
        if (!pool)
            return LULL_NO_MEMORY;
        memset(pool, 0, offsetof(lull__pool, timers));
        lull__timers_init(&pool->timers, lull__now(self), self->virtual_clock);
        int size = run->options.workers ? run->options.workers : lull__core_count();
        pool->unstarted.value = size < MOST_WORKERS ? size : MOST_WORKERS;
        pool->earliest.value = pool->kept_until.value = LULL__NEVER;
        lull__store_pointer(&run->pool, pool);
    }
    lull__share(self);
    return lull__pool_grow(run);
}

void lull__pool_stop(lull__run *run)
{
    lull__pool *pool = run->pool;
    if (!pool)
        return;
    lull__acquire_always(&pool->start_lock);
    lull__store(&pool->unstarted, 0);
    lull__release(&pool->start_lock);
    lull__exchange(&pool->stopping, 1);
    for (lull__worker *worker = run->home.next; worker; worker = worker->next)
        lull__nudge(worker);
    for (lull__worker *worker = run->home.next; worker; worker = worker->next)
        lull__thread_join(&worker->thread);
}

void lull__pool_close(lull__run *run)
{
    for (lull__worker *worker = run->home.next, *next; worker; worker = next) {
        next = worker->next;
        lull__worker_close(worker);
        lull__free(run, worker);
    }
    run->home.next = NULL;
    lull__free(run, run->pool);
}
