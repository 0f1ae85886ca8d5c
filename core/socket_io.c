/* What can be done with an open socket. */
#include "core/address.h"
#include "core/socket.h"

static const lull__wait_type reading = {.name = "bytes on a socket", .external = true};
static const lull__wait_type writing = {.name = "room on a socket", .external = true};

/* The arguments of a call that moves bytes. */
typedef struct transfer {
    void *buffer;
    size_t size, count;
    lull_address *peer;
} transfer;

static int move_bytes(lull_socket socket, int direction, lull__socket_attempt *attempt,
                      transfer *bytes, size_t *count)
{
    const lull__wait_type *type = direction == LULL_READABLE ? &reading : &writing;
    int status = LULL_INVALID;
    if (bytes->buffer || bytes->size == 0)
        status = lull__socket_call(socket, type, direction, attempt, bytes);
    if (count)
        *count = bytes->count;
    return status;
}

/* ---- Streams ---- */

/* Linux tells one call of a reset, and shows later reads a clean end that the peer never sent. */
static int stream_noted(lull__worker *self, lull__socket *socket, int status)
{
    if (status == LULL_RESET || status == LULL_UNREACHABLE)
        socket->broken = status;
    return lull__noted(self, status);
}

/* Not 0, and the same for as long as no task of this worker suspends. */
static int64_t this_turn(const lull__worker *self)
{
    return lull__load64(&self->counters.switches) + 1;
}

enum { DRY_READS_TO_TRUST = 3, DRY_READS_PER_CHECK = 64 };

/* On a connection of requests and replies, a read straight after a short one finds nothing. Once
 * that is the habit, waiting first saves one system call in three. */
static int attempt_read(lull__worker *self, lull__socket *socket, void *arg)
{
    transfer *bytes = arg;
    if (socket->native.role != LULL__ROLE_STREAM || bytes->size == 0)
        return LULL_INVALID;
    bool foresees = socket->own_tcp && socket->owner == self;
    bool drained = foresees && socket->drained_for == this_turn(self);
    socket->drained_for = 0;
    if (drained && ++socket->dry_reads > DRY_READS_TO_TRUST &&
        socket->dry_reads % DRY_READS_PER_CHECK)
        return LULL_PENDING;
    int status = lull__native_read(&socket->native, bytes->buffer, bytes->size, &bytes->count);
    if (drained && status != LULL_PENDING)
        socket->dry_reads = 0;
    if (status != LULL_OK)
        return stream_noted(self, socket, status);
    if (bytes->count == 0)
        return socket->broken;
    if (foresees && bytes->count < bytes->size)
        socket->drained_for = this_turn(self);
    return LULL_OK;
}

static int attempt_write(lull__worker *self, lull__socket *socket, void *arg)
{
    transfer *bytes = arg;
    if (socket->native.role != LULL__ROLE_STREAM)
        return LULL_INVALID;
    if (socket->shut_down)
        return LULL_RESET;
    if (bytes->size == 0)
        return LULL_OK;
    int status = lull__native_write(&socket->native, bytes->buffer, bytes->size, &bytes->count);
    return stream_noted(self, socket, status);
}

int lull_socket_read(lull_socket socket, void *buffer, size_t size, size_t *count)
{
    transfer bytes = {.buffer = buffer, .size = size};
    return move_bytes(socket, LULL_READABLE, attempt_read, &bytes, count);
}

int lull_socket_write(lull_socket socket, const void *buffer, size_t size, size_t *count)
{
    transfer bytes = {.buffer = (void *)buffer, .size = size};
    return move_bytes(socket, LULL_WRITABLE, attempt_write, &bytes, count);
}

int lull_socket_write_all(lull_socket socket, const void *buffer, size_t size, size_t *count)
{
    size_t total = 0;
    int status = lull_socket_write(socket, buffer, size, &total);
    for (size_t part = 0; status == LULL_OK && total < size; total += part)
        status = lull_socket_write(socket, (const char *)buffer + total, size - total, &part);
    if (count)
        *count = total;
    return status;
}

static int shut_down(lull__worker *self, lull__socket *socket, void *arg)
{
    (void)arg;
    if (socket->native.role != LULL__ROLE_STREAM)
        return LULL_INVALID;
    if (socket->shut_down)
        return LULL_OK;
    int status = lull__noted(self, lull__native_shutdown(&socket->native));
    socket->shut_down = status == LULL_OK;
    lull__socket_wake(self, socket, LULL_WRITABLE);
    return status;
}

