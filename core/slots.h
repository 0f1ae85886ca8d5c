/* Where objects live.
 *
 * A slot stays an object of its kind until the run ends, so any handle of this run may be followed
 * and its lock taken. The stamp then tells whether the handle is stale. Its upper half is the run's
 * serial number, and the lower counts the uses of the slot.
 *
 * Slots come in chunks. After a burst the system gets back the pages of the unused ones (S2). They
 * may then read as zeros, which is a free lock and a stamp that no handle has.
 */
#ifndef LULL_CORE_SLOTS_H
#define LULL_CORE_SLOTS_H

#include "core/worker.h"

/* The first member of every object. */
typedef struct lull__object {
    uint64_t stamp;
    lull__lock lock;    /* guards the stamp, the waiters and the object's own state */
    bool in_use;        /* under the lock of its slots */
    uint16_t offset;    /* from its chunk, in cache lines */
    lull__link waiters; /* of lull_case; `next` chains the free slots */
} lull__object;

typedef enum lull__kind {
    LULL__TASKS,
    LULL__FUTURES, /* and events */
    LULL__CHANNELS,
    LULL__LOCKS,
    LULL__INTERVALS,
    LULL__SOCKETS,
    LULL__KINDS
} lull__kind;

/* It lies in the cache line before its slots. */
typedef struct lull__chunk {
    lull__link link; /* among the partial, the idle or the cold, while `spare` is not 0 */
    lull__link *free;
    uint16_t count, spare;
    uint32_t uses; /* if it is cold: no handle to any of its slots has so high a count */
    void *block;   /* as allocated */
    struct lull__chunk *next;
} lull__chunk;

/* The slots of one kind. Those of tasks are under the run's lock instead of their own. */
typedef struct lull__slots {
    lull__lock lock;
    lull__link *free; /* those of `current`, whose own record shows none */
    lull__chunk *current;
    lull__chunk *chunks;
    size_t size;
    lull__link partial, idle, cold;
    size_t idle_slots, least_idle; /* in the idle chunks now, and at any time since the last trim */
} lull__slots;

/* Makes another chunk current. Returns false if there is no memory. */
bool lull__slots_refill(lull__run *run, lull__slots *slots, size_t size);

/* For a chunk that has got its first slot back, or its last. */
void lull__slots_refile(lull__worker *self, lull__slots *slots, lull__chunk *chunk);

static inline lull__object *lull__slots_take(lull__run *run, lull__slots *slots, size_t size)
{
    if (LULL_UNLIKELY(!slots->free) && !lull__slots_refill(run, slots, size))
        return NULL;
    lull__object *object = LULL_CONTAINER(slots->free, lull__object, waiters);
    slots->free = object->waiters.next;
    object->in_use = true;
    lull__list_init(&object->waiters);
    return object;
}

static inline void lull__slot_push(lull__link **free, lull__object *object)
{
    object->waiters.next = *free;
    *free = &object->waiters;
}

static inline void lull__slots_give(lull__worker *self, lull__slots *slots, lull__object *object)
{
    object->in_use = false;
    if (LULL_UNLIKELY((uint32_t)object->stamp == UINT32_MAX))
        return; /* one more use could give an old handle's stamp */
    lull__chunk *chunk = (void *)((char *)object - (size_t)object->offset * LULL__CACHE_LINE);
    if (chunk == slots->current) {
        lull__slot_push(&slots->free, object);
        return;
    }
    lull__slot_push(&chunk->free, object);
    if (LULL_UNLIKELY(++chunk->spare == 1 || chunk->spare == chunk->count))
        lull__slots_refile(self, slots, chunk);
}

/* Gives back some of the chunks that have been idle since the last call. Returns whether to call
 * again. Under the run's lock. */
bool lull__slots_trim(lull__worker *self);

/* Visits every object that has not been recycled. */
void lull__slots_each(const lull__slots *slots, void (*fn)(lull__object *, void *), void *arg);

/* For the end of a run. */
void lull__slots_close(lull__run *run);

#endif
