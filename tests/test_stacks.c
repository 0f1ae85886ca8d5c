/* S1 and S2: guards, sizes and memory. LULL_TEST_TASKS=1000000 gives the long form. */
#include "actors.h"

#include <string.h>

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

static void check_overflow(const char *name, const char *message)
{
    test_child child;
    test_child_run(&child, name);
    CHECK(child.crashed || (test_under(TEST_ANY_TOOL) && child.code != 0));
    CHECK_CONTAINS(child.output, message);
}

typedef struct victim {
    lull_task_options options;
    lull_task_fn *fn;
    int neighbours;
    bool recycled;
} victim;

/* Neighbours hold the stacks around the victim's, or have used them and gone. */
static int runs_a_victim(void *arg)
{
    victim *plan = arg;
    for (int i = 0; i < plan->neighbours; i++)
        CHECK_OK(lull_spawn(NULL, plan->recycled ? sleeps_an_hour : sleeps_forever, NULL));
    CHECK_OK(lull_sleep(2 * HOUR));
    lull_task task;
    CHECK_OK(lull_spawn_with(&plan->options, &task, plan->fn, NULL));
    return join(task);
}

static void child_overflows_main(void)
{
    test_run_real(recurses_without_end, NULL);
}

static void child_overflows_a_fresh_stack(void)
{
    test_run_virtual(runs_a_victim, &(victim){{.name = "fresh"}, recurses_without_end, 70, false});
}

static void child_overflows_a_recycled_stack(void)
{
    int neighbours = test_under(TEST_ANY_TOOL) ? 100 : 2000;
    test_run_virtual(runs_a_victim,
                     &(victim){{.name = "reused"}, recurses_without_end, neighbours, true});
}

static void child_overflows_on_a_worker(void)
{
    test_run_virtual(runs_a_victim, &(victim){.options = {.name = "far", .parallel = true},
                                              .fn = recurses_without_end});
}

static void test_s1_an_overflow_stops_the_process_with_the_name_of_the_task(void)
{
    check_overflow("child_overflows_main", "stack overflow in task 'main'");
    check_overflow("child_overflows_a_fresh_stack", "stack overflow in task 'fresh'");
    check_overflow("child_overflows_a_recycled_stack", "stack overflow in task 'reused'");
    check_overflow("child_overflows_on_a_worker", "stack overflow in task 'far'");
}

static void *(*volatile fill)(void *memory, int byte, size_t size) = memset;

/* Only the lowest byte is written, far past the guard. Stack probes have to catch it. */
static int has_a_huge_frame(void *unused)
{
    (void)unused;
    char frame[450 * KIB];
    fill(frame, 0, 1);
    return frame[0];
}

static void child_leaps_over_the_guard(void)
{
    test_run_virtual(runs_a_victim, &(victim){{.name = "leaper"}, has_a_huge_frame, 70, false});
}

static void test_s1_a_frame_larger_than_the_guard_is_caught(void)
{
    SKIP_IF(test_under(TEST_VALGRIND), "valgrind takes so large a frame for a switch of stacks");
    check_overflow("child_leaps_over_the_guard", "stack overflow in task 'leaper'");
}

static void child_overflows_unwatched(void)
{
    test_run_with(&(lull_run_options){.no_overflow_handler = true}, recurses_without_end, NULL);
}

static void test_s1_the_handler_can_be_turned_off(void)
{
    test_child child;
    test_child_run(&child, "child_overflows_unwatched");
    CHECK(child.crashed || (test_under(TEST_ANY_TOOL) && child.code != 0));
    CHECK(!strstr(child.output, "stack overflow in task"));
}

/* Sanitizers make each frame larger. */
static int uses_most_of(void *size)
{
    size_t bytes = *(size_t *)size;
    return call_at_depth(test_under(TEST_ASAN | TEST_TSAN) ? bytes / 2 : bytes / 4 * 3,
                         sleeps_an_hour);
}

static void test_s2_main_has_eight_mebibytes_and_other_tasks_256_kibibytes(void)
{
    CHECK_OK(uses_most_of(&(size_t){8 * MIB}));
    CHECK_OK(join(spawn(uses_most_of, &(size_t){256 * KIB})));
}

