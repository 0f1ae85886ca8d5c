/* S2: the records of a burst go back to the system, and their handles stay stale. */
#include "tasks.h"

#include "core/lock.h"

#include <string.h>

#define MIB (INT64_C(1024) * 1024)

/* A trim comes every 40 ms, and the second gives memory back. */
#define TWO_TRIMS LULL_MS(100)

/* The pages at the ends of each chunk stay, which is up to a quarter of one of channels. */
static void check_most_returns(void (*burst)(void), int64_t at_least)
{
    int64_t before = test_memory_used();
    burst();
    int64_t taken = test_memory_used() - before, most = before + taken / 2;
    CHECK_AT_LEAST(taken, at_least);
    for (int i = 0; i < 200 && test_memory_used() > most; i++)
        CHECK_OK(lull_sleep(TWO_TRIMS));
    CHECK_AT_MOST(test_memory_used(), most);
}

enum { HANDLES = 40000 };
static lull_task tasks[HANDLES];
static lull_channel channels[HANDLES];

/* The handles are released long after the stacks. */
static void burst_of_tasks(void)
{
    for (int i = 0; i < HANDLES; i++) {
        tasks[i] = spawn(returns_its_number, NULL);
        CHECK_OK(lull_yield());
    }
    for (int i = 0; i < HANDLES; i++)
        CHECK_OK(join(tasks[i]));
}

static void burst_of_channels(void)
{
    for (int i = 0; i < HANDLES; i++)
        CHECK_OK(lull_channel_new(&channels[i], sizeof(int), 0));
    for (int i = 0; i < HANDLES; i++)
        lull_channel_free(channels[i]);
}

static void test_s2_the_records_of_a_burst_go_back(void)
{
    SKIP_IF(test_memory_used() < 0 || test_under(TEST_ANY_TOOL), "memory cannot be measured here");
    for (int i = 0; i < HANDLES; i++) {
        tasks[i] = (lull_task){{0}};
        channels[i] = (lull_channel){{0}};
    }
    check_most_returns(burst_of_tasks, 4 * MIB);
    check_most_returns(burst_of_channels, 2 * MIB);
}

/* Trims that went on would take ten polls. */
static void test_t3_trimming_stops_after_a_burst(void)
{
    burst_of_channels();
    int64_t polls = INT64_MAX;
    for (int i = 0; i < 50 && polls > 5; i++) {
        int64_t before = read_counters().polls;
        CHECK_OK(lull_sleep(4 * TWO_TRIMS));
        polls = read_counters().polls - before;
    }
    CHECK_AT_MOST(polls, 5);
}

/* ---- Stale handles ---- */

enum { EVENTS = 3000, SURVIVOR_SPACING = 1000 };

static void make_events(lull_event *events)
{
    for (int i = 0; i < EVENTS; i++)
        events[i] = new_event();
}

static void check_events(const lull_event *events, int status, int of_survivors)
{
    for (int i = 0; i < EVENTS && !test_failed(); i++)
        CHECK_STATUS(lull_event_try_wait(events[i]), i % SURVIVOR_SPACING ? status : of_survivors);
}

static void test_a_handle_stays_stale_when_its_memory_has_gone_and_come_again(void)
{
    static lull_event old[EVENTS], fresh[EVENTS];
    make_events(old);
    for (int i = 0; i < EVENTS; i++) {
        if (i % SURVIVOR_SPACING)
            lull_event_free(old[i]);
        else
            CHECK_OK(lull_event_set(old[i]));
    }
    CHECK_OK(lull_sleep(TWO_TRIMS));
    check_events(old, LULL_CLOSED, LULL_OK);
    int64_t allocations = test_allocations();
    make_events(fresh);
    CHECK_AT_MOST(test_allocations() - allocations, 1);
    check_events(old, LULL_CLOSED, LULL_OK);
    check_events(fresh, LULL_PENDING, LULL_PENDING);
}

static int tries_stale_events(void *events)
{
    int status = LULL_OK;
    while (status == LULL_OK && !test_failed()) {
        check_events(events, LULL_CLOSED, LULL_CLOSED);
        status = lull_sleep(LULL_US(100));
    }
    return status;
}

