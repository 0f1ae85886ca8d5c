#include "core/timers.h"

#include <string.h>

static int64_t deadline_of(const lull__link *link)
{
    return ((const lull__alarm *)link)->deadline;
}

void lull__timers_init(lull__timers *timers, int64_t now)
{
    memset(timers, 0, offsetof(lull__timers, slots));
    timers->base = now;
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
    lull__link later;
    lull__list_init(&later);
    for (lull__link *link = list->next, *next; link != list; link = next) {
        next = link->next;
        if (deadline_of(link) > middle) {
            lull__list_remove(link);
            lull__list_append(&later, link);
        }
    }
    sort(list);
    sort(&later);
    lull__list_splice(list, &later);
}

/* The earliest deadline that is filed under this slot. */
static int64_t slot_start(const lull__timers *timers, unsigned slot)
{
    unsigned shift = slot / LULL__DIGITS * LULL__DIGIT_BITS;
    uint64_t above = (uint64_t)timers->base >> shift & ~(uint64_t)(LULL__DIGITS - 1);
    return (int64_t)((above | slot % LULL__DIGITS) << shift);
}

/* Files a slot's alarms again, lower down. A long list is cold, so a second walk comes from its far
 * end, and the cache misses of the two overlap. */
static void cascade(lull__timers *timers, lull__link *slot)
{
    lull__link *back = slot->previous;
    for (lull__link *link = slot->next, *next; link != slot; link = next) {
        next = link->next;
        if (back == link || back == next)
            back = NULL;
        if (back) {
            back = back->previous;
            lull__prefetch(back);
        }
        lull__timers_add(timers, (lull__alarm *)link);
    }
}

void lull__timers_collect(lull__timers *timers, int64_t now, lull__link *due)
{
    while (timers->levels) {
        unsigned index = lull__timers_first(timers);
        if (slot_start(timers, index) > now)
            break;
        lull__link *slot = &timers->slots[index];
        lull__timers_vacate(timers, index);
        if (timers->overdue)
            sort(slot);
        timers->overdue = false;
        if (index < LULL__DIGITS ||
            (slot->next == slot->previous && deadline_of(slot->next) <= now)) {
            lull__list_splice(due, slot);
        } else {
            timers->base = timers->least[index] < now ? timers->least[index] : now;
            cascade(timers, slot);
        }
    }
    timers->overdue = false;
    timers->base = now;
}

void lull__timers_drain(lull__timers *timers, lull__link *list)
{
    while (timers->levels) {
        unsigned index = lull__timers_first(timers);
        lull__timers_vacate(timers, index);
        lull__list_splice(list, &timers->slots[index]);
    }
}

static bool check_slot(const lull__timers *timers, unsigned index)
{
    const lull__link *slot = &timers->slots[index];
    for (const lull__link *link = slot->next; link != slot; link = link->next) {
        int64_t deadline = deadline_of(link);
        if (link->next->previous != link || lull__timers_slot(timers, deadline) != index ||
            deadline < timers->least[index] || (deadline < timers->base && !timers->overdue))
            return false;
    }
    return !lull__list_empty(slot) && slot->next->previous == slot;
}

bool lull__timers_check(const lull__timers *timers)
{
    for (unsigned level = 0; level < LULL__LEVELS; level++) {
        if ((timers->occupied[level] != 0) != (timers->levels >> level & 1))
            return false;
        for (uint64_t bits = timers->occupied[level]; bits; bits &= bits - 1)
            if (!check_slot(timers, level * LULL__DIGITS + lull__lowest_bit(bits)))
                return false;
    }
    return true;
}
