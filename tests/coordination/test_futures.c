/* Futures. test_waits.c has what they share with other waits. */
#include "tasks.h"

static lull_future future;

/* Returns the value. */
static int awaits(void *letter)
{
    void *value = NULL;
    CHECK_OK(lull_future_wait(future, &value));
    traces_its_letter(letter);
    return as_number(value);
}

static void test_every_waiter_gets_the_value_in_the_order_they_came(void)
{
    CHECK_OK(lull_future_new(&future));
    lull_task waiters[4];
    for (int i = 0; i < 4; i++)
        waiters[i] = spawn(awaits, as_pointer('a' + i));
    settle();
    CHECK_OK(lull_future_complete(future, as_pointer(7)));
    CHECK_EQUAL(awaits(as_pointer('m')), 7);
    for (int i = 0; i < 4; i++)
        CHECK_EQUAL(join(waiters[i]), 7);
    CHECK_TRACE("mabcd");
}

static void test_the_first_value_stays_even_if_it_is_null(void)
{
    CHECK_OK(lull_future_new(&future));
    void *value = &future;
    CHECK_STATUS(lull_future_try_wait(future, &value), LULL_PENDING);
    CHECK(value == &future);
    CHECK_OK(lull_future_complete(future, NULL));
    CHECK_STATUS(lull_future_complete(future, as_pointer(7)), LULL_ALREADY_DONE);
    CHECK_OK(lull_future_try_wait(future, &value));
    CHECK(value == NULL);
    CHECK_OK(lull_future_try_wait(future, NULL));
}

static void completes(void *value)
{
    CHECK_STATUS(lull_future_wait(future, NULL), LULL_NOT_IN_TASK);
    CHECK_OK(lull_future_complete(future, value));
}

static void test_a_callback_completes_a_future(void)
{
    CHECK_OK(lull_future_new(&future));
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, lull_after(LULL_MS(3)), completes, as_pointer(7)));
    CHECK_EQUAL(awaits(as_pointer('m')), 7);
    CHECK_EQUAL(lull_now().ns, LULL_MS(3));
}

static int competes(void *value)
{
    return lull_future_complete(future, value);
}

CASE_IN_RUN(test_p4_one_of_many_threads_completes_it, .workers = 3)
{
    for (int round = 0; round < 50; round++) {
        CHECK_OK(lull_future_new(&future));
        lull_task rivals[3];
        for (int i = 0; i < 3; i++)
            rivals[i] = spawn_with(&parallel, competes, as_pointer(i));
        int winner = awaits(as_pointer('m'));
        for (int i = 0; i < 3; i++)
            CHECK_STATUS(join(rivals[i]), i == winner ? LULL_OK : LULL_ALREADY_DONE);
        lull_future_free(future);
    }
}

static void test_bad_arguments_are_refused(void)
{
    CHECK_STATUS(lull_future_new(NULL), LULL_INVALID);
    CHECK_STATUS(lull_future_complete((lull_future){0}, NULL), LULL_CLOSED);
    CHECK_STATUS(lull_future_wait((lull_future){0}, NULL), LULL_CLOSED);
    CHECK_STATUS(lull_future_try_wait((lull_future){0}, NULL), LULL_CLOSED);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_every_waiter_gets_the_value_in_the_order_they_came),
          TEST_IN_VIRTUAL_RUN(test_the_first_value_stays_even_if_it_is_null),
          TEST_IN_VIRTUAL_RUN(test_a_callback_completes_a_future),
          TEST(test_p4_one_of_many_threads_completes_it),
          TEST_IN_VIRTUAL_RUN(test_bad_arguments_are_refused))