CASE_IN_RUN(test_a_worker_tries_stale_handles_while_their_memory_comes_and_goes, .workers = 1)
{
    static lull_event old[EVENTS], fresh[EVENTS];
    make_events(old);
    for (int i = 0; i < EVENTS; i++)
        lull_event_free(old[i]);
    lull_task prober = spawn_with(&parallel, tries_stale_events, old);
    for (int64_t left = test_count("LULL_TEST_BURSTS", 3); left && !test_failed(); left--) {
        CHECK_OK(lull_sleep(TWO_TRIMS));
        make_events(fresh);
        check_events(fresh, LULL_PENDING, LULL_PENDING);
        for (int i = 0; i < EVENTS; i++)
            lull_event_free(fresh[i]);
    }
    CHECK_OK(lull_cancel(prober));
    CHECK_STATUS(join(prober), LULL_CANCELLED);
}

static lull_event holders_are_gone;

static int locks(void *mutex)
{
    return lull_mutex_lock(*(lull_mutex *)mutex);
}

static int locks_later(void *mutex)
{
    CHECK_OK(lull_event_wait(holders_are_gone));
    return locks(mutex);
}

static void counts_ended_holders(const char *line, void *count)
{
    *(int *)count += strstr(line, "ended without unlocking") != NULL;
}

/* Part of a record may have turned to zeros, and the rest not. */
static void test_a_dump_knows_that_a_holder_whose_record_has_gone_has_ended(void)
{
    SKIP_IF(test_under(TEST_ANY_TOOL), "it takes too many tasks");
    static lull_mutex mutexes[3000];
    holders_are_gone = new_event();
    for (size_t i = 0; i < COUNT_OF(mutexes); i++) {
        CHECK_OK(lull_mutex_new(&mutexes[i]));
        CHECK_OK(lull_spawn_with(&(lull_task_options){.stack_size = 4096}, NULL, locks_later,
                                 &mutexes[i]));
    }
    for (size_t i = 0; i < COUNT_OF(mutexes); i++)
        CHECK_OK(lull_spawn(NULL, locks, &mutexes[i]));
    CHECK_OK(lull_sleep(2 * TWO_TRIMS));
    CHECK_OK(lull_event_set(holders_are_gone));
    CHECK_OK(lull_yield());
    int ended = 0;
    CHECK_OK(lull_dump(counts_ended_holders, &ended));
    CHECK_EQUAL(ended, COUNT_OF(mutexes));
}

/* ---- Sealed locks ---- */

static lull__lock sealed;
static test_atomic takings;

static void takes_the_sealed_lock(void *unused)
{
    (void)unused;
    lull__acquire_always(&sealed);
    test_atomic_add(&takings, 1);
}

static void test_a_sealed_lock_is_taken_only_once_the_sealing_is_over(void)
{
    lull__acquire_always(&lull__sealing);
    CHECK(lull__seal(&sealed));
    test_thread *taker = test_thread_start(takes_the_sealed_lock, NULL);
    test_thread_sleep(LULL_MS(20));
    CHECK_EQUAL(test_atomic_load(&takings), 0);
    lull__release(&lull__sealing);
    test_thread_join(taker);
    CHECK_EQUAL(test_atomic_load(&takings), 1);
    CHECK(!lull__seal(&sealed));
}

TEST_MAIN(TEST_IN_REAL_RUN(test_s2_the_records_of_a_burst_go_back),
          TEST_IN_REAL_RUN(test_t3_trimming_stops_after_a_burst),
          TEST_IN_REAL_RUN(test_a_handle_stays_stale_when_its_memory_has_gone_and_come_again),
          TEST(test_a_worker_tries_stale_handles_while_their_memory_comes_and_goes),
          TEST_IN_REAL_RUN(test_a_dump_knows_that_a_holder_whose_record_has_gone_has_ended),
          TEST(test_a_sealed_lock_is_taken_only_once_the_sealing_is_over))
