/* An evhttp server whose handler is a task: GET /sleep/MS answers after that many milliseconds.
 *
 * usage: http_sleep PORT
 */
#include <lull.h>

#include "number.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <signal.h>
#include <stdio.h>

static struct event_base *base;
static int outcome;

/* A sleep counts from the arrival of its request, which may be the first of a thousand that
 * libevent reads before any of their tasks starts. */
typedef struct visit {
    struct evhttp_request *request;
    lull_time arrival;
} visit;

/* Every path replies exactly once: if the client has left, the reply is what frees the request. */
static int handle(void *arg)
{
    struct evhttp_request *request = ((visit *)arg)->request;
    lull_time arrival = ((visit *)arg)->arrival;
    free(arg);
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    bool found = path && strncmp(path, "/sleep/", strlen("/sleep/")) == 0;
    int milliseconds = found ? parse_number(path + strlen("/sleep/")) : -1;
    if (milliseconds < 0) {
        evhttp_send_error(request, found ? HTTP_BADREQUEST : HTTP_NOTFOUND, NULL);
    } else if (lull_sleep_until(lull_time_add(arrival, LULL_MS(milliseconds))) != LULL_OK) {
        evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
    } else {
        evbuffer_add_printf(evhttp_request_get_output_buffer(request), "slept %d ms\n",
                            milliseconds);
        evhttp_send_reply(request, HTTP_OK, "OK", NULL);
    }
    return LULL_OK;
}

static void on_request(struct evhttp_request *request, void *arg)
{
    (void)arg;
    visit *next = malloc(sizeof *next);
    if (next)
        *next = (visit){request, lull_now()};
    if (!next || lull_spawn(NULL, handle, next) != LULL_OK) {
        free(next);
        evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
    }
}

static int print_port(void *address)
{
    printf("port %d\n", ((lull_address *)address)->port);
    return fflush(stdout);
}

/* The printer starts once this task waits, so the port is never printed before SIGINT is safe. */
static int stop_when_interrupted(void *address)
{
    outcome = lull_spawn(NULL, print_port, address);
    if (outcome == LULL_OK)
        outcome = lull_wait_for_interrupt();
    return event_base_loopbreak(base);
}

static int serve(struct evhttp *http, lull_address *address)
{
    lull_socket listener;
    lull_descriptor descriptor;
    int status = lull_listen(NULL, &listener, address);
    if (status != LULL_OK)
        return status;
    lull_socket_local_address(listener, address);
    lull_socket_descriptor(listener, &descriptor);
    /* The descriptor stays lull's, so libevent is not asked to close it. */
    struct evconnlistener *accepting =
        evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, (evutil_socket_t)descriptor);
    struct evhttp_bound_socket *bound = accepting ? evhttp_bind_listener(http, accepting) : NULL;
    if (!bound)
        return LULL_NO_MEMORY;
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
    evhttp_set_gencb(http, on_request, NULL);
    status = lull_spawn(NULL, stop_when_interrupted, address);
    if (status == LULL_OK)
        status = event_base_dispatch(base) == 0 ? outcome : LULL_SYSTEM_ERROR;
    evhttp_del_accept_socket(http, bound);
    return status;
}

static int run(lull_address *address)
{
    struct evhttp *http = evhttp_new(base);
    if (!http)
        return LULL_NO_MEMORY;
    int status = lull_open(&(lull_run_options){.event_base = base});
    if (status == LULL_OK) {
        status = serve(http, address);
        lull_close(); /* first, since evhttp_free frees the requests that tasks hold */
    }
    evhttp_free(http);
    return status;
}

/* On a default base, sleeps would end up to 4 ms late. */
static struct event_base *new_precise_base(void)
{
    struct event_config *config = event_config_new();
    if (!config)
        return NULL;
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER);
    struct event_base *made = event_base_new_with_config(config);
    event_config_free(config);
    return made;
}

int main(int argc, char **argv)
{
    if (argc != 2 || parse_number(argv[1]) < 0) {
        fputs("usage: http_sleep PORT\n", stderr);
        return 2;
    }
#ifdef SIGPIPE
    signal(SIGPIPE, SIG_IGN); /* libevent's own writes would raise it */
#endif
    lull_address address;
    int status = lull_address_parse(&address, "127.0.0.1", parse_number(argv[1]));
    if (status == LULL_OK) {
        base = new_precise_base();
        status = base ? run(&address) : LULL_SYSTEM_ERROR;
    }
    if (base)
        event_base_free(base);
    if (status != LULL_OK)
        fprintf(stderr, "http_sleep: %s\n", lull_strerror(status));
    return status != LULL_OK;
}
