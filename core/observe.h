/* The slow-task report (observe.c) and the timeline (timeline.c). With either on, the scheduler
 * runs one task at a time and times it, so the usual paths need no hooks. */
#ifndef LULL_CORE_OBSERVE_H
#define LULL_CORE_OBSERVE_H

#include "core/run.h"

/* One turn of a task, which may end and be recycled during it. */
typedef struct lull__observation {
    lull__name *name;
    int64_t id, start, real_start;
} lull__observation;

void lull__observe_start(lull__worker *self, lull__task *task, lull__observation *seen);
void lull__observe_stop(lull__worker *self, lull__observation *seen);

/* For a timeline: the task is about to be queued. */
void lull__observe_ready(lull__worker *self, lull__task *task);

/* What one task did for a time. */
typedef struct lull__span {
    int64_t id, start, end;
    uint64_t order;
    lull__name *name;
    const char *state, *reason; /* static; `reason` is NULL unless it was waiting */
} lull__span;

/* Fails at once if the file cannot be written. Close accepts a run that has no timeline. */
int lull__timeline_open(lull__run *run);
int lull__timeline_write(lull__run *run);
void lull__timeline_close(lull__run *run);

/* Any thread may call it. When the timeline is full, this replaces the oldest span. */
void lull__timeline_add(lull__run *run, lull__span span);

#endif
