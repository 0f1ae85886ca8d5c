/* Sockets that are closed while in use, by a task, a callback or the end of a run. */
#include "support.h"

static int connects(void *address)
{
    lull_socket socket;
    int status = lull_connect(NULL, &socket, address);
    return status == LULL_OK ? lull_socket_close(socket) : status;
}

/* The listener's queue soon fills, so that on most systems the later connects have to wait. */
static void test_a_connect_cancelled_at_any_turn_harms_no_other_socket(void)
{
    lull_address address = address_of(listen_on(&(lull_socket_options){.backlog = 1}, "127.0.0.1"));
    for (int round = 0; round < 12; round++) {
        lull_task task;
        CHECK_OK(lull_spawn(&task, connects, &address));
        for (int turn = 0; turn < round % 4; turn++)
            CHECK_OK(lull_yield());
        CHECK_OK(lull_cancel(task));
        CHECK_OK(lull_yield());
        link_ends link = link_new();
        int result = result_of(task);
        CHECK(result == LULL_OK || result == LULL_CANCELLED || result == LULL_REFUSED ||
              result == LULL_RESET);
        say(link.client, "fine");
        hear(link.server, "fine");
    }
}

static void test_closing_wakes_every_waiter(void)
{
    link_ends link = link_narrow();
    errand jobs[] = {{.socket = link.client},
                     {.socket = link.client},
                     {.socket = link.client},
                     {.socket = listen_on(NULL, "127.0.0.1")}};
    fill(link.client);
    lull_task tasks[] = {started(reads, &jobs[0]), started(reads, &jobs[1]),
                         started(writes_for_ever, &jobs[2]), started(accepts, &jobs[3])};
    CHECK_OK(lull_socket_close(link.client));
    CHECK_OK(lull_socket_close(jobs[3].socket));
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        CHECK_STATUS(result_of(tasks[i]), LULL_CLOSED);
}

static void test_a_reused_descriptor_gets_none_of_the_old_events(void)
{
    link_ends old = link_new();
    errand job = {.socket = old.client};
    lull_task reader = started(reads, &job);
    say(old.server, "old");
    CHECK_OK(lull_socket_close(old.client));
    link_ends fresh = link_new();
    say(fresh.server, "new");
    say(fresh.client, "new");
    CHECK_STATUS(result_of(reader), LULL_CLOSED);
    CHECK_EQUAL(job.count, 0);
    hear(fresh.client, "new");
    hear(fresh.server, "new");
}

static void close_in_callback(void *job)
{
    CHECK_STATUS(reads(job), LULL_NOT_IN_TASK);
    CHECK_OK(lull_socket_close(((errand *)job)->socket));
}

static void test_a_callback_may_close_but_not_read(void)
{
    link_ends link = link_new();
    errand job = {.socket = link.client};
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, lull_after(LULL_MS(1)), close_in_callback, &job));
    CHECK_STATUS(reads(&job), LULL_CLOSED);
    hear_the_end(link.server);
}

static int reads_then_closes(void *job)
{
    CHECK_STATUS(reads(job), LULL_CANCELLED);
    return lull_socket_close(((errand *)job)->socket);
}

static void test_a_cancelled_task_still_closes(void)
{
    link_ends link = link_new();
    errand job = {.socket = link.client};
    lull_task task = started(reads_then_closes, &job);
    CHECK_OK(lull_cancel(task));
    CHECK_OK(result_of(task));
    hear_the_end(link.server);
}

static void test_a_port_is_free_once_close_returns(void)
{
    errand job = {.socket = listen_on(NULL, "127.0.0.1")};
    lull_address address = address_of(job.socket);
    lull_socket again;
    lull_task acceptor = started(accepts, &job);
    CHECK_OK(lull_socket_close(job.socket));
    CHECK_OK(lull_listen(NULL, &again, &address));
    CHECK_STATUS(result_of(acceptor), LULL_CLOSED);
}

