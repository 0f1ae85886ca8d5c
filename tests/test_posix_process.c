/* The child of a fork, and the limits of a process. */
#include "actors.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void call_in_a_fork(void (*fn)(void *arg), void *arg)
{
    (void)fflush(stdout);
    pid_t process = fork();
    if (process == 0) {
        fn(arg);
        /* Unlike an exit, an exec has no leak checker report the parent's memory. */
        execl("/bin/sh", "sh", "-c", test_failed() ? "exit 1" : "exit 0", (char *)NULL);
        _exit(2);
    }
    int status = -1;
    while (waitpid(process, &status, 0) < 0 && errno == EINTR)
        continue;
    CHECK_EQUAL(status, 0);
}

static void finds_no_run(void *task)
{
    CHECK_STATUS(lull_spawn(NULL, traces, "x"), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_cancel(*(lull_task *)task), LULL_NOT_IN_TASK);
    CHECK_OK(lull_yield());
    CHECK_OK(lull_sleep(LULL_MS(1)));
    CHECK_TRACE("");
}

static void test_the_child_of_a_fork_is_outside_the_run(void)
{
    lull_task task = spawn(traces, "a");
    call_in_a_fork(finds_no_run, &task);
    CHECK_OK(join(task));
    CHECK_TRACE("a");
}

static int sleeps_at_random(void *unused)
{
    (void)unused;
    check_random_sleeps(3, 3);
    return LULL_OK;
}

static void has_a_run_of_its_own(void *unused)
{
    CHECK_OK(test_run_real(sleeps_at_random, unused));
    CHECK_TRACE("");
}

static void test_the_child_of_a_fork_may_start_a_run(void)
{
    spawn(traces, "x");
    call_in_a_fork(has_a_run_of_its_own, NULL);
}

/* If the child could reach the kernel's timer, it would disarm it or take its one event. */
static void tries_to_take_the_timer(void *timer)
{
    CHECK_STATUS(lull_timer_stop(timer), LULL_INVALID);
    CHECK_STATUS(lull_step(LULL_MS(40)), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_close(), LULL_NOT_IN_TASK);
    CHECK_OK(test_run_real(sleeps_at_random, NULL));
}

static void test_a_child_cannot_disturb_the_timers_of_its_parent(void)
{
    lull_timer timer = {0};
    int calls = 0;
    open_run(NULL);
    CHECK_OK(lull_timer_start(&timer, lull_after(LULL_MS(30)), callback_counts, &calls));
    CHECK_OK(lull_step(0));
    call_in_a_fork(tries_to_take_the_timer, &timer);
    if (calls == 0)
        CHECK_OK(lull_step(LULL_FOREVER));
    CHECK_EQUAL(calls, 1);
    CHECK_OK(lull_close());
}

static int returns_in_both_processes(void *unused)
{
    (void)unused;
    pid_t process = fork();
    int status = 0;
    if (process != 0)
        CHECK(waitpid(process, &status, 0) == process && WIFSIGNALED(status));
    return LULL_OK;
}

static void child_forks_and_returns(void)
{
    CHECK_OK(test_run_real(returns_in_both_processes, NULL));
}

static void test_a_child_that_goes_back_into_the_run_is_stopped(void)
{
    test_child child;
    test_child_run(&child, "child_forks_and_returns");
    CHECK_EQUAL(child.code, 0);
    CHECK_CONTAINS(child.output, "the child of a fork");
}

static int spawns_until_refused(void *unused)
{
    (void)unused;
    lull_task_options large = {.stack_size = (size_t)16 << 20};
    int status = LULL_OK;
    int count = 0;
    while (count < 1000 && (status = lull_spawn_with(&large, NULL, sleeps_an_hour, NULL)) == 0)
        count++;
    CHECK_STATUS(status, LULL_NO_MEMORY);
    CHECK_AT_LEAST(count, 1);
    CHECK_OK(lull_sleep(HOUR + 1));
    CHECK_EQUAL(read_counters().timers_fired, count + 1);
    return lull_spawn_with(&large, NULL, sleeps_an_hour, NULL);
}

static void child_has_few_addresses(void)
{
    CHECK_EQUAL(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 29, 1 << 29}), 0);
    CHECK_OK(test_run_virtual(spawns_until_refused, NULL));
}

static void test_s1_spawn_fails_cleanly_when_no_stack_can_be_reserved(void)
{
    SKIP_IF(test_under(TEST_ANY_TOOL) || test_memory_used() < 0,
            "the address space cannot be limited here");
    test_child child;
    test_child_run(&child, "child_has_few_addresses");
    CHECK_TEXT(child.output, "");
    CHECK_EQUAL(child.code, 0);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_the_child_of_a_fork_is_outside_the_run),
          TEST_IN_REAL_RUN(test_the_child_of_a_fork_may_start_a_run),
          TEST(test_a_child_cannot_disturb_the_timers_of_its_parent),
          TEST(test_a_child_that_goes_back_into_the_run_is_stopped),
          TEST(test_s1_spawn_fails_cleanly_when_no_stack_can_be_reserved),
          TEST_CHILD(child_forks_and_returns), TEST_CHILD(child_has_few_addresses))
