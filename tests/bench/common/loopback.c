#include "loopback.h"

#include "meter.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

static int open_socket(int type, int flags)
{
    int on = 1;
    int descriptor = (int)checked(socket(AF_INET, type | flags, 0), "socket");
    if (type == SOCK_STREAM)
        checked(setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
    return descriptor;
}

struct sockaddr_in loopback_address(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int loopback_bind(int type, struct sockaddr_in *address)
{
    socklen_t size = sizeof *address;
    int descriptor = open_socket(type, SOCK_NONBLOCK);
    *address = loopback_address(0);
    checked(bind(descriptor, (struct sockaddr *)address, size), "bind");
    checked(getsockname(descriptor, (struct sockaddr *)address, &size), "getsockname");
    if (type == SOCK_STREAM)
        checked(listen(descriptor, SOMAXCONN), "listen");
    return descriptor;
}

int loopback_connect(const struct sockaddr_in *address, int flags)
{
    int descriptor = open_socket(SOCK_STREAM, flags);
    int result = connect(descriptor, (const struct sockaddr *)address, sizeof *address);
    if (result < 0 && errno != EINPROGRESS)
        checked(result, "connect");
    return descriptor;
}
