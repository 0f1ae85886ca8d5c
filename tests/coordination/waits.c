#include "waits.h"

#include <stdio.h>

enum { ITEM = 42 };

static lull_channel channel;
static lull_future future;
static lull_event event;
static lull_mutex mutex;
static lull_semaphore semaphore;
static lull_condition condition;

/* C4: the item was stored if and only if the call succeeded. */
static int check_item(int status, int item)
{
    CHECK_EQUAL(item, status == LULL_OK ? ITEM : 0);
    return status;
}

static int channel_make(void)
{
    return lull_channel_new(&channel, sizeof(int), 1);
}

static int channel_try_send(void)
{
    return lull_channel_try_send(channel, &(int){ITEM});
}

static int channel_make_full(void)
{
    int status = channel_make();
    return status == LULL_OK ? channel_try_send() : status;
}

static int channel_send(void)
{
    return lull_channel_send(channel, &(int){ITEM});
}

static int channel_receive(void)
{
    int item = 0;
    int status = lull_channel_receive(channel, &item);
    return check_item(status, item);
}

static int channel_try_receive(void)
{
    int item = 0;
    int status = lull_channel_try_receive(channel, &item);
    return check_item(status, item);
}

static int channel_select(void)
{
    int item = 0;
    lull_case cases[] = {lull_on_deadline(LULL_NEVER), lull_on_receive(channel, &item)};
    size_t chosen = 0;
    int status = lull_select(cases, COUNT_OF(cases), &chosen);
    CHECK_EQUAL(chosen, status == LULL_OK || status == LULL_CLOSED ? 1 : COUNT_OF(cases));
    return check_item(status, item);
}

static void channel_destroy(void)
{
    lull_channel_free(channel);
}

static int future_make(void)
{
    return lull_future_new(&future);
}

static int future_wait(void)
{
    void *value = NULL;
    int status = lull_future_wait(future, &value);
    return check_item(status, as_number(value));
}

static int future_give(void)
{
    return lull_future_complete(future, as_pointer(ITEM));
}

static void future_destroy(void)
{
    lull_future_free(future);
}

static int event_make(void)
{
    return lull_event_new(&event);
}

static int event_wait(void)
{
    return lull_event_wait(event);
}

static int event_give(void)
{
    return lull_event_set(event);
}

static void event_destroy(void)
{
    lull_event_free(event);
}

static int mutex_make_locked(void)
{
    int status = lull_mutex_new(&mutex);
    return status == LULL_OK ? lull_mutex_try_lock(mutex) : status;
}

static int mutex_wait(void)
{
    return lull_mutex_lock(mutex);
}

static int mutex_give(void)
{
    return lull_mutex_unlock(mutex);
}

static void mutex_destroy(void)
{
    lull_mutex_free(mutex);
}

static int semaphore_make(void)
{
    return lull_semaphore_new(&semaphore, 0);
}

static int semaphore_wait(void)
{
    return lull_semaphore_acquire(semaphore);
}

static int semaphore_give(void)
{
    return lull_semaphore_release(semaphore);
}

static void semaphore_destroy(void)
{
    lull_semaphore_free(semaphore);
}

static int condition_make(void)
{
    return lull_condition_new(&condition);
}

/* A mutex for each waiter, so that none holds up another. */
static int condition_wait(void)
{
    lull_mutex own = {0};
    CHECK_OK(lull_mutex_new(&own));
    CHECK_OK(lull_mutex_try_lock(own));
    int status = lull_condition_wait(condition, own);
    CHECK_OK(lull_mutex_unlock(own));
    lull_mutex_free(own);
    return status;
}

static int condition_give(void)
{
    return lull_condition_signal(condition);
}

static void condition_destroy(void)
{
    lull_condition_free(condition);
}

const wait_kind wait_kinds[] = {
    {"send", channel_make_full, channel_send, channel_try_receive, channel_destroy, false},
    {"receive", channel_make, channel_receive, channel_try_send, channel_destroy, false},
    {"select", channel_make, channel_select, channel_try_send, channel_destroy, false},
    {"future", future_make, future_wait, future_give, future_destroy, true},
    {"event", event_make, event_wait, event_give, event_destroy, true},
    {"mutex", mutex_make_locked, mutex_wait, mutex_give, mutex_destroy, false},
    {"semaphore", semaphore_make, semaphore_wait, semaphore_give, semaphore_destroy, false},
    {"condition", condition_make, condition_wait, condition_give, condition_destroy, false},
};

const size_t wait_kind_count = COUNT_OF(wait_kinds);

int waits_once(void *kind)
{
    return ((const wait_kind *)kind)->wait();
}

void for_each_wait(void (*check)(const wait_kind *kind))
{
    for (size_t i = 0; i < wait_kind_count && !test_failed(); i++) {
        CHECK_OK(wait_kinds[i].make());
        check(&wait_kinds[i]);
        wait_kinds[i].destroy();
        if (test_failed())
            printf("      while waiting by %s\n", wait_kinds[i].name);
    }
}
