#include "core/timers.h"

#include <string.h>

enum {
    CROWD = 2048,
    PATIENCE = 16, /* a heavy slot gains weight with each so many crowds */
    BATCHES = 16,  /* how many collections file one crowd of the backlog */
    FAR_LEVEL = 5, /* from here up, a slot spans a second or more */
    HALF_A_SECOND = 1 << 29,
    RESERVE = 21, /* spare rows that only a heavy slot may take */
    LONG_LIST = 64,
    LISTS_AT_ONCE = 8
};

static int64_t deadline_of(const lull__link *link)
{
    return ((const lull__alarm *)link)->deadline;
}

void lull__timers_init(lull__timers *timers, int64_t now, bool unhurried)
{
    memset(timers, 0, offsetof(lull__timers, finer) + (size_t)LULL__LEVELS * LULL__DIGITS);
    timers->base = now;
    timers->crowd = CROWD;
    timers->unhurried = unhurried;
    lull__list_init(&timers->backlog);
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

static void refile(lull__timers *timers, lull__link *list)
{
    for (lull__link *link = list->next, *next; link != list; link = next) {
        next = link->next;
        lull__timers_file(timers, lull__timers_leaf(timers, deadline_of(link)),
                          (lull__alarm *)link);
    }
    lull__list_init(list);
}

static const lull__link *fetch(const lull__link *link)
{
    lull__prefetch((const void *)((uintptr_t)link + sizeof(lull_timer) - 1));
    return link;
}

/* A long list is cold, and walking it is one cache miss after another. So walk it from both ends,
 * and the lists of the next slots beside it, up to `lists` in all: their misses then overlap. */
static void warm(lull__timers *timers, unsigned row, unsigned lists)
{
    const lull__link *fronts[LISTS_AT_ONCE], *backs[LISTS_AT_ONCE];
    unsigned count = 0;
    uint64_t bits = timers->occupied[row];
    do {
        lull__timer_slot *slot = &timers->slots[row * LULL__DIGITS + lull__lowest_bit(bits)];
        slot->warmed = true;
        fronts[count] = backs[count] = &slot->alarms;
    } while (++count < lists && (bits &= bits - 1));
    do {
        for (unsigned i = 0; i < count; i++) {
            fronts[i] = fetch(fronts[i]->next);
            backs[i] = fetch(backs[i]->previous);
        }
    } while (fronts[0] != backs[0] && fronts[0]->next != backs[0]);
}

/* ---- Crowded slots ---- */

static bool in_use(const lull__timers *timers, unsigned index)
{
    return timers->occupied[index / LULL__DIGITS] >> (index % LULL__DIGITS) & 1;
}

void lull__timers_refund(lull__timers *timers, int64_t deadline)
{
    unsigned index = lull__timers_leaf(timers, deadline);
    if (in_use(timers, index) && timers->slots[index].room / PATIENCE < timers->crowd)
        timers->slots[index].room += LULL__REMOVALS_PER_REFUND;
}

static unsigned level_of(const lull__timers *timers, unsigned index)
{
    unsigned row = index / LULL__DIGITS;
    return row < LULL__LEVELS ? row : timers->level[row];
}

static unsigned rows_left(const lull__timers *timers)
{
    return LULL__ROWS - LULL__LEVELS - timers->spares;
}

/* Gives the slot a spare row. The caller must then file an alarm in it. */
static void refine(lull__timers *timers, unsigned index)
{
    unsigned row = LULL__LEVELS;
    while (timers->occupied[row])
        row++;
    timers->spares++;
    timers->finer[index] = (uint8_t)row;
    timers->parent[row] = (uint16_t)index;
    timers->level[row] = (uint8_t)(level_of(timers, index) - 1);
    memset(&timers->finer[(size_t)row * LULL__DIGITS], 0, LULL__DIGITS);
}

void lull__timers_relieve(lull__timers *timers, unsigned index)
{
    lull__timer_slot *slot = &timers->slots[index];
    slot->room = timers->crowd * PATIENCE;
    unsigned level = level_of(timers, index);
    bool all_equal = !level || slot->least == LULL__NEVER;
    if (all_equal || timers->unhurried)
        return;
    bool distant = level >= FAR_LEVEL && slot->least - timers->base > HALF_A_SECOND;
    if (!distant && !slot->weight && rows_left(timers) > RESERVE) {
        refine(timers, index);
        refile(timers, &slot->alarms);
    } else if (slot->weight < UINT8_MAX) {
        slot->weight++;
    }
}

/* Moves a spare row into the level that it stands for, which is empty. */
static void promote(lull__timers *timers, unsigned row)
{
    unsigned level = timers->level[row];
    for (uint64_t bits = timers->occupied[row]; bits; bits &= bits - 1) {
        unsigned from = row * LULL__DIGITS + lull__lowest_bit(bits);
        unsigned to = level * LULL__DIGITS + lull__lowest_bit(bits);
        timers->slots[to] = timers->slots[from];
        lull__list_init(&timers->slots[to].alarms);
        lull__list_splice(&timers->slots[to].alarms, &timers->slots[from].alarms);
        timers->finer[to] = timers->finer[from];
        if (timers->finer[to])
            timers->parent[timers->finer[to]] = (uint16_t)to;
    }
    timers->occupied[level] = timers->occupied[row];
    timers->levels |= 1U << level;
    timers->occupied[row] = 0;
    timers->finer[timers->parent[row]] = 0;
    timers->spares--;
}

/* ---- The backlog ---- */

static void put_off(lull__timers *timers, lull__timer_slot *slot)
{
    lull__list_splice(&timers->backlog, &slot->alarms);
    timers->backlog_least = slot->least;
}

/* Newest first, and each to the front of its slot, which keeps equal deadlines in order. A batch
 * ends early if it has had to split a slot. */
static void file_backlog(lull__timers *timers, bool all)
{
    uint32_t spares = timers->spares;
    for (int left = timers->crowd / BATCHES + 1; left && !lull__list_empty(&timers->backlog);) {
        lull__link *link = timers->backlog.previous;
        lull__list_remove(link);
        lull__timers_add(timers, (lull__alarm *)link);
        lull__link *head = link->next;
        lull__list_remove(link);
        lull__list_prepend(head, link);
        if (!all)
            left = timers->spares == spares ? left - 1 : 0;
    }
}

/* Starts on a heavy slot whose time is near, if there is one. */
static void look_ahead(lull__timers *timers)
{
    for (uint32_t levels = timers->levels; levels; levels &= levels - 1) {
        unsigned index = lull__timers_first_leaf(timers, lull__lowest_bit(levels));
        lull__timer_slot *slot = &timers->slots[index];
        if (!slot->weight || lull__timers_call_time(slot) > timers->base)
            continue;
        slot->weight = 0;
        if (rows_left(timers)) {
            refine(timers, index);
            put_off(timers, slot);
            file_backlog(timers, false);
            return;
        }
    }
}

static void drop_anchor(lull__timers *timers)
{
    if (timers->anchor.link.next)
        lull__timers_remove(timers, &timers->anchor);
}

/* ---- Taking alarms out ---- */

static void collect(lull__timers *timers, int64_t now, lull__link *due)
{
    while (timers->levels) {
        unsigned level = lull__lowest_bit(timers->levels),
                 index = lull__timers_first_in(timers, level);
        int64_t start = slot_start(timers, index);
        if (start > now)
            break;
        lull__timer_slot *slot = &timers->slots[index];
        lull__link *alarms = &slot->alarms;
        if (LULL_UNLIKELY(slot->weight) && slot->least > now &&
            lull__list_empty(&timers->backlog)) {
            lull__timers_vacate(timers, index);
            put_off(timers, slot);
            continue;
        }
        if (LULL_UNLIKELY(slot->weight || timers->crowd - slot->room > LONG_LIST) && level &&
            !slot->warmed)
            warm(timers, level, slot->weight || level >= FAR_LEVEL ? 1 : LISTS_AT_ONCE);
        lull__timers_vacate(timers, index);
        if (timers->overdue && !level)
            sort(alarms);
        timers->overdue = false;
        if (timers->finer[index]) {
            timers->base = start;
            promote(timers, timers->finer[index]);
        } else if (!level ||
                   (alarms->next == alarms->previous && deadline_of(alarms->next) <= now)) {
            lull__list_splice(due, alarms);
        } else {
            timers->base = slot->least < now ? slot->least : now;
            refile(timers, alarms);
        }
    }
    timers->overdue = false;
    timers->base = now;
}

void lull__timers_collect(lull__timers *timers, int64_t now, lull__link *due)
{
    drop_anchor(timers);
    file_backlog(timers, now >= timers->backlog_least);
    collect(timers, now, due);
    if (lull__list_empty(&timers->backlog))
        look_ahead(timers);
    if (!lull__list_empty(&timers->backlog)) {
        timers->anchor.deadline = now;
        lull__timers_add(timers, &timers->anchor);
    }
}

void lull__timers_drain(lull__timers *timers, lull__link *list)
{
    drop_anchor(timers);
    lull__list_splice(list, &timers->backlog);
    for (unsigned row = 0; row < LULL__ROWS; row++) {
        for (uint64_t bits = timers->occupied[row]; bits; bits &= bits - 1)
            lull__list_splice(list,
                              &timers->slots[row * LULL__DIGITS + lull__lowest_bit(bits)].alarms);
    }
    lull__timers_init(timers, timers->base, timers->unhurried);
}

/* ---- Checking ---- */

static bool check_slot(const lull__timers *timers, unsigned index)
{
    const lull__timer_slot *slot = &timers->slots[index];
    const lull__link *alarms = &slot->alarms;
    unsigned finer = timers->finer[index];
    if (!in_use(timers, index))
        return !finer;
    if (finer)
        return lull__list_empty(alarms) && !slot->weight && timers->occupied[finer] &&
               timers->parent[finer] == index;
    for (const lull__link *link = alarms->next; link != alarms; link = link->next) {
        int64_t deadline = deadline_of(link);
        if (link->next->previous != link || lull__timers_leaf(timers, deadline) != index ||
            deadline < slot->least || (deadline < timers->base && !timers->overdue))
            return false;
    }
    return !lull__list_empty(alarms) && alarms->next->previous == alarms;
}

bool lull__timers_check(const lull__timers *timers)
{
    uint32_t levels = 0, spares = 0;
    for (unsigned row = 0; row < LULL__ROWS; row++) {
        bool used = timers->occupied[row] != 0;
        if (row < LULL__LEVELS)
            levels |= (uint32_t)used << row;
        else
            spares += used;
        for (unsigned digit = 0; (used || row < LULL__LEVELS) && digit < LULL__DIGITS; digit++)
            if (!check_slot(timers, row * LULL__DIGITS + digit))
                return false;
    }
    for (const lull__link *link = timers->backlog.next; link != &timers->backlog; link = link->next)
        if (!timers->anchor.link.next || deadline_of(link) < timers->backlog_least ||
            timers->backlog_least <= timers->base)
            return false;
    return levels == timers->levels && spares == timers->spares;
}
