/* The programs that faults are injected into. They leave to the run whatever its end frees, and
 * keep in static storage whatever a task might outlive. */
#include "faults.h"
#include "platform/socket.h"

#include <stdio.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        int tried = (call);                                                                        \
        if (tried != LULL_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

/* For a call that is meant to end with another status than LULL_OK. */
static int expecting(int expected, int status)
{
    CHECK(status != LULL_OK);
    return status == expected ? LULL_OK : status;
}

static int naps(void *unused)
{
    (void)unused;
    return lull_sleep(LULL_US(50));
}

static void ignores(void *unused)
{
    (void)unused;
}

/* ---- Tasks ---- */

static int keeps_locals(void *unused)
{
    static const lull_local keys[] = {{ignores}, {NULL}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        int status = lull_local_set(&keys[i], as_pointer(1));
        CHECK_EQUAL(as_number(lull_local_get(&keys[i])), status == LULL_OK);
        TRY(status);
    }
    return lull_shield(naps, unused);
}

static int fills_a_group(lull_group *group, void *unused)
{
    lull_task_options named = {.name =
                                   "a name that is too long to be kept inside its task's record",
                               .stack_size = (size_t)1 << 20};
    TRY(lull_group_spawn_with(group, &named, NULL, keeps_locals, unused));
    for (int i = 0; i < 10; i++)
        TRY(lull_group_spawn(group, naps, NULL));
    TRY(lull_yield());
    return lull_dump(NULL, NULL);
}

static int races(const lull_task_options *place)
{
    lull_racer racers[] = {{sleeps_forever, NULL, place}, {naps, NULL, place}};
    int result = 0;
    TRY(lull_race(racers, COUNT_OF(racers), NULL, &result));
    return result;
}

static int uses_tasks(void *unused)
{
    static lull_timer timer;
    TRY(lull_timer_start(&timer, lull_after(HOUR), ignores, NULL));
    TRY(races(NULL));
    TRY(lull_scope(fills_a_group, unused));
    lull_task task = {0};
    TRY(lull_spawn(&task, sleeps_forever, NULL));
    lull_time previous = lull_deadline_push(lull_after(LULL_US(50)));
    TRY(expecting(LULL_TIMED_OUT, lull_await(task, NULL)));
    lull_deadline_pop(previous);
    TRY(lull_cancel(task));
    TRY(lull_detach(task));
    return lull_counters_read(&(lull_counters){0});
}

static int tour_tasks(lull_run_options *options)
{
    return lull_run_with(options, uses_tasks, NULL);
}

static int tour_diagnostics(lull_run_options *options)
{
    char path[64];
    snprintf(path, sizeof path, "tour-%llx.json", (unsigned long long)test_clock());
    options->virtual_clock = true;
    options->seed = 1;
    options->slow_task = 1;
    options->timeline = path;
    options->timeline_spans = 32;
    int status = lull_run_with(options, uses_tasks, NULL);
    remove(path);
    return status;
}

static int tour_deadlock(lull_run_options *options)
{
    return expecting(LULL_DEADLOCK, lull_run_with(options, sleeps_forever, NULL));
}

/* ---- Coordination, on one thread and on several ---- */

static struct {
    lull_channel channel;
    lull_event event;
    lull_future future;
    lull_mutex mutex;
    lull_semaphore semaphore;
    lull_condition condition;
    lull_interval interval;
} objects;

static int gives(void *unused)
{
    TRY(lull_interval_wait(objects.interval, NULL));
    TRY(lull_channel_send(objects.channel, &(int){7}));
    TRY(lull_event_set(objects.event));
    TRY(lull_future_complete(objects.future, unused));
    TRY(lull_semaphore_release(objects.semaphore));
    TRY(lull_mutex_lock(objects.mutex));
    TRY(lull_condition_signal(objects.condition));
    return lull_mutex_unlock(objects.mutex);
}

static int takes(void *unused)
{
    (void)unused;
    int item = 0;
    lull_case cases[] = {lull_on_receive(objects.channel, &item), lull_on_deadline(LULL_NEVER)};
    TRY(lull_select(cases, COUNT_OF(cases), NULL));
    CHECK_EQUAL(item, 7);
    TRY(lull_event_wait(objects.event));
    TRY(lull_future_wait(objects.future, NULL));
    return lull_semaphore_acquire(objects.semaphore);
}

static int makes_objects(void)
{
    TRY(lull_channel_new(&objects.channel, sizeof(int), 1000));
    TRY(lull_event_new(&objects.event));
    TRY(lull_future_new(&objects.future));
    TRY(lull_mutex_new(&objects.mutex));
    TRY(lull_semaphore_new(&objects.semaphore, 0));
    TRY(lull_condition_new(&objects.condition));
    return lull_interval_new(&objects.interval, LULL_US(50), LULL_TICKS_SKIP);
}

static int coordinates(void *place)
{
    TRY(makes_objects());
    TRY(lull_mutex_lock(objects.mutex));
    lull_task taker = {0};
    TRY(lull_spawn_with(place, &taker, takes, NULL));
    TRY(lull_spawn_with(place, NULL, gives, NULL));
    TRY(lull_condition_wait(objects.condition, objects.mutex));
    TRY(lull_mutex_unlock(objects.mutex));
    int result = 0;
    TRY(lull_join(taker, &result));
    TRY(result);
    return races(place);
}

static int tour_coordination(lull_run_options *options)
{
    return lull_run_with(options, coordinates, NULL);
}

static int tour_workers(lull_run_options *options)
{
    return lull_run_with(options, coordinates, (void *)&migrating);
}

/* ---- Other threads ---- */

static int calls_back(void *remote)
{
    TRY(lull_remote_post(remote, ignores, NULL));
    TRY(lull_remote_complete(remote, objects.future, NULL));
    int result = 0;
    TRY(lull_remote_call(remote, naps, NULL, &result));
    return result;
}

static int offloads(void *remote)
{
    int result = 0;
    TRY(lull_future_new(&objects.future));
    TRY(lull_remote_new(remote));
    TRY(lull_offload(calls_back, *(lull_remote **)remote, &result));
    TRY(result);
    return lull_future_wait(objects.future, NULL);
}

static int tour_remotes(lull_run_options *options)
{
    lull_remote *remote = NULL;
    int status = lull_run_with(options, offloads, (void *)&remote);
    lull_remote_free(remote);
    return status;
}

/* ---- A host's loop ---- */

static int steps(void)
{
    lull_task task = {0};
    TRY(lull_spawn(&task, naps, NULL));
    int result = 0;
    while (lull_result(task, &result) == LULL_PENDING)
        TRY(lull_step(lull_next_step().ns == INT64_MAX ? 0 : LULL_MS(100)));
    return result;
}

static int tour_host(lull_run_options *options)
{
    TRY(lull_open(options));
    int status = steps();
    int closing = lull_close();
    return closing != LULL_OK ? closing : status;
}

static int tour_wake_hook(lull_run_options *options)
{
    options->wake_hook = ignores;
    return tour_host(options);
}

/* ---- Sockets ---- */

/* Takes the place of the system's resolver, so that no query leaves the process. */
int lull__name_lookup(const char *host, lull_address *addresses, size_t capacity, size_t *count)
{
    CHECK(host && capacity > 0);
    *count = 1;
    return lull_address_parse(addresses, "127.0.0.1", 0);
}

static lull_socket listener;

static int echoes(void)
{
    lull_socket connection = {0};
    char byte = 0;
    TRY(lull_socket_accept(listener, &connection, NULL));
    TRY(lull_socket_read(connection, &byte, 1, NULL));
    TRY(lull_socket_write_all(connection, &byte, 1, NULL));
    return lull_socket_shutdown(connection);
}

static int converses(void)
{
    lull_address address = {0};
    lull_socket connection = {0};
    char byte = 0;
    TRY(lull_socket_local_address(listener, &address));
    TRY(lull_connect_host(NULL, &connection, "server.test", address.port));
    TRY(lull_socket_peer_address(connection, &address));
    TRY(lull_socket_write(connection, "x", 1, NULL));
    TRY(lull_socket_wait(connection, LULL_READABLE, NULL));
    size_t count = 0;
    TRY(lull_socket_read(connection, &byte, 1, &count));
    CHECK(count == 0 || byte == 'x');
    return lull_socket_close(connection);
}

/* A side that fails may drop the connection, and its own status is the one to report. */
static int takes_a_side(void *serves)
{
    int status = serves ? echoes() : converses();
    return status == LULL_RESET ? LULL_CANCELLED : status;
}

static int pairs_up(lull_group *group, void *unused)
{
    TRY(lull_group_spawn_with(group, &parallel, NULL, takes_a_side, &listener));
    return lull_group_spawn(group, takes_a_side, unused);
}

static int uses_streams(void *unused)
{
    lull_address address = {0};
    TRY(lull_address_parse(&address, "127.0.0.1", 0));
    TRY(lull_listen(&(lull_socket_options){.keep_alive = true}, &listener, &address));
    return lull_scope(pairs_up, unused);
}

static int tour_streams(lull_run_options *options)
{
    return lull_run_with(options, uses_streams, NULL);
}

static int uses_datagrams(void *unused)
{
    (void)unused;
    lull_address address = {0};
    lull_socket own = {0};
    char byte = 0;
    TRY(lull_resolve("server.test", 0, &address, 1, NULL));
    TRY(lull_bind_udp(NULL, &own, &address));
    TRY(lull_socket_local_address(own, &address));
    TRY(lull_socket_send_to(own, "x", 1, &address));
    TRY(lull_socket_receive_from(own, &byte, 1, NULL, NULL));
    CHECK_EQUAL(byte, 'x');
    lull_deadline_push(lull_after(LULL_US(200)));
    return expecting(LULL_TIMED_OUT, lull_wait_for_interrupt());
}

static int tour_datagrams(lull_run_options *options)
{
    return lull_run_with(options, uses_datagrams, NULL);
}

const tour tours[] = {
    {"tasks", tour_tasks, false},      {"diagnostics", tour_diagnostics, false},
    {"deadlock", tour_deadlock, true}, {"coordination", tour_coordination, false},
    {"workers", tour_workers, false},  {"remotes", tour_remotes, false},
    {"host", tour_host, false},        {"wake hook", tour_wake_hook, false},
    {"streams", tour_streams, false},  {"datagrams", tour_datagrams, false},
};

const size_t tour_count = COUNT_OF(tours);
