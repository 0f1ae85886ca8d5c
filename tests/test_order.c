/* O1 to O4: the order in which tasks run on one thread. */
#include "actors.h"

typedef struct waiter {
    char letter;
    lull_event event;
} waiter;

static int waits_and_traces(void *arg)
{
    waiter *self = arg;
    CHECK_OK(lull_event_wait(self->event));
    test_trace(self->letter);
    return LULL_OK;
}

static void test_o1_spawning_only_appends(void)
{
    spawn(traces, "a");
    spawn(traces, "b");
    spawn(traces, "c");
    CHECK_TRACE("");
    CHECK_OK(lull_yield());
    CHECK_TRACE("abc");
}

static void test_o1_waking_only_appends(void)
{
    lull_event event = new_event();
    spawn(waits_and_traces, &(waiter){'b', event});
    spawn(waits_and_traces, &(waiter){'c', event});
    CHECK_OK(lull_yield());
    spawn(traces, "a");
    CHECK_OK(lull_event_set(event));
    spawn(traces, "d");
    CHECK_TRACE("");
    CHECK_OK(lull_yield());
    CHECK_TRACE("abcd");
}

static void test_o1_an_ending_task_appends_its_joiner(void)
{
    lull_task first = spawn(traces, "a");
    spawn(traces, "b");
    spawn(traces, "c");
    CHECK_OK(join(first));
    CHECK_TRACE("abc");
}

static void test_o1_the_queue_keeps_its_order_as_it_grows(void)
{
    static char letters[1001];
    for (size_t length = 1; length < sizeof letters; length = length * 3 + 1) {
        for (size_t i = 0; i < length; i++) {
            letters[i] = (char)('a' + test_random_below(26));
            CHECK_OK(lull_spawn(NULL, traces, &letters[i]));
        }
        CHECK_OK(lull_yield());
        CHECK_TRACE(letters);
    }
}

enum { WAYS_TO_YIELD = 7 };

static int yield_by(int way)
{
    const lull_duration durations[] = {0, -1, INT64_MIN};
    const lull_time times[] = {lull_now(), lull_after(-HOUR), {INT64_MIN}};
    if (way == 0)
        return lull_yield();
    return way <= 3 ? lull_sleep(durations[way - 1]) : lull_sleep_until(times[way - 4]);
}

typedef struct yielder {
    char letter;
    int way;
} yielder;

static int takes_three_turns(void *arg)
{
    yielder *self = arg;
    for (int turn = 0; turn < 3; turn++) {
        test_trace(self->letter);
        CHECK_OK(yield_by(self->way));
    }
    return LULL_OK;
}

static void test_o2_yield_gives_each_ready_task_one_turn(void)
{
    for (int way = 0; way < WAYS_TO_YIELD; way++) {
        spawn(takes_three_turns, &(yielder){'a', 0});
        spawn(takes_three_turns, &(yielder){'b', way});
        spawn(takes_three_turns, &(yielder){'c', 0});
        for (int turn = 0; turn < 3; turn++) {
            CHECK_OK(yield_by(way));
            CHECK_TRACE("abc");
        }
        CHECK_OK(yield_by(way));
        CHECK_TRACE("");
    }
}

static void test_o2_the_real_clock_gives_the_same_turns(void)
{
    test_o2_yield_gives_each_ready_task_one_turn();
}

static int spawns_a_tracer(void *letter)
{
    return lull_spawn(NULL, traces, letter);
}

static void test_o2_a_task_queued_after_the_yield_comes_after_the_caller(void)
{
    spawn(spawns_a_tracer, "a");
    CHECK_OK(lull_yield());
    CHECK_TRACE("");
    CHECK_OK(lull_yield());
    CHECK_TRACE("a");
}

