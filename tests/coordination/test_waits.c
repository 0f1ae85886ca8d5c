/* The rules that hold for every kind of wait, with the waiter on each kind of thread (P4). */
#include "waits.h"

#include <string.h>

static const lull_task_options *place;

static lull_task start_waiter(lull_task_fn *fn, const wait_kind *kind)
{
    lull_task task = spawn_with(place, fn, (void *)kind);
    settle();
    CHECK(!has_ended(task));
    return task;
}

static void everywhere(void (*check)(const wait_kind *kind))
{
    const lull_task_options *places[] = {NULL, &parallel, &migrating};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        place = places[i];
        for_each_wait(check);
    }
}

static void first_come_first_served(const wait_kind *kind)
{
    lull_task first = start_waiter(waits_once, kind);
    lull_task second = start_waiter(waits_once, kind);
    CHECK_OK(kind->give());
    CHECK_OK(join(first));
    settle();
    CHECK_EQUAL(has_ended(second), kind->stays_ready);
    CHECK_OK(lull_cancel(second));
    CHECK_STATUS(join(second), kind->stays_ready ? LULL_OK : LULL_CANCELLED);
}

static void test_p4_the_first_waiter_is_served_on_any_thread(void)
{
    everywhere(first_come_first_served);
}

static void waking_only_appends(const wait_kind *kind)
{
    lull_task waiter = start_waiter(waits_once, kind);
    CHECK_OK(kind->give());
    CHECK(!has_ended(waiter));
    CHECK_OK(lull_yield());
    CHECK(has_ended(waiter));
    CHECK_OK(join(waiter));
}

static void test_o1_waking_a_waiter_does_not_switch(void)
{
    place = NULL;
    for_each_wait(waking_only_appends);
}

static void cancelled_waiter_is_passed_over(const wait_kind *kind)
{
    lull_task cancelled = start_waiter(waits_once, kind);
    lull_task next = start_waiter(waits_once, kind);
    CHECK_OK(lull_cancel(cancelled));
    if (place)
        settle(); /* another thread may learn of the cancellation later than of the gift */
    CHECK_OK(kind->give());
    CHECK_STATUS(join(cancelled), LULL_CANCELLED);
    CHECK_OK(join(next));
}

static void test_c2_a_cancelled_waiter_takes_nothing(void)
{
    everywhere(cancelled_waiter_is_passed_over);
}

static int waits_a_second(void *kind)
{
    lull_time deadline = lull_after(LULL_SECONDS(1));
    lull_time previous = lull_deadline_push(deadline);
    int status = waits_once(kind);
    lull_deadline_pop(previous);
    if (status == LULL_TIMED_OUT)
        CHECK_EQUAL(lull_now().ns, deadline.ns);
    return status;
}

static void timed_out_waiter_is_passed_over(const wait_kind *kind)
{
    lull_task hasty = start_waiter(waits_a_second, kind);
    lull_task next = start_waiter(waits_once, kind);
    CHECK_STATUS(join(hasty), LULL_TIMED_OUT);
    CHECK_OK(kind->give());
    CHECK_OK(join(next));
}

static void test_c3_a_deadline_ends_any_wait(void)
{
    everywhere(timed_out_waiter_is_passed_over);
}

static void late_call_goes_to_the_back(const wait_kind *kind)
{
    lull_time previous = expire();
    lull_task bystander = spawn(returns_its_number, NULL);
    CHECK_STATUS(kind->wait(), LULL_TIMED_OUT);
    CHECK(has_ended(bystander));
    lull_deadline_pop(previous);
    CHECK_OK(join(bystander));
}

static int calls_late(void *kind)
{
    late_call_goes_to_the_back(kind);
    return LULL_OK;
}

static void late_call_of_another_task(const wait_kind *kind)
{
    CHECK_OK(join(spawn_with(place, calls_late, (void *)kind)));
}

static void test_c3_a_call_past_its_deadline_goes_to_the_back_once(void)
{
    place = NULL;
    for_each_wait(late_call_of_another_task);
    place = &parallel;
    for_each_wait(late_call_of_another_task);
}

static void cancelled_call_to_a_ready_object(const wait_kind *kind)
{
    CHECK_OK(kind->give());
    lull_task cancelled = spawn(waits_once, (void *)kind);
    CHECK_OK(lull_cancel(cancelled));
    CHECK_STATUS(join(cancelled), kind->stays_ready ? LULL_OK : LULL_CANCELLED);
    if (strcmp(kind->name, "condition") != 0) /* which keeps no signal */
        CHECK_OK(join(spawn(waits_once, (void *)kind)));
}

static void test_c3_only_what_stays_ready_serves_a_cancelled_task(void)
{
    for_each_wait(cancelled_call_to_a_ready_object);
}

static void cancelled_after_the_gift(const wait_kind *kind)
{
    lull_task waiter = start_waiter(waits_once, kind);
    CHECK_OK(kind->give());
    CHECK_OK(lull_cancel(waiter));
    int status = join(waiter);
    if (!kind->stays_ready)
        CHECK_OK(status);
    else if (!place)
        CHECK_STATUS(status, LULL_CANCELLED); /* C3: it outranks a plain wake-up */
}

static void test_c4_a_wait_that_moved_something_reports_it(void)
{
    everywhere(cancelled_after_the_gift);
}

static int waits_under_a_shield(void *kind)
{
    return lull_shield(waits_once, kind);
}

static void shielded_waiter_stays(const wait_kind *kind)
{
    lull_task waiter = start_waiter(waits_under_a_shield, kind);
    CHECK_OK(lull_cancel(waiter));
    settle();
    CHECK(!has_ended(waiter));
    CHECK_OK(kind->give());
    CHECK_OK(join(waiter));
}

