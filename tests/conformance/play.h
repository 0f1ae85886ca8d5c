/* Runs a scenario on lull and records its trace. */
#ifndef LULL_CONFORMANCE_PLAY_H
#define LULL_CONFORMANCE_PLAY_H

#include "lull.h"
#include "scenario.h"

enum { MOST_LIVE_TASKS = 100000, MOST_STEPS = 20000000, MOST_TRACE_MIB = 64 };

typedef struct play_options {
    bool real_clock;
    lull_duration tick;
    int most_live_tasks;
    int most_steps; /* statements, and turns of a `repeat` */
} play_options;

/* The options for a clock, with its default tick and the stated limits. */
play_options play_defaults(bool real_clock);

typedef struct recording {
    buffer trace;
    bool woke_early;     /* a sleep or a timeout ended before its time */
    bool refused;        /* a call gave a status that no rule allows; the trace says which */
    lull_duration stall; /* how far the machine fell behind the real clock's ticks, or 0 */
} recording;

/* False if the scenario passed a limit or could not run. The caller frees the trace either way. */
bool play(const scenario *script, const play_options *options, recording *result, problem *error);

#endif
