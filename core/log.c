/* The text that lull produces: log lines and the descriptions of statuses. */
#include "core/log.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_LINE = 2 * LULL__LONGEST_NAME + 128 };

void lull__log_to_stderr(const char *line, void *arg)
{
    (void)arg;
    /* One write, and no fprintf, whose buffer would take much of a small stack. */
    char text[LONGEST_LINE + 16];
    snprintf(text, sizeof text, "lull: %s\n", line);
    fputs(text, stderr);
}

void lull__log_to(lull_log_fn *log, void *arg, const char *format, ...)
{
    char line[LONGEST_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (char *each = line; *each; each++)
        if ((unsigned char)*each < ' ' || *each == 0x7F)
            *each = ' ';
    log(line, arg);
}

void lull__log_failure(lull__run *run, const lull__task *task, int result)
{
    LULL_LOG(run, "task '%s' failed with %d: %s", LULL_TASK_NAME(task), result,
             lull_strerror(result));
}

const char *lull_strerror(int status)
{
    static const char *const texts[] = {
        "cancelled",
        "timed out",
        "not ready yet",
        "deadlock: every task waits and nothing can wake one",
        "tasks ignored their cancellation and were abandoned",
        "closed",
        "out of memory, stacks or threads",
        "invalid argument, or a call out of place",
        "not in a task",
        "already completed",
        "the task does not hold the mutex",
        "not supported here",
        "out of descriptors",
        "malformed address",
        "port out of range",
        "unknown name",
        "connection refused",
        "connection reset",
        "unreachable",
        "address in use",
        "address not available",
        "permission denied",
        "too large",
        "system error",
    };
    _Static_assert(sizeof texts / sizeof *texts == LULL_CANCELLED - LULL_SYSTEM_ERROR + 1,
                   "each status has a text, in the order of lull.h");
    if (status >= 0)
        return "success";
    if (status > LULL_CANCELLED || status < LULL_SYSTEM_ERROR)
        return "the task's own failure";
    return texts[LULL_CANCELLED - status];
}
