/* What the socket tests share. Every socket is on loopback, and every port is the test's own. */
#ifndef LULL_TESTS_SOCKETS_SUPPORT_H
#define LULL_TESTS_SOCKETS_SUPPORT_H

#include "harness.h"

/* Long enough for a loaded machine; only a failing test waits it out. */
#define PATIENCE LULL_SECONDS(20)

/* The two ends of one connection. The end of the run closes what a case leaves open. */
typedef struct link_ends {
    lull_socket client, server;
} link_ends;

/* One call made by another task, and what came of it. */
typedef struct errand {
    lull_socket socket;
    char bytes[16];
    size_t count;
} errand;

/* Port 0 of a numeric host. */
lull_address any_port(const char *host);
lull_address address_of(lull_socket socket);
bool same_address(lull_address one, lull_address other);

bool has_ipv6(void);

lull_socket listen_on(const lull_socket_options *options, const char *host);
lull_socket udp_on(const char *host);
link_ends link_through(lull_socket listener, const lull_socket_options *options);
link_ends link_new(void);

/* A connection whose small buffers are soon full. */
link_ends link_narrow(void);

/* An address that refuses: a connection that stays open keeps others off the port. */
lull_address refusing_address(void);

void say(lull_socket socket, const char *text);
void hear(lull_socket socket, const char *text);
void hear_the_end(lull_socket socket);

/* Writes until there is no room, and returns how much that took. */
size_t fill(lull_socket socket);

/* Whether a close with bytes unread shows the peer's reads a reset. Wine ends the stream first. */
bool close_resets(void);

/* Refuses all allocations, and leaves no room for another socket. */
void use_up_memory(void);

/* The byte at each offset of a stream, so that a loss or a repeat shows. */
void pattern_write(unsigned char *bytes, size_t size, size_t offset);
bool pattern_holds(const unsigned char *bytes, size_t size, size_t offset);

/* Tasks that take an errand and return the status of their call. An accepted connection
 * replaces the errand's listener. */
int reads(void *arg);
int accepts(void *arg);
int writes_for_ever(void *arg);

/* A task that takes the address of a socket. */
int closes(void *socket);

/* Spawns a task and lets it run until it waits. */
lull_task started(lull_task_fn *fn, void *arg);

/* Joins a task, within PATIENCE, and returns its result. */
int result_of(lull_task task);

#endif
