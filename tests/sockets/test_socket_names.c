/* Lookups and lull_connect_host, against a resolver that the test controls. */
#include "platform/socket.h"
#include "support.h"

#include <string.h>

static lull_address answers[3];
static size_t answer_count;
static test_atomic lookups, released;

/* The linker takes this instead of the library's. */
int lull__name_lookup(const char *host, lull_address *addresses, size_t capacity, size_t *count)
{
    test_atomic_add(&lookups, 1);
    while (strcmp(host, "slow.test") == 0 && !test_atomic_load(&released))
        test_thread_sleep(LULL_MS(1));
    *count = answer_count < capacity ? answer_count : capacity;
    memcpy(addresses, answers, *count * sizeof *addresses);
    return *count > 0 ? LULL_OK : LULL_UNKNOWN_NAME;
}

static void answer_with(const char *first, const char *second)
{
    answers[0] = any_port(first);
    answers[1] = any_port(second);
    answer_count = 2;
    test_atomic_store(&lookups, 0);
    test_atomic_store(&released, 0);
}

static void test_a_lookup_keeps_the_order_and_sets_the_port(void)
{
    lull_address addresses[3];
    size_t count = 0;
    answer_with("::1", "127.0.0.1");
    CHECK_OK(lull_resolve("two.test", 8080, addresses, 3, &count));
    CHECK_EQUAL(count, 2);
    CHECK(addresses[0].family == LULL_IPV6 && addresses[0].port == 8080);
    CHECK(addresses[1].family == LULL_IPV4 && addresses[1].port == 8080);
    CHECK_OK(lull_resolve("two.test", 8080, addresses, 1, &count));
    CHECK_EQUAL(count, 1);
}

/* A resolver would read "127.1" as an address on one system and as a name on another. */
static void test_numeric_hosts_never_reach_the_resolver(void)
{
    const char *malformed[] = {"", "127.1", "127.0.0.256", "::1::", "localhost:80", "[::1"};
    lull_address address;
    size_t count = 0;
    answer_with("::1", "127.0.0.1");
    CHECK_OK(lull_resolve("127.0.0.1", 0, &address, 1, &count));
    CHECK(count == 1 && same_address(address, any_port("127.0.0.1")));
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        CHECK_STATUS(lull_resolve(malformed[i], 0, &address, 1, &count), LULL_BAD_ADDRESS);
    CHECK_EQUAL(test_atomic_load(&lookups), 0);
}

static int looks_up_slowly(void *arg)
{
    (void)arg;
    lull_address address;
    char host[] = "slow.test";
    int status = lull_resolve(host, 80, &address, 1, NULL);
    memset(host, 0, sizeof host);
    return status;
}

static void test_an_interrupted_lookup_returns_while_the_resolver_runs_on(void)
{
    answer_with("::1", "127.0.0.1");
    lull_task task = started(looks_up_slowly, NULL);
    while (test_atomic_load(&lookups) == 0 && !test_failed())
        CHECK_OK(lull_sleep(LULL_MS(1)));
    CHECK_OK(lull_cancel(task));
    CHECK_STATUS(result_of(task), LULL_CANCELLED);
    lull_time previous = lull_deadline_push(lull_after(LULL_MS(5)));
    CHECK_STATUS(looks_up_slowly(NULL), LULL_TIMED_OUT);
    lull_deadline_pop(previous);
    test_atomic_store(&released, 1);
}

/* Holds `port` of ::1 with a connection, and stops listening there. */
static bool refuse_on_ipv6(uint16_t port)
{
    lull_socket listener;
    lull_address address = any_port("::1");
    address.port = port;
    if (lull_listen(NULL, &listener, &address) != LULL_OK)
        return false;
    link_through(listener, NULL);
    return CHECK_OK(lull_socket_close(listener));
}

static void test_connect_tries_each_address_in_turn(void)
{
    SKIP_IF(!has_ipv6(), "no IPv6 loopback");
    lull_socket listener = listen_on(NULL, "127.0.0.1");
    SKIP_IF(!refuse_on_ipv6(address_of(listener).port), "that port of ::1 is taken");
    lull_socket client;
    lull_socket server;
    answer_with("::1", "127.0.0.1");
    if (!CHECK_OK(lull_connect_host(NULL, &client, "two.test", address_of(listener).port)))
        return;
    CHECK_OK(lull_socket_accept(listener, &server, NULL));
    say(client, "second");
    hear(server, "second");
}

static void test_connect_returns_the_last_failure(void)
{
    lull_socket client;
    int port = refusing_address().port;
    answer_with("127.0.0.1", "127.0.0.1");
    CHECK_STATUS(lull_connect_host(NULL, &client, "two.test", port), LULL_REFUSED);
    answer_count = 0;
    CHECK_STATUS(lull_connect_host(NULL, &client, "none.test", port), LULL_UNKNOWN_NAME);
}

static void test_a_lookup_without_memory_fails_cleanly(void)
{
    lull_address address;
    answer_with("::1", "127.0.0.1");
    test_allocations_fail_after(0);
    CHECK_STATUS(lull_resolve("two.test", 80, &address, 1, NULL), LULL_NO_MEMORY);
    test_allocations_fail_after(-1);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_a_lookup_keeps_the_order_and_sets_the_port),
          TEST_IN_VIRTUAL_RUN(test_numeric_hosts_never_reach_the_resolver),
          TEST_IN_REAL_RUN(test_an_interrupted_lookup_returns_while_the_resolver_runs_on),
          TEST_IN_REAL_RUN(test_connect_tries_each_address_in_turn),
          TEST_IN_REAL_RUN(test_connect_returns_the_last_failure),
          TEST_IN_VIRTUAL_RUN(test_a_lookup_without_memory_fails_cleanly))
