/* Sockets beside timers, deadlines, cancellation and other waiters. */
#include "platform/socket.h"
#include "support.h"

static int writes_later(void *socket)
{
    CHECK_OK(lull_sleep(LULL_MS(20)));
    say(*(lull_socket *)socket, "x");
    return LULL_OK;
}

static int sleeps_for_a_minute(void *arg)
{
    (void)arg;
    return lull_sleep(LULL_SECONDS(60));
}

static void test_a_sleeper_wakes_while_another_task_waits_on_a_socket(void)
{
    link_ends link = link_new();
    errand job = {.socket = link.server};
    lull_task idle = started(sleeps_for_a_minute, NULL);
    lull_task writer = started(writes_later, &link.client);
    CHECK_OK(lull_sleep(LULL_MS(5)));
    CHECK_OK(lull_cancel(idle));
    CHECK_OK(reads(&job));
    CHECK_TEXT(job.bytes, "x");
    CHECK_OK(result_of(writer));
}

static void check_reader_runs_beside(lull_duration sleep)
{
    link_ends link = link_new();
    errand job = {.socket = link.server};
    lull_task reader = started(reads, &job);
    say(link.client, "x");
    int64_t limit = test_clock() + PATIENCE;
    while (lull_result(reader, NULL) == LULL_PENDING && CHECK(test_clock() < limit))
        lull_sleep(sleep);
    CHECK_OK(result_of(reader));
}

static void test_o4_yields_and_tiny_sleeps_do_not_starve_a_reader(void)
{
    check_reader_runs_beside(0);
    check_reader_runs_beside(-1);
    check_reader_runs_beside(1);
}

static int counts_turns(void *turns)
{
    do
        ++*(int *)turns;
    while (lull_yield() == LULL_OK);
    return LULL_OK;
}

static void test_o5_a_call_that_can_finish_does_not_suspend(void)
{
    link_ends link = link_new();
    int turns = 0;
    char byte = 0;
    say(link.server, "ab");
    CHECK_OK(lull_socket_wait(link.client, LULL_READABLE, NULL));
    lull_task counter = started(counts_turns, &turns);
    int before = turns;
    CHECK_OK(lull_socket_read(link.client, &byte, 1, NULL));
    CHECK_OK(lull_socket_read(link.client, &byte, 1, NULL));
    CHECK_OK(lull_socket_write(link.client, &byte, 1, NULL));
    CHECK_EQUAL(turns, before);
    CHECK_OK(lull_cancel(counter));
}

static void test_o5_a_read_long_after_a_short_one_does_not_suspend(void)
{
    link_ends link = link_new();
    lull_descriptor descriptor = -1;
    int turns = 0;
    int ready = 0;
    CHECK_OK(lull_socket_descriptor(link.client, &descriptor));
    CHECK_OK(lull_spawn(NULL, writes_later, &link.server));
    hear(link.client, "x");
    say(link.server, "b");
    lull_task counter = started(counts_turns, &turns);
    while (lull__native_poll(descriptor, LULL_READABLE, &ready) == LULL_PENDING)
        CHECK_OK(lull_yield());
    int before = turns;
    hear(link.client, "b");
    CHECK_EQUAL(turns, before);
    CHECK_OK(lull_cancel(counter));
}

static void test_o5_a_read_straight_after_a_short_one_takes_what_is_there(void)
{
    link_ends link = link_new();
    lull_descriptor descriptor = -1;
    int ready = 0;
    CHECK_OK(lull_socket_descriptor(link.client, &descriptor));
    CHECK_OK(lull_spawn(NULL, writes_later, &link.server));
    hear(link.client, "x");
    for (int i = 0; i < 20; i++) {
        lull_counters before, after;
        CHECK_OK(lull_counters_read(&before));
        say(link.server, "b");
        while (lull__native_poll(descriptor, LULL_READABLE, &ready) == LULL_PENDING)
            continue;
        hear(link.client, "b");
        CHECK_OK(lull_counters_read(&after));
        CHECK_EQUAL(after.switches, before.switches);
    }
}

static int answers_until_the_end(void *socket)
{
    char bytes[16];
    for (int answers = 0;; answers++) {
        size_t count = 0;
        int status = lull_socket_read(*(lull_socket *)socket, bytes, sizeof bytes, &count);
        if (status != LULL_OK || count == 0)
            return status != LULL_OK ? status : answers;
        say(*(lull_socket *)socket, "a");
    }
}

/* By then the server waits without trying. */
static void test_the_end_behind_many_requests_is_seen(void)
{
    link_ends link = link_new();
    lull_task server;
    CHECK_OK(lull_spawn(&server, answers_until_the_end, &link.server));
    for (int i = 0; i < 20; i++) {
        say(link.client, "q");
        hear(link.client, "a");
    }
    say(link.client, "q");
    CHECK_OK(lull_socket_shutdown(link.client));
    CHECK_EQUAL(result_of(server), 21);
}