static void test_o2_a_lone_task_suspends_and_makes_no_timer(void)
{
    for (int way = 0; way < WAYS_TO_YIELD; way++) {
        lull_counters before = read_counters();
        CHECK_OK(yield_by(way));
        CHECK_EQUAL(read_counters().switches, before.switches + 1);
        CHECK_EQUAL(read_counters().timers_fired, 0);
    }
}

static void test_o2_yield_never_blocks_in_the_kernel(void)
{
    lull_task distant = spawn(sleeps_an_hour, NULL);
    for (int i = 0; i < 1000; i++)
        CHECK_OK(yield_by(i % WAYS_TO_YIELD));
    CHECK_STATUS(lull_result(distant, NULL), LULL_PENDING);
}

static void test_o3_timers_fire_by_deadline_and_then_by_age(void)
{
    sleeper plans[] = {{'e', HOUR, 0}, {'b', 2, 0},        {'f', HOUR, 0}, {'a', 1, 0},
                       {'c', 2, 0},    {'h', HOUR + 1, 0}, {'g', HOUR, 0}, {'d', HOUR - 1, 0}};
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        spawn(sleeps_and_traces, &plans[i]);
    CHECK_OK(lull_sleep(2 * HOUR));
    CHECK_TRACE("abcdefgh");
}

/* A wheel files these at different levels, since each begins nearer to the deadline. */
static void test_o3_equal_deadlines_keep_their_order_however_far_apart_they_began(void)
{
    sleeper plans[12];
    lull_duration left = INT64_C(1) << 55;
    lull_time deadline = at(left + 12345);
    for (size_t i = 0; i < COUNT_OF(plans); i++, left /= 32) {
        CHECK_OK(lull_sleep_until(at(deadline.ns - left)));
        plans[i] = (sleeper){(char)('a' + i), left, 0};
        spawn(sleeps_and_traces, &plans[i]);
    }
    CHECK_OK(lull_sleep(2));
    CHECK_TRACE("abcdefghijkl");
}

typedef struct appointment {
    char letter;
    lull_time deadline;
} appointment;

static int keeps_appointment(void *arg)
{
    appointment *self = arg;
    CHECK_OK(lull_sleep_until(self->deadline));
    test_trace(self->letter);
    return LULL_OK;
}

/* Leaves the tasks asleep and overdue. On a busy machine a deadline may pass before its sleep has
 * begun, and then the attempt is made again with more room. */
static void make_overdue(appointment *plans, const lull_duration *offsets, size_t count)
{
    for (lull_duration room = LULL_MS(2);; room *= 2) {
        lull_time first = lull_after(room);
        for (size_t i = 0; i < count; i++) {
            plans[i].deadline = lull_time_add(first, offsets[i]);
            spawn(keeps_appointment, &plans[i]);
        }
        CHECK_OK(lull_yield());
        bool in_time = lull_now().ns < first.ns;
        while (lull_now().ns < first.ns + LULL_MS(1))
            test_thread_sleep(LULL_MS(1));
        if (in_time)
            return;
        CHECK_OK(lull_sleep(LULL_MS(1)));
        test_trace_clear();
    }
}

static void test_o3_one_yield_is_enough_for_an_overdue_sleeper(void)
{
    appointment plan = {.letter = 'a'};
    make_overdue(&plan, &(lull_duration){0}, 1);
    CHECK_TRACE("");
    CHECK_OK(lull_yield());
    CHECK_TRACE("a");
}

static void test_o3_sleepers_that_fall_due_together_keep_their_order(void)
{
    appointment plans[] = {
        {.letter = 'e'}, {.letter = 'b'}, {.letter = 'c'}, {.letter = 'a'}, {.letter = 'd'}};
    const lull_duration offsets[] = {LULL_US(900), 1, 1, 0, 2};
    make_overdue(plans, offsets, COUNT_OF(plans));
    CHECK_OK(lull_yield());
    CHECK_TRACE("abcde");
}

typedef struct completion {
    lull_remote *remote;
    lull_future future;
} completion;

