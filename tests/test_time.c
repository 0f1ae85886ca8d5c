/* T2 and T4: the real clock, the virtual one, and their arithmetic. */
#include "actors.h"

static void test_t2_the_clock_never_goes_back(void)
{
    lull_time last = lull_now();
    for (int i = 0; i < 10000; i++) {
        lull_time now = lull_now();
        CHECK_AT_LEAST(now.ns, last.ns);
        last = now;
    }
}

static void test_t2_each_reading_is_fresh(void)
{
    int64_t outer = test_clock();
    lull_time start = lull_now();
    test_spin(LULL_MS(3));
    lull_duration elapsed = lull_now().ns - start.ns;
    CHECK_BETWEEN(elapsed, LULL_MS(2), test_clock() - outer + LULL_MS(1));
}

static int reads_the_clock(void *reading)
{
    *(lull_time *)reading = lull_now();
    return LULL_OK;
}

static void test_t2_a_real_run_shares_the_clock_of_the_plain_thread(void)
{
    lull_time before = lull_now();
    lull_time inside = LULL_NEVER;
    CHECK_OK(test_run_real(reads_the_clock, &inside));
    CHECK_BETWEEN(inside.ns, before.ns, lull_now().ns);
}

static void test_t2_arithmetic_saturates(void)
{
    CHECK_EQUAL(lull_time_add(at(5), -7).ns, -2);
    CHECK_EQUAL(lull_time_add(at(INT64_MAX - 2), 1).ns, INT64_MAX - 1);
    CHECK_EQUAL(lull_time_add(at(INT64_MAX - 2), 3).ns, INT64_MAX);
    CHECK_EQUAL(lull_time_add(at(-2), INT64_MIN).ns, INT64_MIN);
    CHECK_EQUAL(lull_time_add(at(-2), LULL_FOREVER).ns, LULL_NEVER.ns);
    CHECK_EQUAL(lull_time_add(LULL_NEVER, INT64_MIN).ns, LULL_NEVER.ns);
    CHECK_EQUAL(lull_after(LULL_FOREVER - 1).ns, LULL_NEVER.ns);
    CHECK_AT_MOST(lull_after(INT64_MIN).ns, -1);
}

static void test_t2_units_widen_first_and_accept_fractions(void)
{
    int large = INT32_MAX;
    CHECK_EQUAL(LULL_SECONDS(large), INT64_C(2147483647000000000));
    CHECK_EQUAL(LULL_MS(1 + 1), 2000000);
    CHECK_EQUAL(LULL_US(-3), -3000);
    CHECK_EQUAL(LULL_SECONDS(0.5), 500000000);
    CHECK_EQUAL(LULL_US(0.5), 500);
}

static void test_t2_the_kernel_is_given_any_duration_safely(void)
{
    const lull_duration durations[] = {LULL_FOREVER - 1, LULL_FOREVER / 2, LULL_SECONDS(INT32_MAX),
                                       LULL_MS(INT32_MAX) + LULL_MS(1), LULL_MS(UINT32_MAX)};
    for (size_t i = 0; i < COUNT_OF(durations); i++) {
        lull_task task = spawn(sleeps_and_traces, &(sleeper){'a', durations[i], 0});
        lull_duration pause = LULL_MS(1);
        CHECK_OK(lull_offload(blocks_the_thread, &pause, NULL));
        CHECK_OK(lull_cancel(task));
        CHECK_STATUS(join(task), LULL_CANCELLED);
    }
}

static void test_t4_the_clock_starts_at_zero_and_jumps_to_each_deadline(void)
{
    CHECK_EQUAL(lull_now().ns, 0);
    int64_t expected = 0;
    for (lull_duration duration = 1; duration < INT64_MAX / 8; duration = duration * 3 + 1) {
        CHECK_OK(lull_sleep(duration));
        expected += duration;
        CHECK_EQUAL(lull_now().ns, expected);
    }
    CHECK_OK(lull_sleep_until(at(INT64_MAX - 1)));
    CHECK_EQUAL(lull_now().ns, INT64_MAX - 1);
}

static void test_t4_the_clock_stands_still_while_any_task_is_ready(void)
{
    lull_task task = spawn(sleeps_and_traces, &(sleeper){'a', 1, 0});
    for (int i = 0; i < 20; i++) {
        test_spin(LULL_US(60));
        CHECK_OK(lull_yield());
    }
    CHECK_EQUAL(lull_now().ns, 0);
    CHECK_OK(join(task));
    CHECK_EQUAL(lull_now().ns, 1);
}

static void test_t4_the_clock_stands_still_while_a_job_runs(void)
{
    spawn(sleeps_and_traces, &(sleeper){'a', 1, 0});
    CHECK_OK(lull_offload(blocks_the_thread, &(lull_duration){LULL_MS(25)}, NULL));
    CHECK_EQUAL(lull_now().ns, 0);
    CHECK_TRACE("");
}

