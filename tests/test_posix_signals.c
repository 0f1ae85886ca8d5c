/* Signals shorten no sleep, and the host's own handling of them stays its own. */
#include "actors.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t alarms;

static void counts_alarms(int number)
{
    (void)number;
    alarms++;
}

/* Without SA_RESTART, so every wait in the kernel is cut short. */
static void start_a_storm(void)
{
    struct timeval period = {0, test_under(TEST_ANY_TOOL) ? 2000 : 100};
    alarms = 0;
    CHECK_EQUAL(sigaction(SIGALRM, &(struct sigaction){.sa_handler = counts_alarms}, NULL), 0);
    CHECK_EQUAL(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL), 0);
}

static void end_the_storm(void)
{
    CHECK_EQUAL(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL), 0);
    CHECK_AT_LEAST(alarms, 1);
}

static void test_t1_signals_shorten_no_sleep(void)
{
    start_a_storm();
    check_random_sleeps(1, 30);
    check_random_sleeps(test_under(TEST_ANY_TOOL) ? 20 : 500, 50);
    end_the_storm();
}

static void test_t1_signals_shorten_no_sleep_outside_a_run(void)
{
    start_a_storm();
    int64_t start = test_clock();
    CHECK_OK(lull_sleep(LULL_MS(30)));
    CHECK_AT_LEAST(test_clock() - start, LULL_MS(30));
    end_the_storm();
}

/* ---- The overflow handler ---- */

static const int watched[] = {SIGSEGV, SIGBUS, SIGPIPE, SIGINT, SIGTERM, SIGALRM, SIGCHLD};

typedef struct handling {
    void (*handlers[COUNT_OF(watched)])(int);
    bool blocked[COUNT_OF(watched)];
    void *stack;
} handling;

static int reads_the_handling(void *arg)
{
    handling *found = arg;
    sigset_t mask;
    stack_t stack;
    CHECK_EQUAL(pthread_sigmask(SIG_BLOCK, NULL, &mask), 0);
    CHECK_EQUAL(sigaltstack(NULL, &stack), 0);
    found->stack = stack.ss_flags & SS_DISABLE ? NULL : stack.ss_sp;
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        struct sigaction action;
        CHECK_EQUAL(sigaction(watched[i], NULL, &action), 0);
        found->handlers[i] = action.sa_handler;
        found->blocked[i] = sigismember(&mask, watched[i]);
    }
    return LULL_OK;
}

static void check_same_from(size_t first, const handling *actual, const handling *expected)
{
    for (size_t i = first; i < COUNT_OF(watched); i++)
        CHECK(actual->handlers[i] == expected->handlers[i] &&
              actual->blocked[i] == expected->blocked[i]);
}

static void test_a_run_handles_only_faults_and_puts_everything_back(void)
{
    handling before, during, after;
    reads_the_handling(&before);
    CHECK_OK(test_run_real(reads_the_handling, &during));
    reads_the_handling(&after);
    CHECK(during.handlers[0] != before.handlers[0]);
    check_same_from(2, &during, &before);
    check_same_from(0, &after, &before);
    CHECK(after.stack == before.stack);
}

static void test_a_run_with_no_overflow_handler_touches_nothing(void)
{
    handling before, during;
    reads_the_handling(&before);
    CHECK_OK(test_run_with(&(lull_run_options){.no_overflow_handler = true}, reads_the_handling,
                           &during));
    check_same_from(0, &during, &before);
    CHECK(during.stack == before.stack);
}

static char *volatile forbidden;

static void forbid_a_page(void)
{
    forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    CHECK(forbidden != MAP_FAILED);
}

static int touches_the_page(void *unused)
{
    (void)unused;
    *(volatile char *)forbidden = 1;
    return lull_yield();
}

static void handle_faults(struct sigaction action)
{
    CHECK_EQUAL(sigaction(SIGSEGV, &action, NULL), 0);
    CHECK_EQUAL(sigaction(SIGBUS, &action, NULL), 0);
}

/* As a garbage collector's write barrier does. */
static void allows_the_page(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (!context || info->si_addr != forbidden || mprotect(forbidden, 1, PROT_READ | PROT_WRITE))
        _exit(3);
}

static int faults_and_then_overflows(void *unused)
{
    for (int i = 0; i < 3; i++) {
        forbid_a_page();
        CHECK_OK(touches_the_page(unused));
    }
    CHECK_EQUAL(write(STDOUT_FILENO, "survived", 8), 8);
    return recurses_without_end(unused);
}

static void child_has_a_write_barrier(void)
{
    handle_faults((struct sigaction){.sa_sigaction = allows_the_page, .sa_flags = SA_SIGINFO});
    test_run_real(faults_and_then_overflows, NULL);
}

static void test_the_host_gets_its_faults_and_lull_keeps_overflows(void)
{
    test_child child;
    test_child_run(&child, "child_has_a_write_barrier");
    CHECK_CONTAINS(child.output, "survived");
    CHECK_CONTAINS(child.output, "stack overflow in task 'main'");
    CHECK(child.crashed);
}

static void exits(int number)
{
    (void)number;
    _exit(42);
}

static void child_has_a_plain_handler(void)
{
    forbid_a_page();
    handle_faults((struct sigaction){.sa_handler = exits});
    test_run_real(touches_the_page, NULL);
}

static void child_has_no_handler(void)
{
    forbid_a_page();
    handle_faults((struct sigaction){.sa_handler = SIG_DFL});
    test_run_real(touches_the_page, NULL);
}

static void test_any_other_fault_ends_as_it_would_without_lull(void)
{
    test_child child;
    test_child_run(&child, "child_has_a_plain_handler");
    CHECK(!child.crashed);
    CHECK_EQUAL(child.code, 42);
    test_child_run(&child, "child_has_no_handler");
    CHECK(child.crashed && (child.code == SIGSEGV || child.code == SIGBUS));
    CHECK(!strstr(child.output, "stack overflow in task"));
}

static int installs_a_handler(void *unused)
{
    (void)unused;
    handle_faults((struct sigaction){.sa_handler = exits});
    return LULL_OK;
}

static void child_installs_a_handler_during_the_run(void)
{
    forbid_a_page();
    test_run_real(installs_a_handler, NULL);
    touches_the_page(NULL);
}

static void test_a_handler_installed_during_the_run_outlasts_it(void)
{
    test_child child;
    test_child_run(&child, "child_installs_a_handler_during_the_run");
    CHECK_EQUAL(child.code, 42);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_t1_signals_shorten_no_sleep),
          TEST(test_t1_signals_shorten_no_sleep_outside_a_run),
          TEST(test_a_run_handles_only_faults_and_puts_everything_back),
          TEST(test_a_run_with_no_overflow_handler_touches_nothing),
          TEST(test_the_host_gets_its_faults_and_lull_keeps_overflows),
          TEST(test_any_other_fault_ends_as_it_would_without_lull),
          TEST(test_a_handler_installed_during_the_run_outlasts_it),
          TEST_CHILD(child_has_a_write_barrier), TEST_CHILD(child_has_a_plain_handler),
          TEST_CHILD(child_has_no_handler), TEST_CHILD(child_installs_a_handler_during_the_run))
