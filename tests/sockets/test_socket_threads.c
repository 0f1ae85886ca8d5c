/* One socket on several threads (P4). */
#include "support.h"

static const lull_task_options parallel = {.parallel = true};
static const lull_task_options migrating = {.parallel = true, .migrate = true};

static lull_task spawned(const lull_task_options *options, lull_task_fn *fn, void *arg)
{
    lull_task task = {0};
    CHECK_OK(lull_spawn_with(options, &task, fn, arg));
    return task;
}

static int rounds(void)
{
    return (int)test_count("LULL_SOCKET_ROUNDS", test_under(TEST_ANY_TOOL) ? 30 : 200);
}

static int echoes(void *socket)
{
    errand job = {.socket = *(lull_socket *)socket};
    int status = reads(&job);
    while (status == LULL_OK && job.count > 0) {
        status = lull_socket_write_all(job.socket, job.bytes, job.count, NULL);
        if (status == LULL_OK)
            status = reads(&job);
    }
    return status == LULL_OK ? lull_socket_close(job.socket) : status;
}

static int chats(void *socket)
{
    lull_socket client = *(lull_socket *)socket;
    for (int i = 0; i < rounds() && !test_failed(); i++) {
        say(client, "ping");
        hear(client, "ping");
    }
    CHECK_OK(lull_socket_shutdown(client));
    hear_the_end(client);
    return lull_socket_close(client);
}

/* A wait that times out ties the socket to this thread's backend. */
static int waits_in_vain(void *socket)
{
    lull_time previous = lull_deadline_push(lull_after(LULL_MS(1)));
    int status = lull_socket_wait(*(lull_socket *)socket, LULL_READABLE, NULL);
    lull_deadline_pop(previous);
    return status;
}

static void test_p4_an_accepted_socket_is_served_while_its_acceptor_is_blocked(void)
{
    link_ends link = link_new();
    lull_task server = spawned(&parallel, echoes, &link.server);
    lull_task client = spawned(&parallel, chats, &link.client);
    int64_t limit = test_clock() + PATIENCE;
    while (lull_result(client, NULL) == LULL_PENDING && CHECK(test_clock() < limit))
        test_thread_sleep(LULL_MS(1));
    CHECK_OK(result_of(client));
    CHECK_OK(result_of(server));
}

static void test_p4_waits_are_forwarded_to_the_thread_that_waited_first(void)
{
    link_ends link = link_new();
    CHECK_STATUS(waits_in_vain(&link.server), LULL_TIMED_OUT);
    CHECK_STATUS(result_of(spawned(&parallel, waits_in_vain, &link.client)), LULL_TIMED_OUT);
    lull_task server = spawned(&parallel, echoes, &link.server);
    CHECK_OK(chats(&link.client));
    CHECK_OK(result_of(server));
}

static int talks_with_migrating_tasks(void *arg)
{
    (void)arg;
    link_ends links[6];
    lull_task tasks[COUNT_OF(links)][2];
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        links[i] = link_new();
        tasks[i][0] = spawned(&migrating, echoes, &links[i].server);
        tasks[i][1] = spawned(&migrating, chats, &links[i].client);
    }
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        CHECK_OK(result_of(tasks[i][0]));
        CHECK_OK(result_of(tasks[i][1]));
    }
    return LULL_OK;
}

static void test_p3_migrating_tasks_lose_no_wake_up(void)
{
    CHECK_OK(test_run_with(&(lull_run_options){.workers = 3}, talks_with_migrating_tasks, NULL));
}

static int counts_to_the_end(void *socket)
{
    errand job = {.socket = *(lull_socket *)socket};
    int total = 0;
    do
        total += CHECK_OK(reads(&job)) ? (int)job.count : 0;
    while (job.count > 0);
    return total;
}

static void test_readers_on_several_threads_share_every_byte(void)
{
    link_ends link = link_new();
    lull_task readers[] = {spawned(NULL, counts_to_the_end, &link.server),
                           spawned(&parallel, counts_to_the_end, &link.server),
                           spawned(&migrating, counts_to_the_end, &link.server)};
    for (int i = 0; i < rounds(); i++) {
        say(link.client, "twenty bytes of text");
        CHECK_OK(lull_sleep((lull_duration)test_random_below(30000)));
    }
    CHECK_OK(lull_socket_shutdown(link.client));
    int total = 0;
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        total += result_of(readers[i]);
    CHECK_EQUAL(total, 20 * rounds());
}

/* A write that reached the reused descriptor would show in the fresh connection. */
static void test_a_close_races_with_calls_on_other_threads(void)
{
    for (int i = 0; i < rounds() / 2 && !test_failed(); i++) {
        link_ends link = link_narrow();
        errand jobs[2] = {{.socket = link.client}, {.socket = link.client}};
        lull_task reader = spawned(i % 2 ? &parallel : NULL, reads, &jobs[0]);
        lull_task writer = spawned(&migrating, writes_for_ever, &jobs[1]);
        CHECK_OK(lull_sleep((lull_duration)test_random_below(200000)));
        CHECK_OK(i % 3 ? closes(&link.client)
                       : result_of(spawned(&parallel, closes, &link.client)));
        link_ends fresh = link_new();
        CHECK_STATUS(result_of(reader), LULL_CLOSED);
        CHECK_STATUS(result_of(writer), LULL_CLOSED);
        CHECK_OK(closes(&fresh.client));
        hear_the_end(fresh.server);
        CHECK_OK(closes(&fresh.server));
        CHECK_OK(closes(&link.server));
    }
}

