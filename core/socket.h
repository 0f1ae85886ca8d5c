/* A socket, and the one way in which its calls wait.
 *
 * A call makes its system call with the socket locked. So no event falls between finding that it
 * would block and joining the waiters, and no descriptor is closed under a call.
 *
 * The worker on which a socket first waits is its owner (P4), and only the owner talks to the
 * backend. Any thread changes what the socket needs, and then has the owner catch up with that.
 */
#ifndef LULL_CORE_SOCKET_H
#define LULL_CORE_SOCKET_H

#include "core/wait.h"
#include "platform/socket.h"

typedef enum lull__socket_state {
    LULL__SOCKET_OPEN,
    LULL__SOCKET_CLOSING,   /* its handle is stale, but the owner has yet to close the descriptor */
    LULL__SOCKET_DETACHING, /* the backend has yet to let go of the watch */
    LULL__SOCKET_CLOSED     /* recycled once neither `message` nor `watch` is in a list */
} lull__socket_state;

/* All of it is under the object's lock. */
typedef struct lull__socket {
    lull__object object; /* its waiters wait to read or, once it is closing, for the close */
    lull__link writers;
    lull__native native;
    lull__socket_state state;

    lull__worker *owner;
    lull__message message;
    bool mailed;   /* `message` is on its way to the owner */
    bool counted;  /* in the owner's `io_waits` */
    int requested; /* directions that would block, for the owner to submit */
    int submitted; /* directions that the backend will finish */

    bool own_tcp;        /* so a short read has taken all that there was */
    bool shut_down;      /* for writing */
    int broken;          /* how the stream failed; the system may say so only once */
    unsigned dry_reads;  /* reads in a row that came straight after a short one and got nothing */
    int64_t drained_for; /* the owner's turn in which a read was last short, or 0 */

    _Alignas(8) lull__watch watch; /* the backend's record goes on past the end */
} lull__socket;

/* What a call does to a locked socket. It returns LULL_PENDING if it has to wait. */
typedef int lull__socket_attempt(lull__worker *self, lull__socket *socket, void *arg);

/* Makes a zeroed socket, or returns NULL. The caller fills in `native` and then publishes it. */
lull__socket *lull__socket_new(lull__worker *self);

/* Stores the handle of a new socket if `status` is LULL_OK, and else frees it. Returns `status`. */
int lull__socket_publish(lull__worker *self, lull__socket *socket, int status, lull_socket *handle);

/* A whole call that waits: makes `attempt`, and again whenever one of `directions` may be ready. */
int lull__socket_call(lull_socket handle, const lull__wait_type *type, int directions,
                      lull__socket_attempt *attempt, void *arg);

/* lull_socket_wait, under another name in a dump. */
int lull__socket_wait(lull_socket handle, const lull__wait_type *type, int wanted, int *ready);

/* A whole call that never waits. */
int lull__socket_apply(lull_socket handle, lull__socket_attempt *attempt, void *arg);

/* Has the first waiter in each of `directions` try again. When it is done, it wakes the next. */
void lull__socket_wake(lull__worker *self, lull__socket *socket, int directions);

static inline int *lull__system_error(lull__worker *self)
{
    return self->current ? &self->current->system_error : &self->system_error;
}

/* Returns the status of a call into the platform, having kept the code of a failure. */
static inline int lull__noted(lull__worker *self, int status)
{
    if (LULL_UNLIKELY(status != LULL_OK && status != LULL_PENDING))
        *lull__system_error(self) = lull__system_code();
    return status;
}

#endif
