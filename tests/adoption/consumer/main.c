/* A user's program, valid as C and as C++. It calls into threads and sockets too, so that linking
 * it needs every library that lull does. */
#include <lull.h>

#include <stdio.h>
#include <string.h>

static int answer_in_an_hour(void *arg)
{
    (void)arg;
    int status = lull_sleep(LULL_SECONDS(3600));
    return status == LULL_OK ? 42 : status;
}

static int listen_once(void)
{
    lull_address address;
    lull_socket listener;
    int status = lull_address_parse(&address, "127.0.0.1", 0);
    if (status == LULL_OK)
        status = lull_listen(NULL, &listener, &address);
    return status == LULL_OK ? lull_socket_close(listener) : status;
}

static int greet(void *arg)
{
    lull_task_options options;
    memset(&options, 0, sizeof options);
    options.parallel = true;

    lull_task task;
    int answer = 0;
    lull_time previous = lull_deadline_push(LULL_NEVER);
    int status = lull_spawn_with(&options, &task, answer_in_an_hour, arg);
    if (status == LULL_OK)
        status = lull_join(task, &answer);
    lull_deadline_pop(previous);

    printf("lull %s = %d.%d.%d on %s: %d after %d s\n", LULL_VERSION, LULL_VERSION_MAJOR,
           LULL_VERSION_MINOR, LULL_VERSION_PATCH, lull_backend_name(), answer,
           (int)(lull_now().ns / LULL_SECONDS(1)));
    return status == LULL_OK ? listen_once() : status;
}

int main(void)
{
    lull_run_options options;
    memset(&options, 0, sizeof options);
    options.virtual_clock = true;
    int status = lull_run_with(&options, greet, NULL);
    if (status != LULL_OK)
        fprintf(stderr, "%s\n", lull_strerror(status));
    return status != LULL_OK;
}
