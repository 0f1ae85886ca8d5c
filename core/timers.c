#include "core/timers.h"

#include <string.h>

enum { CROWD = 32768 };

static int64_t deadline_of(const lull__link *link)
{
    return ((const lull__alarm *)link)->deadline;
}

void lull__timers_init(lull__timers *timers, int64_t now)
{
    memset(timers, 0, offsetof(lull__timers, slots));
    timers->base = now;
    timers->crowd = CROWD;
}

/* A stable sort: split at the middle of the range of deadlines, which halves at every depth. */
static void sort(lull__link *list)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    bool sorted = true;
    for (lull__link *link = list->next; link != list; link = link->next) {
        int64_t deadline = deadline_of(link);
        sorted = sorted && deadline >= most;
        least = deadline < least ? deadline : least;
        most = deadline > most ? deadline : most;
    }
    if (sorted)
        return;

    int64_t middle = least + (int64_t)(((uint64_t)most - (uint64_t)least) / 2);
    lull__link halves[2];
    lull__list_init(&halves[0]);
    lull__list_init(&halves[1]);
    while (!lull__list_empty(list)) {
        lull__link *link = lull__list_take(list);
        lull__list_append(&halves[deadline_of(link) > middle], link);
    }
    for (int half = 0; half < 2; half++) {
        sort(&halves[half]);
        lull__list_splice(list, &halves[half]);
    }
}

/* The earliest deadline that is filed under this slot. */
static int64_t slot_start(const lull__timers *timers, unsigned slot)
{
    unsigned shift = slot / LULL__DIGITS * LULL__DIGIT_BITS;
    uint64_t above = (uint64_t)timers->base >> shift & ~(uint64_t)(LULL__DIGITS - 1);
    return (int64_t)((above | slot % LULL__DIGITS) << shift);
}

/* Files a list of alarms again: in the spare `row`, or if that is 0 by their deadlines. A long list
 * is cold, so a second walk comes from its far end, and the cache misses of the two overlap. */
static void refile(lull__timers *timers, lull__link *list, unsigned row)
{
    lull__link *back = list->previous;
    for (lull__link *link = list->next, *next; link != list; link = next) {
        next = link->next;
        if (back == link || back == next)
            back = NULL;
        if (back) {
            back = back->previous;
            lull__prefetch(back);
        }
        int64_t deadline = deadline_of(link);
        unsigned index = row ? row * LULL__DIGITS + lull__timers_digit(deadline, timers->level[row])
                             : lull__timers_slot(timers, deadline);
        lull__timers_file(timers, index, (lull__alarm *)link);
    }
    lull__list_init(list);
}

/* ---- Crowded slots ---- */

/* Removals give no room back, so a slot that is out of room may hold few. */
static bool crowded(const lull__timers *timers, const lull__link *list)
{
    const lull__link *link = list->next;
    for (int32_t count = timers->crowd / 8; count > 0 && link != list; count--)
        link = link->next;
    return link != list;
}

static void refine(lull__timers *timers, unsigned index)
{
    lull__timer_slot *slot = &timers->slots[index];
    unsigned own = index / LULL__DIGITS, level = own < LULL__LEVELS ? own : timers->level[own];
    uint32_t spares = ~timers->rows >> LULL__LEVELS;
    if (!level || !spares || !crowded(timers, &slot->alarms))
        return;
    slot->finer = LULL__LEVELS + lull__lowest_bit(spares);
    timers->parent[slot->finer] = (uint16_t)index;
    timers->level[slot->finer] = (uint8_t)(level - 1);
    refile(timers, &slot->alarms, slot->finer);
}

void lull__timers_add_to_crowd(lull__timers *timers, unsigned index, lull__alarm *alarm)
{
    lull__timer_slot *slot = &timers->slots[index];
    if (!slot->finer)
        refine(timers, index);
    slot->room = slot->finer ? 0 : timers->crowd;
    if (!slot->finer) {
        lull__list_append(&slot->alarms, &alarm->link);
        return;
    }
    unsigned digit = lull__timers_digit(alarm->deadline, timers->level[slot->finer]);
    lull__timers_file(timers, slot->finer * LULL__DIGITS + digit, alarm);
}

