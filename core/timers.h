/* The timer structure: a hierarchical wheel with no tick, so alarms leave it in exact order.
 *
 * A deadline is read as digits in base 64. An alarm's level is the highest digit in which its
 * deadline differs from `base`, and its slot is that digit. Equal deadlines therefore always share
 * a slot, in the order they were added. Adding and removing take constant time, and an alarm moves
 * down at most once a level. The wheel never reads a clock.
 *
 * Moving a million alarms down at once would be a long pause. So a slot that becomes crowded gets a
 * spare row of slots for the next digit, which later takes the place of the level below as it is.
 * A far slot does not, since its alarms are mostly moved or stopped before they are due, and a
 * finer row slows that. It grows heavy instead, and asks for a collection ahead of its time. That
 * puts its alarms in the backlog, and each collection then files a few of them.
 */
#ifndef LULL_CORE_TIMERS_H
#define LULL_CORE_TIMERS_H

#include "core/list.h"
#include "platform/compiler.h"

#define LULL__NEVER INT64_MAX

enum {
    LULL__DIGIT_BITS = 6,
    LULL__DIGITS = 64,
    LULL__LEVELS = 11,
    LULL__REMOVALS_PER_REFUND = 32,
    LULL__NOTICE_BITS = 27, /* 134 ms */
    LULL__ROWS = 128        /* one for each level, then the spares */
};

typedef struct lull__timer_slot {
    lull__link alarms;
    int64_t least;  /* no deadline among them is earlier */
    int32_t room;   /* how many more may be added before it is crowded, roughly */
    uint8_t weight; /* how often it has run out of room; it is heavy if that is not 0 */
    bool warmed;    /* its alarms have been fetched into the cache */
} lull__timer_slot;

typedef struct lull__timers {
    int64_t base;    /* not negative; an earlier deadline is filed under `base` itself */
    uint32_t levels; /* a bit for each level in use */
    uint32_t spares; /* how many spare rows are in use */
    uint32_t removals;
    int32_t crowd;      /* the `room` of a new slot; a test may lower it */
    bool unhurried;     /* on the virtual clock, where no pause matters, crowds stay whole */
    bool overdue;       /* some deadline is earlier than `base`, so that slot needs sorting */
    lull__link backlog; /* older than any alarm in a slot that has the same deadline */
    int64_t backlog_least;
    lull__alarm anchor; /* due at `base` while there is a backlog; it is never handed out */
    uint64_t occupied[LULL__ROWS]; /* a bit for each slot in use; the others hold garbage */
    uint16_t parent[LULL__ROWS];   /* the slot that a spare row refines */
    uint8_t level[LULL__ROWS];     /* the digit that it stands for */
    uint8_t finer[LULL__ROWS * LULL__DIGITS]; /* the spare row that has a slot's alarms, or 0 */
    lull__timer_slot slots[LULL__ROWS * LULL__DIGITS];
} lull__timers;

void lull__timers_init(lull__timers *timers, int64_t now, bool unhurried);

/* Appends every alarm with a deadline up to `now` to the list `due`: by deadline, and on equal
 * deadlines in the order added. `now` never decreases from one call to the next. */
void lull__timers_collect(lull__timers *timers, int64_t now, lull__link *due);

/* Appends every alarm to `list`, in no particular order. */
void lull__timers_drain(lull__timers *timers, lull__link *list);

/* Whether the structure is as this header says. For tests. */
bool lull__timers_check(const lull__timers *timers);

/* For a slot that is out of room. */
void lull__timers_relieve(lull__timers *timers, unsigned index);

/* Finding an alarm's slot would slow every removal, so one in several gives room back for all. */
void lull__timers_refund(lull__timers *timers, int64_t deadline);

static inline unsigned lull__timers_digit(int64_t deadline, unsigned level)
{
    return (unsigned)((uint64_t)deadline >> (level * LULL__DIGIT_BITS)) % LULL__DIGITS;
}

static inline unsigned lull__timers_slot(const lull__timers *timers, int64_t deadline)
{
    int64_t key = deadline < timers->base ? timers->base : deadline;
    unsigned level = lull__highest_bit((uint64_t)(key ^ timers->base) | 1) / LULL__DIGIT_BITS;
    return level * LULL__DIGITS + lull__timers_digit(key, level);
}

/* The slot of the finer row, or the same one if it has none. Which it will be is too hard to
 * predict for a branch. */
static inline unsigned lull__timers_descend(const lull__timers *timers, unsigned index,
                                            int64_t deadline)
{
    unsigned row = timers->finer[index];
    unsigned below = row * LULL__DIGITS + lull__timers_digit(deadline, timers->level[row]);
    unsigned stay = (row - 1) >> 8; /* a mask, if `row` is 0 */
    return (index & stay) | (below & ~stay);
}

/* The earliest slot of a row that is in use. */
static inline unsigned lull__timers_first_in(const lull__timers *timers, unsigned row)
{
    return row * LULL__DIGITS + lull__lowest_bit(timers->occupied[row]);
}