static void test_o5_a_write_loop_lets_its_peer_close_and_sees_it(void)
{
    link_ends link = link_new();
    int writes = 0;
    int status = LULL_OK;
    CHECK_OK(lull_spawn(NULL, closes, &link.server));
    while (status == LULL_OK && CHECK(++writes < 10000))
        status = lull_socket_write(link.client, "x", 1, NULL);
    CHECK_STATUS(status, LULL_RESET);
}

/* Each byte that is read is replaced at once, so there is never a reason to wait. */
static void test_c3_a_reader_whose_peer_never_pauses_meets_its_deadline(void)
{
    link_ends link = link_new();
    char byte = 0;
    int status = LULL_OK;
    say(link.client, "a reserve of bytes");
    lull_time deadline = lull_after(LULL_MS(10));
    lull_time previous = lull_deadline_push(deadline);
    while (status == LULL_OK && CHECK(lull_now().ns < deadline.ns + PATIENCE)) {
        status = lull_socket_read(link.server, &byte, 1, NULL);
        if (status == LULL_OK)
            status = lull_socket_write(link.client, &byte, 1, NULL);
    }
    lull_deadline_pop(previous);
    CHECK_STATUS(status, LULL_TIMED_OUT);
    CHECK_AT_LEAST(lull_now().ns, deadline.ns);
}

static void test_c3_past_the_deadline_a_call_moves_nothing(void)
{
    lull_socket listener = listen_on(NULL, "127.0.0.1");
    lull_address address = address_of(listener);
    link_ends link = link_through(listener, NULL);
    errand job = {.socket = link.server};
    errand arrival = {.socket = listener};
    lull_socket queued;
    say(link.client, "kept");
    CHECK_OK(lull_connect(NULL, &queued, &address));
    lull_time previous = lull_deadline_push(lull_after(-1));
    CHECK_STATUS(reads(&job), LULL_TIMED_OUT);
    CHECK_STATUS(writes_for_ever(&job), LULL_TIMED_OUT);
    CHECK_STATUS(accepts(&arrival), LULL_TIMED_OUT);
    CHECK_STATUS(lull_socket_wait(link.server, LULL_WRITABLE, NULL), LULL_TIMED_OUT);
    CHECK_STATUS(lull_connect(NULL, &queued, &address), LULL_TIMED_OUT);
    CHECK_STATUS(lull_wait_for_interrupt(), LULL_TIMED_OUT);
    lull_deadline_pop(previous);
    CHECK_EQUAL(job.count, 0);
    hear(link.server, "kept");
    CHECK_OK(lull_socket_accept(listener, &queued, NULL));
    CHECK_OK(lull_socket_close(link.server));
    hear_the_end(link.client);
}

static void test_t4_the_virtual_clock_jumps_over_a_silent_socket(void)
{
    errand job = {.socket = udp_on("127.0.0.1")};
    lull_time previous = lull_deadline_push(lull_after(LULL_SECONDS(3600)));
    CHECK_STATUS(lull_socket_wait(job.socket, LULL_READABLE, NULL), LULL_TIMED_OUT);
    lull_deadline_pop(previous);
    CHECK_EQUAL(lull_now().ns, LULL_SECONDS(3600));
}

/* The end of this task's own wait wakes the first reader, which is cancelled before it runs. */
static void test_c4_a_cancelled_read_leaves_its_bytes_to_the_next_reader(void)
{
    link_ends link = link_new();
    errand jobs[2] = {{.socket = link.server}, {.socket = link.server}};
    lull_task readers[2];
    CHECK_OK(lull_spawn(&readers[0], reads, &jobs[0]));
    CHECK_OK(lull_spawn(&readers[1], reads, &jobs[1]));
    CHECK_OK(lull_spawn(NULL, writes_later, &link.client));
    CHECK_OK(lull_socket_wait(link.server, LULL_READABLE, NULL));
    CHECK_OK(lull_cancel(readers[0]));
    CHECK_STATUS(result_of(readers[0]), LULL_CANCELLED);
    CHECK_OK(result_of(readers[1]));
    CHECK_TEXT(jobs[1].bytes, "x");
}

static void test_c4_an_interrupted_write_says_how_much_it_wrote(void)
{
    link_ends link = link_narrow();
    errand job = {.socket = link.client};
    lull_time previous = lull_deadline_push(lull_after(LULL_MS(30)));
    CHECK_STATUS(writes_for_ever(&job), LULL_TIMED_OUT);
    lull_deadline_pop(previous);
    CHECK_OK(lull_socket_shutdown(link.client));
    char part[16384];
    size_t total = 0;
    for (size_t count = 1; count > 0; total += count)
        CHECK_OK(lull_socket_read(link.server, part, sizeof part, &count));
    CHECK_EQUAL(total, job.count);
}

