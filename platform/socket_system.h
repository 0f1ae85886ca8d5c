/* What platform/socket*.c share: the few places where Winsock and POSIX sockets part ways. */
#ifndef LULL_PLATFORM_SOCKET_SYSTEM_H
#define LULL_PLATFORM_SOCKET_SYSTEM_H

#include "platform/platform.h"
#include "platform/socket.h"

#ifdef _WIN32
#include "platform/socket_windows.h"
#else
#include "platform/socket_posix.h"
#endif

/* ---- socket_address.c ---- */

typedef struct lull__sockaddr {
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
        struct sockaddr_storage room;
    } as;
    socklen_t size;
} lull__sockaddr;

/* A place for the system to write an address. */
static inline lull__sockaddr lull__sockaddr_empty(void)
{
    return (lull__sockaddr){.as.room = {0}, .size = sizeof(struct sockaddr_storage)};
}

/* `family` is that of the socket which will be given the result. */
lull__sockaddr lull__sockaddr_from(const lull_address *address, lull_family family);

/* Returns LULL_UNSUPPORTED, and stores zeros, for an address that lull_address cannot hold. */
int lull__sockaddr_to(const lull__sockaddr *raw, lull_address *address);

/* ---- socket.c ---- */

int lull__bsd_set(lull__bsd socket, int level, int option, int value);

/* ---- One implementation for each system ---- */

/* Prepares the process for socket calls. */
int lull__bsd_start(void);

/* The status for the socket call that has just failed on this thread. */
int lull__bsd_failure(void);

/* The status for a system code, or for a result of getaddrinfo. Neither is 0. */
int lull__bsd_status(int code);
int lull__bsd_lookup_status(int result);

/* These fail as the system's calls do: with LULL__BSD_NONE or -1, and a code for the thread. The
 * first two give a socket that the third has no more to do for. */
lull__bsd lull__bsd_socket(int domain, int type);
lull__bsd lull__bsd_accept(lull__bsd listener, lull__sockaddr *peer);
int lull__bsd_prepare(lull__bsd socket);

/* Whether the accept that has just failed did so because of that one connection. */
bool lull__bsd_accept_again(void);

/* Sets the options that differ between systems, before the socket is bound or connected. */
int lull__bsd_tune(const lull__native *native, const lull_socket_options *options,
                   const lull_address *address);

/* Starts connecting. LULL_OK does not mean that it has finished. */
int lull__bsd_connect(lull__bsd socket, const lull__sockaddr *peer);

/* Receives a datagram. With LULL_TOO_LARGE it has stored all the rest. */
int lull__bsd_receive(lull__bsd socket, void *buffer, size_t size, size_t *count,
                      lull__sockaddr *peer);

#endif
