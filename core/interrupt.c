/* Waiting for a request to end the process. The platform turns one into a readable socket. */
#include "platform/interrupt.h"
#include "core/socket.h"

int lull_wait_for_interrupt(void)
{
    static const lull__wait_type type = {.name = "an interrupt", .external = true};
    lull__task *task = lull__current();
    int status = task ? lull__checkpoint(task, false) : LULL_NOT_IN_TASK;
    if (status != LULL_OK)
        return status;
    lull__worker *self = task->worker;
    lull__socket *socket = lull__socket_new(self);
    if (!socket)
        return LULL_NO_MEMORY;

    lull__interrupt_watch watch = {0};
    lull_socket handle;
    status = lull__noted(self, lull__interrupt_watch_begin(&watch));
    socket->native = (lull__native){.descriptor = watch.descriptor, .role = LULL__ROLE_STREAM};
    if (lull__socket_publish(self, socket, status, &handle) != LULL_OK)
        return status;
    status = lull__socket_wait(handle, &type, LULL_READABLE, NULL);
    lull__interrupt_watch_end(&watch);
    lull_socket_close(handle);
    /* No other handler has seen the request, so it is reported even to a cancelled task (C4). */
    return watch.requested ? LULL_OK : status;
}
