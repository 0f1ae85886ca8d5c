/* The stress test's actions on sockets, all on loopback and between sockets of the episode. */
#include "stress.h"

#include <string.h>

enum { MOST_CONNECTIONS = 4 }; /* in an episode: each holds a port long after it has closed */

void open_socket(episode *all, kit *fresh)
{
    if (!all->listening.port)
        return;
    CHECK_OK(lull_address_parse(&fresh->address, "127.0.0.1", 0));
    CHECK_OK(lull_bind_udp(NULL, &fresh->socket, &fresh->address));
    CHECK_OK(lull_socket_local_address(fresh->socket, &fresh->address));
}

static int sends_a_datagram(actor *self)
{
    kit *shared = any_kit(self);
    return lull_socket_send_to(shared->socket, (void *)&shared, sizeof(void *), &shared->address);
}

/* A datagram names its kit, so one that came by a reused descriptor would show. */
static int receives_a_datagram(actor *self)
{
    kit *shared = any_kit(self);
    void *named = NULL;
    int status = lull_socket_receive_from(shared->socket, (void *)&named, sizeof named, NULL, NULL);
    CHECK(named == (status == LULL_OK ? shared : NULL));
    return status;
}

static int waits_for_a_datagram(actor *self)
{
    return lull_socket_wait(any_kit(self)->socket, LULL_READABLE, NULL);
}

static const char greeting[] = "hello";

static int connects(actor *self)
{
    episode *all = self->episode;
    if (test_atomic_tally(&all->connections, 1) > MOST_CONNECTIONS)
        return LULL_OK;
    lull_socket connection = {0};
    int status = lull_connect(NULL, &connection, &all->listening);
    if (status != LULL_OK)
        return status;
    status = lull_socket_write_all(connection, greeting, sizeof greeting, NULL);
    CHECK_OK(lull_socket_close(connection));
    return status == LULL_RESET ? LULL_CLOSED : status;
}

static int accepts(actor *self)
{
    lull_socket connection = {0};
    int status = lull_socket_accept(self->episode->listener, &connection, NULL);
    if (status != LULL_OK)
        return status;
    char heard[sizeof greeting];
    size_t count = 0;
    status = lull_socket_read(connection, heard, sizeof heard, &count);
    CHECK_EQUAL(memcmp(heard, greeting, count), 0);
    CHECK_OK(lull_socket_close(connection));
    return status == LULL_RESET ? LULL_CLOSED : status;
}

static action *const actions[] = {sends_a_datagram, receives_a_datagram, waits_for_a_datagram,
                                  connects, accepts};

const repertoire socket_actions = {actions, COUNT_OF(actions)};
