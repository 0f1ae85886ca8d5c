/* The stress test's actions on coordination objects. */
#include "stress.h"

kit *any_kit(actor *self)
{
    episode *all = self->episode;
    return &all->kits[test_atomic_load(&all->kits_in_use[roll(self, KITS_IN_USE)])];
}

void open_kit(actor *self, kit *fresh)
{
    CHECK_OK(lull_channel_new(&fresh->channel, sizeof(int64_t), roll(self, 3)));
    CHECK_OK(lull_future_new(&fresh->future));
    CHECK_OK(lull_event_new(&fresh->event));
    CHECK_OK(lull_mutex_new(&fresh->mutex));
    CHECK_OK(lull_semaphore_new(&fresh->semaphore, PERMITS));
    CHECK_OK(lull_condition_new(&fresh->condition));
    CHECK_OK(lull_interval_new(&fresh->interval, LULL_US(30), (lull_missed_ticks)roll(self, 3)));
    open_socket(self->episode, fresh);
}

static int count_item(kit *shared, int status, int64_t amount)
{
    if (status == LULL_OK)
        test_atomic_tally(&shared->in_transit, amount);
    return status;
}

void empty_channel(kit *old)
{
    lull_channel_close(old->channel);
    int64_t item = 0;
    while (lull_channel_try_receive(old->channel, &item) == LULL_OK)
        count_item(old, LULL_OK, -item);
}

static int replaces_a_kit(actor *self)
{
    episode *all = self->episode;
    int64_t index = roll(self, 4) ? MOST_KITS : test_atomic_tally(&all->kit_count, 1) - 1;
    if (index >= MOST_KITS)
        return LULL_OK;
    test_atomic *place = &all->kits_in_use[roll(self, KITS_IN_USE)];
    kit *old = &all->kits[test_atomic_load(place)];
    open_kit(self, &all->kits[index]);
    test_atomic_store(place, index);

    test_atomic_tally(&old->freed, 1);
    empty_channel(old);
    lull_channel_free(old->channel);
    lull_future_free(old->future);
    lull_event_free(old->event);
    lull_mutex_free(old->mutex);
    lull_semaphore_free(old->semaphore);
    lull_condition_free(old->condition);
    lull_interval_free(old->interval);
    return lull_socket_close(old->socket);
}

static int64_t any_item(actor *self)
{
    return 1 + (int64_t)roll(self, INT32_MAX);
}

static int sends(actor *self)
{
    kit *shared = any_kit(self);
    int64_t item = any_item(self);
    int status =
        (roll(self, 4) ? lull_channel_send : lull_channel_try_send)(shared->channel, &item);
    return count_item(shared, status, item);
}

static int receives(actor *self)
{
    kit *shared = any_kit(self);
    int64_t item = 0;
    int status =
        (roll(self, 4) ? lull_channel_receive : lull_channel_try_receive)(shared->channel, &item);
    CHECK_EQUAL(item != 0, status == LULL_OK);
    return count_item(shared, status, -item);
}

static int selects(actor *self)
{
    kit *out = any_kit(self);
    kit *in = any_kit(self);
    int64_t sent = any_item(self);
    int64_t received = 0;
    void *value = NULL;
    lull_time deadline = lull_after(moment(self));
    lull_case cases[] = {lull_on_send(out->channel, &sent), lull_on_receive(in->channel, &received),
                         lull_on_deadline(deadline),        lull_on_future(in->future, &value),
                         lull_on_event(out->event),         lull_on_task(any_task(self), NULL)};
    size_t count = 1 + roll(self, COUNT_OF(cases));
    size_t chosen = 0;
    int status = (roll(self, 4) ? lull_select : lull_try_select)(cases, count, &chosen);
    size_t happened = status == LULL_OK ? chosen : SIZE_MAX;
    CHECK_AT_MOST(chosen, count - (status == LULL_OK));
    CHECK_EQUAL(received != 0, happened == 1);
    CHECK(happened != 2 || lull_now().ns >= deadline.ns);
    CHECK(value == (happened == 3 ? in : NULL));
    count_item(out, status, happened == 0 ? sent : 0);
    count_item(in, status, -received);
    return status == LULL_INVALID && count == COUNT_OF(cases) ? LULL_CLOSED : status;
}

static int uses_the_future(actor *self)
{
    kit *shared = any_kit(self);
    lull_remote *remote = self->episode->remote;
    if (roll(self, 8) == 0) {
        int status = remote && roll(self, 2) ? lull_remote_complete(remote, shared->future, shared)
                                             : lull_future_complete(shared->future, shared);
        CHECK_AT_MOST(test_atomic_tally(&shared->completions, status == LULL_OK), 1);
        return status == LULL_ALREADY_DONE ? LULL_OK : status;
    }
    void *value = NULL;
    int status = (roll(self, 4) ? lull_future_wait : lull_future_try_wait)(shared->future, &value);
    CHECK(value == (status == LULL_OK ? shared : NULL));
    return status;
}

static int uses_the_event(actor *self)
{
    lull_event event = any_kit(self)->event;
    int status = roll(self, 8) == 0 ? lull_event_set(event) : lull_event_wait(event);
    if (status == LULL_OK)
        CHECK(lull_event_try_wait(event) != LULL_PENDING);
    return status;
}

static int uses_the_mutex(actor *self)
{
    kit *shared = any_kit(self);
    int status = (roll(self, 4) ? lull_mutex_lock : lull_mutex_try_lock)(shared->mutex);
    if (status != LULL_OK) {
        CHECK(lull_mutex_unlock(shared->mutex) != LULL_OK);
        return status;
    }
    int seen = ++shared->guarded;
    lull_yield();
    CHECK_EQUAL(shared->guarded, seen);
    if (roll(self, 2))
        status = lull_condition_wait(shared->condition, shared->mutex);
    int unlocking = lull_mutex_unlock(shared->mutex);
    CHECK(unlocking == LULL_OK || unlocking == LULL_CLOSED);
    return status;
}

static int signals(actor *self)
{
    lull_condition condition = any_kit(self)->condition;
    return roll(self, 4) ? lull_condition_signal(condition) : lull_condition_broadcast(condition);
}

static int uses_the_semaphore(actor *self)
{
    kit *shared = any_kit(self);
    int status =
        (roll(self, 4) ? lull_semaphore_acquire : lull_semaphore_try_acquire)(shared->semaphore);
    if (status != LULL_OK)
        return status;
    CHECK_AT_MOST(test_atomic_tally(&shared->holders, 1), PERMITS);
    lull_sleep(moment(self));
    test_atomic_tally(&shared->holders, -1);
    return lull_semaphore_release(shared->semaphore);
}

static int uses_the_interval(actor *self)
{
    lull_interval interval = any_kit(self)->interval;
    unsigned choice = roll(self, 10);
    if (choice < 3)
        return choice ? lull_interval_reset(interval) : lull_interval_stop(interval);
    lull_time due = LULL_NEVER;
    int status = lull_interval_wait(interval, &due);
    CHECK_EQUAL(due.ns <= lull_now().ns, status == LULL_OK);
    return status;
}

static action *const actions[] = {
    replaces_a_kit, sends,   receives,           selects,          uses_the_future, uses_the_event,
    uses_the_mutex, signals, uses_the_semaphore, uses_the_interval};

const repertoire object_actions = {actions, COUNT_OF(actions)};
