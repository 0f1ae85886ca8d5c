/* What the end of a run needs from remotes. */
#ifndef LULL_CORE_REMOTE_H
#define LULL_CORE_REMOTE_H

#include "core/worker.h"

/* Has every remote return LULL_CLOSED from now on. What they accepted is in the run's mail. */
void lull__remotes_shut(lull__run *run);

/* Lets go of the remotes, once that mail is delivered, and fails the calls of abandoned tasks. */
void lull__remotes_close(lull__run *run);

#endif
