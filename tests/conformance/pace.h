/* Counts ticks for a scenario, and measures whether the machine keeps up with them.
 *
 * A scenario is first rehearsed on the virtual clock, which records the tick of every clock
 * reading. A run on the real clock takes the same readings in the same order, so the first one to
 * fall in a later tick measures a stall. The expected trace plays no part in that.
 */
#ifndef LULL_CONFORMANCE_PACE_H
#define LULL_CONFORMANCE_PACE_H

#include "lull.h"
#include "text.h"

typedef struct pace {
    lull_duration tick;
    buffer *marks; /* the rehearsal writes them and a real run follows them; NULL for neither */
    bool rehearsal;
    lull_time origin;
    int64_t readings;
    int64_t marked_tick;
    size_t marks_passed;
    lull_duration stall; /* how far behind the first late reading was, or 0 */
} pace;

/* Makes now the start of tick 0. */
void pace_start(pace *clock);

/* The current tick, from a fresh reading. */
int64_t pace_read(pace *clock);

/* Stores when a tick starts. False if that is beyond the clock's range. */
bool pace_start_of(const pace *clock, int64_t tick, lull_time *start);

#endif
