/* Turns edge-triggered events into finished waits, for epoll and kqueue.
 *
 * A direction is registered with the kernel at its first wait and stays so, which makes every later
 * wait free of system calls. The kernel tells of a change only once, so one that comes while nobody
 * waits is kept for the next wait.
 */
#ifndef LULL_BACKENDS_EDGES_H
#define LULL_BACKENDS_EDGES_H

#include "backends/backend.h"

/* Each member but the first is a set of directions. */
typedef struct lull__edges {
    lull__watch watch;
    uint8_t registered;
    uint8_t waiting;
    uint8_t missed;
    /* Where a short read may leave something behind, such as the end of the stream, of which no
     * further edge will tell. Each wait there registers again, so that the kernel looks afresh. */
    uint8_t doubtful;
} lull__edges;

/* Registers `direction` with the kernel, possibly again. */
typedef int lull__register_fn(lull__backend *backend, lull__edges *edges, int direction);

static inline int lull__edges_submit(lull__backend *backend, lull__watch *watch, int direction,
                                     lull__register_fn *register_direction)
{
    lull__edges *edges = (lull__edges *)watch;
    if (edges->missed & direction) {
        edges->missed &= ~direction;
        return LULL_OK;
    }
    if (!(edges->registered & direction) || (edges->doubtful & direction)) {
        int status = register_direction(backend, edges, direction);
        if (status != LULL_OK)
            return status;
        edges->registered |= direction;
    }
    edges->waiting |= direction;
    return LULL_PENDING;
}

static inline void lull__edges_report(lull__edges *edges, int directions, lull__finished *finished)
{
    int awaited = directions & edges->waiting;
    edges->missed |= directions & ~awaited;
    edges->waiting &= ~awaited;
    if (awaited)
        lull__watch_finish(finished, &edges->watch, awaited);
}

#endif
