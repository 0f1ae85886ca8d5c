/* What the end of a run needs from remotes. */
#ifndef LULL_CORE_REMOTE_H
#define LULL_CORE_REMOTE_H

#include "core/worker.h"

/* Has every remote return LULL_CLOSED from now on. What they accepted is in the run's mail. */
void lull__remotes_shut(lull__run *run);

/* Fails the lull_remote_calls whose tasks are abandoned. An offloaded job may be waiting in one. */
void lull__remotes_hang_up(lull__run *run);

/* Lets go of the remotes, once that mail is delivered. */
void lull__remotes_close(lull__run *run);

#endif
