/* The backend contract. A backend waits on the kernel for one thread, and decides nothing.
 *
 * One thread at a time calls these, except lull__backend_wake. A function that returns int returns
 * LULL_OK or a status from lull.h. Times are readings of lull__clock; INT64_MAX is never.
 *
 * The only operation is to wait until a descriptor is ready. The core moves the bytes itself, with
 * calls that do not block, so the kernel never holds a task's buffer and an abandoned wait can lose
 * nothing.
 */
#ifndef LULL_BACKENDS_BACKEND_H
#define LULL_BACKENDS_BACKEND_H

#include "lull.h"

typedef struct lull__backend lull__backend;

/* With LULL_READABLE and LULL_WRITABLE, the things that can finish on a watch. */
enum { LULL__DETACHED = 4 };

/* One descriptor. It is the first member of the backend's own record, which the core allocates,
 * zeroed, when it makes the socket. A watch is only ever given to one backend. */
typedef struct lull__watch {
    lull_descriptor descriptor;
    void *owner;              /* the core's */
    struct lull__watch *next; /* in a lull__finished list while `finished` is not 0 */
    int finished;             /* the core clears it as it takes the watch from the list */
} lull__watch;

/* The watches on which something finished, in the order the kernel told of them. */
typedef struct lull__finished {
    lull__watch *first, *last;
} lull__finished;

static inline void lull__watch_finish(lull__finished *list, lull__watch *watch, int what)
{
    if (!watch->finished) {
        watch->next = NULL;
        *(list->last ? &list->last->next : &list->first) = watch;
        list->last = watch;
    }
    watch->finished |= what;
}

/* The sizes of the backend's own records. The core allocates both, zeroed. */
size_t lull__backend_size(void);
size_t lull__watch_size(void);

/* Close comes after every watch has detached, and only if open succeeded. */
int lull__backend_open(lull__backend *backend);
void lull__backend_close(lull__backend *backend);

/* Blocks until a wait finishes, a wake arrives or `deadline` passes, as punctually as the system
 * can. A deadline of 0 only polls. May return early. Never runs a task. Appends to `finished`. */
int lull__backend_wait(lull__backend *backend, int64_t deadline, lull__finished *finished);

/* Makes the current or the next wait return. Any thread may call it. It cannot fail. */
void lull__backend_wake(lull__backend *backend);

/* Starts waiting in one `direction` that has no wait outstanding. Returns LULL_PENDING if a later
 * lull__backend_wait will finish it, LULL_OK if the descriptor may be ready already, or a failure.
 * Finishing is a hint and may be spurious. An error or a hang-up finishes both directions.
 *
 * Since that direction last finished, the caller has found that it would block or, on a stream, has
 * read less than it asked for. An end of stream behind such a short read must still be reported. */
int lull__backend_submit(lull__backend *backend, lull__watch *watch, int direction);

/* Abandons the watch's waits, before its descriptor is closed. Returns LULL_OK if the backend has
 * let go of it, or LULL_PENDING if a later wait will finish it with LULL__DETACHED. */
int lull__backend_detach(lull__backend *backend, lull__watch *watch);

/* ---- When a host's loop does the blocking ---- */

/* A descriptor that is readable while lull__backend_wait would not block, or -1. */
int lull__backend_descriptor(lull__backend *backend);

/* Moves the backend onto a host's libevent base, or off it again if `base` is NULL. Other backends
 * return LULL_UNSUPPORTED. There it calls `step(arg)` from that loop whenever lull__backend_wait
 * would not block, and that wait only collects what has finished. `step` may call any function here
 * but this one and close. */
int lull__backend_join(lull__backend *backend, struct event_base *base, lull_callback_fn *step,
                       void *arg);

/* The thread is going back to the host: have the descriptor become readable, or `step` be called,
 * at `deadline`, which replaces the last one. 0 means at once, but after the host's loop has
 * polled. Earlier than asked is harmless. */
int lull__backend_leave(lull__backend *backend, int64_t deadline);

#endif
