/* The socket calls that POSIX and Winsock have in common. */
#include "platform/socket_system.h"

#include <limits.h>

static lull__bsd socket_of(const lull__native *native)
{
    return (lull__bsd)native->descriptor;
}

static int status_of(int result)
{
    return result == 0 ? LULL_OK : lull__bsd_failure();
}

int lull__bsd_set(lull__bsd socket, int level, int option, int value)
{
    return status_of(setsockopt(socket, level, option, (const char *)&value, sizeof value));
}

static int get_option(const lull__native *native, int option, int *value)
{
    socklen_t size = sizeof *value;
    return status_of(getsockopt(socket_of(native), SOL_SOCKET, option, (char *)value, &size));
}

static int set_options(const lull__native *native, const lull_socket_options *options)
{
    bool datagram = native->role == LULL__ROLE_DATAGRAM;
    bool tcp = !datagram && native->family != LULL_UNIX;
    const struct {
        bool wanted;
        int level, option, value;
    } settings[] = {
        {tcp && !options->delay, IPPROTO_TCP, TCP_NODELAY, 1},
        {tcp && options->keep_alive, SOL_SOCKET, SO_KEEPALIVE, 1},
        /* Always set, since the systems' defaults differ. */
        {native->family == LULL_IPV6, IPPROTO_IPV6, IPV6_V6ONLY, options->ipv6_only},
        {datagram && options->broadcast, SOL_SOCKET, SO_BROADCAST, 1},
        {options->send_buffer > 0, SOL_SOCKET, SO_SNDBUF, options->send_buffer},
        {options->receive_buffer > 0, SOL_SOCKET, SO_RCVBUF, options->receive_buffer},
    };
    int status = LULL_OK;
    for (size_t i = 0; status == LULL_OK && i < sizeof settings / sizeof settings[0]; i++) {
        if (settings[i].wanted)
            status = lull__bsd_set(socket_of(native), settings[i].level, settings[i].option,
                                   settings[i].value);
    }
    return status;
}

static int take_up_role(const lull__native *native, const lull_address *address, int backlog)
{
    lull__sockaddr raw = lull__sockaddr_from(address, native->family);
    if (native->role == LULL__ROLE_STREAM)
        return lull__bsd_connect(socket_of(native), &raw);
    int status = status_of(bind(socket_of(native), &raw.as.any, raw.size));
    if (status != LULL_OK || native->role == LULL__ROLE_DATAGRAM)
        return status;
    /* Each system cuts this to its own limit, which may be above the header's SOMAXCONN. */
    return status_of(listen(socket_of(native), backlog > 0 ? backlog : INT_MAX));
}

int lull__native_open(lull__native *native, const lull_socket_options *options,
                      const lull_address *address)
{
    static const int domains[] = {
        [LULL_IPV4] = AF_INET, [LULL_IPV6] = AF_INET6, [LULL_UNIX] = AF_UNIX};
    int status = lull__bsd_start();
    if (status != LULL_OK)
        return status;
    int type = native->role == LULL__ROLE_DATAGRAM ? SOCK_DGRAM : SOCK_STREAM;
    lull__bsd made = lull__bsd_socket(domains[address->family], type);
    if (made == LULL__BSD_NONE)
        return lull__bsd_failure();
    native->descriptor = (lull_descriptor)made;
    native->family = address->family;
    status = set_options(native, options);
    if (status == LULL_OK)
        status = lull__bsd_tune(native, options, address);
    if (status == LULL_OK)
        status = take_up_role(native, address, options->backlog);
    if (status != LULL_OK)
        lull__native_close(native->descriptor);
    return status;
}

int lull__native_connected(const lull__native *native)
{
    int ready = 0;
    int code = 0;
    int status = lull__native_poll(native->descriptor, LULL_READABLE | LULL_WRITABLE, &ready);
    /* A failure makes a socket readable, so one that is only writable need not be asked. */
    if (status == LULL_OK && ready != LULL_WRITABLE)
        status = get_option(native, SO_ERROR, &code);
    return code == 0 ? status : lull__bsd_status(code);
}

