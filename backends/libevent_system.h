/* What the libevent backend needs from the system.
 *
 * libevent can wake a loop itself only if the whole process turned on its locking before it made
 * any base. That is the host's decision, so lull has a doorbell of its own.
 */
#ifndef LULL_BACKENDS_LIBEVENT_SYSTEM_H
#define LULL_BACKENDS_LIBEVENT_SYSTEM_H

#include "lull.h"

/* `inside` is readable from a ring until it is answered. Neither end blocks. */
typedef struct lull__doorbell {
    lull_descriptor inside, outside;
} lull__doorbell;

/* Also makes sure that the system is ready for a new event base. */
int lull__doorbell_open(lull__doorbell *doorbell);
void lull__doorbell_close(const lull__doorbell *doorbell);

/* Any thread may ring. */
void lull__doorbell_ring(const lull__doorbell *doorbell);
void lull__doorbell_answer(const lull__doorbell *doorbell);

#endif
