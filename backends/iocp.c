/* The backend for Windows: a completion port. */
#include "backends/iocp.h"

enum { PACKETS_PER_WAIT = 128 };

const char *lull_backend_name(void)
{
    return "iocp";
}

size_t lull__backend_size(void)
{
    return sizeof(lull__backend);
}

int lull__backend_open(lull__backend *backend)
{
    /* A thread that has taken a packet counts against the port's limit for as long as it runs. With
     * any real limit it could keep out the next thread to use this backend. */
    backend->port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, MAXLONG);
    if (!backend->port)
        return lull__last_failure();
    int status = lull__port_timer_open(&backend->timer, backend->port);
    if (status != LULL_OK)
        CloseHandle(backend->port);
    return status;
}

void lull__backend_close(lull__backend *backend)
{
    lull__pollers_close(backend);
    lull__port_timer_close(&backend->timer);
    CloseHandle(backend->port);
}

/* Arms the timer, and returns the timeout for the port itself. */
static DWORD prepare_timeout(lull__backend *backend, int64_t deadline)
{
    if (deadline == INT64_MAX)
        return INFINITE;
    if (deadline == 0 || deadline <= lull__clock())
        return 0;
    if (lull__port_timer_arm(&backend->timer, deadline))
        return INFINITE;
    return lull__milliseconds_until(deadline);
}

int lull__backend_wait(lull__backend *backend, int64_t deadline, lull__finished *finished)
{
    OVERLAPPED_ENTRY packets[PACKETS_PER_WAIT];
    ULONG count = 0;
    if (!GetQueuedCompletionStatusEx(backend->port, packets, PACKETS_PER_WAIT, &count,
                                     prepare_timeout(backend, deadline), FALSE))
        return GetLastError() == WAIT_TIMEOUT ? LULL_OK : lull__last_failure();
    for (ULONG i = 0; i < count; i++) {
        if (packets[i].lpCompletionKey == LULL__KEY_POLL)
            lull__poll_completed(packets[i].lpOverlapped, finished);
        else if (packets[i].lpCompletionKey == LULL__KEY_TIMER)
            lull__port_timer_fired(&backend->timer);
        else
            lull__exchange(&backend->woken, 0);
    }
    return LULL_OK;
}

void lull__backend_wake(lull__backend *backend)
{
    if (!lull__exchange(&backend->woken, 1))
        lull__port_post(backend->port, LULL__KEY_WAKE);
}

int lull__backend_descriptor(lull__backend *backend)
{
    (void)backend;
    return -1;
}

int lull__backend_join(lull__backend *backend, struct event_base *base, lull_callback_fn *step,
                       void *arg)
{
    (void)backend;
    (void)base;
    (void)step;
    (void)arg;
    return LULL_UNSUPPORTED;
}

int lull__backend_leave(lull__backend *backend, int64_t deadline)
{
    /* With no descriptor and no base, a host has nothing of ours to wait on. */
    (void)backend;
    (void)deadline;
    return LULL_OK;
}