static int leaves_sockets_behind(void *jobs)
{
    errand *job = jobs;
    job[0].socket = link_new().client;
    job[1].socket = listen_on(NULL, "127.0.0.1");
    started(reads, &job[0]);
    started(accepts, &job[1]);
    udp_on("127.0.0.1");
    return LULL_OK;
}

static void test_e1_the_end_of_a_run_closes_its_sockets(void)
{
    errand jobs[2] = {0};
    CHECK_OK(test_run_real(leaves_sockets_behind, jobs));
    int before = test_descriptor_count();
    SKIP_IF(before < 0, "descriptors cannot be counted");
    CHECK_OK(test_run_real(leaves_sockets_behind, jobs));
    CHECK_EQUAL(test_descriptor_count(), before);
}

static void test_h2_a_host_steps_a_server(void)
{
    lull_run_options options = test_options(NULL);
    lull_task task;
    int result = LULL_PENDING;
    errand job = {0};
    if (!CHECK_OK(lull_open(&options)))
        return;
    job.socket = listen_on(NULL, "127.0.0.1");
    lull_address address = address_of(job.socket);
    CHECK_OK(lull_spawn(&task, accepts, &job));
    CHECK_OK(lull_step(0));
    CHECK_OK(lull_spawn(NULL, connects, &address));
    for (int step = 0; step < 200 && lull_result(task, &result) == LULL_PENDING; step++)
        CHECK_OK(lull_step(PATIENCE / 200));
    CHECK_OK(result);
    CHECK_OK(lull_close());
}

/* Both ends have waited, so the backend watches them, but neither waits now. */
static int makes_a_watched_link(void *arg)
{
    link_ends *ends = arg;
    *ends = link_new();
    errand jobs[] = {{.socket = ends->client}, {.socket = ends->server}};
    lull_task readers[] = {started(reads, &jobs[0]), started(reads, &jobs[1])};
    say(ends->client, "a");
    say(ends->server, "b");
    CHECK_OK(result_of(readers[0]));
    return result_of(readers[1]);
}

static void ignores(void *unused)
{
    (void)unused;
}

/* The hook's thread is in the backend, and the first close gives it an event for the second. A
 * new socket then takes that one's slot. TSan sees whether they race. */
static void test_h1_a_host_closes_sockets_between_steps_beside_the_wake_hook(void)
{
    lull_run_options options = test_options(&(lull_run_options){.wake_hook = ignores});
    if (!CHECK_OK(lull_open(&options)))
        return;
    for (int i = 0; i < 50 && !test_failed(); i++) {
        link_ends ends;
        lull_task task;
        int result = LULL_PENDING;
        CHECK_OK(lull_spawn(&task, makes_a_watched_link, &ends));
        for (int step = 0; step < 200 && lull_result(task, &result) == LULL_PENDING; step++)
            CHECK_OK(lull_step(PATIENCE / 200));
        if (!CHECK_OK(result))
            break;
        test_thread_sleep(LULL_US(200));
        CHECK_OK(lull_socket_close(ends.client));
        test_spin(LULL_US(2) * i);
        CHECK_OK(lull_socket_close(ends.server));
        CHECK_OK(lull_socket_close(udp_on("127.0.0.1")));
    }
    CHECK_OK(lull_close());
}

TEST_MAIN(TEST_IN_REAL_RUN(test_a_connect_cancelled_at_any_turn_harms_no_other_socket),
          TEST_IN_REAL_RUN(test_closing_wakes_every_waiter),
          TEST_IN_REAL_RUN(test_a_reused_descriptor_gets_none_of_the_old_events),
          TEST_IN_REAL_RUN(test_a_callback_may_close_but_not_read),
          TEST_IN_REAL_RUN(test_a_cancelled_task_still_closes),
          TEST_IN_REAL_RUN(test_a_port_is_free_once_close_returns),
          TEST(test_e1_the_end_of_a_run_closes_its_sockets), TEST(test_h2_a_host_steps_a_server),
          TEST(test_h1_a_host_closes_sockets_between_steps_beside_the_wake_hook))
