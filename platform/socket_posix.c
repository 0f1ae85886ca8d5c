/* The socket calls of POSIX that Winsock does otherwise. None blocks, so none sees EINTR. */
#include "platform/socket_system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

int lull__bsd_start(void)
{
    return LULL_OK;
}

int lull__bsd_status(int code)
{
    return code == EAGAIN ? LULL_PENDING : lull__system_failure(code);
}

int lull__bsd_failure(void)
{
    return lull__bsd_status(errno);
}

int lull__bsd_lookup_status(int result)
{
    if (result == EAI_SYSTEM)
        return lull__system_failure(errno);
    (void)lull__system_failure(result);
    return result == EAI_MEMORY ? LULL_NO_MEMORY : LULL_UNKNOWN_NAME;
}

int lull__bsd_prepare(lull__bsd socket)
{
    int flags = fcntl(socket, F_GETFL);
    if (flags < 0 || fcntl(socket, F_SETFL, flags | O_NONBLOCK) != 0)
        return -1;
    return fcntl(socket, F_SETFD, FD_CLOEXEC);
}

bool lull__bsd_accept_again(void)
{
    /* Linux also hands accept the network errors of the connection that it took. */
    return errno == ECONNABORTED || errno == EPROTO || errno == ENETDOWN || errno == ENETUNREACH ||
           errno == EHOSTUNREACH;
}

int lull__bsd_tune(const lull__native *native, const lull_socket_options *options,
                   const lull_address *address)
{
    lull__bsd socket = (lull__bsd)native->descriptor;
    int status = LULL_OK;
    if (address->family == LULL_UNIX)
        return status;
    /* A restarted server gets its port back while its old connections are still closing. */
    if (native->role == LULL__ROLE_LISTENER)
        status = lull__bsd_set(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    if (status == LULL_OK && options->reuse_port)
        status = lull__bsd_set(socket, SOL_SOCKET, SO_REUSEPORT, 1);
    return status;
}

int lull__bsd_connect(lull__bsd socket, const lull__sockaddr *peer)
{
    if (connect(socket, &peer->as.any, peer->size) == 0 || errno == EINPROGRESS)
        return LULL_OK;
    int code = errno;
    int status = lull__system_failure(code);
    /* No such path, or a full queue, which only Linux tells apart from a refusal. */
    if (peer->as.any.sa_family == AF_UNIX && (code == ENOENT || code == EAGAIN))
        return LULL_REFUSED;
    return status;
}

int lull__bsd_receive(lull__bsd socket, void *buffer, size_t size, size_t *count,
                      lull__sockaddr *peer)
{
    struct iovec part = {.iov_base = buffer, .iov_len = size};
    struct msghdr message = {
        .msg_name = &peer->as, .msg_namelen = peer->size, .msg_iov = &part, .msg_iovlen = 1};
    ssize_t result = recvmsg(socket, &message, 0);
    if (result < 0)
        return lull__bsd_failure();
    *count = (size_t)result;
    return message.msg_flags & MSG_TRUNC ? lull__system_failure(EMSGSIZE) : LULL_OK;
}

int lull__native_borrow(const lull__native *native)
{
    struct stat about;
    if (native->descriptor < 0 || native->descriptor != (int)native->descriptor)
        return lull__system_failure(EBADF);
    if (fstat((int)native->descriptor, &about) != 0)
        return lull__bsd_failure();
    /* Each backend would make something different of these. */
    return S_ISREG(about.st_mode) || S_ISDIR(about.st_mode) ? lull__system_failure(EOPNOTSUPP)
                                                            : LULL_OK;
}

void lull__native_close(lull_descriptor descriptor)
{
    (void)close((int)descriptor);
}

int lull__native_poll(lull_descriptor descriptor, int wanted, int *ready)
{
    struct pollfd entry = {.fd = (int)descriptor};
    entry.events =
        (short)((wanted & LULL_READABLE ? POLLIN : 0) | (wanted & LULL_WRITABLE ? POLLOUT : 0));
    /* Alone among these calls, poll reports a signal even when it would not have blocked. */
    while (poll(&entry, 1, 0) < 0) {
        if (errno != EINTR)
            return lull__system_failure(errno);
    }
    if (entry.revents & POLLNVAL)
        return lull__system_failure(EBADF);
    *ready = (entry.revents & POLLIN ? LULL_READABLE : 0) |
             (entry.revents & POLLOUT ? LULL_WRITABLE : 0) |
             (entry.revents & (POLLERR | POLLHUP) ? wanted : 0);
    return *ready ? LULL_OK : LULL_PENDING;
}
