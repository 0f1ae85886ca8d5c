/* Seeded schedules: a seed shuffles the ready tasks, and replays its run. */
#include "actors.h"

#include <stdio.h>
#include <string.h>

enum { TURNS = 4, TRACE_SIZE = 64 };

static const char *const orders[] = {"abc", "acb", "bac", "bca", "cab", "cba"};

static int takes_turns(void *letter)
{
    for (int turn = 0; turn < TURNS; turn++) {
        traces(letter);
        CHECK_OK(turn % 2 ? lull_sleep(HOUR) : lull_yield());
    }
    return LULL_OK;
}

static int runs_three_tasks(void *unused)
{
    (void)unused;
    spawn(takes_turns, "a");
    spawn(takes_turns, "b");
    spawn(takes_turns, "c");
    return lull_sleep(TURNS * HOUR);
}

static void record(char *trace, uint64_t seed)
{
    test_trace_clear();
    CHECK_OK(test_run_with(&(lull_run_options){.virtual_clock = true, .seed = seed},
                           runs_three_tasks, NULL));
    (void)snprintf(trace, TRACE_SIZE, "%s", test_trace_text());
}

static void test_seed_zero_keeps_the_order(void)
{
    char trace[TRACE_SIZE];
    record(trace, 0);
    CHECK_TEXT(trace, "abcabcabcabc");
}

static void test_a_seed_replays_its_run(void)
{
    for (int i = 0; i < 10; i++) {
        uint64_t seed = test_random() | 1;
        char first[TRACE_SIZE];
        char second[TRACE_SIZE];
        record(first, seed);
        record(second, seed);
        CHECK_TEXT(second, first);
    }
}

/* Small seeds are the ones that people try. Each round, after a yield or a sleep, must come in
 * every order, and still give each task one turn (O2). */
static void test_small_seeds_reach_every_order_of_every_round(void)
{
    int seen[TURNS][COUNT_OF(orders)] = {0};
    int total = 0;
    const uint64_t seeds = 60;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        char trace[TRACE_SIZE];
        record(trace, seed);
        for (size_t turn = 0; turn < TURNS; turn++)
            for (size_t order = 0; order < COUNT_OF(orders); order++)
                seen[turn][order] += strncmp(trace + 3 * turn, orders[order], 3) == 0;
    }
    for (size_t turn = 0; turn < TURNS; turn++) {
        for (size_t order = 0; order < COUNT_OF(orders); order++) {
            CHECK_AT_LEAST(seen[turn][order], 1);
            total += seen[turn][order];
        }
    }
    CHECK_EQUAL(total, seeds * TURNS);
}

static int counts_orders(void *counts)
{
    for (int i = 0; i < 1200; i++) {
        test_trace_clear();
        CHECK_OK(lull_spawn(NULL, traces, "a"));
        CHECK_OK(lull_spawn(NULL, traces, "b"));
        CHECK_OK(lull_spawn(NULL, traces, "c"));
        CHECK_OK(lull_sleep(1));
        for (size_t order = 0; order < COUNT_OF(orders); order++)
            ((int *)counts)[order] += strcmp(test_trace_text(), orders[order]) == 0;
    }
    return LULL_OK;
}

static void test_every_order_is_about_as_likely(void)
{
    int counts[COUNT_OF(orders)] = {0};
    lull_run_options options = {.virtual_clock = true, .seed = 1};
    CHECK_OK(test_run_with(&options, counts_orders, counts));
    for (size_t order = 0; order < COUNT_OF(orders); order++)
        CHECK_BETWEEN(counts[order], 150, 250);
}

static int runs_sleepers(void *unused)
{
    (void)unused;
    sleeper plans[] = {{'c', 3, 0}, {'a', 1, 0}, {'d', 4, 0}, {'b', 2, 0}};
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        spawn(sleeps_and_traces, &plans[i]);
    return lull_sleep(5);
}

static void test_a_seed_does_not_reorder_time(void)
{
    lull_run_options options = {.virtual_clock = true, .seed = test_random() | 1};
    CHECK_OK(test_run_with(&options, runs_sleepers, NULL));
    CHECK_TRACE("abcd");
}

TEST_MAIN(TEST(test_seed_zero_keeps_the_order), TEST(test_a_seed_replays_its_run),
          TEST(test_small_seeds_reach_every_order_of_every_round),
          TEST(test_every_order_is_about_as_likely), TEST(test_a_seed_does_not_reorder_time))
