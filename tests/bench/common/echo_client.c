/* Loads an echo server: `echo_client PORT SERVER_PID CONNECTIONS`.
 *
 * Each connection keeps one message in flight. The client never blocks, so the server never pays to
 * wake it. `wall` and the server's `cpu` are per request.
 */
#include "loopback.h"
#include "meter.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>

enum { MOST_EVENTS = 256 };

static char message[MESSAGE_SIZE];
static int poller;

static int64_t cpu_time_of(pid_t process)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(process, &clock) || clock_gettime(clock, &time))
        fail("the server", "is not running");
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* A reset on exit leaves no ports in TIME_WAIT to slow the next run. */
static void open_connection(int port)
{
    struct sockaddr_in address = loopback_address(port);
    struct linger reset = {.l_onoff = 1};
    int connection = loopback_connect(&address, 0);
    struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.fd = connection};
    checked(setsockopt(connection, SOL_SOCKET, SO_LINGER, &reset, sizeof reset), "setsockopt");
    checked(epoll_ctl(poller, EPOLL_CTL_ADD, connection, &event), "epoll_ctl");
    checked(send(connection, message, sizeof message, MSG_NOSIGNAL), "send");
}

static void check_and_resend(int connection)
{
    char reply[2 * MESSAGE_SIZE];
    if (recv(connection, reply, sizeof reply, 0) != MESSAGE_SIZE ||
        memcmp(reply, message, MESSAGE_SIZE) != 0)
        fail("the server", "sent a wrong echo");
    checked(send(connection, message, sizeof message, MSG_NOSIGNAL), "send");
}

/* Goes on for `duration` and for at least `least` requests, and returns how many. */
static long exchange(int64_t duration, long least)
{
    struct epoll_event events[MOST_EVENTS];
    long requests = 0;
    for (int64_t end = wall_time() + duration; wall_time() < end || requests < least;) {
        long ready = checked(epoll_wait(poller, events, MOST_EVENTS, 0), "epoll_wait");
        for (long i = 0; i < ready; i++)
            check_and_resend(events[i].data.fd);
        requests += ready;
    }
    return requests;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        fail(argv[0], "expected PORT SERVER_PID CONNECTIONS");
    int port = (int)strtol(argv[1], NULL, 10);
    pid_t server = (pid_t)strtol(argv[2], NULL, 10);
    long connections = strtol(argv[3], NULL, 10);
    memset(message, 'x', sizeof message);
    poller = (int)checked(epoll_create1(0), "epoll_create1");
    for (long i = 0; i < connections; i++)
        open_connection(port);

    long warm_up = exchange(50 * MILLISECOND, 2 * connections);
    int64_t wall = wall_time(), cpu = cpu_time_of(server);
    double requests = (double)exchange(300 * MILLISECOND, connections);
    report("wall", (double)(wall_time() - wall) / requests);
    report("cpu", (double)(cpu_time_of(server) - cpu) / requests);
    report("requests", (double)warm_up + requests);
    return 0;
}
