/* O5: a call that can finish at once does, yet a loop of such calls starves nobody. */
#include "tasks.h"

enum { LONG_RUN = 5000 };

static lull_channel channel;

static int sends_and_receives(void)
{
    int status = lull_channel_send(channel, "x");
    return status == LULL_OK ? lull_channel_receive(channel, NULL) : status;
}

static int selects(void)
{
    lull_case cases[] = {lull_on_send(channel, "x"), lull_on_receive(channel, NULL)};
    return lull_select(cases, COUNT_OF(cases), NULL);
}

static void test_o5_calls_that_can_finish_do_not_suspend(void)
{
    lull_mutex mutex = {0};
    lull_semaphore semaphore = {0};
    lull_future future = {0};
    CHECK_OK(lull_channel_new(&channel, 1, 1));
    CHECK_OK(lull_mutex_new(&mutex));
    CHECK_OK(lull_semaphore_new(&semaphore, 1));
    CHECK_OK(lull_future_new(&future));
    CHECK_OK(lull_future_complete(future, NULL));
    lull_task bystander = spawn(returns_its_number, NULL);
    CHECK_OK(sends_and_receives());
    CHECK_OK(selects());
    CHECK_OK(lull_mutex_lock(mutex));
    CHECK_OK(lull_semaphore_acquire(semaphore));
    CHECK_OK(lull_future_wait(future, NULL));
    CHECK(!has_ended(bystander));
}

static int closes(void *unused)
{
    (void)unused;
    return lull_channel_close(channel);
}

static void check_loop_sees_close(int (*step)(void))
{
    CHECK_OK(lull_channel_new(&channel, 1, 1));
    lull_task closer = spawn(closes, NULL);
    int status = LULL_OK;
    for (int i = 0; i < LONG_RUN && status == LULL_OK; i++)
        status = step();
    CHECK_STATUS(status, LULL_CLOSED);
    CHECK_OK(join(closer));
}

static void test_o5_a_loop_that_never_waits_sees_its_peer_close(void)
{
    check_loop_sees_close(sends_and_receives);
    check_loop_sees_close(selects);
}

static void test_o5_forms_that_never_wait_never_yield(void)
{
    CHECK_OK(lull_channel_new(&channel, 1, 1));
    lull_task bystander = spawn(returns_its_number, NULL);
    lull_case receive = lull_on_receive(channel, NULL);
    expire();
    for (int i = 0; i < LONG_RUN; i++) {
        CHECK_OK(lull_channel_try_send(channel, "x"));
        CHECK_OK(i % 2 ? lull_channel_try_receive(channel, NULL)
                       : lull_try_select(&receive, 1, NULL));
    }
    CHECK(!has_ended(bystander));
}

static int fills(void *sent)
{
    int status = LULL_OK;
    while ((status = lull_channel_send(channel, "x")) == LULL_OK)
        ++*(int *)sent;
    return status;
}

static void test_c4_a_call_cancelled_in_its_forced_yield_moves_nothing(void)
{
    CHECK_OK(lull_channel_new(&channel, 1, LONG_RUN));
    int sent = 0;
    lull_task filler = spawn(fills, &sent);
    CHECK_OK(lull_yield());
    CHECK_OK(lull_cancel(filler));
    CHECK_STATUS(join(filler), LULL_CANCELLED);
    CHECK_BETWEEN(sent, 2, LONG_RUN - 1);
    while (lull_channel_try_receive(channel, NULL) == LULL_OK)
        sent--;
    CHECK_EQUAL(sent, 0);
}

static void test_c3_a_loop_that_never_waits_meets_its_deadline(void)
{
    CHECK_OK(lull_channel_new(&channel, 1, 1));
    lull_time deadline = lull_after(LULL_MS(5));
    lull_deadline_push(deadline);
    int status = LULL_OK;
    while (status == LULL_OK)
        status = sends_and_receives();
    CHECK_STATUS(status, LULL_TIMED_OUT);
    CHECK_AT_LEAST(lull_now().ns, deadline.ns);
}

static int rallies(void *serves)
{
    int status = serves ? lull_channel_send(channel, "x") : LULL_OK;
    while (status == LULL_OK && (status = lull_channel_receive(channel, NULL)) == LULL_OK)
        status = lull_channel_send(channel, "x");
    return status;
}

static void test_o4_ping_pong_does_not_starve_a_sleeper(void)
{
    CHECK_OK(lull_channel_new(&channel, 1, 0));
    lull_task players[] = {spawn(rallies, as_pointer(1)), spawn(rallies, NULL)};
    CHECK_OK(lull_sleep(LULL_MS(10)));
    CHECK_OK(lull_channel_close(channel));
    CHECK_STATUS(join(players[0]), LULL_CLOSED);
    CHECK_STATUS(join(players[1]), LULL_CLOSED);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_o5_calls_that_can_finish_do_not_suspend),
          TEST_IN_VIRTUAL_RUN(test_o5_a_loop_that_never_waits_sees_its_peer_close),
          TEST_IN_VIRTUAL_RUN(test_o5_forms_that_never_wait_never_yield),
          TEST_IN_VIRTUAL_RUN(test_c4_a_call_cancelled_in_its_forced_yield_moves_nothing),
          TEST_IN_REAL_RUN(test_c3_a_loop_that_never_waits_meets_its_deadline),
          TEST_IN_REAL_RUN(test_o4_ping_pong_does_not_starve_a_sleeper))
