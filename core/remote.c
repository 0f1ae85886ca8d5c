/* Remotes. A call holds the remote's lock for as long as it touches the run, and the run takes that
 * lock to shut the remote, so no call can outlive the run. */
#include "core/remote.h"

#include "core/future.h"
#include "core/scheduler.h"

#include <string.h>

enum { FIRST_ROOM = 16, KEPT_ROOM = 4096 };

typedef struct post {
    lull_callback_fn *fn;
    void *arg;
} post;

typedef struct posts {
    post *items;
    size_t count, room;
} posts;

struct lull_remote {
    lull__lock lock; /* guards this block */
    bool mailed;     /* `message` is on its way to the run's own thread */
    bool freed;      /* by the user */
    bool shut;
    lull__run *run; /* NULL once the run has let go */
    posts pending;

    lull_allocator allocator;
    lull__message message;
    lull__link link; /* under the run's lock */
    posts spare;     /* the run's own thread's: the buffer that it emptied last */
};

static void free_posts(const lull_remote *remote, posts *buffer)
{
    if (buffer->items)
        remote->allocator.release(buffer->items, remote->allocator.arg);
    *buffer = (posts){0};
}

static void destroy(lull_remote *remote)
{
    free_posts(remote, &remote->pending);
    free_posts(remote, &remote->spare);
    remote->allocator.release(remote, remote->allocator.arg);
}

static void on_message(lull__worker *self, lull__message *message)
{
    lull_remote *remote = LULL_CONTAINER(message, lull_remote, message);
    lull__acquire_always(&remote->lock);
    posts batch = remote->pending;
    remote->pending = remote->spare;
    remote->mailed = false;
    bool freed = remote->freed;
    lull__release(&remote->lock);

    for (size_t i = 0; i < batch.count; i++)
        lull__call(self, batch.items[i].fn, batch.items[i].arg);
    if (batch.room > KEPT_ROOM && batch.count < batch.room / 8)
        free_posts(remote, &batch);
    self->habits.flooded = batch.count > 1;
    batch.count = 0;
    remote->spare = batch;
    if (freed) {
        lull__acquire_always(&self->run->lock);
        lull__list_remove(&remote->link);
        lull__release(&self->run->lock);
        lull__add(&self->run->remote_count, -1);
        destroy(remote);
    }
}

static void mail(lull_remote *remote)
{
    if (remote->mailed)
        return;
    remote->mailed = true;
    lull__send(&remote->run->home, &remote->message);
}

int lull_remote_new(lull_remote **remote)
{
    lull__worker *self = lull__self();
    if (!remote)
        return LULL_INVALID;
    *remote = NULL;
    if (!self)
        return LULL_NOT_IN_TASK;
    lull__run *run = self->run;
    lull_remote *made = lull__allocate_zeroed(run, sizeof *made);
    if (!made)
        return LULL_NO_MEMORY;
    made->run = run;
    made->allocator = run->options.allocator;
    made->message.fn = on_message;
    lull__share(self);
    lull__add(&run->remote_count, 1);
    lull__acquire_always(&run->lock);
    made->shut = lull__load(&run->remotes_shut);
    lull__list_append(&run->remotes, &made->link);
    lull__release(&run->lock);
    *remote = made;
    return LULL_OK;
}

void lull_remote_free(lull_remote *remote)
{
    if (!remote)
        return;
    lull__acquire_always(&remote->lock);
    bool last = !remote->run;
    remote->freed = true;
    if (!remote->shut)
        mail(remote);
    lull__release(&remote->lock);
    if (last)
        destroy(remote);
}

/* Locks the remote, unless it returns a failure. */
static inline int enter(lull_remote *remote)
{
    if (!remote)
        return LULL_INVALID;
    lull__acquire_always(&remote->lock);
    if (!remote->shut)
        return LULL_OK;
    lull__release(&remote->lock);
    return LULL_CLOSED;
}

static bool make_room(lull_remote *remote)
{
    posts *pending = &remote->pending;
    posts grown = {NULL, pending->count, pending->room ? pending->room * 2 : FIRST_ROOM};
    if (grown.room <= SIZE_MAX / sizeof(post))
        grown.items = lull__allocate(remote->run, grown.room * sizeof(post));
    if (!grown.items)
        return false;
    if (pending->count)
        memcpy(grown.items, pending->items, pending->count * sizeof(post));
    free_posts(remote, pending);
    *pending = grown;
    return true;
}

