#include "pace.h"

/* The first reading of a tick. */
typedef struct mark {
    int64_t reading, tick;
} mark;

void pace_start(pace *clock)
{
    clock->origin = lull_now();
}

static void record(pace *clock, int64_t tick)
{
    if (tick == clock->marked_tick)
        return;
    mark first = {clock->readings, tick};
    buffer_append(clock->marks, &first, sizeof first);
    clock->marked_tick = tick;
}

static void follow(pace *clock, lull_duration elapsed)
{
    const mark *marks = (const void *)clock->marks->bytes;
    if (clock->marks_passed < clock->marks->size / sizeof *marks &&
        marks[clock->marks_passed].reading == clock->readings)
        clock->marked_tick = marks[clock->marks_passed++].tick;
    if (!clock->stall && elapsed / clock->tick > clock->marked_tick)
        clock->stall = elapsed - clock->marked_tick * clock->tick;
}

int64_t pace_read(pace *clock)
{
    lull_duration elapsed = lull_now().ns - clock->origin.ns;
    clock->readings++;
    if (clock->marks && clock->rehearsal)
        record(clock, elapsed / clock->tick);
    else if (clock->marks)
        follow(clock, elapsed);
    return elapsed / clock->tick;
}

bool pace_start_of(const pace *clock, int64_t tick, lull_time *start)
{
    if (tick >= (INT64_MAX - clock->origin.ns) / clock->tick)
        return false;
    *start = lull_time_add(clock->origin, tick * clock->tick);
    return true;
}
