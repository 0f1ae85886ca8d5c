/* Options as the system sees them, and sockets that lull did not make. */
#include "platform/socket_system.h"
#include "support.h"

static lull__bsd system_socket(lull_socket socket)
{
    lull_descriptor descriptor = -1;
    CHECK_OK(lull_socket_descriptor(socket, &descriptor));
    return (lull__bsd)descriptor;
}

static int option_of(lull_socket socket, int level, int option)
{
    int value = 0;
    socklen_t size = sizeof value;
    CHECK_EQUAL(getsockopt(system_socket(socket), level, option, (char *)&value, &size), 0);
    return value;
}

static void check_options(lull_socket socket, const lull_socket_options *options)
{
    CHECK_EQUAL(!option_of(socket, IPPROTO_TCP, TCP_NODELAY), options->delay);
    CHECK_EQUAL(!!option_of(socket, SOL_SOCKET, SO_KEEPALIVE), options->keep_alive);
}

static void test_both_ends_have_the_options_asked_for(void)
{
    const lull_socket_options choices[] = {{0}, {.delay = true, .keep_alive = true}};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        link_ends link = link_through(listen_on(&choices[i], "127.0.0.1"), &choices[i]);
        check_options(link.client, &choices[i]);
        check_options(link.server, &choices[i]);
    }
}

static void test_buffer_sizes_and_broadcast_reach_the_system(void)
{
    lull_socket socket;
    lull_address address = any_port("127.0.0.1");
    lull_socket_options options = {
        .broadcast = true, .send_buffer = 10000, .receive_buffer = 30000};
    CHECK_OK(lull_bind_udp(&options, &socket, &address));
    CHECK_BETWEEN(option_of(socket, SOL_SOCKET, SO_SNDBUF), 10000, 20000); /* Linux doubles it */
    CHECK_BETWEEN(option_of(socket, SOL_SOCKET, SO_RCVBUF), 30000, 60000);
    CHECK(option_of(socket, SOL_SOCKET, SO_BROADCAST));
    CHECK(!option_of(udp_on("127.0.0.1"), SOL_SOCKET, SO_BROADCAST));
}

/* Binding to ::1 may set the option by itself, so the default is seen on a mapped address. */
static void test_an_ipv6_only_socket_refuses_ipv4(void)
{
    SKIP_IF(!has_ipv6(), "no IPv6 loopback");
    lull_socket socket;
    lull_address address = any_port("::ffff:127.0.0.1");
    CHECK(lull_listen(&(lull_socket_options){.ipv6_only = true}, &socket, &address) != LULL_OK);
    CHECK_OK(lull_listen(NULL, &socket, &address));
}

static void test_a_port_is_shared_only_on_request(void)
{
    const lull_socket_options shared = {.reuse_port = true};
    lull_socket socket;
    lull_address address = any_port("127.0.0.1");
    if (test_under(TEST_WINDOWS)) {
        CHECK_STATUS(lull_listen(&shared, &socket, &address), LULL_UNSUPPORTED);
        return;
    }
    address = address_of(listen_on(&shared, "127.0.0.1"));
    CHECK_STATUS(lull_listen(NULL, &socket, &address), LULL_ADDRESS_IN_USE);
    CHECK_OK(lull_listen(&shared, &socket, &address));
}

/* A blocking socket, connected to `address`, or with NULL listening. */
static lull__bsd foreign_socket(int type, const lull_address *address)
{
    CHECK_OK(lull__bsd_start());
    lull_address loopback = any_port("127.0.0.1");
    lull__sockaddr raw = lull__sockaddr_from(address ? address : &loopback, LULL_IPV4);
    lull__bsd made = socket(AF_INET, type, 0);
    if (address)
        CHECK_EQUAL(connect(made, &raw.as.any, raw.size), 0);
    else
        CHECK(bind(made, &raw.as.any, raw.size) == 0 && listen(made, 4) == 0);
    return made;
}

static void test_an_adopted_listener_and_stream_no_longer_block(void)
{
    errand server = {0};
    errand client = {0};
    CHECK_OK(lull_socket_adopt(&server.socket, (lull_descriptor)foreign_socket(SOCK_STREAM, NULL)));
    lull_address address = address_of(server.socket);
    lull_task acceptor = started(accepts, &server);
    lull__bsd made = foreign_socket(SOCK_STREAM, &address);
    CHECK_OK(lull_socket_adopt(&client.socket, (lull_descriptor)made));
    CHECK(system_socket(client.socket) == made);
    CHECK_OK(result_of(acceptor));
    lull_task reader = started(reads, &client);
    say(server.socket, "mine");
    CHECK_OK(result_of(reader));
    CHECK_TEXT(client.bytes, "mine");
    CHECK_OK(lull_socket_close(client.socket));
    hear_the_end(server.socket);
}

