/* The replaceable allocator, and what does not need it. */
#include "actors.h"

#include <stdio.h>

/* Hands out an array, so a block that lull gave to free() or took from malloc() would show. */
typedef struct arena {
    _Alignas(16) char bytes[4 << 20];
    size_t used;
    int held;
} arena;

static void *take(size_t size, void *arg)
{
    arena *self = arg;
    if (!CHECK_BETWEEN(size, 1, sizeof self->bytes - self->used))
        return NULL;
    char *block = self->bytes + self->used;
    self->used += (size + 15) / 16 * 16;
    self->held++;
    return block;
}

static void give_back(void *block, void *arg)
{
    arena *self = arg;
    CHECK_BETWEEN((uintptr_t)block - (uintptr_t)self->bytes, 0, self->used - 1);
    self->held--;
}

static int makes_things(void *unused)
{
    (void)unused;
    static const lull_local key = {NULL};
    char name[200];
    lull_channel channel;
    (void)snprintf(name, sizeof name, "%0150d", 7);
    for (int i = 0; i < 100; i++)
        spawn_named(name, sleeps_an_hour, NULL);
    new_event();
    CHECK_OK(lull_channel_new(&channel, 100, 100));
    CHECK_OK(lull_local_set(&key, name));
    CHECK_OK(lull_sleep(1));
    return lull_dump(NULL, NULL);
}

static void test_a_run_takes_its_memory_from_the_allocator_and_gives_it_back(void)
{
    static arena memory;
    lull_run_options options = {.virtual_clock = true, .allocator = {take, give_back, &memory}};
    CHECK_OK(test_run_with(&options, makes_things, NULL));
    CHECK_AT_LEAST(memory.used, 100 * 100);
    CHECK_EQUAL(memory.held, 0);
}

static void test_a_run_without_memory_never_starts(void)
{
    test_allocations_fail_after(0);
    CHECK_STATUS(test_run_real(traces, "x"), LULL_NO_MEMORY);
    test_allocations_fail_after(-1);
    CHECK_OK(test_run_real(traces, "a"));
    CHECK_TRACE("a");
}

static void test_waiting_allocates_nothing(void)
{
    lull_event event = new_event();
    lull_task waiter = spawn(waits_for_event, &event);
    lull_task doomed = spawn(sleeps_forever, NULL);
    lull_timer timer = {0};
    test_allocations_fail_after(0);
    lull_time previous = lull_deadline_push(at(HOUR));
    CHECK_OK(lull_timer_start(&timer, at(1), callback_traces, "a"));
    CHECK_OK(lull_yield());
    CHECK_OK(lull_sleep(2));
    CHECK_STATUS(lull_await(waiter, NULL), LULL_TIMED_OUT);
    lull_deadline_pop(previous);
    CHECK_OK(lull_event_set(event));
    CHECK_OK(lull_cancel(doomed));
    CHECK_OK(join(waiter));
    CHECK_STATUS(join(doomed), LULL_CANCELLED);
    CHECK_TRACE("a");
}

static void test_a_task_that_was_spawned_runs_without_more_memory(void)
{
    CHECK_OK(lull_spawn(NULL, sleeps_an_hour, NULL));
    test_allocations_fail_after(0);
    int status = LULL_OK;
    int64_t count = 0;
    for (; status == LULL_OK; count++)
        status = lull_spawn(NULL, sleeps_an_hour, NULL);
    CHECK_STATUS(status, LULL_NO_MEMORY);
    CHECK_OK(lull_sleep(HOUR + 1));
    CHECK_EQUAL(read_counters().timers_fired, count + 1);
    CHECK_EQUAL(read_counters().tasks_live, 1);
}

static void test_tasks_that_come_and_go_reuse_their_memory(void)
{
    for (int i = 0; i < 3; i++)
        CHECK_OK(join(spawn(sleeps_an_hour, NULL)));
    int64_t allocations = test_allocations();
    for (int i = 0; i < 300; i++)
        CHECK_OK(join(spawn(sleeps_an_hour, NULL)));
    CHECK_EQUAL(test_allocations(), allocations);
}

TEST_MAIN(TEST(test_a_run_takes_its_memory_from_the_allocator_and_gives_it_back),
          TEST(test_a_run_without_memory_never_starts),
          TEST_IN_VIRTUAL_RUN(test_waiting_allocates_nothing),
          TEST_IN_VIRTUAL_RUN(test_a_task_that_was_spawned_runs_without_more_memory),
          TEST_IN_VIRTUAL_RUN(test_tasks_that_come_and_go_reuse_their_memory))