int lull_remote_post(lull_remote *remote, lull_callback_fn *fn, void *arg)
{
    int status = fn ? enter(remote) : LULL_INVALID;
    if (status)
        return status;
    posts *pending = &remote->pending;
    /* Posts that spawn tasks could otherwise keep the run from ever ending. */
    if (lull__load(&remote->run->draining)) {
        status = LULL_CLOSED;
    } else if (pending->count == pending->room && !make_room(remote)) {
        status = LULL_NO_MEMORY;
    } else {
        pending->items[pending->count++] = (post){fn, arg};
        mail(remote);
    }
    lull__release(&remote->lock);
    return status;
}

int lull_remote_complete(lull_remote *remote, lull_future future, void *value)
{
    int status = enter(remote);
    if (status)
        return status;
    status = lull__future_complete(&remote->run->outside, future, value);
    lull__release(&remote->lock);
    return status;
}

int lull_remote_cancel(lull_remote *remote, lull_task task)
{
    int status = enter(remote);
    if (status)
        return status;
    status = lull__cancel(&remote->run->outside, task);
    lull__release(&remote->lock);
    return status;
}

/* ---- Calls ---- */

/* It lies on the calling thread's stack, and is gone once the gate is opened. */
typedef struct call {
    lull__link link;
    lull_task_fn *fn;
    void *arg;
    int status, result;
    lull__gate done;
} call;

static void answer(call *made, int status)
{
    lull__list_remove(&made->link);
    made->status = status;
    lull__gate_give(&made->done);
}

static int run_call(void *arg)
{
    call *made = arg;
    lull__task *task = lull__current();
    made->result = made->fn(made->arg);
    lull__locals_destroy(task);
    answer(made, LULL_OK);
    return LULL_OK;
}

static void start_call(void *arg)
{
    call *made = arg;
    lull__list_append(&lull__self()->run->calls, &made->link);
    int status = lull_spawn(NULL, run_call, made);
    if (status)
        answer(made, status);
}

int lull_remote_call(lull_remote *remote, lull_task_fn *fn, void *arg, int *result)
{
    int status = fn ? enter(remote) : LULL_INVALID;
    if (status)
        return status;
    lull__worker *self = lull__self();
    bool inside = self && self->run == remote->run;
    lull__release(&remote->lock);
    if (inside)
        return LULL_INVALID;

    call made = {.fn = fn, .arg = arg};
    lull__gate_open(&made.done);
    status = lull_remote_post(remote, start_call, &made);
    if (status == LULL_OK) {
        lull__gate_take(&made.done);
        status = made.status;
    }
    lull__gate_close(&made.done);
    if (status == LULL_OK && result)
        *result = made.result;
    return status;
}

/* ---- The end of the run ---- */

/* Only the run's own thread unlinks a remote, and a new one is born shut, so the list holds still
 * enough. The run's lock cannot be kept, since it comes after a remote's. */
void lull__remotes_shut(lull__run *run)
{
    lull__acquire(&run->home, &run->lock);
    lull__store(&run->remotes_shut, 1);
    lull__link *link = run->remotes.previous;
    lull__release(&run->lock);
    for (; link != &run->remotes; link = link->previous) {
        lull_remote *remote = LULL_CONTAINER(link, lull_remote, link);
        lull__acquire_always(&remote->lock);
        remote->shut = true;
        lull__release(&remote->lock);
    }
}

void lull__remotes_hang_up(lull__run *run)
{
    while (!lull__list_empty(&run->calls))
        answer(LULL_CONTAINER(run->calls.next, call, link), LULL_CLOSED);
}

void lull__remotes_close(lull__run *run)
{
    for (lull__link *link = run->remotes.next, *next; link != &run->remotes; link = next) {
        next = link->next;
        lull_remote *remote = LULL_CONTAINER(link, lull_remote, link);
        lull__acquire_always(&remote->lock);
        bool last = remote->freed;
        free_posts(remote, &remote->pending);
        free_posts(remote, &remote->spare);
        remote->run = NULL;
        lull__release(&remote->lock);
        if (last)
            destroy(remote);
    }
}
