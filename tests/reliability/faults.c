#include "faults.h"

#include <inttypes.h>
#include <stdio.h>

static test_atomic steps, first_fault, last_fault;
static const char *first_failed_step;

bool fault_strikes(const char *step)
{
    int64_t number = test_atomic_tally(&steps, 1);
    int64_t first = test_atomic_tally(&first_fault, 0);
    if (number == first)
        first_failed_step = step;
    return first <= number && number <= test_atomic_tally(&last_fault, 0);
}

static int take_with_faults(const tour *chosen, const fault_plan *plan, int64_t first)
{
    lull_run_options options = test_options(
        &(lull_run_options){.workers = 2, .offload_threads = 2, .allocator = plan->allocator});
    test_log_clear();
    first_failed_step = NULL;
    test_atomic_store(&steps, 0);
    test_atomic_store(&first_fault, first);
    test_atomic_store(&last_fault, plan->lasting ? INT64_MAX : first);
    int status = chosen->take(&options);
    test_atomic_store(&first_fault, 0);
    test_atomic_store(&last_fault, 0);
    return status;
}

static void fail_each_step_of(const tour *chosen, const fault_plan *plan)
{
    int failures = 0;
    int64_t first = 0;
    do {
        int status = take_with_faults(chosen, plan, ++first);
        failures += status != LULL_OK;
        if (!first_failed_step || !plan->is_clean(status))
            CHECK_OK(status);
        if (!chosen->deadlocks)
            CHECK_EQUAL(test_log_count("deadlock"), 0);
        CHECK_EQUAL(test_allocations_held(), 0);
        if (plan->check_leaks)
            plan->check_leaks();
    } while (first_failed_step && !test_failed());
    CHECK_AT_LEAST(failures, 1);
    if (test_failed())
        printf("      in the tour of %s, at step %" PRId64 ": %s\n", chosen->name, first,
               first_failed_step ? first_failed_step : "no fault");
}

void fail_each_step(const fault_plan *plan)
{
    for (size_t i = 0; i < tour_count && !test_failed(); i++)
        fail_each_step_of(&tours[i], plan);
}
