/* What a dump needs of mutexes. */
#ifndef LULL_CORE_MUTEX_H
#define LULL_CORE_MUTEX_H

#include "core/run.h"

/* Logs who holds each mutex that a task waits for. Under the run's lock. */
void lull__mutexes_describe(lull__worker *self, lull_log_fn *log, void *arg);

#endif
