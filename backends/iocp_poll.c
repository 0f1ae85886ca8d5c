/* Waits for a socket to be ready, by an overlapped poll request to AFD, the driver behind Winsock.
 *
 * The request is made on a handle of our own, so the socket never joins the port and may be another
 * library's. A request completes once, and reports the socket's state rather than a change in it.
 * The driver confuses two requests for one socket, so a watch has at most one: to add a direction
 * it cancels the request, and asks for both when that has come back.
 */
#include "backends/iocp.h"

#define POLL_REQUEST 0x00012024UL /* IOCTL_AFD_POLL */
#define BASE_HANDLE 0x48000022UL  /* SIO_BASE_HANDLE */
#define POLL_HANDLE 0x4800001DUL  /* SIO_BSP_HANDLE_POLL */
#define CANCELLED 0xC0000120UL    /* STATUS_CANCELLED */

enum {
    EVENTS_READABLE = 0x001 | 0x008 | 0x080, /* data, the end of the stream, a connection */
    EVENTS_WRITABLE = 0x004,
    EVENTS_BROKEN = 0x010 | 0x020 | 0x100 /* a reset, a local close, a failed connect */
};

enum {
    WATCHES_PER_POLLER = 256, /* cancelling searches all the requests on a handle */
    MOST_PROVIDERS = 16
};

/* The driver's AFD_POLL_INFO, for one socket. It is both the question and the answer. */
typedef struct poll_request {
    int64_t timeout;
    ULONG count, exclusive;
    SOCKET socket;
    ULONG events;
    LONG status;
} poll_request;

typedef struct poll_watch {
    lull__watch watch;
    OVERLAPPED overlapped; /* the kernel's, with `request`, while `in_flight` */
    poll_request request;
    lull__poller *poller; /* NULL until the first wait */
    SOCKET base;
    int wanted; /* the directions waited for, or LULL__DETACHED */
    bool in_flight;
} poll_watch;

size_t lull__watch_size(void)
{
    return sizeof(poll_watch);
}

static bool ask_for_socket(SOCKET socket, DWORD question, SOCKET *answer)
{
    DWORD size;
    return WSAIoctl(socket, question, NULL, 0, answer, sizeof *answer, &size, NULL, NULL) == 0;
}

/* The driver knows only the socket beneath any layered providers. Some of those refuse to name it,
 * but must still name the layer below them, or WSAPoll would not work. */
static int find_base(SOCKET socket, SOCKET *base)
{
    for (int layer = 0; layer < MOST_PROVIDERS; layer++) {
        if (ask_for_socket(socket, BASE_HANDLE, base))
            return LULL_OK;
        if (WSAGetLastError() == WSAENOTSOCK)
            return lull__last_failure();
        SOCKET below;
        if (!ask_for_socket(socket, POLL_HANDLE, &below) || below == socket)
            break;
        socket = below;
    }
    return lull__system_failure(WSAEOPNOTSUPP);
}

static int open_poller(lull__poller *poller, HANDLE port)
{
    HANDLE handle = CreateFileW(L"\\\\.\\GLOBALROOT\\Device\\Afd\\lull", SYNCHRONIZE,
                                FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING,
                                FILE_FLAG_OVERLAPPED, NULL);
    if (handle == INVALID_HANDLE_VALUE)
        return lull__last_failure();
    if (!CreateIoCompletionPort(handle, port, LULL__KEY_POLL, 0)) {
        int status = lull__last_failure();
        CloseHandle(handle);
        return status;
    }
    poller->handle = handle;
    return LULL_OK;
}

void lull__pollers_close(lull__backend *backend)
{
    for (size_t i = 0; i < LULL__POLLERS && backend->pollers[i].handle; i++)
        CloseHandle(backend->pollers[i].handle);
}

/* The first that has room, or else the least crowded. */
static lull__poller *choose_poller(lull__backend *backend)
{
    lull__poller *best = backend->pollers;
    for (size_t i = 1; i < LULL__POLLERS && best->watches >= WATCHES_PER_POLLER; i++) {
        if (backend->pollers[i].watches < best->watches)
            best = &backend->pollers[i];
    }
    return best;
}

static int attach(lull__backend *backend, poll_watch *self)
{
    lull__poller *poller = choose_poller(backend);
    int status = find_base((SOCKET)self->watch.descriptor, &self->base);
    if (status == LULL_OK && !poller->handle)
        status = open_poller(poller, backend->port);
    if (status == LULL_OK) {
        self->poller = poller;
        poller->watches++;
    }
    return status;
}

/* On success a packet will come, even if the request has completed at once. */
static int send_request(poll_watch *self, int directions)
{
    ULONG events = EVENTS_BROKEN | (directions & LULL_READABLE ? EVENTS_READABLE : 0) |
                   (directions & LULL_WRITABLE ? EVENTS_WRITABLE : 0);
    self->overlapped = (OVERLAPPED){.Internal = 0};
    self->request =
        (poll_request){.timeout = INT64_MAX, .count = 1, .socket = self->base, .events = events};
    if (!DeviceIoControl(self->poller->handle, POLL_REQUEST, &self->request, sizeof self->request,
                         &self->request, sizeof self->request, NULL, &self->overlapped) &&
        GetLastError() != ERROR_IO_PENDING)
        return lull__last_failure();
    self->in_flight = true;
    return LULL_OK;
}

/* This finds nothing if the request has completed. Its packet comes either way. */
static void cancel_request(poll_watch *self)
{
    CancelIoEx(self->poller->handle, &self->overlapped);
}

int lull__backend_submit(lull__backend *backend, lull__watch *watch, int direction)
{
    poll_watch *self = (poll_watch *)watch;
    int status = self->poller ? LULL_OK : attach(backend, self);
    if (status != LULL_OK)
        return status;
    if (self->in_flight)
        cancel_request(self);
    else
        status = send_request(self, direction);
    if (status != LULL_OK)
        return status;
    self->wanted |= direction;
    return LULL_PENDING;
}

int lull__backend_detach(lull__backend *backend, lull__watch *watch)
{
    (void)backend;
    poll_watch *self = (poll_watch *)watch;
    if (!self->poller)
        return LULL_OK;
    self->poller->watches--;
    if (!self->in_flight)
        return LULL_OK;
    self->wanted = LULL__DETACHED;
    cancel_request(self);
    return LULL_PENDING;
}

static int ready_directions(const poll_watch *self)
{
    ULONG status = (ULONG)self->overlapped.Internal;
    if (status == CANCELLED)
        return 0;
    ULONG events = self->request.count ? self->request.events : 0;
    if (status != 0 || events & EVENTS_BROKEN)
        return LULL_READABLE | LULL_WRITABLE;
    return (events & EVENTS_READABLE ? LULL_READABLE : 0) |
           (events & EVENTS_WRITABLE ? LULL_WRITABLE : 0);
}

void lull__poll_completed(OVERLAPPED *overlapped, lull__finished *finished)
{
    poll_watch *self = (poll_watch *)((char *)overlapped - offsetof(poll_watch, overlapped));
    self->in_flight = false;
    int done = self->wanted & (LULL__DETACHED | ready_directions(self));
    int left = self->wanted & ~done;
    /* If the rest cannot be asked for, their next submit will meet the failure and report it. */
    if (left && send_request(self, left) != LULL_OK)
        done |= left;
    self->wanted &= ~done;
    if (done)
        lull__watch_finish(finished, &self->watch, done);
}
