/* What remotes need from futures. */
#ifndef LULL_CORE_FUTURE_H
#define LULL_CORE_FUTURE_H

#include "core/worker.h"

/* lull_future_complete, for any thread. */
int lull__future_complete(lull__worker *self, lull_future future, void *value);

#endif
