/* Connections and datagrams that go well, and each way in which they fail. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

static void check_conversation(link_ends link)
{
    say(link.client, "ping");
    hear(link.server, "ping");
    CHECK_OK(lull_socket_shutdown(link.client));
    hear_the_end(link.server);
    hear_the_end(link.server);
    say(link.server, "pong");
    CHECK_OK(lull_socket_close(link.server));
    hear(link.client, "pong");
    hear_the_end(link.client);
    CHECK_OK(lull_socket_close(link.client));
}

static void check_tcp(const char *host, lull_family family)
{
    link_ends link = {0};
    lull_socket listener = listen_on(NULL, host);
    lull_address server = address_of(listener);
    lull_address peer = {0};
    CHECK(server.family == family && server.port != 0);
    CHECK_OK(lull_connect(NULL, &link.client, &server));
    CHECK_OK(lull_socket_accept(listener, &link.server, &peer));
    CHECK(same_address(peer, address_of(link.client)));
    CHECK(same_address(server, address_of(link.server)));
    CHECK_OK(lull_socket_peer_address(link.client, &peer));
    CHECK(same_address(peer, server));
    check_conversation(link);
}

static void test_tcp_over_ipv4(void)
{
    check_tcp("127.0.0.1", LULL_IPV4);
}

static void test_tcp_over_ipv6(void)
{
    SKIP_IF(!has_ipv6(), "no IPv6 loopback");
    check_tcp("::1", LULL_IPV6);
}

static void test_an_ipv6_socket_shows_ipv4_peers_as_ipv4(void)
{
    SKIP_IF(!has_ipv6(), "no IPv6 loopback");
    check_tcp("::ffff:127.0.0.1", LULL_IPV4);
}

static void test_a_unix_domain_stream(void)
{
    char path[64];
    lull_address address;
    lull_socket listener;
    lull_socket other;
    (void)snprintf(path, sizeof path, "lull-%llx.socket", (unsigned long long)test_clock());
    CHECK_OK(lull_address_unix(&address, path));
    int status = lull_listen(NULL, &listener, &address);
    SKIP_IF(status == LULL_UNSUPPORTED && test_under(TEST_WINDOWS), "no Unix-domain sockets");
    CHECK_OK(status);
    CHECK_TEXT(address_of(listener).path, path);
    CHECK_STATUS(lull_listen(NULL, &other, &address), LULL_ADDRESS_IN_USE);
    CHECK_STATUS(lull_bind_udp(NULL, &other, &address), LULL_UNSUPPORTED);
    check_conversation(link_through(listener, NULL));
    CHECK_OK(lull_socket_close(listener));
    CHECK_STATUS(lull_connect(NULL, &other, &address), LULL_REFUSED);
    CHECK_EQUAL(remove(path), 0);
    CHECK_STATUS(lull_connect(NULL, &other, &address), LULL_REFUSED);
}

static int listens_and_greets(void *address)
{
    lull_socket client;
    lull_socket listener = listen_on(NULL, "127.0.0.1");
    *(lull_address *)address = address_of(listener);
    CHECK_OK(lull_socket_accept(listener, &client, NULL));
    say(client, "hello");
    return LULL_OK;
}

static void test_a_connect_succeeds_one_yield_after_the_listener_was_spawned(void)
{
    lull_address address = {0};
    lull_socket socket;
    lull_task server = started(listens_and_greets, &address);
    CHECK_OK(lull_connect(NULL, &socket, &address));
    hear(socket, "hello");
    CHECK_OK(result_of(server));
}

enum { LARGE = 2 * 1024 * 1024 + 1 };

static int writes_a_large_block(void *socket)
{
    size_t count = 0;
    unsigned char *block = malloc(LARGE);
    if (!block)
        return LULL_NO_MEMORY;
    pattern_write(block, LARGE, 0);
    CHECK_OK(lull_socket_write_all(*(lull_socket *)socket, block, LARGE, &count));
    CHECK_EQUAL(count, LARGE);
    free(block);
    return lull_socket_shutdown(*(lull_socket *)socket);
}

static void test_write_all_outlasts_the_buffers(void)
{
    link_ends link = link_narrow();
    lull_task writer = started(writes_a_large_block, &link.client);
    unsigned char part[30000];
    size_t total = 0;
    for (size_t count = 1; count > 0 && !test_failed(); total += count) {
        CHECK_OK(lull_socket_read(link.server, part, sizeof part, &count));
        CHECK(pattern_holds(part, count, total));
    }
    CHECK_EQUAL(total, LARGE);
    CHECK_OK(result_of(writer));
}

static void test_a_refusal_has_its_own_status_and_the_systems_code(void)
{
    lull_socket socket;
    lull_address address = refusing_address();
    CHECK_EQUAL(lull_system_error(), 0);
    CHECK_STATUS(lull_connect(NULL, &socket, &address), LULL_REFUSED);
    CHECK(lull_system_error() != 0);
    CHECK_STATUS(lull_socket_close(socket), LULL_CLOSED);
}

static int binds_a_foreign_address(void *code)
{
    lull_socket socket;
    lull_address address = any_port("203.0.113.1"); /* reserved for documentation */
    int status = lull_listen(NULL, &socket, &address);
    *(int *)code = lull_system_error();
    return status;
}