static void test_an_adopted_datagram_socket_sends_to_its_peer(void)
{
    errand job = {.socket = udp_on("127.0.0.1")};
    lull_address address = address_of(job.socket);
    lull_socket adopted;
    CHECK_OK(lull_socket_adopt(&adopted, (lull_descriptor)foreign_socket(SOCK_DGRAM, &address)));
    CHECK_OK(lull_socket_send_to(adopted, "fixed", 5, NULL));
    CHECK_OK(lull_socket_receive_from(job.socket, job.bytes, 15, NULL, NULL));
    CHECK_TEXT(job.bytes, "fixed");
}

static int waits_to_read(void *socket)
{
    int ready = 0;
    int status = lull_socket_wait(*(lull_socket *)socket, LULL_READABLE, &ready);
    return status == LULL_OK ? ready : status;
}

/* Another library may read part of what has come, and ask again. */
static void test_a_borrowed_socket_is_ready_for_as_long_as_bytes_remain(void)
{
    errand server = {.socket = listen_on(NULL, "127.0.0.1")};
    lull_address address = address_of(server.socket);
    lull__bsd made = foreign_socket(SOCK_STREAM, &address);
    CHECK_OK(accepts(&server));
    char byte = 0;
    for (int borrowing = 0; borrowing < 2; borrowing++) {
        errand client = {0};
        CHECK_OK(lull_socket_borrow(&client.socket, (lull_descriptor)made));
        CHECK_STATUS(reads(&client), LULL_INVALID);
        lull_task waiter = started(waits_to_read, &client.socket);
        CHECK_STATUS(lull_result(waiter, NULL), LULL_PENDING);
        say(server.socket, "ab");
        CHECK_EQUAL(result_of(waiter), LULL_READABLE);
        CHECK(recv(made, &byte, 1, 0) == 1 && byte == 'a');
        CHECK_EQUAL(result_of(started(waits_to_read, &client.socket)), LULL_READABLE);
        CHECK(recv(made, &byte, 1, 0) == 1 && byte == 'b');
        waiter = started(waits_to_read, &client.socket);
        CHECK_OK(lull_socket_close(client.socket));
        CHECK_STATUS(result_of(waiter), LULL_CLOSED);
    }
    lull__native_close((lull_descriptor)made);
    hear_the_end(server.socket);
}

static void test_a_bad_descriptor_is_invalid(void)
{
    lull_socket socket;
    CHECK_STATUS(lull_socket_adopt(&socket, -1), LULL_INVALID);
    CHECK_STATUS(lull_socket_borrow(&socket, -1), LULL_INVALID);
    CHECK_STATUS(lull_socket_borrow(&socket, 1 << 20), LULL_INVALID);
}

static void test_a_failed_adoption_leaves_the_descriptor_with_the_caller(void)
{
    lull_socket socket;
    lull_descriptor made = (lull_descriptor)foreign_socket(SOCK_STREAM, NULL);
    use_up_memory();
    CHECK_STATUS(lull_socket_adopt(&socket, made), LULL_NO_MEMORY);
    test_allocations_fail_after(-1);
    CHECK_OK(lull_socket_adopt(&socket, made));
    link_through(socket, NULL);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_both_ends_have_the_options_asked_for),
          TEST_IN_REAL_RUN(test_buffer_sizes_and_broadcast_reach_the_system),
          TEST_IN_REAL_RUN(test_an_ipv6_only_socket_refuses_ipv4),
          TEST_IN_REAL_RUN(test_a_port_is_shared_only_on_request),
          TEST_IN_REAL_RUN(test_an_adopted_listener_and_stream_no_longer_block),
          TEST_IN_REAL_RUN(test_an_adopted_datagram_socket_sends_to_its_peer),
          TEST_IN_REAL_RUN(test_a_borrowed_socket_is_ready_for_as_long_as_bytes_remain),
          TEST_IN_REAL_RUN(test_a_bad_descriptor_is_invalid),
          TEST_IN_REAL_RUN(test_a_failed_adoption_leaves_the_descriptor_with_the_caller))
