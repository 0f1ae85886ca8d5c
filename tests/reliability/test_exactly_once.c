/* Items pass through channels, selects and locks among tasks that time out, are cancelled and
 * migrate at random. Each must arrive exactly once. LULL_TEST_ITEMS sets how many there are. */
#include "tasks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { PRODUCERS = 4, CONSUMERS = 4, CHANNELS = 3, SHELF_SIZE = 4 };

/* A fourth way from producer to consumer, made of the three locks. */
typedef struct shelf {
    lull_mutex mutex;
    lull_condition has_room;
    lull_semaphore stocked;
    int64_t items[SHELF_SIZE];
    int count;
} shelf;

typedef struct market {
    int64_t size;
    unsigned char *arrivals; /* not atomic, so that TSan sees two deliveries of one item too */
    lull_channel channels[CHANNELS];
    shelf shelf;
    test_atomic delivered, timeouts, cancellations;
} market;

/* A producer or a consumer. One task after another does its work, until each is cancelled. */
typedef struct trader {
    market *market;
    int (*step)(struct trader *own);
    uint64_t chance;
    int64_t next_item;
} trader;

static size_t below(trader *own, size_t bound)
{
    return (size_t)(test_random_from(&own->chance) % bound);
}

/* Up to 2^bits microseconds, with every scale as likely, so that it suits a machine of any speed.
 */
static lull_time soon(trader *own, size_t bits)
{
    return lull_after(LULL_US(below(own, (size_t)2 << below(own, bits))));
}

static int put_on_shelf(shelf *shared, int64_t item)
{
    int status = lull_mutex_lock(shared->mutex);
    if (status != LULL_OK)
        return status;
    while (status == LULL_OK && shared->count == SHELF_SIZE)
        status = lull_condition_wait(shared->has_room, shared->mutex);
    if (status == LULL_OK) {
        shared->items[shared->count++] = item;
        CHECK_OK(lull_semaphore_release(shared->stocked));
    }
    CHECK_OK(lull_mutex_unlock(shared->mutex));
    return status;
}

static int take_from_shelf(shelf *shared, int64_t *item)
{
    int status = lull_semaphore_acquire(shared->stocked);
    if (status != LULL_OK)
        return status;
    status = lull_mutex_lock(shared->mutex);
    if (status != LULL_OK) {
        CHECK_OK(lull_semaphore_release(shared->stocked));
        return status;
    }
    if (CHECK_AT_LEAST(shared->count, 1))
        *item = shared->items[--shared->count];
    CHECK_OK(lull_condition_signal(shared->has_room));
    return lull_mutex_unlock(shared->mutex);
}

static int select_any(trader *own, bool sending, int64_t *item)
{
    lull_case cases[CHANNELS + 1];
    for (size_t i = 0; i < CHANNELS; i++) {
        lull_channel channel = own->market->channels[i];
        cases[i] = sending ? lull_on_send(channel, item) : lull_on_receive(channel, item);
    }
    cases[CHANNELS] = lull_on_deadline(soon(own, 12));
    size_t chosen = 0;
    int status = lull_select(cases, COUNT_OF(cases), &chosen);
    return status == LULL_OK && chosen == CHANNELS ? LULL_TIMED_OUT : status;
}

static int move(trader *own, bool sending, int64_t *item)
{
    lull_channel channel = own->market->channels[below(own, CHANNELS)];
    shelf *shared = &own->market->shelf;
    switch (below(own, 6)) {
    case 0:
        return sending ? lull_channel_send(channel, item) : lull_channel_receive(channel, item);
    case 1:
        return (sending ? lull_channel_try_send(channel, item)
                        : lull_channel_try_receive(channel, item));
    case 2:
        return sending ? put_on_shelf(shared, *item) : take_from_shelf(shared, item);
    default:
        return select_any(own, sending, item);
    }
}

/* A step returns LULL_CLOSED once its trader has nothing left to do. */
static int produce(trader *own)
{
    if (own->next_item >= own->market->size)
        return LULL_CLOSED;
    int status = move(own, true, &own->next_item);
    if (status == LULL_OK)
        own->next_item += PRODUCERS;
    return status;
}

static int consume(trader *own)
{
    market *all = own->market;
    if (test_atomic_tally(&all->delivered, 0) >= all->size)
        return LULL_CLOSED;
    int64_t item = -1;
    int status = move(own, false, &item);
    if (status != LULL_OK)
        CHECK_EQUAL(item, -1);
    else if (CHECK_BETWEEN(item, 0, all->size - 1) && CHECK_EQUAL(all->arrivals[item]++, 0))
        test_atomic_tally(&all->delivered, 1);
    return status;
}

