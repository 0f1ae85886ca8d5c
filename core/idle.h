/* A worker with nothing to run: how it blocks (idle.c), and what follows when all do (quiet.c). */
#ifndef LULL_CORE_IDLE_H
#define LULL_CORE_IDLE_H

#include "core/run.h"

/* Returns when there may be something to run, or at the real time `limit`. */
void lull__idle(lull__worker *self, int64_t limit);

static inline int64_t lull__trim_time(const lull__worker *self)
{
    return self->trim_time ? self->trim_time : LULL__NEVER;
}

/* Follows each collection of due timers. */
void lull__note_timers(lull__worker *self, int64_t now);

/* Declares that the worker will do nothing until it is roused or its backend finishes something.
 * Returns false, with the worker still awake, if work has come. */
bool lull__fall_asleep(lull__worker *self);
void lull__wake_up(lull__worker *self);

/* Marks a sleeping worker awake. The caller holds the idle lock, and then wakes its backend. */
void lull__mark_awake(lull__worker *worker);
void lull__rouse_sleeper(lull__worker *worker);

/* Follows giving work to a worker. Any thread may call it. */
static inline void lull__rouse(lull__worker *worker)
{
    if (lull__load(&worker->asleep))
        lull__rouse_sleeper(worker);
}

/* Between these two, something other than a worker keeps the run from being quiet. */
void lull__busy_begin(lull__run *run);
void lull__busy_end(lull__run *run);

/* For the run's own worker, asleep. If all are, moves the virtual clock (T4) or deals with the
 * deadlock (E2), and returns 0. Otherwise returns the real time at which to call again. */
int64_t lull__judge(lull__worker *self);

/* The earliest timer of any worker, if all are asleep. */
int64_t lull__earliest_elsewhere(lull__worker *self);

/* The real time at which lull__judge will have something to do, as far as is known now. */
int64_t lull__judgement_time(lull__worker *self);

#endif
