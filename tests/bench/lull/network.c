/* Sockets on the loopback interface. */
#include "tasks.h"

#include <stdlib.h>
#include <sys/socket.h>

enum { LOAD_SLEEPERS = 1000 };

typedef int bind_fn(const lull_socket_options *, lull_socket *, const lull_address *);

static lull_socket bind_loopback(bind_fn *bind_socket, lull_address *address)
{
    lull_socket bound;
    must(lull_address_parse(address, "127.0.0.1", 0));
    must(bind_socket(NULL, &bound, address));
    must(lull_socket_local_address(bound, address));
    return bound;
}

static int echo_connection(void *arg)
{
    lull_socket connection = *(lull_socket *)arg;
    char buffer[ECHO_BUFFER_SIZE];
    size_t size;
    free(arg);
    while (lull_socket_read(connection, buffer, sizeof buffer, &size) == LULL_OK && size > 0) {
        if (lull_socket_write_all(connection, buffer, size, NULL) != LULL_OK)
            break;
    }
    return lull_socket_close(connection);
}

static void echo(void)
{
    lull_address address;
    lull_socket listener = bind_loopback(lull_listen, &address);
    report("port", address.port);
    for (;;) {
        lull_socket *connection = allocate(1, sizeof *connection);
        must(lull_socket_accept(listener, connection, NULL));
        must(lull_spawn(NULL, echo_connection, connection));
    }
}

static _Noreturn int keep_napping(UNUSED void *arg)
{
    for (;;)
        must(lull_sleep(10 * MILLISECOND));
}

static void echo_mixed(void)
{
    for (int i = 0; i < LOAD_YIELDERS; i++)
        must(lull_spawn(NULL, yield_for_ever, NULL));
    for (int i = 0; i < LOAD_SLEEPERS; i++)
        must(lull_spawn(NULL, keep_napping, NULL));
    echo();
}

/* Closing the accepted end first leaves TIME_WAIT on one port, not on every free one. */
static void connect_and_accept(void)
{
    lull_address address;
    lull_socket listener = bind_loopback(lull_listen, &address);
    for (lull_socket client, accepted;; count_operations(1)) {
        must(lull_connect(NULL, &client, &address));
        must(lull_socket_accept(listener, &accepted, NULL));
        must(lull_socket_close(accepted));
        must(lull_socket_close(client));
    }
}

static _Noreturn int return_datagrams(void *arg)
{
    lull_socket bound = *(lull_socket *)arg;
    char buffer[MESSAGE_SIZE];
    lull_address sender;
    for (size_t size;; count_operations(1)) {
        must(lull_socket_receive_from(bound, buffer, sizeof buffer, &size, &sender));
        must(lull_socket_send_to(bound, buffer, size, &sender));
    }
}

static void udp(void)
{
    char message[MESSAGE_SIZE] = {0};
    lull_address address;
    lull_socket first = bind_loopback(lull_bind_udp, &address);
    lull_socket second = bind_loopback(lull_bind_udp, &address);
    must(lull_spawn(NULL, return_datagrams, &second));
    must(lull_socket_send_to(first, message, sizeof message, &address));
    return_datagrams(&first);
}

static _Noreturn int write_blocks(void *arg)
{
    for (const char *block = bulk_block();;)
        must(lull_socket_write_all(*(lull_socket *)arg, block, (size_t)workload_size, NULL));
}

static void bulk(void)
{
    static char buffer[BULK_BUFFER_SIZE];
    lull_address address;
    lull_socket listener = bind_loopback(lull_listen, &address), writer, reader;
    must(lull_connect(NULL, &writer, &address));
    must(lull_socket_accept(listener, &reader, NULL));
    must(lull_spawn(NULL, write_blocks, &writer));
    for (size_t size;; count_bulk_bytes(size))
        must(lull_socket_read(reader, buffer, sizeof buffer, &size));
}

static _Noreturn int return_messages(void *arg)
{
    int descriptor = *(int *)arg;
    char buffer[ECHO_BUFFER_SIZE];
    lull_socket borrowed;
    for (must(lull_socket_borrow(&borrowed, descriptor));; count_operations(1)) {
        must(lull_socket_wait(borrowed, LULL_READABLE, NULL));
        long size = checked(recv(descriptor, buffer, sizeof buffer, 0), "recv");
        checked(send(descriptor, buffer, (size_t)size, MSG_NOSIGNAL), "send");
    }
}

static void readiness(void)
{
    char message[MESSAGE_SIZE] = {0};
    int pair[2];
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair), "socketpair");
    must(lull_spawn(NULL, return_messages, &pair[1]));
    checked(send(pair[0], message, sizeof message, 0), "send");
    return_messages(&pair[0]);
}

const workload network_workloads[] = {
    {"echo", echo, run_in_task},
    {"echo_mixed", echo_mixed, run_in_task},
    {"connect", connect_and_accept, run_in_task},
    {"udp", udp, run_in_task},
    {"bulk", bulk, run_in_task},
    {"readiness", readiness, run_in_task},
    {NULL, NULL, NULL},
};
