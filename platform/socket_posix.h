/* platform/socket_system.h for POSIX. */
#ifndef LULL_PLATFORM_SOCKET_POSIX_H
#define LULL_PLATFORM_SOCKET_POSIX_H

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef int lull__bsd;
typedef size_t lull__bsd_size;

#define LULL__BSD_NONE (-1)

enum {
    LULL__BSD_UNSUPPORTED = EOPNOTSUPP,
    LULL__BSD_QUIET = MSG_NOSIGNAL,
    LULL__BSD_END_WRITING = SHUT_WR,
    LULL__BSD_MOST_BYTES = 1 << 30 /* macOS refuses a size above INT_MAX */
};

/* socketpair, for sockets like those of lull__bsd_socket. */
int lull__bsd_pair(lull__bsd pair[2]);

#endif
