#include "core/slots.h"

#include "core/run.h"
#include "core/trim.h"

enum {
    /* Chunks double in size, so that a small run is cheap to start and a large one allocates
     * seldom. */
    FIRST_CHUNK = 8,
    LARGEST_CHUNK = 256,
    KEPT_IDLE = 512,    /* slots of each kind */
    COOLED_AT_ONCE = 32 /* chunks of each kind; more would be a long pause */
};

_Static_assert(sizeof(lull__chunk) <= LULL__CACHE_LINE, "a chunk takes one cache line");

static lull__chunk *chunk_at(lull__link *link)
{
    return LULL_CONTAINER(link, lull__chunk, link);
}

static lull__object *slot_at(const lull__slots *slots, lull__chunk *chunk, size_t index)
{
    return (lull__object *)(void *)((char *)chunk + LULL__CACHE_LINE + index * slots->size);
}

/* ---- Finding free slots ---- */

/* Makes every slot of a new or cold chunk free. Stale handles may come to a cold one meanwhile. */
static void lay_out(lull__run *run, const lull__slots *slots, lull__chunk *chunk)
{
    chunk->free = NULL;
    for (size_t i = chunk->count; i-- > 0;) {
        lull__object *object = slot_at(slots, chunk, i);
        if (chunk->spare)
            lull__acquire_always(&object->lock);
        object->stamp = (uint64_t)run->outside.serial << 32 | chunk->uses;
        lull__release(&object->lock);
        object->in_use = false;
        object->offset = (uint16_t)(((char *)object - (char *)chunk) / LULL__CACHE_LINE);
        lull__slot_push(&chunk->free, object);
    }
}

static lull__chunk *new_chunk(lull__run *run, lull__slots *slots)
{
    size_t count = slots->chunks ? (size_t)slots->chunks->count * 2 : FIRST_CHUNK;
    count = count < LARGEST_CHUNK ? count : LARGEST_CHUNK;
    char *block = lull__allocate(run, (size_t)2 * LULL__CACHE_LINE + count * slots->size);
    if (!block)
        return NULL;
    lull__chunk *chunk = (void *)(block + LULL__CACHE_LINE - (uintptr_t)block % LULL__CACHE_LINE);
    *chunk = (lull__chunk){.count = (uint16_t)count, .block = block, .next = slots->chunks};
    slots->chunks = chunk;
    return chunk;
}

/* Chunks that are in use come first, so that the others stay idle. */
static lull__chunk *next_chunk(lull__run *run, lull__slots *slots)
{
    if (!lull__list_empty(&slots->partial))
        return chunk_at(lull__list_take(&slots->partial));
    if (!lull__list_empty(&slots->idle)) {
        lull__chunk *chunk = chunk_at(lull__list_take(&slots->idle));
        slots->idle_slots -= chunk->count;
        if (slots->least_idle > slots->idle_slots)
            slots->least_idle = slots->idle_slots;
        return chunk;
    }
    lull__chunk *chunk = lull__list_empty(&slots->cold) ? new_chunk(run, slots)
                                                        : chunk_at(lull__list_take(&slots->cold));
    if (chunk)
        lay_out(run, slots, chunk);
    return chunk;
}

bool lull__slots_refill(lull__run *run, lull__slots *slots, size_t size)
{
    if (!slots->size) {
        slots->size = (size + LULL__CACHE_LINE - 1) / LULL__CACHE_LINE * LULL__CACHE_LINE;
        lull__list_init(&slots->partial);
        lull__list_init(&slots->idle);
        lull__list_init(&slots->cold);
    }
    lull__chunk *chunk = next_chunk(run, slots);
    if (!chunk)
        return false;
    slots->current = chunk;
    slots->free = chunk->free;
    chunk->free = NULL;
    chunk->spare = 0;
    return true;
}

/* ---- Giving memory back ---- */

void lull__slots_refile(lull__worker *self, lull__slots *slots, lull__chunk *chunk)
{
    if (chunk->spare < chunk->count) {
        lull__list_prepend(&slots->partial, &chunk->link);
        return;
    }
    lull__list_remove(&chunk->link);
    lull__list_prepend(&slots->idle, &chunk->link);
    slots->idle_slots += chunk->count;
    if (slots->idle_slots > KEPT_IDLE)
        lull__trim_plan(self);
}

/* Returns false if another thread is trying a stale handle on one of the slots. */
static bool discard(const lull__slots *slots, lull__chunk *chunk)
{
    lull__acquire_always(&lull__sealing);
    size_t sealed = 0;
    for (; sealed < chunk->count && lull__seal(&slot_at(slots, chunk, sealed)->lock); sealed++) {
        uint32_t uses = (uint32_t)slot_at(slots, chunk, sealed)->stamp;
        chunk->uses = uses > chunk->uses ? uses : chunk->uses;
    }
    if (sealed == chunk->count)
        lull__discard(slot_at(slots, chunk, 0), chunk->count * slots->size);
    lull__release(&lull__sealing);
    return sealed == chunk->count;
}

static bool trim(lull__slots *slots)
{
    for (int i = 0; i < COOLED_AT_ONCE && slots->least_idle > KEPT_IDLE; i++) {
        lull__chunk *chunk = chunk_at(slots->idle.previous);
        if (!discard(slots, chunk))
            break;
        lull__list_remove(&chunk->link);
        lull__list_append(&slots->cold, &chunk->link);
        slots->idle_slots -= chunk->count;
        slots->least_idle -= chunk->count;
    }
    slots->least_idle = slots->idle_slots;
    return slots->idle_slots > KEPT_IDLE;
}

bool lull__slots_trim(lull__worker *self)
{
    bool again = false;
    for (int kind = 0; kind < LULL__KINDS; kind++) {
        lull__slots *slots = &self->run->slots[kind];
        lull__acquire(self, &slots->lock);
        again |= trim(slots);
        lull__release(&slots->lock);
    }
    return again;
}

/* ---- All of them ---- */

void lull__slots_each(const lull__slots *slots, void (*fn)(lull__object *, void *), void *arg)
{
    for (lull__chunk *chunk = slots->chunks; chunk; chunk = chunk->next)
        for (size_t i = 0; i < chunk->count && chunk->spare < chunk->count; i++)
            if (slot_at(slots, chunk, i)->in_use)
                fn(slot_at(slots, chunk, i), arg);
}

void lull__slots_close(lull__run *run)
{
    for (int kind = 0; kind < LULL__KINDS; kind++) {
        for (lull__chunk *chunk = run->slots[kind].chunks, *next; chunk; chunk = next) {
            next = chunk->next;
            lull__free(run, chunk->block);
        }
    }
}