static void completes(void *arg)
{
    completion *job = arg;
    CHECK_OK(lull_remote_complete(job->remote, job->future, NULL));
}

static int waits_for_future(void *future)
{
    CHECK_OK(lull_future_wait(*(lull_future *)future, NULL));
    return traces("b");
}

static void test_o3_a_round_is_timers_then_other_threads_then_the_queue(void)
{
    completion job;
    CHECK_OK(lull_remote_new(&job.remote));
    CHECK_OK(lull_future_new(&job.future));
    spawn(waits_for_future, &job.future);
    appointment plan = {.letter = 'a'};
    make_overdue(&plan, &(lull_duration){0}, 1);
    spawn(traces, "c");
    test_thread_join(test_thread_start(completes, &job));
    test_spin(LULL_US(100));
    CHECK_OK(lull_yield());
    CHECK_TRACE("abc");
    lull_remote_free(job.remote);
}

static int yield_until_ended(lull_task task)
{
    int result = LULL_PENDING;
    while (lull_result(task, &result) == LULL_PENDING)
        CHECK_OK(lull_yield());
    return result;
}

static void test_o4_yielders_starve_no_sleeper(void)
{
    spawn(yields_until_interrupted, NULL);
    CHECK_EQUAL(yield_until_ended(spawn(sleeps_and_traces, &(sleeper){'a', LULL_MS(5), 7})), 7);
}

static void test_o4_yielders_starve_no_callback(void)
{
    lull_timer timer = {0};
    int calls = 0;
    CHECK_OK(lull_timer_start(&timer, lull_after(LULL_MS(2)), callback_counts, &calls));
    while (calls == 0)
        CHECK_OK(lull_yield());
}

static void test_o4_a_yielder_meets_its_own_deadline(void)
{
    lull_time deadline = lull_after(LULL_MS(2));
    lull_time previous = lull_deadline_push(deadline);
    CHECK_STATUS(yields_until_interrupted(NULL), LULL_TIMED_OUT);
    CHECK_AT_LEAST(lull_now().ns, deadline.ns);
    lull_deadline_pop(previous);
}

static int offloads(void *unused)
{
    (void)unused;
    int result = 0;
    CHECK_OK(lull_offload(returns, &(int){7}, &result));
    return result;
}

/* valgrind runs one thread at a time, and a thread that never blocks may keep its turn. */
static void test_o4_yielders_starve_no_offloaded_job(void)
{
    lull_task task = spawn(offloads, NULL);
    while (lull_result(task, NULL) == LULL_PENDING) {
        test_thread_sleep(LULL_US(100));
        CHECK_OK(lull_yield());
    }
    CHECK_EQUAL(join(task), 7);
}

static int receives(void *socket)
{
    char byte = 0;
    int status = lull_socket_receive_from(*(lull_socket *)socket, &byte, 1, NULL, NULL);
    return status == LULL_OK ? byte : status;
}

static lull_task start_receiver(lull_socket *socket, lull_address *address)
{
    CHECK_OK(lull_address_parse(address, "127.0.0.1", 0));
    CHECK_OK(lull_bind_udp(NULL, socket, address));
    CHECK_OK(lull_socket_local_address(*socket, address));
    lull_task task = spawn(receives, socket);
    CHECK_OK(lull_yield());
    return task;
}

static int naps_until_interrupted(void *unused)
{
    (void)unused;
    while (lull_sleep(1) == LULL_OK)
        continue;
    return LULL_OK;
}

static void test_o4_yielders_and_the_shortest_sleeps_starve_no_socket(void)
{
    lull_socket socket;
    lull_address address;
    spawn(naps_until_interrupted, NULL);
    lull_task receiver = start_receiver(&socket, &address);
    CHECK_OK(lull_socket_send_to(socket, "x", 1, &address));
    CHECK_EQUAL(yield_until_ended(receiver), 'x');
}

