/* Channels. test_waits.c has what they share with other waits. */
#include "tasks.h"

#include <string.h>

static lull_channel channel;

static void open_channel(size_t capacity)
{
    CHECK_OK(lull_channel_new(&channel, sizeof(int), capacity));
}

static int sends(void *number)
{
    return lull_channel_send(channel, &(int){as_number(number)});
}

/* Returns the item, or the status if there was none. */
static int receives(void *unused)
{
    (void)unused;
    int item = 0;
    int status = lull_channel_receive(channel, &item);
    return status == LULL_OK ? item : status;
}

static void test_a_buffer_takes_exactly_its_capacity(void)
{
    static const int capacities[] = {0, 1, 2, 3, 7, 64, 1000};
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        open_channel((size_t)capacities[i]);
        for (int item = 0; item < capacities[i]; item++)
            CHECK_OK(lull_channel_try_send(channel, &item));
        CHECK_STATUS(lull_channel_try_send(channel, &(int){0}), LULL_PENDING);
        for (int item = 0; item < capacities[i]; item++)
            CHECK_EQUAL(receives(NULL), item);
        CHECK_STATUS(lull_channel_try_receive(channel, &(int){0}), LULL_PENDING);
        lull_channel_free(channel);
    }
}

static void check_against_a_model(size_t size, int capacity)
{
    unsigned char item[302];
    int sent = 0;
    int received = 0;
    CHECK_OK(lull_channel_new(&channel, size, (size_t)capacity));
    for (int step = 0; step < 200; step++) {
        if (test_random_below(2)) {
            memset(item, sent + 1, sizeof item);
            bool fits = sent - received < capacity;
            CHECK_STATUS(lull_channel_try_send(channel, item + 1), fits ? LULL_OK : LULL_PENDING);
            sent += fits;
        } else {
            memset(item, 0, sizeof item);
            bool has = received < sent;
            CHECK_STATUS(lull_channel_try_receive(channel, item + 1), has ? LULL_OK : LULL_PENDING);
            received += has;
            CHECK(item[1] == (has ? received : 0) && item[size] == item[1]);
            CHECK(item[0] == 0 && item[size + 1] == 0);
        }
    }
    lull_channel_free(channel);
}

static void test_unaligned_items_of_any_size_arrive_whole_and_in_order(void)
{
    static const size_t sizes[] = {1, 2, 3, 4, 7, 8, 9, 16, 24, 300};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        for (int capacity = 1; capacity <= 5; capacity++)
            check_against_a_model(sizes[i], capacity);
}

static void test_items_may_be_empty(void)
{
    CHECK_OK(lull_channel_new(&channel, 0, 2));
    CHECK_OK(lull_channel_send(channel, NULL));
    CHECK_OK(lull_channel_send(channel, NULL));
    CHECK_STATUS(lull_channel_try_send(channel, NULL), LULL_PENDING);
    CHECK_OK(lull_channel_receive(channel, NULL));
    CHECK_OK(lull_channel_receive(channel, NULL));
    CHECK_STATUS(lull_channel_try_receive(channel, NULL), LULL_PENDING);
}

static void test_a_receiver_may_drop_the_item(void)
{
    open_channel(1);
    CHECK_OK(sends(as_pointer(1)));
    CHECK_OK(lull_channel_receive(channel, NULL));
    lull_task sender = spawn(sends, as_pointer(2));
    CHECK_OK(lull_channel_receive(channel, NULL));
    CHECK_OK(join(sender));
    CHECK_STATUS(lull_channel_try_receive(channel, NULL), LULL_PENDING);
}

static void test_a_rendezvous_waits_for_the_other_side(void)
{
    open_channel(0);
    lull_task sender = spawn(sends, as_pointer(1));
    settle();
    CHECK(!has_ended(sender));
    int item = 0;
    CHECK_OK(lull_channel_try_receive(channel, &item));
    CHECK_EQUAL(item, 1);
    CHECK_OK(join(sender));

    lull_task receiver = spawn(receives, NULL);
    settle();
    CHECK_OK(lull_channel_try_send(channel, &(int){2}));
    CHECK_STATUS(lull_channel_try_send(channel, &(int){3}), LULL_PENDING);
    CHECK_EQUAL(join(receiver), 2);
}