static void test_s2_a_task_gets_the_size_it_asks_for(void)
{
    size_t sizes[] = {4 * KIB, 4 * KIB + 1, 32 * KIB, 33 * KIB, 257 * KIB, 2 * MIB, 32 * KIB};
    lull_task tasks[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        CHECK_OK(lull_spawn_with(&(lull_task_options){.stack_size = sizes[i]}, &tasks[i],
                                 uses_most_of, &sizes[i]));
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        CHECK_OK(join(tasks[i]));
}

static bool memory_is_measurable(void)
{
    return test_memory_used() >= 0 && !test_under(TEST_ANY_TOOL);
}

static void test_s2_a_stack_is_touched_on_demand(void)
{
    SKIP_IF(!memory_is_measurable(), "memory cannot be measured here");
    int64_t before = test_memory_used();
    CHECK_OK(
        lull_spawn_with(&(lull_task_options){.stack_size = 256 * MIB}, NULL, sleeps_an_hour, NULL));
    CHECK_OK(lull_yield());
    CHECK_AT_MOST(test_memory_used() - before, 4 * MIB);
}

/* A 32-bit address space has room for about 9,000 stacks. */
static int64_t size_of_a_crowd(void)
{
    return test_count("LULL_TEST_TASKS", sizeof(void *) < 8 ? 6000 : 20000);
}

static void test_s2_a_sleeping_task_takes_five_kibibytes_at_most(void)
{
    SKIP_IF(!memory_is_measurable(), "memory cannot be measured here");
    int64_t count = size_of_a_crowd();
    int64_t before = test_memory_used();
    for (int64_t i = 0; i < count && !test_failed(); i++)
        CHECK_OK(lull_spawn(NULL, sleeps_an_hour, NULL));
    CHECK_OK(lull_sleep(1));
    CHECK_EQUAL(read_counters().tasks_live, count + 1);
    CHECK_AT_MOST((test_memory_used() - before) / count, 5 * KIB);
}

static int sleeps_deep_down(void *unused)
{
    (void)unused;
    return call_at_depth(64 * KIB, sleeps_an_hour);
}

static void test_s2_memory_taken_in_a_burst_goes_back(void)
{
    SKIP_IF(!memory_is_measurable(), "memory cannot be measured here");
    int64_t before = test_memory_used();
    for (int i = 0; i < 1500; i++) {
        /* A few outlast the burst, and must not keep their neighbours' memory. */
        CHECK_OK(lull_spawn(NULL, i % 50 ? sleeps_deep_down : sleeps_forever, NULL));
    }
    CHECK_OK(lull_sleep(1));
    int64_t burst = test_memory_used() - before;
    CHECK_AT_LEAST(burst, 80 * MIB);
    CHECK_OK(lull_sleep(2 * HOUR));
    /* Some is kept for a moment of real time, in case the burst comes again. */
    for (int i = 0; i < 500 && test_memory_used() - before > burst / 10; i++)
        CHECK_OK(lull_offload(blocks_the_thread, &(lull_duration){LULL_MS(10)}, NULL));
    CHECK_AT_MOST(test_memory_used() - before, burst / 10);
}

static int yields_once(void *unused)
{
    (void)unused;
    return lull_yield();
}

static int yields_deep_down(void *unused)
{
    (void)unused;
    return call_at_depth(32 * KIB, yields_once);
}

static int spawns_a_burst(lull_group *group, void *unused)
{
    for (int i = 0; i < 800; i++)
        CHECK_OK(lull_group_spawn(group, yields_deep_down, unused));
    return LULL_OK;
}

/* About 30 MiB each. A burst that comes again is kept for longer than a first one. */
static int has_three_bursts(void *unused)
{
    for (int i = 0; i < 3; i++)
        CHECK_OK(lull_scope(spawns_a_burst, unused));
    return LULL_OK;
}

static void check_memory_returns(int64_t before, void (*pass_time)(void))
{
    int64_t most = before + 8 * (int64_t)MIB;
    int64_t end = test_clock() + LULL_SECONDS(10);
    while (test_memory_used() > most && test_clock() < end) {
        test_thread_sleep(LULL_MS(1));
        pass_time();
    }
    CHECK_AT_MOST(test_memory_used(), most);
}

static void takes_a_turn(void)
{
    CHECK_OK(lull_yield());
}

static void test_s2_memory_goes_back_from_a_real_run_that_never_idles(void)
{
    SKIP_IF(!memory_is_measurable(), "memory cannot be measured here");
    int64_t before = test_memory_used();
    has_three_bursts(NULL);
    check_memory_returns(before, takes_a_turn);
}

static void steps_if_needed(void)
{
    while (lull_next_step().ns <= lull_now().ns)
        CHECK_OK(lull_step(0));
}

static void test_s2_memory_goes_back_when_the_host_steps_only_as_needed(void)
{
    SKIP_IF(!memory_is_measurable(), "memory cannot be measured here");
    int64_t before = test_memory_used();
    open_run(NULL);
    spawn(has_three_bursts, NULL);
    steps_if_needed();
    check_memory_returns(before, steps_if_needed);
    CHECK_OK(lull_close());
}

TEST_MAIN(TEST(test_s1_an_overflow_stops_the_process_with_the_name_of_the_task),
          TEST(test_s1_a_frame_larger_than_the_guard_is_caught),
          TEST(test_s1_the_handler_can_be_turned_off),
          TEST_IN_VIRTUAL_RUN(test_s2_main_has_eight_mebibytes_and_other_tasks_256_kibibytes),
          TEST_IN_VIRTUAL_RUN(test_s2_a_task_gets_the_size_it_asks_for),
          TEST_IN_VIRTUAL_RUN(test_s2_a_stack_is_touched_on_demand),
          TEST_IN_VIRTUAL_RUN(test_s2_a_sleeping_task_takes_five_kibibytes_at_most),
          TEST_IN_VIRTUAL_RUN(test_s2_memory_taken_in_a_burst_goes_back),
          TEST_IN_REAL_RUN(test_s2_memory_goes_back_from_a_real_run_that_never_idles),
          TEST(test_s2_memory_goes_back_when_the_host_steps_only_as_needed),
          TEST_CHILD(child_overflows_main), TEST_CHILD(child_overflows_a_fresh_stack),
          TEST_CHILD(child_overflows_a_recycled_stack), TEST_CHILD(child_overflows_on_a_worker),
          TEST_CHILD(child_leaps_over_the_guard), TEST_CHILD(child_overflows_unwatched))