int lull_socket_shutdown(lull_socket socket)
{
    return lull__socket_apply(socket, shut_down, NULL);
}

/* ---- Datagrams ---- */

/* An IPv6 socket reaches IPv4 peers too. */
static bool can_reach(const lull__socket *socket, const lull_address *peer)
{
    lull_family own = socket->native.family;
    return !peer || !own || peer->family == own || (own == LULL_IPV6 && peer->family == LULL_IPV4);
}

static int attempt_send(lull__worker *self, lull__socket *socket, void *arg)
{
    const transfer *bytes = arg;
    if (socket->native.role != LULL__ROLE_DATAGRAM || !can_reach(socket, bytes->peer))
        return LULL_INVALID;
    return lull__noted(self,
                       lull__native_send(&socket->native, bytes->buffer, bytes->size, bytes->peer));
}

static int attempt_receive(lull__worker *self, lull__socket *socket, void *arg)
{
    transfer *bytes = arg;
    if (socket->native.role != LULL__ROLE_DATAGRAM)
        return LULL_INVALID;
    return lull__noted(self, lull__native_receive(&socket->native, bytes->buffer, bytes->size,
                                                  &bytes->count, bytes->peer));
}

int lull_socket_send_to(lull_socket socket, const void *buffer, size_t size,
                        const lull_address *peer)
{
    transfer bytes = {.buffer = (void *)buffer, .size = size, .peer = (lull_address *)peer};
    int status = peer ? lull__address_check(peer) : LULL_OK;
    return status ? status : move_bytes(socket, LULL_WRITABLE, attempt_send, &bytes, NULL);
}

int lull_socket_receive_from(lull_socket socket, void *buffer, size_t size, size_t *count,
                             lull_address *peer)
{
    lull_address unwanted;
    transfer bytes = {.buffer = buffer, .size = size, .peer = peer ? peer : &unwanted};
    return move_bytes(socket, LULL_READABLE, attempt_receive, &bytes, count);
}

/* ---- Readiness ---- */

typedef struct readiness {
    int wanted, ready;
} readiness;

/* Asks the system each time: another library may have read or written since the last event. */
static int attempt_poll(lull__worker *self, lull__socket *socket, void *arg)
{
    readiness *state = arg;
    socket->drained_for = 0;
    return lull__noted(self,
                       lull__native_poll(socket->native.descriptor, state->wanted, &state->ready));
}

int lull__socket_wait(lull_socket handle, const lull__wait_type *type, int wanted, int *ready)
{
    readiness state = {.wanted = wanted};
    int status = LULL_INVALID;
    if (wanted > 0 && wanted <= (LULL_READABLE | LULL_WRITABLE))
        status = lull__socket_call(handle, type, wanted, attempt_poll, &state);
    if (ready)
        *ready = state.ready;
    return status;
}

int lull_socket_wait(lull_socket socket, int wanted, int *ready)
{
    static const lull__wait_type type = {.name = "a socket to be ready", .external = true};
    return lull__socket_wait(socket, &type, wanted, ready);
}

/* ---- Questions ---- */

static int local_address(lull__worker *self, lull__socket *socket, void *address)
{
    return lull__noted(self, lull__native_local_address(&socket->native, address));
}

static int peer_address(lull__worker *self, lull__socket *socket, void *address)
{
    if (socket->native.role == LULL__ROLE_LISTENER)
        return LULL_INVALID;
    return lull__noted(self, lull__native_peer_address(&socket->native, address));
}

static int descriptor_of(lull__worker *self, lull__socket *socket, void *descriptor)
{
    (void)self;
    if (descriptor)
        *(lull_descriptor *)descriptor = socket->native.descriptor;
    return LULL_OK;
}

int lull_socket_local_address(lull_socket socket, lull_address *address)
{
    lull_address unwanted;
    return lull__socket_apply(socket, local_address, address ? address : &unwanted);
}

int lull_socket_peer_address(lull_socket socket, lull_address *address)
{
    lull_address unwanted;
    return lull__socket_apply(socket, peer_address, address ? address : &unwanted);
}

int lull_socket_descriptor(lull_socket socket, lull_descriptor *descriptor)
{
    return lull__socket_apply(socket, descriptor_of, descriptor);
}