static void test_o4_a_busy_thread_polls_every_50_microseconds_and_no_more(void)
{
    lull_socket socket;
    lull_address address;
    start_receiver(&socket, &address);
    int64_t start = lull_now().ns;
    int64_t polls = read_counters().polls;
    for (int i = 0; i < 5000; i++)
        CHECK_OK(lull_yield());
    CHECK_AT_MOST(read_counters().polls - polls, (lull_now().ns - start) / LULL_US(50) + 1);

    polls = read_counters().polls;
    for (int i = 0; i < 20; i++) {
        test_spin(LULL_US(60));
        CHECK_OK(lull_yield());
    }
    CHECK_AT_LEAST(read_counters().polls - polls, 20);
}

static void test_o4_polls_follow_real_time_on_the_virtual_clock(void)
{
    lull_socket socket;
    lull_address address;
    lull_task receiver = start_receiver(&socket, &address);
    CHECK_OK(lull_socket_send_to(socket, "x", 1, &address));
    CHECK_EQUAL(yield_until_ended(receiver), 'x');
    CHECK_EQUAL(lull_now().ns, 0);
}

static void test_o4_a_sleeper_wakes_while_another_task_waits_on_a_socket(void)
{
    lull_socket socket;
    lull_address address;
    lull_task receiver = start_receiver(&socket, &address);
    CHECK_OK(lull_sleep(LULL_MS(5)));
    CHECK_OK(lull_socket_send_to(socket, "x", 1, &address));
    CHECK_EQUAL(join(receiver), 'x');
}

TEST_MAIN(
    TEST_IN_VIRTUAL_RUN(test_o1_spawning_only_appends),
    TEST_IN_VIRTUAL_RUN(test_o1_waking_only_appends),
    TEST_IN_VIRTUAL_RUN(test_o1_an_ending_task_appends_its_joiner),
    TEST_IN_VIRTUAL_RUN(test_o1_the_queue_keeps_its_order_as_it_grows),
    TEST_IN_VIRTUAL_RUN(test_o2_yield_gives_each_ready_task_one_turn),
    TEST_IN_REAL_RUN(test_o2_the_real_clock_gives_the_same_turns),
    TEST_IN_VIRTUAL_RUN(test_o2_a_task_queued_after_the_yield_comes_after_the_caller),
    TEST_IN_VIRTUAL_RUN(test_o2_a_lone_task_suspends_and_makes_no_timer),
    TEST_IN_REAL_RUN(test_o2_yield_never_blocks_in_the_kernel),
    TEST_IN_VIRTUAL_RUN(test_o3_timers_fire_by_deadline_and_then_by_age),
    TEST_IN_VIRTUAL_RUN(test_o3_equal_deadlines_keep_their_order_however_far_apart_they_began),
    TEST_IN_REAL_RUN(test_o3_one_yield_is_enough_for_an_overdue_sleeper),
    TEST_IN_REAL_RUN(test_o3_sleepers_that_fall_due_together_keep_their_order),
    TEST_IN_REAL_RUN(test_o3_a_round_is_timers_then_other_threads_then_the_queue),
    TEST_IN_REAL_RUN(test_o4_yielders_starve_no_sleeper),
    TEST_IN_REAL_RUN(test_o4_yielders_starve_no_callback),
    TEST_IN_REAL_RUN(test_o4_a_yielder_meets_its_own_deadline),
    TEST_IN_REAL_RUN(test_o4_yielders_starve_no_offloaded_job),
    TEST_IN_REAL_RUN(test_o4_yielders_and_the_shortest_sleeps_starve_no_socket),
    TEST_IN_REAL_RUN(test_o4_a_busy_thread_polls_every_50_microseconds_and_no_more),
    TEST_IN_VIRTUAL_RUN(test_o4_polls_follow_real_time_on_the_virtual_clock),
    TEST_IN_REAL_RUN(test_o4_a_sleeper_wakes_while_another_task_waits_on_a_socket))
