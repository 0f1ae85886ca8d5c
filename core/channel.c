/* Channels. Receivers wait only while the buffer is empty, and senders only while it is full.
 * Whoever ends such a wait moves the item too, so the task that wakes has nothing left to do. */
#include "core/channel.h"

#include "core/wait.h"

typedef struct conduit {
    lull__object object; /* its waiters are the receivers */
    lull__link senders;
    size_t item_size, count;
    size_t capacity, first; /* the buffer is a ring of `count` items from index `first` */
    char *buffer;
    bool closed;
} conduit;

/* Copies of a known size need no call. */
LULL_INLINE void copy_item(const conduit *channel, void *to, const void *from)
{
    if (!to)
        return;
    if (channel->item_size == sizeof(int64_t))
        memcpy(to, from, sizeof(int64_t));
    else if (channel->item_size == sizeof(int32_t))
        memcpy(to, from, sizeof(int32_t));
    else if (channel->item_size)
        memcpy(to, from, channel->item_size);
}

LULL_INLINE void push(conduit *channel, const void *item)
{
    size_t index = channel->first + channel->count++;
    index -= index < channel->capacity ? 0 : channel->capacity;
    if (channel->buffer)
        copy_item(channel, channel->buffer + index * channel->item_size, item);
}

LULL_INLINE void pop(conduit *channel, void *item)
{
    if (channel->buffer)
        copy_item(channel, item, channel->buffer + channel->first * channel->item_size);
    channel->first = channel->first + 1 < channel->capacity ? channel->first + 1 : 0;
    channel->count--;
}

static inline int attempt_send(lull__worker *self, lull__task *waiter, lull__object *object,
                               void *item)
{
    (void)waiter;
    conduit *channel = (conduit *)object;
    if (LULL_UNLIKELY(!item && channel->item_size))
        return LULL_INVALID;
    if (LULL_UNLIKELY(channel->closed))
        return LULL_CLOSED;
    lull__task *receiver = lull__claim_first(self, &object->waiters);
    if (receiver) {
        copy_item(channel, receiver->winner->lull__item, item);
        lull__complete(self, receiver, LULL_OK);
        return LULL_OK;
    }
    if (channel->count == channel->capacity)
        return LULL_PENDING;
    push(channel, item);
    return LULL_OK;
}

static inline int attempt_receive(lull__worker *self, lull__task *waiter, lull__object *object,
                                  void *item)
{
    (void)waiter;
    conduit *channel = (conduit *)object;
    lull__task *sender = lull__claim_first(self, &channel->senders);
    if (channel->count) {
        pop(channel, item);
        if (sender)
            push(channel, sender->winner->lull__item);
    } else if (sender) {
        copy_item(channel, item, sender->winner->lull__item);
    } else {
        return channel->closed ? LULL_CLOSED : LULL_PENDING;
    }
    if (sender)
        lull__complete(self, sender, LULL_OK);
    return LULL_OK;
}

static const lull__wait_type sending = {.name = "room in a channel",
                                        .attempt = attempt_send,
                                        .waiters = offsetof(conduit, senders),
                                        .moves = true,
                                        .budgeted = true};
static const lull__wait_type receiving = {
    .name = "an item from a channel", .attempt = attempt_receive, .moves = true, .budgeted = true};

LULL_NOINLINE int lull_channel_send(lull_channel channel, const void *item)
{
    return lull__wait(&sending, channel.lull__id, item);
}

int lull_channel_try_send(lull_channel channel, const void *item)
{
    return lull__try(&sending, channel.lull__id, item);
}

lull_case lull_on_send(lull_channel channel, const void *item)
{
    return lull__case(&sending, channel.lull__id, item);
}

LULL_NOINLINE int lull_channel_receive(lull_channel channel, void *item)
{
    return lull__wait(&receiving, channel.lull__id, item);
}

int lull_channel_try_receive(lull_channel channel, void *item)
{
    return lull__try(&receiving, channel.lull__id, item);
}

lull_case lull_on_receive(lull_channel channel, void *item)
{
    return lull__case(&receiving, channel.lull__id, item);
}

int lull_channel_new(lull_channel *channel, size_t item_size, size_t capacity)
{
    int status =
        lull__object_create(LULL__CHANNELS, sizeof(conduit), channel ? &channel->lull__id : NULL);
    if (status || !channel)
        return status;
    conduit *made = (conduit *)channel->lull__id.object;
    lull__list_init(&made->senders);
    made->item_size = item_size;
    made->capacity = capacity;
    const size_t largest = PTRDIFF_MAX;
    if (item_size > largest || capacity > largest / (item_size ? item_size : 1))
        status = LULL_INVALID;
    else if (item_size && capacity &&
             !(made->buffer = lull__allocate(lull__self()->run, item_size * capacity)))
        status = LULL_NO_MEMORY;
    if (status) {
        lull_channel_free(*channel);
        *channel = (lull_channel){{0}};
    }
    return status;
}

static int shut(lull__worker *self, lull__object *object, void *unused)
{
    (void)unused;
    conduit *channel = (conduit *)object;
    if (channel->closed)
        return LULL_CLOSED;
    channel->closed = true;
    lull__complete_all(self, &object->waiters, LULL_CLOSED, (lull__value){0});
    lull__complete_all(self, &channel->senders, LULL_CLOSED, (lull__value){0});
    return LULL_OK;
}

int lull_channel_close(lull_channel channel)
{
    return lull__object_apply(lull__self(), channel.lull__id, NULL, shut);
}

static void free_buffer(lull__object *object, void *run)
{
    lull__free(run, ((conduit *)object)->buffer);
}

void lull_channel_free(lull_channel channel)
{
    lull__worker *self = lull__self();
    lull__object *object = self ? lull__object_lock(self, channel.lull__id) : NULL;
    if (!object)
        return;
    shut(self, object, NULL);
    free_buffer(object, self->run);
    lull__object_free(self, LULL__CHANNELS, object);
}

void lull__channels_close(lull__run *run)
{
    lull__slots_each(&run->slots[LULL__CHANNELS], free_buffer, run);
}