int lull__native_accept(const lull__native *listener, lull__native *connection, lull_address *peer)
{
    do {
        lull__sockaddr raw = lull__sockaddr_empty();
        lull__bsd made = lull__bsd_accept(socket_of(listener), &raw);
        if (made != LULL__BSD_NONE) {
            *connection =
                (lull__native){(lull_descriptor)made, LULL__ROLE_STREAM, listener->family};
            (void)lull__sockaddr_to(&raw, peer);
            return LULL_OK;
        }
    } while (lull__bsd_accept_again());
    return lull__bsd_failure();
}

static lull_family family_of(const lull__native *native)
{
    lull__sockaddr raw = lull__sockaddr_empty();
    if (getsockname(socket_of(native), &raw.as.any, &raw.size) != 0)
        return 0;
    if (raw.as.any.sa_family == AF_INET)
        return LULL_IPV4;
    if (raw.as.any.sa_family == AF_INET6)
        return LULL_IPV6;
    return raw.as.any.sa_family == AF_UNIX ? LULL_UNIX : 0;
}

int lull__native_adopt(lull__native *native)
{
    int type = 0;
    int status = lull__native_borrow(native);
    if (status == LULL_OK)
        status = get_option(native, SO_TYPE, &type);
    if (status != LULL_OK)
        return status;
    if (type != SOCK_STREAM && type != SOCK_DGRAM)
        return lull__system_failure(LULL__BSD_UNSUPPORTED);
    /* A listener passes for a stream, since macOS does not answer SO_ACCEPTCONN. */
    native->role = type == SOCK_DGRAM ? LULL__ROLE_DATAGRAM : LULL__ROLE_STREAM;
    native->family = family_of(native);
    return status_of(lull__bsd_prepare(socket_of(native)));
}

static lull__bsd_size at_most_one_call(size_t size)
{
    return (lull__bsd_size)(size < LULL__BSD_MOST_BYTES ? size : LULL__BSD_MOST_BYTES);
}

static int store_count(ptrdiff_t result, size_t *count)
{
    if (result < 0)
        return lull__bsd_failure();
    *count = (size_t)result;
    return LULL_OK;
}

int lull__native_read(const lull__native *native, void *buffer, size_t size, size_t *count)
{
    return store_count(recv(socket_of(native), buffer, at_most_one_call(size), 0), count);
}

int lull__native_write(const lull__native *native, const void *buffer, size_t size, size_t *count)
{
    return store_count(send(socket_of(native), buffer, at_most_one_call(size), LULL__BSD_QUIET),
                       count);
}

int lull__native_shutdown(const lull__native *native)
{
    return status_of(shutdown(socket_of(native), LULL__BSD_END_WRITING));
}

int lull__native_send(const lull__native *native, const void *buffer, size_t size,
                      const lull_address *peer)
{
    size_t count = 0;
    if (!peer)
        return lull__native_write(native, buffer, size, &count);
    lull__sockaddr raw = lull__sockaddr_from(peer, native->family);
    return store_count(sendto(socket_of(native), buffer, at_most_one_call(size), LULL__BSD_QUIET,
                              &raw.as.any, raw.size),
                       &count);
}

int lull__native_receive(const lull__native *native, void *buffer, size_t size, size_t *count,
                         lull_address *peer)
{
    lull__sockaddr raw = lull__sockaddr_empty();
    int status =
        lull__bsd_receive(socket_of(native), buffer, (size_t)at_most_one_call(size), count, &raw);
    if (status == LULL_OK || status == LULL_TOO_LARGE)
        (void)lull__sockaddr_to(&raw, peer);
    return status;
}

int lull__native_local_address(const lull__native *native, lull_address *address)
{
    lull__sockaddr raw = lull__sockaddr_empty();
    int status = status_of(getsockname(socket_of(native), &raw.as.any, &raw.size));
    return status == LULL_OK ? lull__sockaddr_to(&raw, address) : status;
}

int lull__native_peer_address(const lull__native *native, lull_address *address)
{
    lull__sockaddr raw = lull__sockaddr_empty();
    int status = status_of(getpeername(socket_of(native), &raw.as.any, &raw.size));
    return status == LULL_OK ? lull__sockaddr_to(&raw, address) : status;
}