/* The earliest slot of a level that is in use, and has no finer row. */
static inline unsigned lull__timers_first_leaf(const lull__timers *timers, unsigned level)
{
    unsigned index = lull__timers_first_in(timers, level);
    while (LULL_UNLIKELY(timers->finer[index]))
        index = lull__timers_first_in(timers, timers->finer[index]);
    return index;
}

/* The heavier the slot, the longer before its first deadline it needs a collection. */
static inline int64_t lull__timers_call_time(const lull__timer_slot *slot)
{
    return slot->least - ((int64_t)slot->weight << LULL__NOTICE_BITS);
}

/* When to collect next; no deadline is earlier. It is exact unless alarms were removed or a slot is
 * heavy. Collecting at that time may then find nothing, but a few such collections move it on. */
static inline int64_t lull__timers_earliest(const lull__timers *timers)
{
    if (!timers->levels)
        return LULL__NEVER;
    unsigned index = lull__timers_first_leaf(timers, lull__lowest_bit(timers->levels));
    return lull__timers_call_time(&timers->slots[index]);
}

/* Where a new alarm with this deadline would go. */
static inline unsigned lull__timers_leaf(const lull__timers *timers, int64_t deadline)
{
    unsigned index = lull__timers_slot(timers, deadline);
    if (LULL_UNLIKELY(timers->spares)) {
        do
            index = lull__timers_descend(timers, index, deadline);
        while (LULL_UNLIKELY(timers->finer[index]));
    }
    return index;
}

/* `index` is the alarm's leaf. */
LULL_INLINE void lull__timers_file(lull__timers *timers, unsigned index, lull__alarm *alarm)
{
    int64_t deadline = alarm->deadline;
    lull__timer_slot *slot = &timers->slots[index];
    unsigned row = index / LULL__DIGITS;
    uint64_t bit = UINT64_C(1) << (index % LULL__DIGITS);
    if (!(timers->occupied[row] & bit)) {
        timers->occupied[row] |= bit;
        if (LULL_LIKELY(row < LULL__LEVELS))
            timers->levels |= 1U << row;
        *slot = (lull__timer_slot){{&alarm->link, &alarm->link}, deadline, timers->crowd, 0, false};
        alarm->link = (lull__link){&slot->alarms, &slot->alarms};
        return;
    }
    slot->least = deadline < slot->least ? deadline : slot->least;
    lull__list_append(&slot->alarms, &alarm->link);
    if (LULL_UNLIKELY(--slot->room == 0))
        lull__timers_relieve(timers, index);
}

static inline unsigned lull__timers_place(lull__timers *timers, int64_t deadline)
{
    if (LULL_LIKELY(deadline >= timers->base))
        return lull__timers_leaf(timers, deadline);
    timers->overdue = true;
    return lull__timers_slot(timers, timers->base);
}

static inline void lull__timers_add(lull__timers *timers, lull__alarm *alarm)
{
    lull__timers_file(timers, lull__timers_place(timers, alarm->deadline), alarm);
}

/* A spare row that becomes empty takes its parent slot with it. */
static inline void lull__timers_vacate(lull__timers *timers, unsigned index)
{
    for (;;) {
        unsigned row = index / LULL__DIGITS;
        timers->occupied[row] &= ~(UINT64_C(1) << (index % LULL__DIGITS));
        if (timers->occupied[row])
            return;
        if (LULL_LIKELY(row < LULL__LEVELS)) {
            timers->levels &= ~(1U << row);
            return;
        }
        index = timers->parent[row];
        timers->finer[index] = 0;
        timers->spares--;
    }
}

/* Takes an alarm out of the wheel, or out of the list that it was collected into. */
static inline void lull__timers_remove(lull__timers *timers, lull__alarm *alarm)
{
    if (LULL_UNLIKELY(++timers->removals % LULL__REMOVALS_PER_REFUND == 0))
        lull__timers_refund(timers, alarm->deadline);
    lull__link *next = alarm->link.next, *previous = alarm->link.previous;
    lull__list_remove(&alarm->link);
    if (next == previous) {
        uintptr_t offset = (uintptr_t)next - (uintptr_t)timers->slots;
        if (offset < sizeof timers->slots)
            lull__timers_vacate(timers, (unsigned)(offset / sizeof(lull__timer_slot)));
    }
}

/* Removes an alarm and adds it with a new deadline. The new slot is worked out first, so that this
 * overlaps the cache miss on the alarm. */
static inline void lull__timers_move(lull__timers *timers, lull__alarm *alarm, int64_t deadline)
{
    unsigned index = lull__timers_place(timers, deadline);
    uint32_t spares = timers->spares;
    lull__timers_remove(timers, alarm);
    if (LULL_UNLIKELY(timers->spares != spares)) /* its row may have gone */
        index = lull__timers_leaf(timers, deadline);
    alarm->deadline = deadline;
    lull__timers_file(timers, index, alarm);
}

#endif
