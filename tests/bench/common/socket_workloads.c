#include "loop.h"
#include "loopback.h"

#include <errno.h>
#include <sys/socket.h>

/* The client keeps one small message in flight, so one read takes it and the send has room. */
static bool echo_message(int connection)
{
    char buffer[ECHO_BUFFER_SIZE];
    ssize_t size = recv(connection, buffer, sizeof buffer, 0);
    if (size < 0 && errno == EAGAIN)
        return true;
    return size > 0 && send(connection, buffer, (size_t)size, MSG_NOSIGNAL) == size;
}

static bool accept_all(int listener)
{
    for (int connection; (connection = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;)
        loop_watch(connection, echo_message);
    return true;
}

static void start_echo(void)
{
    struct sockaddr_in address;
    loop_watch(loopback_bind(SOCK_STREAM, &address), accept_all);
    report("port", ntohs(address.sin_port));
}

static bool return_datagram(int socket)
{
    char buffer[MESSAGE_SIZE];
    struct sockaddr_in sender;
    socklen_t size = sizeof sender;
    checked(recvfrom(socket, buffer, sizeof buffer, 0, (struct sockaddr *)&sender, &size), "recv");
    checked(sendto(socket, buffer, sizeof buffer, 0, (struct sockaddr *)&sender, size), "send");
    count_operations(1);
    return true;
}

static void start_udp(void)
{
    char message[MESSAGE_SIZE] = {0};
    struct sockaddr_in address;
    int first = loopback_bind(SOCK_DGRAM, &address);
    loop_watch(first, return_datagram);
    loop_watch(loopback_bind(SOCK_DGRAM, &address), return_datagram);
    checked(sendto(first, message, sizeof message, 0, (struct sockaddr *)&address, sizeof address),
            "send");
}

static bool return_message(int socket)
{
    count_operations(1);
    return echo_message(socket);
}

static void start_readiness(void)
{
    char message[MESSAGE_SIZE] = {0};
    int pair[2];
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), "socketpair");
    loop_watch(pair[0], return_message);
    loop_watch(pair[1], return_message);
    checked(send(pair[0], message, sizeof message, 0), "send");
}

const workload socket_workloads[] = {
    {"echo", start_echo, loop_run},
    {"udp", start_udp, loop_run},
    {"readiness", start_readiness, loop_run},
    {NULL, NULL, NULL},
};
