/* Mutexes, semaphores and conditions. test_waits.c has what they share with other waits. */
#include "tasks.h"

static lull_mutex mutex;
static lull_semaphore semaphore;
static lull_condition condition;

static void open_locks(size_t permits)
{
    CHECK_OK(lull_mutex_new(&mutex));
    CHECK_OK(lull_semaphore_new(&semaphore, permits));
    CHECK_OK(lull_condition_new(&condition));
}

static void start_three(lull_task_fn *fn)
{
    for (int letter = 'a'; letter <= 'c'; letter++)
        CHECK_OK(lull_spawn(NULL, fn, as_pointer(letter)));
    settle();
}

static int locks_twice(void *letter)
{
    for (int i = 0; i < 2; i++) {
        CHECK_OK(lull_mutex_lock(mutex));
        traces_its_letter(letter);
        CHECK_OK(lull_mutex_unlock(mutex));
    }
    return LULL_OK;
}

static void test_a_mutex_serves_in_arrival_order(void)
{
    open_locks(0);
    CHECK_OK(lull_mutex_lock(mutex));
    start_three(locks_twice);
    CHECK_OK(lull_mutex_unlock(mutex));
    CHECK_STATUS(lull_mutex_try_lock(mutex), LULL_PENDING);
    locks_twice(as_pointer('m'));
    CHECK_TRACE("abcmabcm");
}

static int acquires_twice(void *letter)
{
    for (int i = 0; i < 2; i++) {
        CHECK_OK(lull_semaphore_acquire(semaphore));
        traces_its_letter(letter);
        CHECK_OK(lull_semaphore_release(semaphore));
    }
    return LULL_OK;
}

static void test_a_semaphore_serves_in_arrival_order(void)
{
    open_locks(0);
    start_three(acquires_twice);
    CHECK_OK(lull_semaphore_release(semaphore));
    CHECK_STATUS(lull_semaphore_try_acquire(semaphore), LULL_PENDING);
    acquires_twice(as_pointer('m'));
    CHECK_TRACE("abcmabcm");
}

static int unlocks(void *unused)
{
    (void)unused;
    return lull_mutex_unlock(mutex);
}

static int locks(void *unused)
{
    (void)unused;
    return lull_mutex_lock(mutex);
}

static void test_only_the_holder_unlocks(void)
{
    open_locks(0);
    CHECK_STATUS(lull_mutex_unlock(mutex), LULL_NOT_OWNER);
    CHECK_STATUS(lull_condition_wait(condition, mutex), LULL_NOT_OWNER);
    CHECK_OK(lull_mutex_try_lock(mutex));
    CHECK_STATUS(lull_mutex_lock(mutex), LULL_INVALID);
    CHECK_STATUS(join(spawn(unlocks, NULL)), LULL_NOT_OWNER);
    CHECK_STATUS(join(spawn_with(&parallel, unlocks, NULL)), LULL_NOT_OWNER);
    CHECK_OK(lull_mutex_unlock(mutex));
    CHECK_STATUS(lull_mutex_unlock(mutex), LULL_NOT_OWNER);
}

static void test_a_new_task_does_not_inherit_an_ended_tasks_mutex(void)
{
    open_locks(0);
    CHECK_OK(join(spawn(locks, NULL)));
    CHECK_STATUS(join(spawn(unlocks, NULL)), LULL_NOT_OWNER);
}

static void calls_the_locks(void *unused)
{
    (void)unused;
    CHECK_STATUS(lull_mutex_try_lock(mutex), LULL_NOT_IN_TASK);
    CHECK(lull_mutex_unlock(mutex) != LULL_OK);
    CHECK_STATUS(lull_semaphore_acquire(semaphore), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_condition_wait(condition, mutex), LULL_NOT_IN_TASK);
    CHECK_OK(lull_semaphore_try_acquire(semaphore));
    CHECK_OK(lull_semaphore_release(semaphore));
    CHECK_OK(lull_condition_signal(condition));
}

static void test_h1_a_callback_may_signal_but_holds_no_mutex(void)
{
    open_locks(1);
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, lull_after(1), calls_the_locks, NULL));
    CHECK_OK(lull_mutex_lock(mutex));
    CHECK_OK(lull_condition_wait(condition, mutex));
}

static int holds_a_permit_for_a_second(void *unused)
{
    (void)unused;
    CHECK_OK(lull_semaphore_acquire(semaphore));
    CHECK_OK(lull_sleep(LULL_SECONDS(1)));
    return lull_semaphore_release(semaphore);
}

static void test_a_semaphore_admits_as_many_as_it_has_permits(void)
{
    open_locks(3);
    lull_task tasks[10];
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        tasks[i] = spawn_with(i % 2 ? &migrating : NULL, holds_a_permit_for_a_second, NULL);
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        CHECK_OK(join(tasks[i]));
    CHECK_EQUAL(lull_now().ns, LULL_SECONDS(4));
    for (int i = 0; i < 3; i++)
        CHECK_OK(lull_semaphore_try_acquire(semaphore));
    CHECK_STATUS(lull_semaphore_try_acquire(semaphore), LULL_PENDING);
}

static int awaits_a_signal(void *letter)
{
    CHECK_OK(lull_mutex_lock(mutex));
    int status = lull_condition_wait(condition, mutex);
    traces_its_letter(letter);
    CHECK_OK(lull_mutex_unlock(mutex));
    return status;
}