static void test_waiting_senders_keep_their_order_behind_the_buffer(void)
{
    for (size_t capacity = 0; capacity < 4; capacity++) {
        open_channel(capacity);
        for (int item = 1; item <= 6; item++)
            CHECK_OK(lull_spawn(NULL, sends, as_pointer(item)));
        settle();
        CHECK_EQUAL(receives(NULL), 1);
        CHECK_STATUS(lull_channel_try_send(channel, &(int){7}), LULL_PENDING);
        for (int item = 2; item <= 6; item++)
            CHECK_EQUAL(receives(NULL), item);
    }
}

static void test_a_newcomer_cannot_take_a_waiting_receivers_item(void)
{
    open_channel(4);
    lull_task receiver = spawn(receives, NULL);
    settle();
    CHECK_OK(sends(as_pointer(1)));
    CHECK_STATUS(lull_channel_try_receive(channel, NULL), LULL_PENDING);
    CHECK_EQUAL(join(receiver), 1);
}

static void test_close_fails_senders_and_lets_receivers_drain(void)
{
    open_channel(2);
    CHECK_OK(sends(as_pointer(1)));
    CHECK_OK(sends(as_pointer(2)));
    lull_task sender = spawn(sends, as_pointer(3));
    settle();
    CHECK_OK(lull_channel_close(channel));
    CHECK_STATUS(lull_channel_close(channel), LULL_CLOSED);
    CHECK_EQUAL(receives(NULL), 1);
    CHECK_STATUS(join(sender), LULL_CLOSED);
    CHECK_STATUS(sends(as_pointer(4)), LULL_CLOSED);
    CHECK_STATUS(lull_channel_try_send(channel, &(int){5}), LULL_CLOSED);
    CHECK_EQUAL(receives(NULL), 2);
    CHECK_STATUS(receives(NULL), LULL_CLOSED);
    CHECK_STATUS(lull_channel_try_receive(channel, NULL), LULL_CLOSED);
}

static void test_close_wakes_every_receiver(void)
{
    open_channel(1);
    lull_task receivers[] = {spawn(receives, NULL), spawn(receives, NULL), spawn(receives, NULL)};
    settle();
    CHECK_OK(sends(as_pointer(1)));
    CHECK_OK(lull_channel_close(channel));
    CHECK_EQUAL(join(receivers[0]), 1);
    CHECK_STATUS(join(receivers[1]), LULL_CLOSED);
    CHECK_STATUS(join(receivers[2]), LULL_CLOSED);
}

static void test_a_stale_handle_never_reaches_a_new_channel(void)
{
    open_channel(2);
    CHECK_OK(sends(as_pointer(1)));
    lull_channel stale[2] = {0};
    stale[1] = channel;
    lull_channel_free(channel);
    open_channel(2);
    CHECK_OK(sends(as_pointer(2)));
    for (size_t i = 0; i < COUNT_OF(stale); i++) {
        CHECK_STATUS(lull_channel_receive(stale[i], NULL), LULL_CLOSED);
        CHECK_STATUS(lull_channel_send(stale[i], &(int){3}), LULL_CLOSED);
        CHECK_STATUS(lull_channel_close(stale[i]), LULL_CLOSED);
        lull_channel_free(stale[i]);
    }
    CHECK_EQUAL(receives(NULL), 2);
}

static void test_bad_arguments_are_refused(void)
{
    CHECK_STATUS(lull_channel_new(NULL, 1, 1), LULL_INVALID);
    CHECK_STATUS(lull_channel_new(&channel, SIZE_MAX, 2), LULL_INVALID);
    CHECK_STATUS(lull_channel_new(&channel, 2, SIZE_MAX / 2 + 1), LULL_INVALID);
    CHECK_STATUS(lull_channel_new(&channel, SIZE_MAX / 4, SIZE_MAX / 4), LULL_INVALID);
    test_allocations_fail_after(0);
    CHECK_STATUS(lull_channel_new(&channel, 1024, 1024), LULL_NO_MEMORY);
    test_allocations_fail_after(-1);
    open_channel(1);
    CHECK_STATUS(lull_channel_send(channel, NULL), LULL_INVALID);
    CHECK_STATUS(lull_channel_try_send(channel, NULL), LULL_INVALID);
    CHECK_STATUS(lull_channel_try_receive(channel, NULL), LULL_PENDING);
}

