/* The run's clock, real or virtual. */
#ifndef LULL_CORE_CLOCK_H
#define LULL_CORE_CLOCK_H

#include "core/run.h"

/* Far more than the coarse clock can lag behind the precise one. */
#define LULL__COARSE_MARGIN LULL_MS(100)

static inline int64_t lull__earlier(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static inline int64_t lull__later_by(int64_t time, lull_duration duration)
{
    return lull_time_add((lull_time){time}, duration).ns;
}

/* For waits far shorter than blocking would take. `time` is real. */
static inline void lull__spin_until(int64_t time)
{
    while (lull__clock() < time)
        lull__pause();
}

/* A fresh reading. */
static inline int64_t lull__now(lull__worker *self)
{
    self->now = self->virtual_clock ? lull__load64(&self->run->virtual_now) : lull__clock();
    return self->now;
}

/* Whether the clock has reached `time`. The precise clock is read only for a time that is near. */
static inline bool lull__passed(lull__worker *self, int64_t time)
{
    if (time <= self->now)
        return true;
    if (!self->virtual_clock && time - self->now > LULL__COARSE_MARGIN &&
        time - lull__clock_coarse() > LULL__COARSE_MARGIN)
        return false;
    return time <= lull__now(self);
}

/* A reading that is good enough to say for how long a task has waited. */
static inline int64_t lull__now_roughly(lull__worker *self)
{
    return self->virtual_clock || self->run->observed ? lull__now(self) : lull__clock_coarse();
}

#endif
