/* Descriptors and signals, as only POSIX has them. */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int descriptor_of(lull_socket socket)
{
    lull_descriptor descriptor = -1;
    CHECK_OK(lull_socket_descriptor(socket, &descriptor));
    return (int)descriptor;
}

static int64_t polls(void)
{
    lull_counters counters = {0};
    CHECK_OK(lull_counters_read(&counters));
    return counters.polls;
}

static void test_no_socket_survives_an_exec(void)
{
    link_ends link = link_new();
    lull_socket sockets[] = {
        {{0}}, link.client, link.server, udp_on("127.0.0.1"), listen_on(NULL, "127.0.0.1")};
    CHECK_OK(lull_socket_adopt(&sockets[0], socket(AF_UNIX, SOCK_STREAM, 0)));
    for (size_t i = 0; i < COUNT_OF(sockets); i++)
        CHECK_EQUAL(fcntl(descriptor_of(sockets[i]), F_GETFD), FD_CLOEXEC);
}

static void test_the_system_error_is_errno(void)
{
    lull_socket socket;
    lull_address address = refusing_address();
    CHECK_STATUS(lull_connect(NULL, &socket, &address), LULL_REFUSED);
    CHECK_EQUAL(lull_system_error(), ECONNREFUSED);
}

static int waits_to_read(void *socket)
{
    return lull_socket_wait(*(lull_socket *)socket, LULL_READABLE, NULL);
}

static void test_a_pipe_may_be_borrowed_but_not_adopted(void)
{
    int ends[2];
    char byte = 0;
    lull_socket wrapper;
    CHECK_EQUAL(pipe(ends), 0);
    CHECK_STATUS(lull_socket_adopt(&wrapper, ends[0]), LULL_INVALID);
    CHECK_OK(lull_socket_borrow(&wrapper, ends[0]));
    CHECK_EQUAL(fcntl(ends[0], F_GETFL) & O_NONBLOCK, 0);
    lull_task waiter = started(waits_to_read, &wrapper);
    CHECK_EQUAL(write(ends[1], "x", 1), 1);
    CHECK_OK(result_of(waiter));
    CHECK_EQUAL(read(ends[0], &byte, 1), 1);
    waiter = started(waits_to_read, &wrapper);
    CHECK_STATUS(lull_result(waiter, NULL), LULL_PENDING);
    CHECK_EQUAL(close(ends[1]), 0);
    CHECK_OK(result_of(waiter));
    CHECK_OK(lull_socket_close(wrapper));
    CHECK_EQUAL(close(ends[0]), 0);
}

static void test_a_directory_cannot_be_borrowed(void)
{
    lull_socket wrapper;
    int directory = open(".", O_RDONLY | O_CLOEXEC);
    CHECK_STATUS(lull_socket_borrow(&wrapper, directory), LULL_UNSUPPORTED);
    CHECK_EQUAL(close(directory), 0);
}

static void test_a_duplicate_of_a_closed_socket_wakes_nobody(void)
{
    link_ends link = link_new();
    errand job = {.socket = link.client};
    lull_task reader = started(reads, &job);
    int duplicate = dup(descriptor_of(link.client));
    CHECK_OK(lull_socket_close(link.client));
    CHECK_STATUS(result_of(reader), LULL_CLOSED);
    link_ends fresh = link_new();
    job.socket = fresh.client;
    reader = started(reads, &job);
    say(link.server, "stale");
    int64_t before = polls();
    CHECK_OK(lull_sleep(LULL_MS(20)));
    CHECK_AT_MOST(polls() - before, 20);
    say(fresh.server, "fresh");
    CHECK_OK(result_of(reader));
    CHECK_TEXT(job.bytes, "fresh");
    CHECK_EQUAL(close(duplicate), 0);
}

static int hears_both_halves(void *socket)
{
    hear(*(lull_socket *)socket, "beforeafter");
    return LULL_OK;
}

static void test_bytes_behind_an_urgent_mark_are_read(void)
{
    link_ends link = link_new();
    lull_task reader = started(hears_both_halves, &link.server);
    say(link.client, "before");
    CHECK_EQUAL(send(descriptor_of(link.client), "!", 1, MSG_OOB), 1);
    say(link.client, "after");
    CHECK_OK(result_of(reader));
}

/* Takes every descriptor below a lowered limit, and returns how many that was. */
static size_t use_up_descriptors(int *taken, size_t room, struct rlimit limit)
{
    size_t count = 0;
    taken[count++] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    limit.rlim_cur = (rlim_t)taken[0] + room - 1;
    CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &limit), 0);
    while (count < room && (taken[count] = dup(taken[0])) >= 0)
        count++;
    return count;
}

