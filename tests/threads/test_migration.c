/* P3: a migrating task leaves a busy worker whenever it is ready, and takes its state along. */
#include "tasks.h"

/* A migrating task spawns a hog, which blocks their worker until the task has moved. */
typedef struct escape {
    int (*wait)(struct escape *own);
    void (*wake)(struct escape *own); /* NULL, or called by the hog before it blocks */
    lull_task task;
    lull_event event;
    uint64_t hog_thread;
    test_atomic hogging, moved;
} escape;

static int hogs(void *arg)
{
    escape *own = arg;
    own->hog_thread = test_thread_id();
    test_atomic_add(&own->hogging, 1);
    if (own->wake)
        own->wake(own);
    block_until(&own->moved, 1);
    return LULL_OK;
}

static int escapes(void *arg)
{
    escape *own = arg;
    lull_task hog = spawn(hogs, own);
    int status = own->wait(own);
    block_until(&own->hogging, 1);
    CHECK(test_thread_id() != own->hog_thread);
    test_atomic_add(&own->moved, 1);
    CHECK(lull_join(hog, NULL) != LULL_INVALID);
    return status;
}

static int yields(escape *own)
{
    int status = LULL_OK;
    while (status == LULL_OK && !test_atomic_load(&own->hogging))
        status = lull_yield();
    return status;
}

static int waits_for_the_event(escape *own)
{
    return lull_event_wait(own->event);
}

static int waits_with_a_deadline(escape *own)
{
    lull_time previous = lull_deadline_push(lull_after(HOUR));
    int status = lull_event_wait(own->event);
    lull_deadline_pop(previous);
    return status;
}

static int sleeps_long(escape *own)
{
    (void)own;
    return lull_sleep(HOUR);
}

static int naps(escape *own)
{
    int status = LULL_OK;
    while (status == LULL_OK && !test_atomic_load(&own->hogging))
        status = lull_sleep(LULL_MS(1));
    return status;
}

static void sets_the_event(escape *own)
{
    CHECK_OK(lull_event_set(own->event));
}

static void cancels(escape *own)
{
    CHECK_OK(lull_cancel(own->task));
}

static void check_escape(escape plan, void (*wake_from_main)(escape *own), int expected)
{
    for (int i = 0; i < 10 && !test_failed(); i++) {
        escape own = plan;
        CHECK_OK(lull_event_new(&own.event));
        own.task = spawn_with(&migrating, escapes, &own);
        if (wake_from_main && block_until(&own.hogging, 1))
            wake_from_main(&own);
        CHECK_STATUS(join(own.task), expected);
    }
}

CASE_IN_RUN(test_p3_a_task_that_yields_moves, .workers = 2)
{
    check_escape((escape){.wait = yields}, NULL, LULL_OK);
}

CASE_IN_RUN(test_p3_a_task_whose_sleep_ends_moves, .workers = 2)
{
    check_escape((escape){.wait = naps}, NULL, LULL_OK);
}

CASE_IN_RUN(test_p3_a_task_woken_by_the_hog_moves, .workers = 2)
{
    check_escape((escape){.wait = waits_for_the_event, .wake = sets_the_event}, NULL, LULL_OK);
}

CASE_IN_RUN(test_p3_a_task_woken_from_another_thread_moves, .workers = 2)
{
    check_escape((escape){.wait = waits_for_the_event}, sets_the_event, LULL_OK);
}

CASE_IN_RUN(test_p3_a_task_woken_before_its_deadline_moves, .workers = 2)
{
    check_escape((escape){.wait = waits_with_a_deadline}, sets_the_event, LULL_OK);
}

CASE_IN_RUN(test_p3_a_cancelled_task_moves, .workers = 2)
{
    check_escape((escape){.wait = waits_for_the_event}, cancels, LULL_CANCELLED);
    check_escape((escape){.wait = sleeps_long}, cancels, LULL_CANCELLED);
}

static int yields_as_a_body(void *own)
{
    return yields(own);
}

static int carries_its_state(escape *own)
{
    static const lull_local key = {NULL};
    lull_mutex mutex = {0};
    CHECK_OK(lull_mutex_new(&mutex));
    CHECK_OK(lull_mutex_lock(mutex));
    CHECK_OK(lull_local_set(&key, own));
    lull_time deadline = lull_after(LULL_MS(2));
    lull_time previous = lull_deadline_push(deadline);
    CHECK_OK(lull_shield(yields_as_a_body, own));
    CHECK(lull_local_get(&key) == own);
    CHECK_OK(lull_mutex_unlock(mutex));
    int status = lull_sleep(LULL_FOREVER);
    CHECK_AT_LEAST(lull_now().ns, deadline.ns);
    lull_deadline_pop(previous);
    return status;
}

CASE_IN_RUN(test_p3_the_deadline_the_locals_and_the_mutex_move_too, .workers = 2)
{
    check_escape((escape){.wait = carries_its_state}, NULL, LULL_TIMED_OUT);
}

TEST_MAIN(TEST(test_p3_a_task_that_yields_moves), TEST(test_p3_a_task_whose_sleep_ends_moves),
          TEST(test_p3_a_task_woken_by_the_hog_moves),
          TEST(test_p3_a_task_woken_from_another_thread_moves),
          TEST(test_p3_a_task_woken_before_its_deadline_moves),
          TEST(test_p3_a_cancelled_task_moves),
          TEST(test_p3_the_deadline_the_locals_and_the_mutex_move_too))
