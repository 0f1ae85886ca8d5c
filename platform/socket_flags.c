/* Making sockets where their flags can be set in the same call: Linux and the BSDs. */
#include "platform/socket_system.h"

enum { FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC };

lull__bsd lull__bsd_socket(int domain, int type)
{
    return socket(domain, type | FLAGS, 0);
}

lull__bsd lull__bsd_accept(lull__bsd listener, lull__sockaddr *peer)
{
    return accept4(listener, &peer->as.any, &peer->size, FLAGS);
}

int lull__bsd_pair(lull__bsd pair[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | FLAGS, 0, pair);
}
