/* Echoes what its clients send, with a task for each, until it is interrupted.
 *
 * usage: echo_server PORT [--idle MILLISECONDS] [--parallel]
 */
#include <lull.h>

#include "number.h"

#include <stdio.h>

static int idle_ms = 30000;
static lull_task_options client_options = {.name = "client"};
static lull_socket listener;

static int serve(void *arg)
{
    lull_socket client = *(lull_socket *)arg;
    free(arg);
    char buffer[4096] = "";
    size_t count = 0;
    int status = LULL_OK;
    do {
        /* The client has this long to take its echo and to send more. */
        lull_time previous = lull_deadline_push(lull_after(LULL_MS(idle_ms)));
        status = lull_socket_write_all(client, buffer, count, NULL);
        if (status == LULL_OK)
            status = lull_socket_read(client, buffer, sizeof buffer, &count);
        lull_deadline_pop(previous);
    } while (status == LULL_OK && count > 0);
    return lull_socket_close(client);
}

static int accept_one(lull_group *group)
{
    lull_socket *client = malloc(sizeof *client);
    int status = client ? lull_socket_accept(listener, client, NULL) : LULL_NO_MEMORY;
    if (status == LULL_OK) {
        status = lull_group_spawn_with(group, &client_options, NULL, serve, client);
        if (status == LULL_OK)
            return status;
        lull_socket_close(*client);
    }
    free(client);
    return status;
}

static int accept_clients(void *group)
{
    lull_address address;
    lull_socket_local_address(listener, &address);
    printf("port %d\n", address.port);
    fflush(stdout);
    for (int status; (status = accept_one(group)) != LULL_CANCELLED;) {
        if (status != LULL_OK) {
            fprintf(stderr, "echo_server: %s\n", lull_strerror(status));
            lull_sleep(LULL_MS(100));
        }
    }
    return LULL_OK;
}

/* The acceptor starts once this task waits, so the port is never printed before SIGINT is safe. */
static int serve_until_interrupted(lull_group *group, void *arg)
{
    (void)arg;
    lull_group_keep_going(group);
    int status = lull_group_spawn(group, accept_clients, group);
    if (status == LULL_OK)
        status = lull_wait_for_interrupt();
    lull_group_cancel(group);
    return status;
}

static int main_task(void *address)
{
    int status = lull_listen(NULL, &listener, address);
    return status == LULL_OK ? lull_scope(serve_until_interrupted, NULL) : status;
}

int main(int argc, char **argv)
{
    bool understood = argc >= 2 && parse_number(argv[1]) >= 0;
    for (int i = 2; i < argc && understood; i++) {
        if (strcmp(argv[i], "--parallel") == 0) {
            client_options.parallel = true;
        } else {
            idle_ms = strcmp(argv[i], "--idle") == 0 && ++i < argc ? parse_number(argv[i]) : -1;
            understood = idle_ms > 0;
        }
    }
    if (!understood) {
        fputs("usage: echo_server PORT [--idle MILLISECONDS] [--parallel]\n", stderr);
        return 2;
    }
    lull_address address;
    int status = lull_address_parse(&address, "127.0.0.1", parse_number(argv[1]));
    if (status == LULL_OK)
        status = lull_run(main_task, &address);
    if (status != LULL_OK)
        fprintf(stderr, "echo_server: %s\n", lull_strerror(status));
    return status != LULL_OK;
}