static void test_t4_the_clock_stands_still_while_a_worker_is_busy(void)
{
    spawn(sleeps_and_traces, &(sleeper){'a', 1, 0});
    lull_task busy;
    CHECK_OK(lull_spawn_with(&(lull_task_options){.parallel = true}, &busy, blocks_the_thread,
                             &(lull_duration){LULL_MS(25)}));
    CHECK_OK(join(busy));
    CHECK_EQUAL(lull_now().ns, 0);
}

static void test_t4_there_is_no_grace_when_only_a_timer_can_wake_a_task(void)
{
    lull_run_options options = {.virtual_clock = true, .grace = HOUR};
    CHECK_OK(test_run_with(&options, sleeps_an_hour, NULL));
}

typedef struct latecomer {
    lull_remote *remote;
    lull_future future;
} latecomer;

static void completes_late(void *arg)
{
    latecomer *self = arg;
    test_thread_sleep(LULL_MS(30));
    CHECK_OK(lull_remote_complete(self->remote, self->future, NULL));
}

static int waits_for_a_latecomer(void *unused)
{
    (void)unused;
    latecomer other;
    CHECK_OK(lull_remote_new(&other.remote));
    CHECK_OK(lull_future_new(&other.future));
    test_thread *thread = test_thread_start(completes_late, &other);
    lull_deadline_push(at(1));
    CHECK_OK(lull_future_wait(other.future, NULL));
    CHECK_EQUAL(lull_now().ns, 0);
    test_thread_join(thread);
    lull_remote_free(other.remote);
    return LULL_OK;
}

static void test_t4_another_thread_is_given_the_grace(void)
{
    lull_run_options options = {.virtual_clock = true, .grace = LULL_FOREVER};
    CHECK_OK(test_run_with(&options, waits_for_a_latecomer, NULL));
}

static int sleeps_beside_a_remote(void *count)
{
    lull_remote *remote = NULL;
    CHECK_OK(lull_remote_new(&remote));
    for (int i = 0; i < *(int *)count; i++)
        CHECK_OK(lull_sleep(HOUR));
    lull_remote_free(remote);
    return LULL_OK;
}

static void test_t4_the_grace_is_ten_milliseconds_for_each_jump(void)
{
    int64_t start = test_clock();
    CHECK_OK(test_run_virtual(sleeps_beside_a_remote, &(int){3}));
    CHECK_AT_LEAST(test_clock() - start, LULL_MS(30));
}

static void test_t4_a_negative_grace_is_none(void)
{
    int64_t start = test_clock();
    lull_run_options options = {.virtual_clock = true, .grace = -1};
    CHECK_OK(test_run_with(&options, sleeps_beside_a_remote, &(int){1000}));
    CHECK_AT_MOST(test_clock() - start, 1000 * LULL_MS(10) - 1);
}

static void test_t2_a_run_can_idle_at_the_end_of_the_virtual_clock(void)
{
    CHECK_OK(lull_sleep(LULL_FOREVER - 1000));
    for (int i = 0; i < 4; i++)
        CHECK_OK(lull_sleep(1));
    CHECK_OK(lull_offload(blocks_the_thread, &(lull_duration){LULL_MS(5)}, NULL));
    CHECK_EQUAL(lull_now().ns, LULL_FOREVER - 996);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_t2_the_clock_never_goes_back),
          TEST_IN_REAL_RUN(test_t2_each_reading_is_fresh),
          TEST(test_t2_a_real_run_shares_the_clock_of_the_plain_thread),
          TEST_IN_REAL_RUN(test_t2_arithmetic_saturates),
          TEST_IN_VIRTUAL_RUN(test_t2_a_run_can_idle_at_the_end_of_the_virtual_clock),
          TEST(test_t2_units_widen_first_and_accept_fractions),
          TEST_IN_REAL_RUN(test_t2_the_kernel_is_given_any_duration_safely),
          TEST_IN_VIRTUAL_RUN(test_t4_the_clock_starts_at_zero_and_jumps_to_each_deadline),
          TEST_IN_VIRTUAL_RUN(test_t4_the_clock_stands_still_while_any_task_is_ready),
          TEST_IN_VIRTUAL_RUN(test_t4_the_clock_stands_still_while_a_job_runs),
          TEST_IN_VIRTUAL_RUN(test_t4_the_clock_stands_still_while_a_worker_is_busy),
          TEST(test_t4_there_is_no_grace_when_only_a_timer_can_wake_a_task),
          TEST(test_t4_another_thread_is_given_the_grace),
          TEST(test_t4_the_grace_is_ten_milliseconds_for_each_jump),
          TEST(test_t4_a_negative_grace_is_none))