static void test_out_of_descriptors_accept_neither_spins_nor_gives_up(void)
{
    SKIP_IF(test_under(TEST_VALGRIND), "valgrind drops a connection that is over its limit");
    lull_socket listener = listen_on(NULL, "127.0.0.1");
    lull_address address = address_of(listener);
    link_ends link = {0};
    for (int i = 0; i < 4; i++) /* macOS drops a connection at each failure */
        CHECK_OK(lull_connect(NULL, &link.client, &address));
    struct rlimit limit;
    int taken[16];
    CHECK_EQUAL(getrlimit(RLIMIT_NOFILE, &limit), 0);
    size_t count = use_up_descriptors(taken, COUNT_OF(taken), limit);

    lull_time began = lull_now();
    for (int i = 0; i < 3; i++)
        CHECK_STATUS(lull_socket_accept(listener, &link.server, NULL), LULL_NO_DESCRIPTORS);
    CHECK_AT_LEAST(lull_now().ns - began.ns, LULL_MS(30));
    CHECK_EQUAL(lull_system_error(), EMFILE);
    CHECK_STATUS(lull_connect(NULL, &link.server, &address), LULL_NO_DESCRIPTORS);
    CHECK_STATUS(lull_wait_for_interrupt(), LULL_NO_DESCRIPTORS);

    while (count > 0)
        CHECK_EQUAL(close(taken[--count]), 0);
    CHECK_OK(lull_socket_accept(listener, &link.server, NULL));
    CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

static volatile sig_atomic_t host_signals;

static void count_host_signal(int number)
{
    (void)number;
    host_signals++;
}

static void install_host_handler(int number)
{
    struct sigaction action = {0};
    action.sa_handler = count_host_signal;
    host_signals = 0;
    CHECK_EQUAL(sigaction(number, &action, NULL), 0);
}

static int waits_for_interrupts(void *times)
{
    int status = LULL_OK;
    for (int i = 0; i < *(int *)times && status == LULL_OK; i++)
        status = lull_wait_for_interrupt();
    return status;
}

static void test_a_signal_wakes_every_waiter_once_and_then_the_handler_returns(void)
{
    const int numbers[] = {SIGINT, SIGTERM};
    int once = 1;
    int twice = 2;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        install_host_handler(numbers[i]);
        lull_task patient = started(waits_for_interrupts, &twice);
        lull_task hasty = started(waits_for_interrupts, &once);
        CHECK_EQUAL(raise(numbers[i]), 0);
        CHECK_OK(result_of(hasty));
        CHECK_OK(lull_sleep(LULL_MS(2)));
        CHECK_STATUS(lull_result(patient, NULL), LULL_PENDING);
        CHECK_OK(lull_cancel(patient));
        CHECK_STATUS(result_of(patient), LULL_CANCELLED);
        CHECK_EQUAL(host_signals, 0);
        CHECK_EQUAL(raise(numbers[i]), 0);
        CHECK_EQUAL(host_signals, 1);
    }
}

static void test_c4_a_signal_that_was_taken_outranks_cancellation(void)
{
    int once = 1;
    lull_task waiter = started(waits_for_interrupts, &once);
    CHECK_EQUAL(raise(SIGINT), 0);
    CHECK_OK(lull_cancel(waiter));
    CHECK_OK(result_of(waiter));
}

static void interrupt_soon(void *arg)
{
    (void)arg;
    test_thread_sleep(LULL_MS(20));
    CHECK_EQUAL(kill(getpid(), SIGTERM), 0);
}

static void test_e2_waiting_for_a_signal_is_no_deadlock(void)
{
    int once = 1;
    int result = LULL_PENDING;
    lull_task waiter = started(waits_for_interrupts, &once);
    test_thread *sender = test_thread_start(interrupt_soon, NULL);
    CHECK_OK(lull_join(waiter, &result));
    CHECK_OK(result);
    test_thread_join(sender);
}

static void test_a_signal_to_a_forked_child_is_the_childs_own(void)
{
    SKIP_IF(test_under(TEST_TSAN), "TSan calls no signal handler in a forked child");
    int once = 1;
    int status = 0;
    CHECK(signal(SIGTERM, SIG_DFL) != SIG_ERR);
    lull_task waiter = started(waits_for_interrupts, &once);
    pid_t child = fork();
    if (child == 0) {
        (void)raise(SIGTERM);
        _exit(2);
    }
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    CHECK_OK(lull_cancel(waiter));
    CHECK_STATUS(result_of(waiter), LULL_CANCELLED);
}

static int ignores_cancellation_and_waits_for_an_interrupt(void *once)
{
    for (int i = 0; i < 1100; i++)
        lull_yield();
    return lull_shield(waits_for_interrupts, once);
}

static int leaves_a_stubborn_waiter(void *once)
{
    CHECK_OK(lull_spawn(NULL, ignores_cancellation_and_waits_for_an_interrupt, once));
    return LULL_OK;
}

static void test_c6_an_abandoned_waiter_gives_the_signals_back(void)
{
    int descriptors = test_descriptor_count();
    install_host_handler(SIGTERM);
    CHECK_STATUS(test_run_real(leaves_a_stubborn_waiter, &(int){1}), LULL_STUCK);
    CHECK_EQUAL(raise(SIGTERM), 0);
    CHECK_EQUAL(host_signals, 1);
    CHECK_EQUAL(test_descriptor_count(), descriptors);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_no_socket_survives_an_exec),
          TEST_IN_REAL_RUN(test_the_system_error_is_errno),
          TEST_IN_REAL_RUN(test_a_pipe_may_be_borrowed_but_not_adopted),
          TEST_IN_REAL_RUN(test_a_directory_cannot_be_borrowed),
          TEST_IN_REAL_RUN(test_a_duplicate_of_a_closed_socket_wakes_nobody),
          TEST_IN_REAL_RUN(test_bytes_behind_an_urgent_mark_are_read),
          TEST_IN_REAL_RUN(test_out_of_descriptors_accept_neither_spins_nor_gives_up),
          TEST_IN_REAL_RUN(test_a_signal_wakes_every_waiter_once_and_then_the_handler_returns),
          TEST_IN_REAL_RUN(test_c4_a_signal_that_was_taken_outranks_cancellation),
          TEST_IN_REAL_RUN(test_e2_waiting_for_a_signal_is_no_deadlock),
          TEST_IN_REAL_RUN(test_a_signal_to_a_forked_child_is_the_childs_own),
          TEST(test_c6_an_abandoned_waiter_gives_the_signals_back))
