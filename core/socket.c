/* The life of a socket: its waiters, its dealings with a backend, and its end. */
#include "core/socket.h"

#include "core/host.h"
#include "core/io.h"

static lull__link *waiters_of(lull__socket *socket, int direction)
{
    return direction == LULL_READABLE ? &socket->object.waiters : &socket->writers;
}

lull__socket *lull__socket_new(lull__worker *self)
{
    size_t size = offsetof(lull__socket, watch) + (lull__watch_size() + 7) / 8 * 8;
    lull__socket *socket = lull__object_new(self, LULL__SOCKETS, size);
    if (socket) {
        memset(&socket->writers, 0, size - offsetof(lull__socket, writers));
        lull__list_init(&socket->writers);
    }
    return socket;
}

int lull__socket_publish(lull__worker *self, lull__socket *socket, int status, lull_socket *handle)
{
    if (status != LULL_OK) {
        lull__object_recycle(self, LULL__SOCKETS, &socket->object);
        return status;
    }
    socket->watch.descriptor = socket->native.descriptor;
    socket->watch.owner = socket;
    handle->lull__id = lull__object_handle(&socket->object);
    return LULL_OK;
}

void lull__socket_wake(lull__worker *self, lull__socket *socket, int directions)
{
    for (int direction = LULL_READABLE; direction <= LULL_WRITABLE; direction++) {
        lull__task *first =
            directions & direction ? lull__claim_first(self, waiters_of(socket, direction)) : NULL;
        if (first)
            lull__complete(self, first, LULL_OK);
    }
}

/* ---- The owner's side ---- */

static void submit_requests(lull__worker *self, lull__socket *socket)
{
    for (int direction = LULL_READABLE; direction <= LULL_WRITABLE; direction++) {
        if (!(socket->requested & direction))
            continue;
        int status = lull__backend_submit(lull__backend_of(self), &socket->watch, direction);
        if (status == LULL_PENDING)
            socket->submitted |= direction;
        else if (status == LULL_OK)
            lull__socket_wake(self, socket, direction);
        else
            lull__complete_all(self, waiters_of(socket, direction), status,
                               (lull__value){.result = lull__system_code()});
    }
    socket->requested = 0;
}

/* The kernel holds at most the watch, so nobody waits for it to let go. */
static void close_descriptor(lull__worker *self, lull__socket *socket)
{
    bool held = socket->owner &&
                lull__backend_detach(lull__backend_of(self), &socket->watch) == LULL_PENDING;
    if (socket->native.role != LULL__ROLE_BORROWED)
        lull__native_close(socket->native.descriptor);
    socket->state = held ? LULL__SOCKET_DETACHING : LULL__SOCKET_CLOSED;
    lull__complete_all(self, &socket->object.waiters, LULL_OK, (lull__value){0});
}

/* A submitted wait that every task has left does not count, or it would hide a deadlock. */
static bool needs_polling(const lull__socket *socket)
{
    return socket->state == LULL__SOCKET_DETACHING || !lull__list_empty(&socket->object.waiters) ||
           !lull__list_empty(&socket->writers);
}

/* Unlocks the socket, which may then be gone. `self` is its owner, if it has one. */
static void catch_up(lull__worker *self, lull__socket *socket)
{
    if (socket->state == LULL__SOCKET_CLOSING)
        close_descriptor(self, socket);
    if (socket->requested)
        submit_requests(self, socket);
    if (socket->counted != needs_polling(socket)) {
        socket->counted = !socket->counted;
        self->io_waits = socket->counted ? self->io_waits + 1 : self->io_waits - 1;
    }
    bool over = socket->state == LULL__SOCKET_CLOSED && !socket->mailed && !socket->watch.finished;
    lull__object_unlock(&socket->object);
    if (over)
        lull__object_recycle(self, LULL__SOCKETS, &socket->object);
}

static void on_message(lull__worker *self, lull__message *message)
{
    lull__socket *socket = LULL_CONTAINER(message, lull__socket, message);
    lull__acquire(self, &socket->object.lock);
    socket->mailed = false;
    catch_up(socket->owner, socket);
}

void lull__socket_finished(lull__worker *self, lull__watch *watch, int what)
{
    lull__socket *socket = watch->owner;
    lull__acquire(self, &socket->object.lock);
    socket->submitted &= ~what;
    socket->drained_for = 0;
    if (what & LULL__DETACHED)
        socket->state = LULL__SOCKET_CLOSED;
    if (socket->state == LULL__SOCKET_OPEN)
        lull__socket_wake(self, socket, what);
    catch_up(self, socket);
}

/* ---- Any thread's side ---- */

/* Unlocks a socket whose needs may have changed, and has its owner see to them. */
static void unlock_changed(lull__worker *self, lull__socket *socket)
{
    lull__worker *owner = socket->owner;
    if (owner == self || !owner) {
        catch_up(self, socket);
        lull__host_refresh(self);
        return;
    }
    bool mail = !socket->mailed && (socket->requested || socket->state == LULL__SOCKET_CLOSING ||
                                    socket->counted != needs_polling(socket));
    socket->mailed |= mail;
    lull__object_unlock(&socket->object);
    if (mail) {
        socket->message.fn = on_message;
        lull__send(owner, &socket->message);
    }
}

/* Unlocks the socket and waits once. `*turn` is the direction in which the task was last woken, or
 * 0. A task that was woken in vain keeps its place at the front. */
