/* How a run comes to its end (E1, E2, C6). */
#ifndef LULL_CORE_SHUTDOWN_H
#define LULL_CORE_SHUTDOWN_H

#include "core/run.h"

/* Begins E1, unless that has begun, and notes its progress. Under the run's lock. */
void lull__close_locked(lull__worker *self);

/* Begins E1. `failure`, if it is the first, is what the run returns. */
void lull__run_fail(lull__worker *self, int failure);

/* Takes the next step against a run in which every task waits and nothing can wake one.
 * `closing` is whether E1 had begun by then: a worker that fails may begin it at any time. */
void lull__deadlock(lull__worker *self, bool closing);

/* Whether E1 is held up only by tasks that ignore it, and by those that wait for them. */
bool lull__only_stubborn_remain(lull__worker *self);

/* The loop of the run's own thread. Returns when every task has ended, or the rest are stuck. */
void lull__run_to_end(lull__worker *self);

#endif
