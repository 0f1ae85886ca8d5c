/* Whichever allocation fails, a program gets LULL_NO_MEMORY or carries on, and nothing leaks. */
#include "faults.h"

static void *allocate(size_t size, void *arg)
{
    return fault_strikes("allocate") ? NULL : test_options(NULL).allocator.allocate(size, arg);
}

static bool is_clean(int status)
{
    return status == LULL_NO_MEMORY;
}

static void fail_allocations(bool lasting)
{
    fault_plan plan = {test_options(NULL).allocator, lasting, is_clean, NULL};
    plan.allocator.allocate = allocate;
    fail_each_step(&plan);
}

static void test_each_allocation_fails_in_turn(void)
{
    fail_allocations(false);
}

static void test_memory_runs_out_for_good_at_each_allocation(void)
{
    fail_allocations(true);
}

TEST_MAIN(TEST(test_each_allocation_fails_in_turn),
          TEST(test_memory_runs_out_for_good_at_each_allocation))
