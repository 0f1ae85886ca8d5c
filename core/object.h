/* The objects behind handles.
 *
 * An object lives in a slot that stays an object of its kind until the run ends, so any handle of
 * this run may be followed and its lock taken. The stamp then tells whether the handle is stale.
 * Its upper half is the run's serial number, and the lower counts the uses of the slot.
 */
#ifndef LULL_CORE_OBJECT_H
#define LULL_CORE_OBJECT_H

#include "core/worker.h"

/* The first member of every object. */
typedef struct lull__object {
    uint64_t stamp;
    lull__lock lock;    /* guards the stamp, the waiters and the object's own state */
    bool in_use;        /* under the lock of its slots */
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

/* The slots of one kind. Those of tasks are under the run's lock instead of their own. */
typedef struct lull__slots {
    lull__lock lock;
    lull__link *free;
    struct lull__chunk *chunks;
    size_t size;
} lull__slots;

/* Makes an object of `size` bytes, the same for all of a kind, or returns NULL. Only the
 * lull__object at its start is filled in. */
void *lull__object_new(lull__worker *self, lull__kind kind, size_t size);

/* Frees the slot of an object that has been retired and has no waiters. */
void lull__object_recycle(lull__worker *self, lull__kind kind, lull__object *object);

/* Wakes the waiters of a locked object with LULL_CLOSED, then retires, unlocks and recycles it. */
void lull__object_free(lull__worker *self, lull__kind kind, lull__object *object);

/* For the end of a run: visits every object that has not been recycled, and frees all slots. */
void lull__objects_each(lull__run *run, lull__kind kind, void (*fn)(lull__run *, lull__object *));
void lull__objects_close(lull__run *run);

/* Adds free slots. Returns false if there is no memory. */
bool lull__slots_grow(lull__run *run, lull__slots *slots, size_t size);

static inline lull__object *lull__slots_take(lull__run *run, lull__slots *slots, size_t size)
{
    if (LULL_UNLIKELY(!slots->free) && !lull__slots_grow(run, slots, size))
        return NULL;
    lull__object *object = LULL_CONTAINER(slots->free, lull__object, waiters);
    slots->free = object->waiters.next;
    object->in_use = true;
    lull__list_init(&object->waiters);
    return object;
}

static inline void lull__slots_give(lull__slots *slots, lull__object *object)
{
    object->in_use = false;
    if (LULL_UNLIKELY((uint32_t)object->stamp == UINT32_MAX))
        return; /* one more use could give an old handle's stamp */
    object->waiters.next = slots->free;
    slots->free = &object->waiters;
}

static inline lull__handle lull__object_handle(lull__object *object)
{
    return (lull__handle){object, object->stamp};
}

/* Makes every handle to a locked object stale. */
static inline void lull__object_retire(lull__object *object)
{
    object->stamp++;
}

static inline bool lull__handle_of_run(const lull__worker *self, lull__handle id)
{
    return (uint32_t)(id.stamp >> 32) == self->serial;
}

/* Locks the object and returns it, or returns NULL if the handle is stale. */
static inline void *lull__object_lock(const lull__worker *self, lull__handle id)
{
    if (LULL_UNLIKELY(!lull__handle_of_run(self, id)))
        return NULL;
    lull__acquire(self, &id.object->lock);
    if (LULL_LIKELY(id.object->stamp == id.stamp))
        return id.object;
    lull__release(&id.object->lock);
    return NULL;
}

static inline void lull__object_unlock(lull__object *object)
{
    lull__release(&object->lock);
}

/* The frame of a call that never waits: returns what `action` does, called on the locked object. */
LULL_INLINE int lull__object_apply(lull__worker *self, lull__handle id, void *arg,
                                   int (*action)(lull__worker *, lull__object *, void *))
{
    if (!self)
        return LULL_NOT_IN_TASK;
    lull__object *object = lull__object_lock(self, id);
    if (!object)
        return LULL_CLOSED;
    int status = action(self, object, arg);
    lull__object_unlock(object);
    return status;
}

/* The frame of a lull_X_new. Zeroes `*id`, which may be NULL, then stores a handle there to a new
 * object that is zeroed after its header. */
int lull__object_create(lull__kind kind, size_t size, lull__handle *id);

/* The frame of a lull_X_free. */
void lull__object_destroy(lull__kind kind, lull__handle id);

#endif
