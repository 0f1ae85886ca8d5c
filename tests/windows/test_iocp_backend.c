/* The iocp backend against the system, with single calls replaced. */
#include "probes.h"

#include "backends/backend.h"

#include <stdlib.h>

#define BASE_HANDLE 0x48000022UL
#define POLL_HANDLE 0x4800001DUL
#define PATIENCE LULL_SECONDS(30)

enum { REFUSAL = ERROR_NO_SYSTEM_RESOURCES };

static lull__backend *backend;

static void open_backend(void)
{
    WSADATA data;
    WSAStartup(MAKEWORD(2, 2), &data);
    backend = calloc(1, lull__backend_size());
    CHECK_OK(lull__backend_open(backend));
}

static void close_backend(void)
{
    lull__backend_close(backend);
    free(backend);
}

static void wait_once(int64_t deadline)
{
    lull__finished finished = {0};
    CHECK_OK(lull__backend_wait(backend, deadline, &finished));
}

/* Returns what finished on the watch within `limit`. */
static int collect(lull__watch *watch, lull_duration limit)
{
    int64_t deadline = lull__clock() + limit;
    while (!watch->finished && lull__clock() < deadline)
        wait_once(deadline);
    int finished = watch->finished;
    watch->finished = 0;
    return finished;
}

static lull__watch *watch_of(SOCKET socket)
{
    lull__watch *watch = calloc(1, lull__watch_size());
    watch->descriptor = (lull_descriptor)socket;
    return watch;
}

/* A datagram socket on loopback that is connected to itself. */
static SOCKET open_echo(void)
{
    SOCKET echo = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int size = sizeof address;
    CHECK_EQUAL(bind(echo, (struct sockaddr *)&address, size), 0);
    CHECK_EQUAL(getsockname(echo, (struct sockaddr *)&address, &size), 0);
    CHECK_EQUAL(connect(echo, (struct sockaddr *)&address, size), 0);
    return echo;
}

static void make_readable(SOCKET echo)
{
    CHECK_EQUAL(send(echo, "x", 1, 0), 1);
}

static void submit(lull__watch *watch, int direction)
{
    CHECK_STATUS(lull__backend_submit(backend, watch, direction), LULL_PENDING);
}

static void close_watch(lull__watch *watch)
{
    if (lull__backend_detach(backend, watch) == LULL_PENDING)
        CHECK_EQUAL(collect(watch, PATIENCE), LULL__DETACHED);
    closesocket((SOCKET)watch->descriptor);
    free(watch);
}

/* ---- Time and wakes ---- */

static void test_the_coarse_clock_trails_the_precise_one(void)
{
    int64_t coarse = lull__clock_coarse();
    CHECK_BETWEEN(lull__clock() - coarse, 0, PATIENCE);
}

static void check_waits_end(void)
{
    open_backend();
    for (int i = 0; i < 10; i++) {
        int64_t deadline = lull__clock() + LULL_MS(2);
        int waits = 0;
        for (; lull__clock() < deadline; waits++)
            wait_once(deadline);
        CHECK_AT_MOST(waits, 20);
    }
    close_backend();
}

static void test_a_wait_blocks_until_its_deadline(void)
{
    check_waits_end();
}

static HANDLE WINAPI refuse(void)
{
    SetLastError(REFUSAL);
    return NULL;
}

static void test_a_wait_ends_without_packets_or_a_pool(void)
{
    lull__any_fn *find = REPLACE(GetProcAddress, refuse);
    lull__any_fn *create = REPLACE(CreateThreadpoolWait, refuse);
    check_waits_end();
    REPLACE(CreateThreadpoolWait, create);
    REPLACE(GetProcAddress, find);
}

static void wake_later(void *arg)
{
    (void)arg;
    test_thread_sleep(LULL_MS(5));
    lull__backend_wake(backend);
}

