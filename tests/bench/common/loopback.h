/* Plain sockets on the loopback interface. */
#ifndef BENCH_LOOPBACK_H
#define BENCH_LOOPBACK_H

#include <netinet/in.h>

struct sockaddr_in loopback_address(int port);

/* A non-blocking socket on a free port. A stream listens, and its connections have TCP_NODELAY. */
int loopback_bind(int type, struct sockaddr_in *address);

/* A connection with TCP_NODELAY. `flags` may be SOCK_NONBLOCK. */
int loopback_connect(const struct sockaddr_in *address, int flags);

#endif
