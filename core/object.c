#include "core/object.h"

#include "core/wait.h"

void *lull__object_new(lull__worker *self, lull__kind kind, size_t size)
{
    lull__slots *slots = &self->run->slots[kind];
    lull__acquire(self, &slots->lock);
    lull__object *object = lull__slots_take(self->run, slots, size);
    lull__release(&slots->lock);
    return object;
}

void lull__object_recycle(lull__worker *self, lull__kind kind, lull__object *object)
{
    lull__slots *slots = &self->run->slots[kind];
    lull__acquire(self, &slots->lock);
    lull__slots_give(self, slots, object);
    lull__release(&slots->lock);
}

void lull__object_free(lull__worker *self, lull__kind kind, lull__object *object)
{
    lull__complete_all(self, &object->waiters, LULL_CLOSED, (lull__value){0});
    lull__object_retire(object);
    lull__object_unlock(object);
    lull__object_recycle(self, kind, object);
}

int lull__object_create(lull__kind kind, size_t size, lull__handle *id)
{
    if (!id)
        return LULL_INVALID;
    *id = (lull__handle){0};
    lull__worker *self = lull__self();
    if (!self)
        return LULL_NOT_IN_TASK;
    lull__object *object = lull__object_new(self, kind, size);
    if (!object)
        return LULL_NO_MEMORY;
    memset(object + 1, 0, size - sizeof *object);
    *id = lull__object_handle(object);
    return LULL_OK;
}

void lull__object_destroy(lull__kind kind, lull__handle id)
{
    lull__worker *self = lull__self();
    lull__object *object = self ? lull__object_lock(self, id) : NULL;
    if (object)
        lull__object_free(self, kind, object);
}
