/* Waiting for a request to end the process. The platform turns one into a readable socket. */
#include "platform/interrupt.h"
#include "core/io.h"
#include "core/socket.h"

/* It lies on the waiting task's stack. */
typedef struct vigil {
    lull__link link; /* in the run's list, under its lock */
    lull__interrupt_watch watch;
} vigil;

static int keep_vigil(lull__task *task, vigil *own, lull_socket socket)
{
    static const lull__wait_type type = {.name = "an interrupt", .external = true};
    lull__run *run = task->worker->run;
    lull__acquire(task->worker, &run->lock);
    lull__list_append(&run->vigils, &own->link);
    lull__release(&run->lock);
    int status = lull__socket_wait(socket, &type, LULL_READABLE, NULL);
    lull__acquire(task->worker, &run->lock);
    lull__list_remove(&own->link);
    lull__release(&run->lock);
    return status;
}

int lull_wait_for_interrupt(void)
{
    lull__task *task = lull__current();
    int status = task ? lull__checkpoint(task, false) : LULL_NOT_IN_TASK;
    if (status != LULL_OK)
        return status;
    lull__worker *self = task->worker;
    lull__socket *socket = lull__socket_new(self);
    if (!socket)
        return LULL_NO_MEMORY;

    vigil own = {0};
    lull_socket handle;
    status = lull__noted(self, lull__interrupt_watch_begin(&own.watch));
    socket->native = (lull__native){.descriptor = own.watch.descriptor, .role = LULL__ROLE_STREAM};
    if (lull__socket_publish(self, socket, status, &handle) != LULL_OK)
        return status;
    status = keep_vigil(task, &own, handle);
    lull__interrupt_watch_end(&own.watch);
    lull_socket_close(handle);
    /* No other handler has seen the request, so it is reported even to a cancelled task (C4). */
    return own.watch.requested ? LULL_OK : status;
}

void lull__interrupts_close(lull__run *run)
{
    while (!lull__list_empty(&run->vigils))
        lull__interrupt_watch_end(
            &LULL_CONTAINER(lull__list_take(&run->vigils), vigil, link)->watch);
}