static void test_each_task_keeps_its_own_system_error(void)
{
    lull_socket socket;
    lull_address address = address_of(listen_on(NULL, "127.0.0.1"));
    CHECK_STATUS(lull_listen(NULL, &socket, &address), LULL_ADDRESS_IN_USE);
    int mine = lull_system_error();
    int theirs = 0;
    CHECK_STATUS(result_of(started(binds_a_foreign_address, &theirs)), LULL_ADDRESS_UNAVAILABLE);
    CHECK(mine != 0 && theirs != 0 && mine != theirs);
    CHECK_EQUAL(lull_system_error(), mine);
}

static void test_a_restarted_listener_gets_its_port_back(void)
{
    lull_socket listener = listen_on(NULL, "127.0.0.1");
    lull_address address = address_of(listener);
    link_ends link = link_through(listener, NULL);
    CHECK_OK(lull_socket_close(link.server));
    CHECK_OK(lull_socket_close(listener));
    CHECK_OK(lull_listen(NULL, &listener, &address));
}

static void test_a_reset_fails_reads_and_writes(void)
{
    SKIP_IF(!close_resets(), "Wine cannot reset a connection");
    link_ends link = link_new();
    errand job = {.socket = link.client};
    say(link.client, "unread");
    CHECK_OK(lull_socket_wait(link.server, LULL_READABLE, NULL));
    CHECK_OK(lull_socket_close(link.server));
    CHECK_STATUS(reads(&job), LULL_RESET);
    CHECK_STATUS(reads(&job), LULL_RESET);
    CHECK_STATUS(lull_socket_write(link.client, "x", 1, NULL), LULL_RESET);
}

static void test_a_write_after_shutdown_fails_without_a_signal(void)
{
    link_ends link = link_new();
    size_t count = 1;
    CHECK_OK(lull_socket_shutdown(link.client));
    CHECK_STATUS(lull_socket_write(link.client, "x", 1, &count), LULL_RESET);
    CHECK_EQUAL(count, 0);
}

static void check_datagrams(const char *host, const char *peer_host)
{
    lull_socket sender = udp_on(host);
    errand job = {.socket = udp_on(peer_host)};
    lull_address to = address_of(job.socket);
    lull_address from = {0};
    CHECK_OK(lull_socket_send_to(sender, "one", 3, &to));
    CHECK_OK(lull_socket_send_to(sender, "", 0, &to));
    CHECK_OK(lull_socket_send_to(sender, "too long", 8, &to));
    CHECK_OK(lull_socket_send_to(sender, "fit.", 4, &to));
    CHECK_OK(lull_socket_receive_from(job.socket, job.bytes, 4, &job.count, &from));
    CHECK(job.count == 3 && same_address(from, address_of(sender)));
    CHECK_TEXT(job.bytes, "one");
    CHECK_OK(lull_socket_receive_from(job.socket, job.bytes, 4, &job.count, NULL));
    CHECK_EQUAL(job.count, 0);
    from.port = 0;
    CHECK_STATUS(lull_socket_receive_from(job.socket, job.bytes, 4, &job.count, &from),
                 LULL_TOO_LARGE);
    CHECK(job.count == 4 && same_address(from, address_of(sender)));
    CHECK_TEXT(job.bytes, "too ");
    CHECK_OK(lull_socket_receive_from(job.socket, job.bytes, 4, NULL, NULL));
    CHECK_TEXT(job.bytes, "fit.");
}

static void test_datagrams_over_ipv4(void)
{
    check_datagrams("127.0.0.1", "127.0.0.1");
}

static void test_datagrams_over_ipv6(void)
{
    SKIP_IF(!has_ipv6(), "no IPv6 loopback");
    check_datagrams("::1", "::1");
    check_datagrams("::ffff:127.0.0.1", "127.0.0.1");
}

static int receives(void *arg)
{
    errand *job = arg;
    return lull_socket_receive_from(job->socket, job->bytes, 15, &job->count, NULL);
}

static void test_a_receive_waits_for_a_datagram(void)
{
    errand job = {.socket = udp_on("127.0.0.1")};
    lull_address address = address_of(job.socket);
    lull_task receiver = started(receives, &job);
    CHECK_STATUS(lull_result(receiver, NULL), LULL_PENDING);
    CHECK_OK(lull_socket_send_to(udp_on("127.0.0.1"), "late", 4, &address));
    CHECK_OK(result_of(receiver));
    CHECK_TEXT(job.bytes, "late");
}

static void test_a_datagram_that_cannot_be_sent_is_refused(void)
{
    static const char block[70000] = {0};
    lull_socket socket = udp_on("127.0.0.1");
    lull_address address = address_of(socket);
    CHECK_STATUS(lull_socket_send_to(socket, block, sizeof block, &address), LULL_TOO_LARGE);
    address.family = LULL_IPV6;
    CHECK_STATUS(lull_socket_send_to(socket, block, 1, &address), LULL_INVALID);
    address.family = 0;
    CHECK_STATUS(lull_socket_send_to(socket, block, 1, &address), LULL_BAD_ADDRESS);
}

