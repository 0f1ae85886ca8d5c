/* Lines for the run's log hook. */
#ifndef LULL_CORE_LOG_H
#define LULL_CORE_LOG_H

#include "core/run.h"

/* Control characters, which a task's name may hold, become spaces. */
void lull__log_to(lull_log_fn *log, void *arg, const char *format, ...) LULL_PRINTF(3, 4);

#define LULL_LOG(run, ...) lull__log_to((run)->options.log, (run)->options.log_arg, __VA_ARGS__)

/* The default hook. */
void lull__log_to_stderr(const char *line, void *arg);

/* Logs a failure that nobody else will see. */
void lull__log_failure(lull__run *run, const lull__task *task, int result);

#endif