/* Moves part of a stream under a tiny deadline, which may pass at any point of the call. */
static size_t move_in_haste(lull_socket socket, unsigned char *bytes, size_t size, bool writing)
{
    size_t count = 0;
    lull_time previous = lull_deadline_push(lull_after((lull_duration)test_random_below(50000)));
    int status = writing ? lull_socket_write_all(socket, bytes, size, &count)
                         : lull_socket_read(socket, bytes, size, &count);
    lull_deadline_pop(previous);
    CHECK(status == LULL_OK || (status == LULL_TIMED_OUT && (writing || count == 0)));
    return count;
}

static size_t stream_size(void)
{
    return test_under(TEST_ANY_TOOL) ? 1 << 20 : 8 << 20;
}

static int writes_in_haste(void *socket)
{
    unsigned char part[50000];
    for (size_t total = 0; total < stream_size() && !test_failed();) {
        size_t size = 1 + (size_t)test_random_below(sizeof part);
        pattern_write(part, size, total);
        total += move_in_haste(*(lull_socket *)socket, part, size, true);
        if (test_random_below(4) == 0)
            lull_sleep(LULL_US(40));
    }
    return LULL_OK;
}

static void test_c4_a_stream_survives_tiny_timeouts_at_both_ends(void)
{
    link_ends link = link_narrow();
    lull_task writer = started(writes_in_haste, &link.client);
    unsigned char part[20000];
    for (size_t total = 0; total < stream_size() && !test_failed();) {
        size_t count = move_in_haste(link.server, part, sizeof part, false);
        CHECK(pattern_holds(part, count, total));
        total += count;
    }
    CHECK_OK(lull_socket_close(link.client));
    CHECK_OK(lull_cancel(writer));
    CHECK_OK(result_of(writer));
}

static void test_readers_of_one_socket_are_served_in_order(void)
{
    link_ends link = link_new();
    errand jobs[3] = {{.socket = link.server}, {.socket = link.server}, {.socket = link.server}};
    lull_task tasks[] = {started(reads, &jobs[0]), started(reads, &jobs[1]),
                         started(reads, &jobs[2])};
    const char *words[] = {"one", "two", "three"};
    for (size_t i = 0; i < COUNT_OF(tasks); i++) {
        say(link.client, words[i]);
        CHECK_OK(result_of(tasks[i]));
        CHECK_TEXT(jobs[i].bytes, words[i]);
    }
}

static int reads_one_byte(void *arg)
{
    errand *job = arg;
    return lull_socket_read(job->socket, job->bytes, 1, NULL);
}

static void test_one_event_serves_a_crowd_of_readers_in_few_switches(void)
{
    link_ends link = link_new();
    errand jobs[64];
    lull_task tasks[COUNT_OF(jobs)];
    lull_counters before;
    lull_counters after;
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        jobs[i] = (errand){.socket = link.server};
        tasks[i] = started(reads_one_byte, &jobs[i]);
    }
    CHECK_OK(lull_counters_read(&before));
    for (size_t i = 0; i < COUNT_OF(jobs); i += 2) {
        say(link.client, "ab");
        CHECK_OK(result_of(tasks[i]));
        CHECK_OK(result_of(tasks[i + 1]));
        CHECK(jobs[i].bytes[0] == 'a' && jobs[i + 1].bytes[0] == 'b');
    }
    CHECK_OK(lull_counters_read(&after));
    CHECK_AT_MOST(after.switches - before.switches, 4 * COUNT_OF(jobs));
}

static void test_a_reset_wakes_two_readers_and_a_writer(void)
{
    link_ends link = link_narrow();
    errand jobs[3] = {{.socket = link.client}, {.socket = link.client}, {.socket = link.client}};
    fill(link.client);
    lull_task readers[] = {started(reads, &jobs[0]), started(reads, &jobs[1])};
    lull_task writer = started(writes_for_ever, &jobs[2]);
    CHECK_OK(lull_socket_close(link.server));
    CHECK_STATUS(result_of(writer), LULL_RESET);
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        int status = result_of(readers[i]);
        CHECK(status == LULL_RESET || (status == LULL_OK && jobs[i].count == 0 && !close_resets()));
    }
}

static int hears_three_bytes_and_the_end(void *socket)
{
    hear(*(lull_socket *)socket, "abc");
    hear_the_end(*(lull_socket *)socket);
    return LULL_OK;
}

