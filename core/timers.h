/* The timer structure: a hierarchical wheel with no tick, so alarms leave it in exact order.
 *
 * A deadline is read as digits in base 64. An alarm's level is the highest digit in which its
 * deadline differs from `base`, and its slot is that digit. Equal deadlines therefore always share
 * a slot, in the order they were added. Adding and removing take constant time, and an alarm moves
 * down at most once a level. The wheel never reads a clock.
 */
#ifndef LULL_CORE_TIMERS_H
#define LULL_CORE_TIMERS_H

#include "core/list.h"
#include "platform/compiler.h"

#define LULL__NEVER INT64_MAX

enum { LULL__DIGIT_BITS = 6, LULL__DIGITS = 64, LULL__LEVELS = 11 };

typedef struct lull__timers {
    int64_t base;    /* not negative; an earlier deadline is filed under `base` itself */
    uint32_t levels; /* a bit for each level in use */
    bool overdue;    /* some deadline is earlier than `base`, so that slot needs sorting */
    uint64_t occupied[LULL__LEVELS]; /* a bit for each slot in use; the others hold garbage */
    lull__link slots[LULL__LEVELS * LULL__DIGITS];
    int64_t least[LULL__LEVELS * LULL__DIGITS]; /* no deadline in the slot is earlier */
} lull__timers;

void lull__timers_init(lull__timers *timers, int64_t now);

/* Appends every alarm with a deadline up to `now` to the list `due`: by deadline, and on equal
 * deadlines in the order added. `now` never decreases from one call to the next. */
void lull__timers_collect(lull__timers *timers, int64_t now, lull__link *due);

/* Appends every alarm to `list`, in no particular order. */
void lull__timers_drain(lull__timers *timers, lull__link *list);

/* Whether the structure is as this header says. For tests. */
bool lull__timers_check(const lull__timers *timers);

static inline unsigned lull__timers_slot(const lull__timers *timers, int64_t deadline)
{
    uint64_t key = (uint64_t)(deadline < timers->base ? timers->base : deadline);
    unsigned level = lull__highest_bit((key ^ (uint64_t)timers->base) | 1) / LULL__DIGIT_BITS;
    return level * LULL__DIGITS + (unsigned)(key >> (level * LULL__DIGIT_BITS)) % LULL__DIGITS;
}

/* The earliest slot in use. The wheel is not empty. */
static inline unsigned lull__timers_first(const lull__timers *timers)
{
    unsigned level = lull__lowest_bit(timers->levels);
    return level * LULL__DIGITS + lull__lowest_bit(timers->occupied[level]);
}

/* No deadline is earlier. It is exact unless alarms were removed; collecting at that time then
 * finds nothing and moves it on. */
static inline int64_t lull__timers_earliest(const lull__timers *timers)
{
    return timers->levels ? timers->least[lull__timers_first(timers)] : LULL__NEVER;
}

static inline void lull__timers_add(lull__timers *timers, lull__alarm *alarm)
{
    int64_t deadline = alarm->deadline;
    unsigned slot = lull__timers_slot(timers, deadline), level = slot / LULL__DIGITS;
    uint64_t bit = UINT64_C(1) << (slot % LULL__DIGITS);
    if (LULL_UNLIKELY(deadline < timers->base))
        timers->overdue = true;
    if (!(timers->occupied[level] & bit)) {
        timers->occupied[level] |= bit;
        timers->levels |= 1U << level;
        timers->least[slot] = deadline;
        lull__list_init(&timers->slots[slot]);
    }
    timers->least[slot] = deadline < timers->least[slot] ? deadline : timers->least[slot];
    lull__list_append(&timers->slots[slot], &alarm->link);
}

static inline void lull__timers_vacate(lull__timers *timers, unsigned slot)
{
    unsigned level = slot / LULL__DIGITS;
    timers->occupied[level] &= ~(UINT64_C(1) << (slot % LULL__DIGITS));
    if (!timers->occupied[level])
        timers->levels &= ~(1U << level);
}

/* Takes an alarm out of the wheel, or out of the list that it was collected into. */
static inline void lull__timers_remove(lull__timers *timers, lull__alarm *alarm)
{
    lull__link *next = alarm->link.next, *previous = alarm->link.previous;
    lull__list_remove(&alarm->link);
    if (next == previous) {
        uintptr_t offset = (uintptr_t)next - (uintptr_t)timers->slots;
        if (offset < sizeof timers->slots)
            lull__timers_vacate(timers, (unsigned)(offset / sizeof(lull__link)));
    }
}

#endif
