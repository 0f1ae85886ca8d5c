/* Threads, gates, clocks and error codes. */
#include "harness.h"
#include "platform/platform.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

static bool is_blocked(int number)
{
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    return sigismember(&set, number);
}

static void on_thread(void (*fn)(void *arg), void *arg)
{
    lull__thread thread;
    if (CHECK_OK(lull__thread_start(&thread, fn, arg)))
        lull__thread_join(&thread);
}

static void check_mask(void *ran)
{
    CHECK(is_blocked(SIGINT) && is_blocked(SIGTERM) && is_blocked(SIGALRM));
    CHECK(!is_blocked(SIGSEGV) && !is_blocked(SIGBUS));
    *(bool *)ran = true;
}

static void test_a_thread_takes_faults_and_no_other_signal(void)
{
    bool ran = false;
    on_thread(check_mask, &ran);
    CHECK(ran);
    CHECK(!is_blocked(SIGTERM));
}

static void use_a_megabyte(void *sum)
{
    volatile char bytes[1024 * 1024];
    for (size_t i = 0; i < sizeof bytes; i += 1024) {
        bytes[i] = 1;
        *(int *)sum += bytes[i];
    }
}

static void test_a_thread_has_a_roomy_stack(void)
{
    int sum = 0;
    on_thread(use_a_megabyte, &sum);
    CHECK_EQUAL(sum, 1024);
}

enum { ROUNDS = 100 };

typedef struct relay {
    lull__gate start;
    lull__gate *finish;
    int passed;
} relay;

static void pass_on(void *arg)
{
    relay *self = arg;
    for (int i = 0; i < ROUNDS; i++) {
        lull__gate_take(&self->start);
        self->passed++;
        lull__gate_give(self->finish);
    }
}

static void test_a_gate_blocks_and_may_be_freed_by_its_taker(void)
{
    relay shared = {0};
    lull__gate_open(&shared.start);
    lull__thread thread;
    if (!CHECK_OK(lull__thread_start(&thread, pass_on, &shared)))
        return;
    for (int i = 1; i <= ROUNDS; i++) {
        shared.finish = malloc(sizeof *shared.finish);
        lull__gate_open(shared.finish);
        lull__gate_give(&shared.start);
        lull__gate_take(shared.finish);
        lull__gate_close(shared.finish);
        free(shared.finish);
        CHECK_EQUAL(shared.passed, i);
    }
    lull__thread_join(&thread);
    lull__gate_close(&shared.start);
}

static lull__gate gate;
static pthread_t taker;
static test_atomic given;

static void ignore(int number)
{
    (void)number;
}

static void pester_then_give(void *arg)
{
    (void)arg;
    for (int i = 0; i < 10; i++) {
        pthread_kill(taker, SIGUSR1);
        test_thread_sleep(LULL_MS(1));
    }
    test_atomic_store(&given, 1);
    lull__gate_give(&gate);
}

static void test_a_gate_counts_permits_and_ignores_signals(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL);
    taker = pthread_self();
    lull__gate_open(&gate);
    lull__gate_give(&gate);
    lull__gate_give(&gate);
    test_thread *giver = test_thread_start(pester_then_give, NULL);
    for (int i = 0; i < 3; i++)
        lull__gate_take(&gate);
    CHECK(test_atomic_load(&given));
    test_thread_join(giver);
    lull__gate_close(&gate);
}

static void test_the_coarse_clock_is_the_same_clock(void)
{
    int64_t before = lull__clock();
    int64_t coarse = lull__clock_coarse();
    CHECK_BETWEEN(coarse, before - LULL_SECONDS(1), lull__clock());
}

static void test_a_thread_sleeps_until_its_deadline(void)
{
    lull__clock_sleep(INT64_MIN);
    int64_t deadline = lull__clock() + LULL_MS(2);
    lull__clock_sleep(deadline);
    CHECK_AT_LEAST(lull__clock(), deadline);
}

#ifdef __linux__
static void count_on_one_core(void *count)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK_EQUAL(sched_setaffinity(0, sizeof one, &one), 0);
    *(int *)count = lull__core_count();
}
#endif

static void test_only_usable_cores_are_counted(void)
{
    CHECK_AT_LEAST(lull__core_count(), 1);
#ifdef __linux__
    int count = 0;
    on_thread(count_on_one_core, &count);
    CHECK_EQUAL(count, 1);
#endif
}

static void fail_otherwise(void *arg)
{
    (void)arg;
    CHECK_STATUS(lull__system_failure(EXDEV), LULL_SYSTEM_ERROR);
}

static void test_each_thread_keeps_its_own_code(void)
{
    CHECK_STATUS(lull__system_failure(EMFILE), LULL_NO_DESCRIPTORS);
    on_thread(fail_otherwise, NULL);
    CHECK_EQUAL(lull__system_code(), EMFILE);
}

TEST_MAIN(TEST(test_a_thread_takes_faults_and_no_other_signal),
          TEST(test_a_thread_has_a_roomy_stack),
          TEST(test_a_gate_blocks_and_may_be_freed_by_its_taker),
          TEST(test_a_gate_counts_permits_and_ignores_signals),
          TEST(test_the_coarse_clock_is_the_same_clock),
          TEST(test_a_thread_sleeps_until_its_deadline), TEST(test_only_usable_cores_are_counted),
          TEST(test_each_thread_keeps_its_own_code))