static void test_wakes_merge_and_none_is_lost(void)
{
    open_backend();
    for (int i = 0; i < 1000; i++)
        lull__backend_wake(backend);
    wait_once(INT64_MAX);
    int64_t start = lull__clock();
    wait_once(start + LULL_MS(20));
    CHECK_AT_LEAST(lull__clock() - start, LULL_MS(3));
    test_thread *thread = test_thread_start(wake_later, NULL);
    wait_once(INT64_MAX);
    test_thread_join(thread);
    close_backend();
}

/* ---- Sockets ---- */

static void test_a_second_direction_joins_the_first(void)
{
    open_backend();
    SOCKET echo = open_echo();
    lull__watch *watch = watch_of(echo);
    submit(watch, LULL_READABLE);
    submit(watch, LULL_WRITABLE);
    CHECK_EQUAL(collect(watch, PATIENCE), LULL_WRITABLE);
    CHECK_EQUAL(collect(watch, LULL_MS(5)), 0);
    make_readable(echo);
    CHECK_EQUAL(collect(watch, PATIENCE), LULL_READABLE);
    CHECK_EQUAL(collect(watch, LULL_MS(5)), 0);
    close_watch(watch);
    close_backend();
}

/* The request has completed, so cancelling finds nothing, and a packet of success follows. */
static void test_a_cancel_that_comes_too_late_loses_nothing(void)
{
    open_backend();
    SOCKET echo = open_echo();
    lull__watch *watch = watch_of(echo);
    submit(watch, LULL_WRITABLE);
    submit(watch, LULL_READABLE);
    CHECK_EQUAL(collect(watch, PATIENCE), LULL_WRITABLE);
    make_readable(echo);
    CHECK_EQUAL(collect(watch, PATIENCE), LULL_READABLE);

    submit(watch, LULL_READABLE);
    CHECK_STATUS(lull__backend_detach(backend, watch), LULL_PENDING);
    CHECK_EQUAL(collect(watch, PATIENCE), LULL__DETACHED);
    char byte;
    CHECK_EQUAL(recv(echo, &byte, 1, 0), 1);
    closesocket(echo);
    free(watch);
    close_backend();
}

static void test_a_watched_socket_may_still_join_its_owners_port(void)
{
    open_backend();
    lull__watch *watch = watch_of(open_echo());
    submit(watch, LULL_READABLE);
    HANDLE port = CreateIoCompletionPort((HANDLE)watch->descriptor, NULL, 0, 0);
    CHECK(port);
    close_watch(watch);
    CloseHandle(port);
    close_backend();
}

static void test_many_sockets_are_spread_over_handles(void)
{
    static lull__watch *watches[600];
    open_backend();
    for (size_t i = 0; i < COUNT_OF(watches); i++)
        watches[i] = watch_of(open_echo());
    submit(watches[0], LULL_READABLE);
    int handles = count_handles();
    for (size_t i = 1; i < COUNT_OF(watches); i++)
        submit(watches[i], LULL_READABLE);
    CHECK_EQUAL(count_handles() - handles, 2);
    for (size_t i = 0; i < COUNT_OF(watches); i += 50) {
        make_readable((SOCKET)watches[i]->descriptor);
        CHECK_EQUAL(collect(watches[i], PATIENCE), LULL_READABLE);
    }
    for (size_t i = 0; i < COUNT_OF(watches); i++)
        close_watch(watches[i]);
    close_backend();
}

/* ---- Layered providers ---- */

static SOCKET layered, beneath;

/* A provider that hides the base socket, and names `beneath` as the one to poll. */
static int WINAPI ask_provider(SOCKET socket, DWORD question, void *input, DWORD input_size,
                               void *output)
{
    (void)input;
    (void)input_size;
    CHECK(question == BASE_HANDLE || question == POLL_HANDLE);
    if (socket == layered && question == BASE_HANDLE) {
        WSASetLastError(WSAEINVAL);
        return SOCKET_ERROR;
    }
    *(SOCKET *)output = socket == layered ? beneath : socket;
    return 0;
}

static void test_the_socket_beneath_a_provider_is_polled(void)
{
    open_backend();
    layered = open_echo();
    beneath = open_echo();
    lull__watch *watch = watch_of(layered);
    lull__any_fn *real = REPLACE(WSAIoctl, ask_provider);
    submit(watch, LULL_READABLE);
    REPLACE(WSAIoctl, real);
    make_readable(beneath);
    CHECK_EQUAL(collect(watch, PATIENCE), LULL_READABLE);
    close_watch(watch);
    closesocket(beneath);
    close_backend();
}