/* Moves a spare row into the level that it stands for, which is empty. */
static void promote(lull__timers *timers, unsigned row)
{
    unsigned level = timers->level[row];
    for (uint64_t bits = timers->occupied[row]; bits; bits &= bits - 1) {
        unsigned digit = lull__lowest_bit(bits), index = level * LULL__DIGITS + digit;
        lull__timer_slot *from = &timers->slots[row * LULL__DIGITS + digit],
                         *to = &timers->slots[index];
        *to = *from;
        lull__list_init(&to->alarms);
        lull__list_splice(&to->alarms, &from->alarms);
        if (to->finer)
            timers->parent[to->finer] = (uint16_t)index;
    }
    timers->occupied[level] = timers->occupied[row];
    timers->occupied[row] = 0;
    timers->rows ^= 1U << level | 1U << row;
}

/* ---- Taking alarms out ---- */

void lull__timers_collect(lull__timers *timers, int64_t now, lull__link *due)
{
    while (timers->rows) {
        unsigned index = lull__timers_first(timers);
        int64_t start = slot_start(timers, index);
        if (start > now)
            break;
        lull__timer_slot *slot = &timers->slots[index];
        lull__link *alarms = &slot->alarms;
        lull__timers_vacate(timers, index);
        if (timers->overdue && index < LULL__DIGITS)
            sort(alarms);
        timers->overdue = false;
        if (slot->finer) {
            timers->base = start;
            promote(timers, slot->finer);
        } else if (index < LULL__DIGITS ||
                   (alarms->next == alarms->previous && deadline_of(alarms->next) <= now)) {
            lull__list_splice(due, alarms);
        } else {
            timers->base = slot->least < now ? slot->least : now;
            refile(timers, alarms, 0);
        }
    }
    timers->overdue = false;
    timers->base = now;
}

void lull__timers_drain(lull__timers *timers, lull__link *list)
{
    for (unsigned row = 0; row < LULL__ROWS; row++) {
        for (uint64_t bits = timers->occupied[row]; bits; bits &= bits - 1)
            lull__list_splice(list,
                              &timers->slots[row * LULL__DIGITS + lull__lowest_bit(bits)].alarms);
        timers->occupied[row] = 0;
    }
    timers->rows = 0;
}

/* ---- Checking ---- */

/* Whether a new alarm with this deadline would go to the slot, and no `least` on the way is later.
 */
static bool leads_to(const lull__timers *timers, int64_t deadline, const lull__timer_slot *goal)
{
    for (unsigned index = lull__timers_slot(timers, deadline);;) {
        const lull__timer_slot *slot = &timers->slots[index];
        if (!(timers->occupied[index / LULL__DIGITS] >> (index % LULL__DIGITS) & 1) ||
            deadline < slot->least)
            return false;
        if (!slot->finer)
            return slot == goal;
        index =
            slot->finer * LULL__DIGITS + lull__timers_digit(deadline, timers->level[slot->finer]);
    }
}

static bool check_slot(const lull__timers *timers, unsigned index)
{
    const lull__timer_slot *slot = &timers->slots[index];
    const lull__link *alarms = &slot->alarms;
    if (slot->finer)
        return lull__list_empty(alarms) && timers->occupied[slot->finer] &&
               timers->parent[slot->finer] == index;
    for (const lull__link *link = alarms->next; link != alarms; link = link->next) {
        int64_t deadline = deadline_of(link);
        if (link->next->previous != link || !leads_to(timers, deadline, slot) ||
            (deadline < timers->base && !timers->overdue))
            return false;
    }
    return !lull__list_empty(alarms) && alarms->next->previous == alarms;
}

bool lull__timers_check(const lull__timers *timers)
{
    for (unsigned row = 0; row < LULL__ROWS; row++) {
        if ((timers->occupied[row] != 0) != (timers->rows >> row & 1))
            return false;
        for (uint64_t bits = timers->occupied[row]; bits; bits &= bits - 1)
            if (!check_slot(timers, row * LULL__DIGITS + lull__lowest_bit(bits)))
                return false;
    }
    return true;
}