static void test_c1_a_shield_covers_any_wait(void)
{
    everywhere(shielded_waiter_stays);
}

/* Making another at once reuses the memory, if anything does. */
static void replace(const wait_kind *kind)
{
    kind->destroy();
    CHECK_OK(kind->make());
}

static void freed_under_its_waiters(const wait_kind *kind)
{
    lull_task first = start_waiter(waits_once, kind);
    lull_task second = start_waiter(waits_once, kind);
    replace(kind);
    CHECK_OK(kind->give());
    CHECK_STATUS(join(first), LULL_CLOSED);
    CHECK_STATUS(join(second), LULL_CLOSED);
}

static void test_freeing_wakes_the_waiters_with_closed(void)
{
    everywhere(freed_under_its_waiters);
}

static void freed_after_the_gift(const wait_kind *kind)
{
    lull_task waiter = start_waiter(waits_once, kind);
    CHECK_OK(kind->give());
    replace(kind);
    CHECK_OK(join(waiter));
}

static void test_freeing_takes_nothing_from_a_woken_waiter(void)
{
    everywhere(freed_after_the_gift);
}

static void freed_after_a_cancellation(const wait_kind *kind)
{
    lull_task cancelled = start_waiter(waits_once, kind);
    CHECK_OK(lull_cancel(cancelled));
    if (place)
        settle();
    replace(kind);
    lull_task next = start_waiter(waits_once, kind);
    CHECK_STATUS(join(cancelled), LULL_CANCELLED);
    CHECK_OK(kind->give());
    CHECK_OK(join(next));
}

static void test_a_cancelled_waiter_leaves_a_reused_object_alone(void)
{
    everywhere(freed_after_a_cancellation);
}

static void used_after_free(const wait_kind *kind)
{
    kind->destroy();
    CHECK_STATUS(kind->wait(), LULL_CLOSED);
    CHECK_STATUS(kind->give(), LULL_CLOSED);
}

static void test_a_stale_handle_gives_closed_and_may_be_freed_again(void)
{
    for_each_wait(used_after_free);
}

static void intrudes(void *arg)
{
    const wait_kind *kind = arg;
    if (strcmp(kind->name, "select") != 0 && strcmp(kind->name, "condition") != 0)
        CHECK_STATUS(kind->wait(), LULL_NOT_IN_TASK);
    CHECK_STATUS(kind->give(), LULL_NOT_IN_TASK);
    kind->destroy();
}

static void survives_an_intruder(const wait_kind *kind)
{
    lull_task waiter = start_waiter(waits_once, kind);
    test_thread_join(test_thread_start(intrudes, (void *)kind));
    settle();
    CHECK(!has_ended(waiter));
    CHECK_OK(kind->give());
    CHECK_OK(join(waiter));
}

static void test_p4_a_foreign_thread_is_refused(void)
{
    place = NULL;
    for_each_wait(survives_an_intruder);
}

static int makes_and_waits(void *arg)
{
    const wait_kind *kind = arg;
    CHECK_OK(kind->make());
    CHECK_STATUS(lull_join(start_waiter(waits_once, kind), NULL), LULL_CANCELLED);
    return LULL_OK;
}

static void test_e2_any_wait_can_deadlock_and_its_object_is_freed(void)
{
    for (size_t i = 0; i < 2 * wait_kind_count; i++) {
        place = i % 2 ? &parallel : NULL;
        void *kind = (void *)&wait_kinds[i / 2];
        CHECK_STATUS(test_run_virtual(makes_and_waits, kind), LULL_DEADLOCK);
        CHECK_EQUAL(test_allocations_held(), 0);
    }
}

static void allocates_nothing(const wait_kind *kind)
{
    if (strcmp(kind->name, "condition") == 0)
        return; /* its waiter makes a mutex */
    lull_task waiter = spawn(waits_once, (void *)kind);
    test_allocations_fail_after(0);
    settle();
    CHECK_OK(kind->give());
    CHECK_OK(join(waiter));
    test_allocations_fail_after(-1);
}

static void test_waiting_needs_no_memory(void)
{
    for_each_wait(allocates_nothing);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_p4_the_first_waiter_is_served_on_any_thread),
          TEST_IN_VIRTUAL_RUN(test_o1_waking_a_waiter_does_not_switch),
          TEST_IN_VIRTUAL_RUN(test_c2_a_cancelled_waiter_takes_nothing),
          TEST_IN_VIRTUAL_RUN(test_c3_a_deadline_ends_any_wait),
          TEST_IN_VIRTUAL_RUN(test_c3_a_call_past_its_deadline_goes_to_the_back_once),
          TEST_IN_VIRTUAL_RUN(test_c3_only_what_stays_ready_serves_a_cancelled_task),
          TEST_IN_VIRTUAL_RUN(test_c4_a_wait_that_moved_something_reports_it),
          TEST_IN_VIRTUAL_RUN(test_c1_a_shield_covers_any_wait),
          TEST_IN_VIRTUAL_RUN(test_freeing_wakes_the_waiters_with_closed),
          TEST_IN_VIRTUAL_RUN(test_freeing_takes_nothing_from_a_woken_waiter),
          TEST_IN_VIRTUAL_RUN(test_a_cancelled_waiter_leaves_a_reused_object_alone),
          TEST_IN_VIRTUAL_RUN(test_a_stale_handle_gives_closed_and_may_be_freed_again),
          TEST_IN_VIRTUAL_RUN(test_p4_a_foreign_thread_is_refused),
          TEST(test_e2_any_wait_can_deadlock_and_its_object_is_freed),
          TEST_IN_VIRTUAL_RUN(test_waiting_needs_no_memory))
