#include "support.h"

#include <string.h>

lull_address any_port(const char *host)
{
    lull_address address = {0};
    CHECK_OK(lull_address_parse(&address, host, 0));
    return address;
}

lull_address address_of(lull_socket socket)
{
    lull_address address = {0};
    CHECK_OK(lull_socket_local_address(socket, &address));
    return address;
}

bool same_address(lull_address one, lull_address other)
{
    char texts[2][LULL_ADDRESS_TEXT_SIZE];
    return CHECK_OK(lull_address_format(&one, texts[0], sizeof texts[0])) &&
           CHECK_OK(lull_address_format(&other, texts[1], sizeof texts[1])) &&
           strcmp(texts[0], texts[1]) == 0;
}

bool has_ipv6(void)
{
    lull_socket socket;
    lull_address address = any_port("::1");
    int status = lull_bind_udp(NULL, &socket, &address);
    if (status == LULL_UNSUPPORTED || status == LULL_ADDRESS_UNAVAILABLE)
        return false;
    return CHECK_OK(status) && CHECK_OK(lull_socket_close(socket));
}

lull_socket listen_on(const lull_socket_options *options, const char *host)
{
    lull_socket listener = {0};
    lull_address address = any_port(host);
    CHECK_OK(lull_listen(options, &listener, &address));
    return listener;
}

lull_socket udp_on(const char *host)
{
    lull_socket socket = {0};
    lull_address address = any_port(host);
    CHECK_OK(lull_bind_udp(NULL, &socket, &address));
    return socket;
}

link_ends link_through(lull_socket listener, const lull_socket_options *options)
{
    link_ends link = {0};
    lull_address address = address_of(listener);
    if (CHECK_OK(lull_connect(options, &link.client, &address)))
        CHECK_OK(lull_socket_accept(listener, &link.server, NULL));
    return link;
}

static link_ends link_with(const lull_socket_options *options)
{
    lull_socket listener = listen_on(options, "127.0.0.1");
    link_ends link = link_through(listener, options);
    CHECK_OK(lull_socket_close(listener));
    return link;
}

link_ends link_new(void)
{
    return link_with(NULL);
}

link_ends link_narrow(void)
{
    return link_with(&(lull_socket_options){.send_buffer = 65536, .receive_buffer = 131072});
}

lull_address refusing_address(void)
{
    return address_of(link_new().server);
}

void say(lull_socket socket, const char *text)
{
    CHECK_OK(lull_socket_write_all(socket, text, strlen(text), NULL));
}

static size_t read_patiently(lull_socket socket, char *buffer, size_t size)
{
    size_t count = 0;
    lull_time previous = lull_deadline_push(lull_after(PATIENCE));
    CHECK_OK(lull_socket_read(socket, buffer, size, &count));
    lull_deadline_pop(previous);
    return count;
}

void hear(lull_socket socket, const char *text)
{
    char heard[256] = "";
    size_t length = 0;
    for (size_t count = 1; count > 0 && length < strlen(text); length += count)
        count = read_patiently(socket, heard + length, sizeof heard - 1 - length);
    CHECK_TEXT(heard, text);
}

void hear_the_end(lull_socket socket)
{
    char buffer[16];
    CHECK_EQUAL(read_patiently(socket, buffer, sizeof buffer), 0);
}

size_t fill(lull_socket socket)
{
    static const char block[65536] = {0};
    size_t total = 0;
    int status = LULL_OK;
    while (status == LULL_OK) {
        size_t count = 0;
        lull_time previous = lull_deadline_push(lull_after(LULL_MS(20)));
        status = lull_socket_write(socket, block, sizeof block, &count);
        lull_deadline_pop(previous);
        total += count;
    }
    CHECK_STATUS(status, LULL_TIMED_OUT);
    return total;
}

bool close_resets(void)
{
    return !(test_under(TEST_WINDOWS) && test_under(TEST_EMULATOR));
}

void use_up_memory(void)
{
    lull_socket socket;
    lull_descriptor descriptor = -1;
    CHECK_OK(lull_socket_descriptor(udp_on("127.0.0.1"), &descriptor));
    test_allocations_fail_after(0);
    while (lull_socket_borrow(&socket, descriptor) == LULL_OK) {
    }
}

static unsigned char pattern_at(size_t offset)
{
    return (unsigned char)(offset + (offset >> 8) * 7 + (offset >> 16) * 31);
}

void pattern_write(unsigned char *bytes, size_t size, size_t offset)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = pattern_at(offset + i);
}

bool pattern_holds(const unsigned char *bytes, size_t size, size_t offset)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] != pattern_at(offset + i))
            return false;
    }
    return true;
}

int reads(void *arg)
{
    errand *job = arg;
    return lull_socket_read(job->socket, job->bytes, sizeof job->bytes - 1, &job->count);
}

int accepts(void *arg)
{
    errand *job = arg;
    lull_socket connection;
    int status = lull_socket_accept(job->socket, &connection, NULL);
    if (status == LULL_OK)
        job->socket = connection;
    return status;
}

int closes(void *socket)
{
    return lull_socket_close(*(lull_socket *)socket);
}

int writes_for_ever(void *arg)
{
    static const char block[4096] = {0};
    errand *job = arg;
    int status = LULL_OK;
    for (size_t count = 0; status == LULL_OK; job->count += count)
        status = lull_socket_write_all(job->socket, block, sizeof block, &count);
    return status;
}

lull_task started(lull_task_fn *fn, void *arg)
{
    lull_task task = {0};
    CHECK_OK(lull_spawn(&task, fn, arg));
    CHECK_OK(lull_yield());
    return task;
}

int result_of(lull_task task)
{
    int result = LULL_PENDING;
    lull_time previous = lull_deadline_push(lull_after(PATIENCE));
    CHECK_OK(lull_join(task, &result));
    lull_deadline_pop(previous);
    return result;
}