static void test_the_end_behind_a_short_read_is_seen(void)
{
    for (int already_waiting = 0; already_waiting < 2; already_waiting++) {
        link_ends link = link_new();
        lull_task reader;
        CHECK_OK(lull_spawn(&reader, hears_three_bytes_and_the_end, &link.server));
        if (already_waiting)
            CHECK_OK(lull_yield());
        say(link.client, "abc");
        CHECK_OK(lull_socket_shutdown(link.client));
        CHECK_OK(result_of(reader));
    }
}

static int waits_for_either(void *job)
{
    int ready = 0;
    int status = lull_socket_wait(((errand *)job)->socket, LULL_READABLE | LULL_WRITABLE, &ready);
    return status == LULL_OK ? ready : status;
}

static void test_a_wait_reports_what_is_ready_now(void)
{
    link_ends link = link_narrow();
    errand job = {.socket = link.client};
    CHECK_EQUAL(waits_for_either(&job), LULL_WRITABLE);
    size_t unread = fill(link.client);
    lull_task waiter = started(waits_for_either, &job);
    say(link.server, "x");
    CHECK_AT_LEAST(result_of(waiter), LULL_READABLE);
    CHECK_OK(lull_socket_wait(link.client, LULL_READABLE, NULL));
    hear(link.client, "x");
    waiter = started(waits_for_either, &job);
    char part[16384];
    for (size_t count = 0; unread > 0 && !test_failed(); unread -= count)
        CHECK_OK(lull_socket_read(link.server, part, sizeof part, &count));
    CHECK_EQUAL(result_of(waiter), LULL_WRITABLE);
}

static int gives_up_reading_then_hangs(void *arg)
{
    (void)arg;
    errand job = {.socket = link_new().client};
    lull_time previous = lull_deadline_push(lull_after(LULL_MS(1)));
    CHECK_STATUS(reads(&job), LULL_TIMED_OUT);
    lull_deadline_pop(previous);
    return lull_sleep(LULL_FOREVER);
}

static void test_e2_a_socket_that_nobody_waits_on_hides_no_deadlock(void)
{
    CHECK_STATUS(test_run_real(gives_up_reading_then_hangs, NULL), LULL_DEADLOCK);
}

static void test_an_accept_without_memory_keeps_the_connection(void)
{
    lull_socket listener = listen_on(NULL, "127.0.0.1");
    lull_address address = address_of(listener);
    link_ends link = {0};
    CHECK_OK(lull_connect(NULL, &link.client, &address));
    use_up_memory();
    CHECK_STATUS(lull_socket_accept(listener, &link.server, NULL), LULL_NO_MEMORY);
    test_allocations_fail_after(-1);
    CHECK_OK(lull_socket_accept(listener, &link.server, NULL));
    say(link.client, "kept");
    hear(link.server, "kept");
}

TEST_MAIN(TEST_IN_REAL_RUN(test_a_sleeper_wakes_while_another_task_waits_on_a_socket),
          TEST_IN_REAL_RUN(test_o4_yields_and_tiny_sleeps_do_not_starve_a_reader),
          TEST_IN_REAL_RUN(test_o5_a_call_that_can_finish_does_not_suspend),
          TEST_IN_REAL_RUN(test_o5_a_read_long_after_a_short_one_does_not_suspend),
          TEST_IN_REAL_RUN(test_o5_a_read_straight_after_a_short_one_takes_what_is_there),
          TEST_IN_REAL_RUN(test_the_end_behind_many_requests_is_seen),
          TEST_IN_REAL_RUN(test_o5_a_write_loop_lets_its_peer_close_and_sees_it),
          TEST_IN_REAL_RUN(test_c3_a_reader_whose_peer_never_pauses_meets_its_deadline),
          TEST_IN_REAL_RUN(test_c3_past_the_deadline_a_call_moves_nothing),
          TEST_IN_VIRTUAL_RUN(test_t4_the_virtual_clock_jumps_over_a_silent_socket),
          TEST_IN_REAL_RUN(test_c4_a_cancelled_read_leaves_its_bytes_to_the_next_reader),
          TEST_IN_REAL_RUN(test_c4_an_interrupted_write_says_how_much_it_wrote),
          TEST_IN_REAL_RUN(test_c4_a_stream_survives_tiny_timeouts_at_both_ends),
          TEST_IN_REAL_RUN(test_readers_of_one_socket_are_served_in_order),
          TEST_IN_REAL_RUN(test_one_event_serves_a_crowd_of_readers_in_few_switches),
          TEST_IN_REAL_RUN(test_a_reset_wakes_two_readers_and_a_writer),
          TEST_IN_REAL_RUN(test_the_end_behind_a_short_read_is_seen),
          TEST_IN_REAL_RUN(test_a_wait_reports_what_is_ready_now),
          TEST(test_e2_a_socket_that_nobody_waits_on_hides_no_deadlock),
          TEST_IN_REAL_RUN(test_an_accept_without_memory_keeps_the_connection))
