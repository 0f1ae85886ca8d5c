/* The ways to come by a socket. */
#include "core/address.h"
#include "core/socket.h"

/* How long accept takes to report a shortage, so that a loop around it does not spin. */
#define SHORTAGE_PAUSE LULL_MS(10)

enum { MOST_ADDRESSES = 32 };

/* Zeroes the handle, so that it is stale after any failure. */
static int check_place(lull_socket *handle)
{
    if (!handle)
        return LULL_INVALID;
    *handle = (lull_socket){{0}};
    return lull__self() ? LULL_OK : LULL_NOT_IN_TASK;
}

static int check_opening(const lull_socket_options *options, lull_socket *handle,
                         const lull_address *address)
{
    int status = check_place(handle);
    if (status != LULL_OK)
        return status;
    if (options &&
        (options->send_buffer < 0 || options->receive_buffer < 0 || options->backlog < 0))
        return LULL_INVALID;
    return lull__address_check(address);
}

static int open_checked(const lull_socket_options *options, lull_socket *handle,
                        const lull_address *address, lull__socket_role role)
{
    static const lull_socket_options defaults = {0};
    lull__worker *self = lull__self();
    lull__socket *socket = lull__socket_new(self);
    if (!socket)
        return LULL_NO_MEMORY;
    socket->native.role = role;
    socket->own_tcp = role != LULL__ROLE_DATAGRAM && address->family != LULL_UNIX;
    int status = lull__native_open(&socket->native, options ? options : &defaults, address);
    return lull__socket_publish(self, socket, lull__noted(self, status), handle);
}

int lull_listen(const lull_socket_options *options, lull_socket *listener,
                const lull_address *address)
{
    int status = check_opening(options, listener, address);
    return status ? status : open_checked(options, listener, address, LULL__ROLE_LISTENER);
}

int lull_bind_udp(const lull_socket_options *options, lull_socket *socket,
                  const lull_address *address)
{
    int status = check_opening(options, socket, address);
    if (status == LULL_OK && address->family == LULL_UNIX)
        return LULL_UNSUPPORTED;
    return status ? status : open_checked(options, socket, address, LULL__ROLE_DATAGRAM);
}

static int wrap(lull_socket *handle, lull_descriptor descriptor, bool adopt)
{
    int status = check_place(handle);
    if (status != LULL_OK)
        return status;
    lull__worker *self = lull__self();
    lull__socket *socket = lull__socket_new(self);
    if (!socket)
        return LULL_NO_MEMORY;
    socket->native = (lull__native){.descriptor = descriptor, .role = LULL__ROLE_BORROWED};
    status = adopt ? lull__native_adopt(&socket->native) : lull__native_borrow(&socket->native);
    return lull__socket_publish(self, socket, lull__noted(self, status), handle);
}

int lull_socket_adopt(lull_socket *socket, lull_descriptor descriptor)
{
    return wrap(socket, descriptor, true);
}

int lull_socket_borrow(lull_socket *socket, lull_descriptor descriptor)
{
    return wrap(socket, descriptor, false);
}

/* ---- Accepting ---- */

typedef struct arrival {
    lull_socket *connection;
    lull_address *peer;
} arrival;

/* The socket is made first, so that a lack of memory leaves the connection in the queue. */
static int attempt_accept(lull__worker *self, lull__socket *listener, void *arg)
{
    const arrival *places = arg;
    if (listener->native.role != LULL__ROLE_LISTENER && listener->native.role != LULL__ROLE_STREAM)
        return LULL_INVALID;
    lull__socket *socket = lull__socket_new(self);
    if (!socket)
        return LULL_NO_MEMORY;
    socket->own_tcp = listener->own_tcp;
    int status = lull__native_accept(&listener->native, &socket->native, places->peer);
    return lull__socket_publish(self, socket, lull__noted(self, status), places->connection);
}

int lull_socket_accept(lull_socket listener, lull_socket *connection, lull_address *peer)
{
    static const lull__wait_type type = {.name = "a connection to accept", .external = true};
    lull_address unwanted;
    arrival places = {connection, peer ? peer : &unwanted};
    int status = check_place(connection);
    if (status == LULL_OK)
        status = lull__socket_call(listener, &type, LULL_READABLE, attempt_accept, &places);
    if (status != LULL_NO_DESCRIPTORS && status != LULL_NO_MEMORY)
        return status;
    int interruption = lull_sleep(SHORTAGE_PAUSE);
    return interruption ? interruption : status;
}

/* ---- Connecting ---- */

static int attempt_connect(lull__worker *self, lull__socket *socket, void *arg)
{
    (void)arg;
    return lull__noted(self, lull__native_connected(&socket->native));
}

static bool is_interruption(int status)
{
    return status == LULL_CANCELLED || status == LULL_TIMED_OUT;
}

int lull_connect(const lull_socket_options *options, lull_socket *socket,
                 const lull_address *address)
{
    static const lull__wait_type type = {.name = "a socket to connect", .external = true};
    lull__task *task = lull__current();
    int status = check_opening(options, socket, address);
    if (status == LULL_OK)
        status = task ? lull__checkpoint(task, true) : LULL_NOT_IN_TASK;
    if (status == LULL_OK)
        status = open_checked(options, socket, address, LULL__ROLE_STREAM);
    if (status != LULL_OK)
        return status;
    status = lull__socket_call(*socket, &type, LULL_WRITABLE, attempt_connect, NULL);
    /* The peer has seen a connection that was made meanwhile, so it is reported (C4). */
    if (is_interruption(status) && lull__socket_apply(*socket, attempt_connect, NULL) == LULL_OK)
        return LULL_OK;
    if (status != LULL_OK)
        lull_socket_close(*socket);
    return status;
}

int lull_connect_host(const lull_socket_options *options, lull_socket *socket, const char *host,
                      int port)
{
    lull_address addresses[MOST_ADDRESSES];
    size_t count = 0;
    int status = check_place(socket);
    if (status == LULL_OK)
        status = lull_resolve(host, port, addresses, MOST_ADDRESSES, &count);
    for (size_t i = 0; i < count; i++) {
        status = lull_connect(options, socket, &addresses[i]);
        if (status == LULL_OK || is_interruption(status))
            break;
    }
    return status;
}
