/* Returning to the system the stacks and slots that recent bursts no longer need (S2). One worker
 * at a time has a `trim_time`, and only while there may be something to return. */
#ifndef LULL_CORE_TRIM_H
#define LULL_CORE_TRIM_H

#include "core/worker.h"

/* Has this worker trim soon, unless one is going to. */
void lull__trim_plan(lull__worker *self);

/* For the worker whose `trim_time` has come. */
void lull__trim(lull__worker *self);

/* lull__pages_discard, for the pages that lie wholly in this memory. */
void lull__discard(void *start, size_t size);

#endif