static int works_a_shift(void *arg)
{
    trader *own = arg;
    while (!test_failed()) {
        lull_time previous = lull_deadline_push(soon(own, 12));
        int status = own->step(own);
        lull_deadline_pop(previous);
        if (status == LULL_CANCELLED || status == LULL_CLOSED)
            return status;
        if (status == LULL_TIMED_OUT)
            test_atomic_tally(&own->market->timeouts, 1);
        else if (status != LULL_PENDING)
            CHECK_OK(status);
    }
    return LULL_CLOSED;
}

static int supervises(void *arg)
{
    const lull_task_options *places[] = {NULL, &parallel, &migrating, &migrating};
    trader *own = arg;
    int result = LULL_PENDING; /* the first shift is cancelled as it starts */
    while (result == LULL_PENDING || result == LULL_CANCELLED) {
        lull_time end = result == LULL_PENDING ? lull_now() : soon(own, 20);
        lull_task shift = spawn_with(places[below(own, COUNT_OF(places))], works_a_shift, own);
        lull_time previous = lull_deadline_push(end);
        int status = lull_join(shift, &result);
        lull_deadline_pop(previous);
        if (status == LULL_CANCELLED)
            return status;
        test_atomic_tally(&own->market->cancellations, result == LULL_CANCELLED);
    }
    return CHECK_STATUS(result, LULL_CLOSED) ? LULL_OK : result;
}

static int trades(lull_group *group, void *arg)
{
    static trader traders[PRODUCERS + CONSUMERS];
    market *all = arg;
    for (int i = 0; i < PRODUCERS + CONSUMERS; i++) {
        traders[i] = (trader){all, i < PRODUCERS ? produce : consume, test_random(), i};
        CHECK_OK(
            lull_group_spawn_with(group, i % 2 ? &parallel : NULL, NULL, supervises, &traders[i]));
    }
    /* A lost item would keep the consumers waiting for ever. */
    int64_t delivered = 0;
    for (int idle = 0; delivered < all->size && !test_failed() && CHECK_AT_MOST(idle, 3000);) {
        CHECK_OK(lull_sleep(LULL_MS(10)));
        int64_t before = delivered;
        delivered = test_atomic_tally(&all->delivered, 0);
        idle = delivered == before ? idle + 1 : 0;
    }
    return LULL_OK;
}

CASE_IN_RUN(test_c4_every_item_arrives_exactly_once, .workers = 3)
{
    static const size_t capacities[CHANNELS] = {0, 1, 16};
    market all = {.size = test_count("LULL_TEST_ITEMS", test_under(TEST_ANY_TOOL) ? 2000 : 20000)};
    all.arrivals = calloc((size_t)all.size, 1);
    if (!all.arrivals)
        abort();
    for (size_t i = 0; i < CHANNELS; i++)
        CHECK_OK(lull_channel_new(&all.channels[i], sizeof(int64_t), capacities[i]));
    CHECK_OK(lull_mutex_new(&all.shelf.mutex));
    CHECK_OK(lull_condition_new(&all.shelf.has_room));
    CHECK_OK(lull_semaphore_new(&all.shelf.stocked, 0));

    CHECK_OK(lull_scope(trades, &all));
    CHECK_EQUAL(test_atomic_load(&all.delivered), all.size);
    for (size_t i = 0; i < CHANNELS; i++)
        CHECK_STATUS(lull_channel_try_receive(all.channels[i], NULL), LULL_PENDING);
    CHECK_EQUAL(all.shelf.count, 0);
    CHECK_STATUS(lull_semaphore_try_acquire(all.shelf.stocked), LULL_PENDING);
    CHECK_AT_LEAST(test_atomic_load(&all.timeouts), 1);
    CHECK_AT_LEAST(test_atomic_load(&all.cancellations), 1);
    CHECK_TEXT(test_log(), "");
    printf("      %" PRId64 " items, %" PRId64 " timeouts, %" PRId64 " cancellations\n", all.size,
           test_atomic_load(&all.timeouts), test_atomic_load(&all.cancellations));
    free(all.arrivals);
}

TEST_MAIN(TEST(test_c4_every_item_arrives_exactly_once))