static test_atomic owner_is_blocked;

static int waits_then_blocks_its_thread(void *socket)
{
    int status = waits_in_vain(socket);
    test_atomic_store(&owner_is_blocked, 1);
    test_thread_sleep(LULL_MS(30));
    return status;
}

static void test_a_port_is_free_once_another_thread_has_closed_it(void)
{
    lull_socket listener = listen_on(NULL, "127.0.0.1");
    lull_address address = address_of(listener);
    lull_task owner = spawned(&parallel, waits_then_blocks_its_thread, &listener);
    while (!test_atomic_load(&owner_is_blocked) && !test_failed())
        CHECK_OK(lull_sleep(LULL_MS(1)));
    CHECK_OK(lull_socket_close(listener));
    CHECK_OK(lull_listen(NULL, &listener, &address));
    CHECK_STATUS(result_of(owner), LULL_TIMED_OUT);
}

static int leaves_workers_waiting(void *arg)
{
    errand *jobs = arg;
    link_ends link = link_new();
    jobs[0].socket = link.client;
    jobs[1].socket = link.server;
    CHECK_STATUS(waits_in_vain(&link.server), LULL_TIMED_OUT);
    spawned(&parallel, reads, &jobs[0]);
    spawned(&parallel, reads, &jobs[1]);
    return lull_sleep((lull_duration)test_random_below(500000));
}

static void test_e1_a_run_ends_while_workers_wait_on_sockets(void)
{
    errand jobs[2] = {0};
    for (int i = 0; i < rounds() / 10 && !test_failed(); i++)
        CHECK_OK(test_run_real(leaves_workers_waiting, jobs));
}

static int forwards_a_read_then_hangs(void *arg)
{
    (void)arg;
    link_ends link = link_new();
    errand job = {.socket = link.server};
    CHECK_STATUS(result_of(spawned(&parallel, waits_in_vain, &link.server)), LULL_TIMED_OUT);
    lull_task reader = started(reads, &job);
    say(link.client, "x");
    CHECK_OK(lull_join(reader, NULL));
    test_trace('r');
    return lull_sleep(LULL_FOREVER);
}

static void test_e2_a_forwarded_wait_is_no_deadlock_and_hides_none(void)
{
    CHECK_STATUS(test_run_real(forwards_a_read_then_hangs, NULL), LULL_DEADLOCK);
    CHECK_TRACE("r");
}

static int waits_until_ready(void *socket)
{
    return lull_socket_wait(*(lull_socket *)socket, LULL_READABLE, NULL);
}

static void fails_to_close(void *socket)
{
    CHECK_STATUS(lull_socket_close(*(lull_socket *)socket), LULL_NOT_IN_TASK);
    test_trace('c');
}

/* It would go on to close the descriptor, whose number the other thread's backend still has. */
static void test_h1_a_callback_cannot_close_what_another_thread_has_borrowed(void)
{
    lull_descriptor descriptor;
    lull_socket borrowed;
    lull_timer timer = {0};
    CHECK_OK(lull_socket_descriptor(udp_on("127.0.0.1"), &descriptor));
    CHECK_OK(lull_socket_borrow(&borrowed, descriptor));
    lull_task waiter = spawned(&parallel, waits_until_ready, &borrowed);
    CHECK_OK(lull_sleep(1)); /* the virtual clock moves once it waits */
    CHECK_OK(lull_timer_start(&timer, lull_now(), fails_to_close, &borrowed));
    CHECK_OK(lull_yield());
    CHECK_TRACE("c");
    CHECK_OK(lull_socket_close(borrowed));
    int result = 0;
    CHECK_OK(lull_join(waiter, &result));
    CHECK_STATUS(result, LULL_CLOSED);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_p4_an_accepted_socket_is_served_while_its_acceptor_is_blocked),
          TEST_IN_REAL_RUN(test_p4_waits_are_forwarded_to_the_thread_that_waited_first),
          TEST(test_p3_migrating_tasks_lose_no_wake_up),
          TEST_IN_REAL_RUN(test_readers_on_several_threads_share_every_byte),
          TEST_IN_REAL_RUN(test_a_close_races_with_calls_on_other_threads),
          TEST_IN_REAL_RUN(test_a_port_is_free_once_another_thread_has_closed_it),
          TEST_IN_VIRTUAL_RUN(test_h1_a_callback_cannot_close_what_another_thread_has_borrowed),
          TEST(test_e1_a_run_ends_while_workers_wait_on_sockets),
          TEST(test_e2_a_forwarded_wait_is_no_deadlock_and_hides_none))