static void test_a_call_for_another_kind_of_socket_is_invalid(void)
{
    errand listener = {.socket = listen_on(NULL, "127.0.0.1")};
    errand datagram = {.socket = udp_on("127.0.0.1")};
    errand stream = {.socket = link_new().client};
    CHECK_STATUS(reads(&listener), LULL_INVALID);
    CHECK_STATUS(reads(&datagram), LULL_INVALID);
    CHECK_STATUS(receives(&stream), LULL_INVALID);
    CHECK_STATUS(lull_socket_shutdown(listener.socket), LULL_INVALID);
    CHECK_STATUS(accepts(&datagram), LULL_INVALID);
    CHECK_STATUS(accepts(&stream), LULL_INVALID);
}

static void test_bad_arguments_are_invalid(void)
{
    lull_socket socket = link_new().client;
    lull_address address = any_port("127.0.0.1");
    char byte = 0;
    size_t count = 1;
    CHECK_STATUS(lull_socket_read(socket, NULL, 1, NULL), LULL_INVALID);
    CHECK_STATUS(lull_socket_read(socket, &byte, 0, NULL), LULL_INVALID);
    CHECK_STATUS(lull_socket_write(socket, NULL, 1, NULL), LULL_INVALID);
    CHECK_OK(lull_socket_write_all(socket, NULL, 0, &count));
    CHECK_EQUAL(count, 0);
    CHECK_STATUS(lull_socket_wait(socket, 0, NULL), LULL_INVALID);
    CHECK_STATUS(lull_socket_wait(socket, 4, NULL), LULL_INVALID);
    CHECK_STATUS(lull_socket_accept(listen_on(NULL, "127.0.0.1"), NULL, NULL), LULL_INVALID);
    CHECK_STATUS(lull_listen(NULL, NULL, &address), LULL_INVALID);
    CHECK_STATUS(lull_listen(&(lull_socket_options){.backlog = -1}, &socket, &address),
                 LULL_INVALID);
}

static void test_a_stale_or_zeroed_socket_is_closed(void)
{
    errand jobs[2] = {{.socket = link_new().client}};
    lull_address address;
    CHECK_OK(lull_socket_close(jobs[0].socket));
    link_new();
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        CHECK_STATUS(reads(&jobs[i]), LULL_CLOSED);
        CHECK_STATUS(writes_for_ever(&jobs[i]), LULL_CLOSED);
        CHECK_STATUS(lull_socket_wait(jobs[i].socket, LULL_READABLE, NULL), LULL_CLOSED);
        CHECK_STATUS(lull_socket_local_address(jobs[i].socket, &address), LULL_CLOSED);
        CHECK_STATUS(lull_socket_close(jobs[i].socket), LULL_CLOSED);
        CHECK_STATUS(accepts(&jobs[i]), LULL_CLOSED);
    }
}

static void test_sockets_need_a_run(void)
{
    errand job = {0};
    lull_address address = any_port("127.0.0.1");
    CHECK_STATUS(lull_listen(NULL, &job.socket, &address), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_resolve("localhost", 0, &address, 1, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(reads(&job), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_socket_close(job.socket), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_wait_for_interrupt(), LULL_NOT_IN_TASK);
    CHECK_EQUAL(lull_system_error(), 0);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_tcp_over_ipv4), TEST_IN_REAL_RUN(test_tcp_over_ipv6),
          TEST_IN_REAL_RUN(test_an_ipv6_socket_shows_ipv4_peers_as_ipv4),
          TEST_IN_REAL_RUN(test_a_unix_domain_stream),
          TEST_IN_REAL_RUN(test_a_connect_succeeds_one_yield_after_the_listener_was_spawned),
          TEST_IN_REAL_RUN(test_write_all_outlasts_the_buffers),
          TEST_IN_REAL_RUN(test_a_refusal_has_its_own_status_and_the_systems_code),
          TEST_IN_REAL_RUN(test_each_task_keeps_its_own_system_error),
          TEST_IN_REAL_RUN(test_a_restarted_listener_gets_its_port_back),
          TEST_IN_REAL_RUN(test_a_reset_fails_reads_and_writes),
          TEST_IN_REAL_RUN(test_a_write_after_shutdown_fails_without_a_signal),
          TEST_IN_REAL_RUN(test_datagrams_over_ipv4), TEST_IN_REAL_RUN(test_datagrams_over_ipv6),
          TEST_IN_REAL_RUN(test_a_receive_waits_for_a_datagram),
          TEST_IN_REAL_RUN(test_a_datagram_that_cannot_be_sent_is_refused),
          TEST_IN_REAL_RUN(test_a_call_for_another_kind_of_socket_is_invalid),
          TEST_IN_REAL_RUN(test_bad_arguments_are_invalid),
          TEST_IN_REAL_RUN(test_a_stale_or_zeroed_socket_is_closed), TEST(test_sockets_need_a_run))
