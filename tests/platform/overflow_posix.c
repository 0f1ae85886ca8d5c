/* The overflow handler among a host's own handlers. */
#include "harness.h"
#include "platform/platform.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile char *guard;   /* a fault here is an overflow */
static volatile char *foreign; /* and here it is the host's own */
static lull__overflow_watch watch;

static const char *culprit(const void *address)
{
    return guard && address == guard ? "deep" : NULL;
}

static void begin(void)
{
    CHECK_OK(lull__overflow_watch_begin(&watch, culprit));
}

static volatile char *forbidden_page(void)
{
    return mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
}

/* Touching a mapping past the end of its file raises SIGBUS, as a guard may on macOS. */
static volatile char *missing_page(void)
{
    return mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(tmpfile()), 0);
}

typedef void handler_fn(int number, siginfo_t *info, void *context);

static struct sigaction covered; /* what the last install replaced for SIGSEGV */

static void install(handler_fn *handler, int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(SIGBUS, &action, NULL);
    sigaction(SIGSEGV, &action, &covered);
}

static handler_fn *installed(void)
{
    struct sigaction action;
    sigaction(SIGSEGV, NULL, &action);
    return action.sa_sigaction;
}

static void say(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        _exit(2);
}

static void run_child(const char *name, bool crashes, const char *output)
{
    SKIP_IF(test_under(TEST_VALGRIND), "valgrind counts each fault as an error");
    test_child child;
    test_child_run(&child, name);
    CHECK_EQUAL(child.crashed, crashes);
    CHECK(crashes ? child.code == SIGSEGV || child.code == SIGBUS : child.code == 0);
    CHECK_CONTAINS(child.output, output);
    CHECK(strstr(output, "overflow") || !strstr(child.output, "overflow"));
}

/* ---- Overflows ---- */

static void bus_error_in_guard(void)
{
    guard = missing_page();
    begin();
    *guard = 1;
}

static void test_an_overflow_may_arrive_as_sigbus(void)
{
    run_child("bus_error_in_guard", true, "lull: stack overflow in task 'deep'\n");
}

static void overflow_after_another_watch(void)
{
    guard = forbidden_page();
    begin();
    lull__overflow_watch other;
    CHECK_OK(lull__overflow_watch_begin(&other, culprit));
    lull__overflow_watch_end(&other);
    *guard = 1;
}

static void test_the_handler_stays_until_the_last_watch_ends(void)
{
    run_child("overflow_after_another_watch", true, "lull: stack overflow in task 'deep'\n");
}

/* ---- Other faults ---- */

static sigjmp_buf escape;

static void recover(int number, siginfo_t *info, void *context)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    if (context && info->si_addr == foreign && sigismember(&mask, SIGUSR1) &&
        sigismember(&mask, number))
        say("[recovered]");
    siglongjmp(escape, 1);
}

static void fault_and_recover(void)
{
    if (sigsetjmp(escape, 1) == 0)
        *foreign = 1;
}

static void recovers_twice(void)
{
    foreign = forbidden_page();
    install(recover, 0);
    begin();
    fault_and_recover();
    fault_and_recover();
    lull__overflow_watch_end(&watch);
    CHECK(installed() == recover);
}

static void test_the_host_gets_its_faults_with_its_mask(void)
{
    run_child("recovers_twice", false, "[recovered][recovered]");
}

static void note_and_return(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    say("[noted]");
}

static void has_one_shot_handler(void)
{
    install(note_and_return, SA_RESETHAND);
    begin();
    *forbidden_page() = 1;
}

static void test_a_one_shot_handler_runs_once(void)
{
    run_child("has_one_shot_handler", true, "[noted]");
}

static void ignores_the_signal(void)
{
    signal(SIGSEGV, SIG_IGN);
    signal(SIGBUS, SIG_IGN);
    begin();
    kill(getpid(), SIGSEGV);
    say("[survived]");
    *forbidden_page() = 1;
}

static void test_only_a_sent_signal_can_be_ignored(void)
{
    run_child("ignores_the_signal", true, "[survived]");
}

static void is_sent_the_signal(void)
{
    signal(SIGSEGV, SIG_DFL);
    begin();
    say("[sending]");
    kill(getpid(), SIGSEGV);
    test_thread_sleep(LULL_SECONDS(5));
}

static void test_a_sent_signal_still_kills(void)
{
    run_child("is_sent_the_signal", true, "[sending]");
}

static void note_and_chain(int number, siginfo_t *info, void *context)
{
    static int calls;
    if (++calls > 1)
        _exit(3);
    say("[chained]");
    covered.sa_sigaction(number, info, context);
    say("[back]");
}

static void chains_back(void)
{
    begin();
    install(note_and_chain, 0);
    lull__overflow_watch_end(&watch);
    CHECK(installed() == note_and_chain);
    begin();
    *forbidden_page() = 1;
}

static void test_a_handler_that_chains_back_makes_no_circle(void)
{
    SKIP_IF(test_under(TEST_TSAN), "TSan hands the host its own wrapper to chain to");
    run_child("chains_back", true, "[chained][back]");
}

/* ---- The signal stack ---- */

static stack_t signal_stack(void)
{
    stack_t found;
    sigaltstack(NULL, &found);
    return found;
}

static void check_signal_stacks(void *arg)
{
    (void)arg;
    static char memory[256 * 1024];
    const stack_t own = {.ss_sp = memory, .ss_size = sizeof memory};
    const stack_t none = {.ss_flags = SS_DISABLE, .ss_size = sizeof memory};
    stack_t original;
    sigaltstack(&none, &original);

    begin();
    CHECK(!(signal_stack().ss_flags & SS_DISABLE));
    lull__overflow_watch_end(&watch);
    CHECK(signal_stack().ss_flags & SS_DISABLE);

    begin();
    sigaltstack(&own, NULL);
    lull__overflow_watch_end(&watch);
    CHECK(signal_stack().ss_sp == memory);

    begin();
    CHECK(signal_stack().ss_sp == memory);
    lull__overflow_watch_end(&watch);
    CHECK(signal_stack().ss_sp == memory);
    sigaltstack(original.ss_flags & SS_DISABLE ? &none : &original, NULL);
}

static void test_a_signal_stack_of_the_host_is_kept(void)
{
    test_thread_join(test_thread_start(check_signal_stacks, NULL));
}

TEST_MAIN(TEST(test_an_overflow_may_arrive_as_sigbus), TEST_CHILD(bus_error_in_guard),
          TEST(test_the_handler_stays_until_the_last_watch_ends),
          TEST_CHILD(overflow_after_another_watch),
          TEST(test_the_host_gets_its_faults_with_its_mask), TEST_CHILD(recovers_twice),
          TEST(test_a_one_shot_handler_runs_once), TEST_CHILD(has_one_shot_handler),
          TEST(test_only_a_sent_signal_can_be_ignored), TEST_CHILD(ignores_the_signal),
          TEST(test_a_sent_signal_still_kills), TEST_CHILD(is_sent_the_signal),
          TEST(test_a_handler_that_chains_back_makes_no_circle), TEST_CHILD(chains_back),
          TEST(test_a_signal_stack_of_the_host_is_kept))
