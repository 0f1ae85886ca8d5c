/* Addresses as text, and the system's own resolver on names that never leave the machine. */
#include "support.h"

#include <string.h>

static void check_round_trip(const char *host, int port, const char *expected)
{
    lull_address address;
    char text[LULL_ADDRESS_TEXT_SIZE] = "";
    if (CHECK_OK(lull_address_parse(&address, host, port)))
        CHECK_OK(lull_address_format(&address, text, sizeof text));
    CHECK_TEXT(text, expected);
}

static void test_addresses_parse_and_format_outside_a_run(void)
{
    check_round_trip("127.0.0.1", 80, "127.0.0.1:80");
    check_round_trip("0.0.0.0", 0, "0.0.0.0:0");
    check_round_trip("::1", 65535, "[::1]:65535");
    check_round_trip("[::1]", 1, "[::1]:1");
    check_round_trip("2001:DB8:0:0:0:0:0:A", 443, "[2001:db8::a]:443");
    check_round_trip("fe80::1%7", 22, "[fe80::1%7]:22");
}

static void test_a_malformed_address_has_its_own_status(void)
{
    const char *hosts[] = {"",
                           "localhost",
                           "127.1",
                           "127.0.0.256",
                           "127.0.0.1 ",
                           "127.0.0.1:80",
                           "127.0.0.1%1",
                           "[127.0.0.1]",
                           "[::1",
                           "[",
                           "[]",
                           ":::1",
                           "fe80::1%",
                           "fe80::1%4294967296",
                           "fe80::1%no such interface",
                           "1111:2222:3333:4444:5555:6666:7777:8888:9999:aaaa:bbbb"};
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        lull_address address;
        CHECK_STATUS(lull_address_parse(&address, hosts[i], 80), LULL_BAD_ADDRESS);
    }
}

static void test_a_port_out_of_range_has_its_own_status(void)
{
    lull_address address;
    lull_socket socket;
    CHECK_STATUS(lull_address_parse(&address, "127.0.0.1", -1), LULL_BAD_PORT);
    CHECK_STATUS(lull_address_parse(&address, "127.0.0.1", 65536), LULL_BAD_PORT);
    CHECK_STATUS(lull_resolve("localhost", 65536, &address, 1, NULL), LULL_BAD_PORT);
    CHECK_STATUS(lull_connect_host(NULL, &socket, "localhost", -80), LULL_BAD_PORT);
}

static void test_a_path_must_fit(void)
{
    lull_address address;
    char path[sizeof address.path + 1] = "";
    char text[LULL_ADDRESS_TEXT_SIZE];
    CHECK_STATUS(lull_address_unix(&address, path), LULL_BAD_ADDRESS);
    memset(path, 'p', sizeof address.path - 1);
    CHECK_OK(lull_address_unix(&address, path));
    CHECK_OK(lull_address_format(&address, text, sizeof text));
    CHECK_TEXT(text, path);
    path[sizeof address.path - 1] = 'p';
    CHECK_STATUS(lull_address_unix(&address, path), LULL_TOO_LARGE);
}

static void test_text_that_does_not_fit_is_reported(void)
{
    lull_address address = any_port("127.0.0.1");
    char text[sizeof "127.0.0.1:0"];
    CHECK_OK(lull_address_format(&address, text, sizeof text));
    CHECK_STATUS(lull_address_format(&address, text, sizeof text - 1), LULL_TOO_LARGE);
    CHECK_TEXT(text, "127.0.0.1:");
}

static void test_missing_and_damaged_addresses_are_refused(void)
{
    lull_address address = {0};
    lull_socket socket;
    char text[LULL_ADDRESS_TEXT_SIZE];
    CHECK_STATUS(lull_address_parse(NULL, "127.0.0.1", 0), LULL_INVALID);
    CHECK_STATUS(lull_address_parse(&address, NULL, 0), LULL_INVALID);
    CHECK_STATUS(lull_address_unix(&address, NULL), LULL_INVALID);
    CHECK_STATUS(lull_address_format(NULL, text, sizeof text), LULL_INVALID);
    CHECK_STATUS(lull_resolve(NULL, 0, &address, 1, NULL), LULL_INVALID);
    CHECK_STATUS(lull_resolve("localhost", 0, &address, 0, NULL), LULL_INVALID);
    CHECK_STATUS(lull_listen(NULL, &socket, NULL), LULL_INVALID);
    CHECK_STATUS(lull_listen(NULL, &socket, &address), LULL_BAD_ADDRESS);
    address.family = LULL_UNIX;
    memset(address.path, 'p', sizeof address.path);
    CHECK_STATUS(lull_connect(NULL, &socket, &address), LULL_BAD_ADDRESS);
    CHECK_STATUS(lull_address_format(&address, text, sizeof text), LULL_BAD_ADDRESS);
}

static void test_localhost_resolves_to_loopback(void)
{
    lull_address addresses[4];
    size_t count = 0;
    int loopbacks = 0;
    CHECK_OK(lull_resolve("localhost", 0, addresses, COUNT_OF(addresses), &count));
    for (size_t i = 0; i < count; i++)
        loopbacks += same_address(addresses[i], any_port("127.0.0.1"));
    CHECK_EQUAL(loopbacks, 1);
}

/* An empty label cannot be put in a DNS query, so no server is asked. */
static void test_an_unknown_name_has_its_own_status(void)
{
    lull_address address;
    size_t count = 1;
    CHECK_STATUS(lull_resolve("no..name.invalid", 80, &address, 1, &count), LULL_UNKNOWN_NAME);
    CHECK_EQUAL(count, 0);
}

static void test_each_mistake_has_its_own_message(void)
{
    CHECK_CONTAINS(lull_strerror(LULL_BAD_ADDRESS), "address");
    CHECK_CONTAINS(lull_strerror(LULL_BAD_PORT), "port");
    CHECK_CONTAINS(lull_strerror(LULL_REFUSED), "refused");
    CHECK_CONTAINS(lull_strerror(LULL_UNKNOWN_NAME), "name");
}

TEST_MAIN(TEST(test_addresses_parse_and_format_outside_a_run),
          TEST(test_a_malformed_address_has_its_own_status),
          TEST_IN_REAL_RUN(test_a_port_out_of_range_has_its_own_status), TEST(test_a_path_must_fit),
          TEST(test_text_that_does_not_fit_is_reported),
          TEST_IN_REAL_RUN(test_missing_and_damaged_addresses_are_refused),
          TEST_IN_REAL_RUN(test_localhost_resolves_to_loopback),
          TEST_IN_REAL_RUN(test_an_unknown_name_has_its_own_status),
          TEST(test_each_mistake_has_its_own_message))
