/* Making sockets on macOS, which can set their flags only afterwards. */
#include "platform/socket_system.h"

#include <errno.h>
#include <unistd.h>

static void close_keeping_errno(lull__bsd socket)
{
    int code = errno;
    (void)close(socket);
    errno = code;
}

static lull__bsd prepared(lull__bsd socket)
{
    if (socket == LULL__BSD_NONE || lull__bsd_prepare(socket) == 0)
        return socket;
    close_keeping_errno(socket);
    return LULL__BSD_NONE;
}

lull__bsd lull__bsd_socket(int domain, int type)
{
    return prepared(socket(domain, type, 0));
}

lull__bsd lull__bsd_accept(lull__bsd listener, lull__sockaddr *peer)
{
    return prepared(accept(listener, &peer->as.any, &peer->size));
}

int lull__bsd_pair(lull__bsd pair[2])
{
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0)
        return -1;
    if (lull__bsd_prepare(pair[0]) == 0 && lull__bsd_prepare(pair[1]) == 0)
        return 0;
    close_keeping_errno(pair[0]);
    close_keeping_errno(pair[1]);
    return -1;
}