static int wait_once(lull__task *task, lull__socket *socket, const lull__wait_type *type,
                     int directions, int *turn)
{
    lull__worker *self = task->worker;
    lull_case clauses[2];
    lull__wait_begin(task->worker, task, type, LULL__OPEN);
    for (int direction = LULL_READABLE; direction <= LULL_WRITABLE; direction++) {
        if (!(directions & direction))
            continue;
        lull_case *clause = &clauses[direction - 1];
        *clause = lull__case(type, lull__object_handle(&socket->object), NULL);
        clause->lull__waiter = task;
        if (direction == *turn)
            lull__list_prepend(waiters_of(socket, direction), &clause->lull__queue);
        else
            lull__list_append(waiters_of(socket, direction), &clause->lull__queue);
    }
    socket->requested |= directions & ~socket->submitted;
    if (!socket->owner)
        socket->owner = self;
    unlock_changed(self, socket);

    int status = lull__park(task, LULL__NEVER);
    *turn = task->winner ? (int)(task->winner - clauses) + 1 : 0;
    for (int direction = LULL_READABLE; direction <= LULL_WRITABLE; direction++) {
        if (directions & direction)
            lull__withdraw(task, &clauses[direction - 1]);
    }
    if (task->winner && status != LULL_OK && status != LULL_CLOSED)
        task->system_error = task->value.result;
    return lull__resumed(task, status);
}

int lull__socket_call(lull_socket handle, const lull__wait_type *type, int directions,
                      lull__socket_attempt *attempt, void *arg)
{
    lull__task *task = lull__current();
    if (!task)
        return LULL_NOT_IN_TASK;
    int status = lull__checkpoint(task, true);
    for (int turn = 0;;) {
        lull__socket *socket = lull__object_lock(task->worker, handle.lull__id);
        if (!socket)
            return status == LULL_OK ? LULL_CLOSED : status;
        if (status == LULL_OK)
            status = attempt(task->worker, socket, arg);
        if (status != LULL_PENDING) {
            /* One event wakes one task, and what that task has left is for the next. */
            lull__socket_wake(task->worker, socket, turn);
            unlock_changed(task->worker, socket);
            return status;
        }
        status = wait_once(task, socket, type, directions, &turn);
    }
}

int lull__socket_apply(lull_socket handle, lull__socket_attempt *attempt, void *arg)
{
    lull__worker *self = lull__self();
    if (!self)
        return LULL_NOT_IN_TASK;
    lull__socket *socket = lull__object_lock(self, handle.lull__id);
    if (!socket)
        return LULL_CLOSED;
    int status = attempt(self, socket, arg);
    unlock_changed(self, socket);
    return status;
}

/* ---- Closing ---- */

static void begin_closing(lull__socket *socket)
{
    lull__object_retire(&socket->object);
    socket->state = LULL__SOCKET_CLOSING;
    socket->requested = 0;
}

int lull_socket_close(lull_socket socket)
{
    static const lull__wait_type closing = {.name = "a socket to close", .external = true};
    lull__worker *self = lull__self();
    if (!self)
        return LULL_NOT_IN_TASK;
    lull__socket *record = lull__object_lock(self, socket.lull__id);
    if (!record)
        return LULL_CLOSED;
    /* The caller may go on to bind the same port, or to close a descriptor that was borrowed. The
     * owner must let go of that first, or it would let go of the next one with that number. */
    bool forwarded = record->owner && record->owner != self;
    if (forwarded && !self->current && record->native.role == LULL__ROLE_BORROWED) {
        lull__object_unlock(&record->object);
        return LULL_NOT_IN_TASK;
    }
    begin_closing(record);
    lull__complete_all(self, &record->object.waiters, LULL_CLOSED, (lull__value){0});
    lull__complete_all(self, &record->writers, LULL_CLOSED, (lull__value){0});

    lull__task *waiter = forwarded ? self->current : NULL;
    lull_case clause = lull__case(&closing, socket.lull__id, NULL);
    if (waiter) {
        lull__wait_begin(waiter->worker, waiter, &closing, LULL__FIRM);
        lull__enroll(waiter, &closing, &clause);
    }
    unlock_changed(self, record);
    if (waiter)
        lull__park_firmly(waiter);
    return LULL_OK;
}

/* Any waiter has been abandoned, and must not be woken. */
static void close_leftover(lull__object *object, void *home)
{
    lull__socket *socket = (lull__socket *)object;
    lull__list_init(&object->waiters);
    lull__list_init(&socket->writers);
    if (socket->state == LULL__SOCKET_OPEN)
        begin_closing(socket);
    catch_up(socket->owner ? socket->owner : home, socket);
}

/* A watch must outlive the kernel's hold on it. */
static void finish_detaching(lull__worker *worker)
{
    do
        lull__finish_io(worker);
    while (worker->io_waits > 0 &&
           lull__backend_wait(worker->backend, INT64_MAX, &worker->finished) == LULL_OK);
}

void lull__sockets_close(lull__run *run)
{
    lull__slots_each(&run->slots[LULL__SOCKETS], close_leftover, &run->home);
    for (lull__worker *worker = &run->home; worker; worker = worker->next)
        finish_detaching(worker);
}

int lull_system_error(void)
{
    lull__worker *self = lull__self();
    return self ? *lull__system_error(self) : 0;
}
