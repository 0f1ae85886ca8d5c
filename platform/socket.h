/* The platform contract for sockets, addresses and names.
 *
 * A function that returns int returns LULL_OK or a status from lull.h, and LULL_PENDING where the
 * call would block. A call that fails leaves nothing behind but its code in lull__system_code. An
 * address given here is well formed. Any thread may call these.
 */
#ifndef LULL_PLATFORM_SOCKET_H
#define LULL_PLATFORM_SOCKET_H

#include "lull.h"

/* ---- Addresses ---- */

/* Fills in the family, the IP and the scope of a zeroed address from a numeric host. */
int lull__ip_parse(lull_address *address, const char *host);

/* Writes the IP alone. */
enum { LULL__IP_TEXT_SIZE = 46 };
void lull__ip_format(const lull_address *address, char text[LULL__IP_TEXT_SIZE]);

/* Blocks the thread in the system's resolver. Stores from 1 to `capacity` addresses, port 0. */
int lull__name_lookup(const char *host, lull_address *addresses, size_t capacity, size_t *count);

/* ---- Making sockets: each is non-blocking, and hidden from child processes ---- */

typedef enum lull__socket_role {
    LULL__ROLE_LISTENER,
    LULL__ROLE_STREAM,
    LULL__ROLE_DATAGRAM,
    LULL__ROLE_BORROWED
} lull__socket_role;

typedef struct lull__native {
    lull_descriptor descriptor;
    lull__socket_role role;
    lull_family family; /* 0 if it is none that lull knows */
} lull__native;

/* Makes a listener or a datagram socket at `address`, or a stream that has begun to connect to it,
 * as `native->role` says. */
int lull__native_open(lull__native *native, const lull_socket_options *options,
                      const lull_address *address);

/* How the connecting has gone. */
int lull__native_connected(const lull__native *native);

/* Passes over connections that broke while they were queued. */
int lull__native_accept(const lull__native *listener, lull__native *connection, lull_address *peer);

/* Both start from `native->descriptor`. Borrowing only checks that it can be waited on. */
int lull__native_adopt(lull__native *native);
int lull__native_borrow(const lull__native *native);

void lull__native_close(lull_descriptor descriptor);

/* ---- Using them ---- */

int lull__native_read(const lull__native *native, void *buffer, size_t size, size_t *count);
int lull__native_write(const lull__native *native, const void *buffer, size_t size, size_t *count);
int lull__native_shutdown(const lull__native *native);

/* An IPv6 socket takes and gives the addresses of IPv4 peers as LULL_IPV4. A connected socket may
 * send to NULL. */
int lull__native_send(const lull__native *native, const void *buffer, size_t size,
                      const lull_address *peer);
int lull__native_receive(const lull__native *native, void *buffer, size_t size, size_t *count,
                         lull_address *peer);

/* Stores the `wanted` directions that are ready now, or returns LULL_PENDING if none is. */
int lull__native_poll(lull_descriptor descriptor, int wanted, int *ready);

int lull__native_local_address(const lull__native *native, lull_address *address);
int lull__native_peer_address(const lull__native *native, lull_address *address);

#endif
