/* Handles and Ctrl-C, as only Windows has them. */
#include "platform/socket_system.h"
#include "support.h"

/* A real Ctrl-C would go to every process on the console, so the test plays the console. */
static PHANDLER_ROUTINE handler;
static int registrations;

static BOOL set_handler(PHANDLER_ROUTINE routine, BOOL add)
{
    handler = routine;
    registrations += add ? 1 : -1;
    return TRUE;
}

#define SetConsoleCtrlHandler set_handler
#include "platform/interrupt_windows.c" // NOLINT(bugprone-suspicious-include)

static void press_ctrl_c(void *arg)
{
    (void)arg;
    CHECK(!handler(CTRL_CLOSE_EVENT));
    CHECK(handler(CTRL_C_EVENT));
}

static int waits_for_interrupt(void *arg)
{
    (void)arg;
    return lull_wait_for_interrupt();
}

static void test_ctrl_c_wakes_every_waiter_and_then_the_handler_goes(void)
{
    lull_task waiters[] = {started(waits_for_interrupt, NULL), started(waits_for_interrupt, NULL)};
    CHECK_STATUS(lull_result(waiters[0], NULL), LULL_PENDING);
    test_thread *console = test_thread_start(press_ctrl_c, NULL);
    CHECK_OK(result_of(waiters[0]));
    CHECK_OK(result_of(waiters[1]));
    test_thread_join(console);
    CHECK_EQUAL(registrations, 0);
    CHECK(!handler(CTRL_C_EVENT));
}

static void test_no_socket_is_inherited(void)
{
    link_ends link = link_new();
    lull_socket sockets[] = {link.client, link.server, udp_on("127.0.0.1")};
    for (size_t i = 0; i < COUNT_OF(sockets); i++) {
        lull_descriptor descriptor = 0;
        DWORD flags = 0;
        CHECK_OK(lull_socket_descriptor(sockets[i], &descriptor));
        CHECK(GetHandleInformation((HANDLE)descriptor, &flags));
        CHECK_EQUAL(flags & HANDLE_FLAG_INHERIT, 0);
    }
}

static void test_the_system_error_is_winsocks(void)
{
    lull_socket socket;
    lull_address address = refusing_address();
    CHECK_STATUS(lull_connect(NULL, &socket, &address), LULL_REFUSED);
    CHECK_EQUAL(lull_system_error(), WSAECONNREFUSED);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_ctrl_c_wakes_every_waiter_and_then_the_handler_goes),
          TEST_IN_REAL_RUN(test_no_socket_is_inherited),
          TEST_IN_REAL_RUN(test_the_system_error_is_winsocks))