static void test_signal_wakes_one_and_broadcast_all_and_neither_is_kept(void)
{
    open_locks(0);
    CHECK_OK(lull_condition_signal(condition));
    CHECK_OK(lull_condition_broadcast(condition));
    start_three(awaits_a_signal);
    CHECK_TRACE("");
    CHECK_OK(lull_condition_signal(condition));
    settle();
    CHECK_TRACE("a");
    CHECK_OK(lull_mutex_lock(mutex));
    CHECK_OK(lull_condition_broadcast(condition));
    settle();
    CHECK_TRACE("");
    CHECK_OK(lull_mutex_unlock(mutex));
    settle();
    CHECK_TRACE("bc");
}

static void check_mutex_is_taken_back(bool signalled)
{
    open_locks(0);
    lull_task waiter = spawn(awaits_a_signal, as_pointer('a'));
    settle();
    CHECK_OK(lull_mutex_lock(mutex));
    if (signalled)
        CHECK_OK(lull_condition_signal(condition));
    settle();
    CHECK_OK(lull_cancel(waiter));
    settle();
    CHECK(!has_ended(waiter));
    CHECK_OK(lull_mutex_unlock(mutex));
    CHECK_STATUS(join(waiter), signalled ? LULL_OK : LULL_CANCELLED);
}

static void test_c4_an_interrupted_condition_wait_takes_the_mutex_back(void)
{
    check_mutex_is_taken_back(false);
    check_mutex_is_taken_back(true);
}

static int awaits_with_a_doomed_mutex(void *unused)
{
    CHECK_OK(locks(unused));
    return lull_condition_wait(condition, mutex);
}

static void test_a_condition_wait_tells_that_its_mutex_was_freed(void)
{
    open_locks(0);
    lull_task waiter = spawn(awaits_with_a_doomed_mutex, NULL);
    settle();
    lull_mutex_free(mutex);
    CHECK_OK(lull_mutex_new(&mutex));
    CHECK_OK(lull_condition_signal(condition));
    CHECK_STATUS(join(waiter), LULL_CLOSED);
    CHECK_OK(lull_mutex_try_lock(mutex));
}

enum { PLAYERS = 4, TURNS = 100 };
static int turn; /* under `mutex` */

/* A lost signal would deadlock, and a broken mutex would miscount. */
static int takes_turns(void *number)
{
    for (int i = 0; i < TURNS; i++) {
        CHECK_OK(lull_mutex_lock(mutex));
        while (turn % PLAYERS != as_number(number))
            if (!CHECK_OK(lull_condition_wait(condition, mutex)))
                return -1;
        int seen = turn;
        CHECK_OK(lull_yield());
        turn = seen + 1;
        CHECK_OK(lull_mutex_unlock(mutex));
        CHECK_OK(lull_condition_broadcast(condition));
    }
    return LULL_OK;
}

CASE_IN_RUN(test_p4_tasks_on_every_thread_take_turns, .workers = 2)
{
    open_locks(0);
    const lull_task_options *places[PLAYERS] = {NULL, &parallel, &migrating, &migrating};
    lull_task players[PLAYERS];
    for (int i = 0; i < PLAYERS; i++)
        players[i] = spawn_with(places[i], takes_turns, as_pointer(i));
    for (int i = 0; i < PLAYERS; i++)
        CHECK_OK(join(players[i]));
    CHECK_EQUAL(turn, PLAYERS * TURNS);
}

static void test_bad_arguments_are_refused(void)
{
    CHECK_STATUS(lull_mutex_new(NULL), LULL_INVALID);
    CHECK_STATUS(lull_semaphore_new(NULL, 1), LULL_INVALID);
    CHECK_STATUS(lull_condition_new(NULL), LULL_INVALID);
    open_locks(SIZE_MAX);
    CHECK_STATUS(lull_semaphore_release(semaphore), LULL_INVALID);
    CHECK_OK(lull_semaphore_try_acquire(semaphore));
    CHECK_STATUS(lull_mutex_lock((lull_mutex){0}), LULL_CLOSED);
    CHECK_STATUS(lull_semaphore_acquire((lull_semaphore){0}), LULL_CLOSED);
    CHECK_STATUS(lull_condition_broadcast((lull_condition){0}), LULL_CLOSED);
    CHECK_STATUS(lull_condition_wait(condition, (lull_mutex){0}), LULL_CLOSED);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_a_mutex_serves_in_arrival_order),
          TEST_IN_VIRTUAL_RUN(test_a_semaphore_serves_in_arrival_order),
          TEST_IN_VIRTUAL_RUN(test_only_the_holder_unlocks),
          TEST_IN_VIRTUAL_RUN(test_a_new_task_does_not_inherit_an_ended_tasks_mutex),
          TEST_IN_VIRTUAL_RUN(test_h1_a_callback_may_signal_but_holds_no_mutex),
          TEST_IN_VIRTUAL_RUN(test_a_semaphore_admits_as_many_as_it_has_permits),
          TEST_IN_VIRTUAL_RUN(test_signal_wakes_one_and_broadcast_all_and_neither_is_kept),
          TEST_IN_VIRTUAL_RUN(test_c4_an_interrupted_condition_wait_takes_the_mutex_back),
          TEST_IN_VIRTUAL_RUN(test_a_condition_wait_tells_that_its_mutex_was_freed),
          TEST(test_p4_tasks_on_every_thread_take_turns),
          TEST_IN_VIRTUAL_RUN(test_bad_arguments_are_refused))
