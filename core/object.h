/* The objects behind handles. */
#ifndef LULL_CORE_OBJECT_H
#define LULL_CORE_OBJECT_H

#include "core/slots.h"

/* Makes an object of `size` bytes, the same for all of a kind, or returns NULL. Only the
 * lull__object at its start is filled in. */
void *lull__object_new(lull__worker *self, lull__kind kind, size_t size);

/* Frees the slot of an object that has been retired and has no waiters. */
void lull__object_recycle(lull__worker *self, lull__kind kind, lull__object *object);

/* Wakes the waiters of a locked object with LULL_CLOSED, then retires, unlocks and recycles it. */
void lull__object_free(lull__worker *self, lull__kind kind, lull__object *object);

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
