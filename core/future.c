/* Futures, and events, which are futures with no value. */
#include "core/future.h"

#include "core/wait.h"

typedef struct promise {
    lull__object object;
    void *value;
    bool done;
} promise;

static int attempt_value(lull__worker *self, lull__task *waiter, lull__object *object, void *item)
{
    (void)self, (void)waiter;
    const promise *state = (promise *)object;
    if (!state->done)
        return LULL_PENDING;
    if (item)
        *(void **)item = state->value;
    return LULL_OK;
}

static const lull__wait_type on_future = {
    .name = "a future", .attempt = attempt_value, .value_size = sizeof(void *)};
static const lull__wait_type on_event = {.name = "an event", .attempt = attempt_value};

static int fulfil(lull__worker *self, lull__object *object, void *value)
{
    promise *state = (promise *)object;
    if (state->done)
        return LULL_ALREADY_DONE;
    state->done = true;
    state->value = value;
    lull__complete_all(self, &object->waiters, LULL_OK, (lull__value){value});
    return LULL_OK;
}

int lull_future_new(lull_future *future)
{
    return lull__object_create(LULL__FUTURES, sizeof(promise), future ? &future->lull__id : NULL);
}

void lull_future_free(lull_future future)
{
    lull__object_destroy(LULL__FUTURES, future.lull__id);
}

int lull__future_complete(lull__worker *self, lull_future future, void *value)
{
    return lull__object_apply(self, future.lull__id, value, fulfil);
}

int lull_future_complete(lull_future future, void *value)
{
    return lull__future_complete(lull__self(), future, value);
}

LULL_NOINLINE int lull_future_wait(lull_future future, void **value)
{
    return lull__wait(&on_future, future.lull__id, value);
}

int lull_future_try_wait(lull_future future, void **value)
{
    return lull__try(&on_future, future.lull__id, value);
}

lull_case lull_on_future(lull_future future, void **value)
{
    return lull__case(&on_future, future.lull__id, value);
}

int lull_event_new(lull_event *event)
{
    return lull__object_create(LULL__FUTURES, sizeof(promise), event ? &event->lull__id : NULL);
}

void lull_event_free(lull_event event)
{
    lull__object_destroy(LULL__FUTURES, event.lull__id);
}

int lull_event_set(lull_event event)
{
    int status = lull__object_apply(lull__self(), event.lull__id, NULL, fulfil);
    return status == LULL_ALREADY_DONE ? LULL_OK : status;
}

LULL_NOINLINE int lull_event_wait(lull_event event)
{
    return lull__wait(&on_event, event.lull__id, NULL);
}

int lull_event_try_wait(lull_event event)
{
    return lull__try(&on_event, event.lull__id, NULL);
}

lull_case lull_on_event(lull_event event)
{
    return lull__case(&on_event, event.lull__id, NULL);
}