static void calls_the_channel(void *unused)
{
    (void)unused;
    CHECK_STATUS(sends(as_pointer(1)), LULL_NOT_IN_TASK);
    CHECK_STATUS(receives(NULL), LULL_NOT_IN_TASK);
    CHECK_OK(lull_channel_try_send(channel, &(int){2}));
}

static void test_h1_a_callback_has_only_the_forms_that_never_wait(void)
{
    open_channel(1);
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, lull_after(1), calls_the_channel, NULL));
    CHECK_EQUAL(receives(NULL), 2);
}

typedef struct attempt {
    lull_task_fn *fn;
    lull_time start, deadline;
} attempt;

static int attempts(void *arg)
{
    const attempt *own = arg;
    if (own->start.ns > lull_now().ns)
        CHECK_OK(lull_sleep_until(own->start));
    lull_deadline_push(own->deadline);
    return own->fn(as_pointer(1));
}

/* One side waits until the instant at which the other comes. */
static void meet_at_a_deadline(size_t capacity, bool sender_waits, bool waiter_first)
{
    open_channel(capacity);
    int buffered = 0;
    while (sender_waits && lull_channel_try_send(channel, &(int){1}) == LULL_OK)
        buffered++;
    lull_time meeting = lull_after(LULL_MS(1));
    attempt waiter = {sender_waits ? sends : receives, lull_now(), meeting};
    attempt comer = {sender_waits ? receives : sends, meeting, lull_time_add(meeting, 1)};
    lull_task first = spawn(attempts, waiter_first ? &waiter : &comer);
    lull_task second = spawn(attempts, waiter_first ? &comer : &waiter);
    bool sender_first = sender_waits == waiter_first;
    int sent = buffered + (join(sender_first ? first : second) == LULL_OK);
    int received = join(sender_first ? second : first) == 1;
    while (lull_channel_try_receive(channel, NULL) == LULL_OK)
        received++;
    CHECK_EQUAL(received, sent);
    lull_channel_free(channel);
}

static void test_c4_no_item_is_lost_when_a_deadline_meets_it(void)
{
    for (size_t variant = 0; variant < 8; variant++)
        meet_at_a_deadline(variant / 4, variant & 2, variant & 1);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_a_buffer_takes_exactly_its_capacity),
          TEST_IN_VIRTUAL_RUN(test_unaligned_items_of_any_size_arrive_whole_and_in_order),
          TEST_IN_VIRTUAL_RUN(test_items_may_be_empty),
          TEST_IN_VIRTUAL_RUN(test_a_receiver_may_drop_the_item),
          TEST_IN_VIRTUAL_RUN(test_a_rendezvous_waits_for_the_other_side),
          TEST_IN_VIRTUAL_RUN(test_waiting_senders_keep_their_order_behind_the_buffer),
          TEST_IN_VIRTUAL_RUN(test_a_newcomer_cannot_take_a_waiting_receivers_item),
          TEST_IN_VIRTUAL_RUN(test_close_fails_senders_and_lets_receivers_drain),
          TEST_IN_VIRTUAL_RUN(test_close_wakes_every_receiver),
          TEST_IN_VIRTUAL_RUN(test_a_stale_handle_never_reaches_a_new_channel),
          TEST_IN_VIRTUAL_RUN(test_bad_arguments_are_refused),
          TEST_IN_VIRTUAL_RUN(test_h1_a_callback_has_only_the_forms_that_never_wait),
          TEST_IN_VIRTUAL_RUN(test_c4_no_item_is_lost_when_a_deadline_meets_it))
