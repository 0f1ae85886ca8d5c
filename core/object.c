#include "core/object.h"

#include "core/wait.h"

/* Chunks double in size, so that a small run is cheap to start and a large one allocates seldom. */
enum { FIRST_CHUNK = 8, LARGEST_CHUNK = 256 };

typedef struct lull__chunk {
    struct lull__chunk *next;
    char *slots; /* aligned to a cache line */
    size_t count;
} lull__chunk;

static lull__object *slot_at(const lull__slots *slots, const lull__chunk *chunk, size_t index)
{
    return (lull__object *)(void *)(chunk->slots + index * slots->size);
}

bool lull__slots_grow(lull__run *run, lull__slots *slots, size_t size)
{
    slots->size = (size + LULL__CACHE_LINE - 1) / LULL__CACHE_LINE * LULL__CACHE_LINE;
    size_t count = slots->chunks ? slots->chunks->count * 2 : FIRST_CHUNK;
    count = count < LARGEST_CHUNK ? count : LARGEST_CHUNK;
    lull__chunk *chunk =
        lull__allocate(run, sizeof *chunk + LULL__CACHE_LINE + count * slots->size);
    if (!chunk)
        return false;
    char *start = (char *)(chunk + 1);
    start += LULL__CACHE_LINE - (uintptr_t)start % LULL__CACHE_LINE;
    *chunk = (lull__chunk){slots->chunks, start, count};
    slots->chunks = chunk;
    while (count--) {
        lull__object *object = slot_at(slots, chunk, count);
        *object = (lull__object){.stamp = (uint64_t)run->outside.serial << 32};
        lull__slots_give(slots, object);
    }
    return true;
}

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
    lull__slots_give(slots, object);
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

void lull__objects_each(lull__run *run, lull__kind kind, void (*fn)(lull__run *, lull__object *))
{
    lull__slots *slots = &run->slots[kind];
    for (lull__chunk *chunk = slots->chunks; chunk; chunk = chunk->next)
        for (size_t i = 0; i < chunk->count; i++)
            if (slot_at(slots, chunk, i)->in_use)
                fn(run, slot_at(slots, chunk, i));
}

void lull__objects_close(lull__run *run)
{
    for (int kind = 0; kind < LULL__KINDS; kind++) {
        for (lull__chunk *chunk = run->slots[kind].chunks, *next; chunk; chunk = next) {
            next = chunk->next;
            lull__free(run, chunk);
        }
    }
}