static void test_a_provider_that_hides_its_socket_is_unsupported(void)
{
    open_backend();
    layered = beneath = open_echo();
    lull__watch *watch = watch_of(layered);
    lull__any_fn *real = REPLACE(WSAIoctl, ask_provider);
    CHECK_STATUS(lull__backend_submit(backend, watch, LULL_READABLE), LULL_UNSUPPORTED);
    CHECK_EQUAL(collect(watch, LULL_MS(2)), 0); /* timed waits still work */
    REPLACE(WSAIoctl, real);
    close_watch(watch);
    close_backend();
}

/* ---- Failures ---- */

static void test_a_failed_open_leaves_nothing(void)
{
    static const char *const calls[] = {"CreateIoCompletionPort", "CreateWaitableTimerExW"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        int handles = count_handles();
        backend = calloc(1, lull__backend_size());
        lull__any_fn *real = replace_import(calls[i], (lull__any_fn *)refuse);
        CHECK_STATUS(lull__backend_open(backend), LULL_NO_MEMORY);
        CHECK_EQUAL(lull__system_code(), REFUSAL);
        replace_import(calls[i], real);
        free(backend);
        CHECK_AT_MOST(count_handles(), handles);
    }
}

static void test_a_failed_submit_may_be_repeated(void)
{
    static const char *const calls[] = {"CreateIoCompletionPort", "DeviceIoControl"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        open_backend();
        lull__watch *watch = watch_of(open_echo());
        lull__any_fn *real = replace_import(calls[i], (lull__any_fn *)refuse);
        CHECK_STATUS(lull__backend_submit(backend, watch, LULL_READABLE), LULL_NO_MEMORY);
        replace_import(calls[i], real);
        submit(watch, LULL_WRITABLE);
        CHECK_EQUAL(collect(watch, PATIENCE), LULL_WRITABLE);
        close_watch(watch);
        close_backend();
    }
}

static void test_a_wait_that_cannot_be_renewed_finishes(void)
{
    open_backend();
    lull__watch *watch = watch_of(open_echo());
    submit(watch, LULL_READABLE);
    submit(watch, LULL_WRITABLE);
    lull__any_fn *real = REPLACE(DeviceIoControl, refuse);
    CHECK_EQUAL(collect(watch, PATIENCE), LULL_READABLE | LULL_WRITABLE);
    REPLACE(DeviceIoControl, real);
    close_watch(watch);
    close_backend();
}

static void test_a_handle_that_is_no_socket_is_refused(void)
{
    open_backend();
    HANDLE event = CreateEventW(NULL, FALSE, FALSE, NULL);
    lull__watch *watch = watch_of((SOCKET)event);
    CHECK(lull__backend_submit(backend, watch, LULL_READABLE) < LULL_PENDING);
    CHECK_OK(lull__backend_detach(backend, watch));
    free(watch);
    CloseHandle(event);
    close_backend();
}

TEST_MAIN(TEST(test_the_coarse_clock_trails_the_precise_one),
          TEST(test_a_wait_blocks_until_its_deadline),
          TEST(test_a_wait_ends_without_packets_or_a_pool), TEST(test_wakes_merge_and_none_is_lost),
          TEST(test_a_second_direction_joins_the_first),
          TEST(test_a_cancel_that_comes_too_late_loses_nothing),
          TEST(test_a_watched_socket_may_still_join_its_owners_port),
          TEST(test_many_sockets_are_spread_over_handles),
          TEST(test_the_socket_beneath_a_provider_is_polled),
          TEST(test_a_provider_that_hides_its_socket_is_unsupported),
          TEST(test_a_failed_open_leaves_nothing), TEST(test_a_failed_submit_may_be_repeated),
          TEST(test_a_wait_that_cannot_be_renewed_finishes),
          TEST(test_a_handle_that_is_no_socket_is_refused))
