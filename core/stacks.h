/* The run's stock of guarded stacks. Everything here is under the run's lock.
 *
 * Spawning reserves a stack, which only counts it, and a task takes one when it first runs. Short
 * tasks therefore share one hot stack, and no started task can fail for want of one (S1).
 */
#ifndef LULL_CORE_STACKS_H
#define LULL_CORE_STACKS_H

#include "core/worker.h"

/* A class for each power of two from 32 KiB to 1 GiB. */
enum { LULL__SMALLEST_STACK_BITS = 15, LULL__STACK_CLASSES = 16 };

typedef struct lull__task_stack {
    lull__link link; /* among the warm or the cold, while unused */
    lull__stack *memory;
    struct lull__slab *slab;
    lull__atomic timers; /* the pending lull_timers that lie on it */
    uint16_t skip;       /* unused bytes at the top, which spread the tops over the cache's sets */
    uint8_t size_class;
    bool warm;
} lull__task_stack;

typedef struct lull__stack_class {
    size_t reserved, peak; /* peak: the most reserved since the last trim; at most `total` */
    size_t total, taken;
    size_t allowance;    /* the unreserved stacks that may stay mapped until a trim */
    size_t dropped;      /* stacks given up since the last trim */
    size_t review_below; /* fewer reserved than this may call for unmapping, or for a trim */
    size_t warm_count;
    lull__link warm, cold; /* with memory, the latest used first, and without */
    lull__link idle_slabs; /* none of whose stacks is taken */
    uint8_t index;
} lull__stack_class;

typedef struct lull__stacks {
    lull__stack_class classes[LULL__STACK_CLASSES];
    uint32_t used;             /* a bit for each class that has been set up */
    struct lull__slab **slabs; /* by address */
    size_t slab_count, slab_room;
} lull__stacks;

/* The class for a size from the user, or -1 if that is absurd. */
int lull__stack_class_for(size_t size);

bool lull__stacks_raise_peak(lull__run *run, lull__stack_class *stacks);
void lull__stacks_review(lull__worker *self, lull__stack_class *stacks);

static inline bool lull__stack_reserve(lull__run *run, lull__stack_class *stacks)
{
    if (LULL_UNLIKELY(stacks->reserved == stacks->peak) && !lull__stacks_raise_peak(run, stacks))
        return false;
    stacks->reserved++;
    return true;
}

static inline void lull__stack_unreserve(lull__worker *self, lull__stack_class *stacks)
{
    if (LULL_UNLIKELY(--stacks->reserved < stacks->review_below))
        lull__stacks_review(self, stacks);
}

/* Both are for the holder of a reservation. */
lull__task_stack *lull__stack_take(lull__stack_class *stacks);
void lull__stack_give(lull__stack_class *stacks, lull__task_stack *stack);

/* Gives up the worker's spare stack, which it is not running on, and its reservation. */
static inline void lull__stack_give_spare(lull__worker *self)
{
    lull__stack_class *stacks = self->reservation;
    if (self->spare)
        lull__stack_give(stacks, self->spare);
    if (stacks)
        lull__stack_unreserve(self, stacks);
    self->spare = NULL;
    self->reservation = NULL;
}

/* The stack that holds this address, or NULL. */
lull__task_stack *lull__stack_at(const lull__stacks *stacks, const void *address);

/* Gives back what the time since the last call did not need. Returns whether to call again. */
bool lull__stacks_trim(lull__run *run);

/* Gives up a spare that is too large to keep while idle. It takes the lock itself. */
void lull__stack_shed_spare(lull__worker *self);

/* Unmaps every stack but those that are still taken, by tasks that were abandoned (C6). */
void lull__stacks_close(lull__run *run);

#endif
