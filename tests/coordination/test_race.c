/* Races. */
#include "tasks.h"

enum { UNTOUCHED = 99 };

static size_t winner;
static int result;

static int race(const lull_racer *racers, size_t count)
{
    winner = UNTOUCHED;
    result = UNTOUCHED;
    return lull_race(racers, count, &winner, &result);
}

static void check_losers_are_joined(const lull_task_options *place)
{
    errand slow = {20, 1, false};
    errand quick = {10, 2, false};
    bool ended = false;
    lull_racer racers[] = {{runs_errand, &slow, place},
                           {runs_errand, &quick, place},
                           {is_slow_to_cancel, &ended, place}};
    lull_time began = lull_now();
    CHECK_OK(race(racers, COUNT_OF(racers)));
    CHECK(winner == 1 && result == 2);
    CHECK(slow.ended && ended);
    CHECK_EQUAL(lull_now().ns - began.ns, 10 + LULL_SECONDS(1));
}

static void test_c5_the_first_to_end_wins_and_the_losers_are_joined(void)
{
    check_losers_are_joined(NULL);
    check_losers_are_joined(&parallel);
    check_losers_are_joined(&migrating);
}

static void test_a_failure_or_a_cancellation_can_win(void)
{
    static const int results[] = {-5, LULL_CANCELLED};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        lull_racer racers[] = {{sleeps_forever, NULL, NULL},
                               {returns_its_number, as_pointer(results[i]), NULL}};
        CHECK_OK(race(racers, COUNT_OF(racers)));
        CHECK(winner == 1 && result == results[i]);
    }
}

static void test_a_tie_goes_to_the_first_and_every_racer_starts(void)
{
    lull_racer racers[] = {{traces_its_letter, as_pointer('a'), NULL},
                           {traces_its_letter, as_pointer('b'), NULL},
                           {returns_its_number, as_pointer(-1), NULL}};
    CHECK_OK(race(racers, COUNT_OF(racers)));
    CHECK(winner == 0 && result == LULL_OK);
    CHECK_TRACE("ab");
    CHECK_OK(lull_race(racers, 1, NULL, NULL));
    CHECK_TRACE("a");
}

static void test_any_of_many_can_win(void)
{
    errand errands[100];
    lull_racer racers[COUNT_OF(errands)];
    size_t favourite = (size_t)test_random_below(COUNT_OF(errands));
    for (size_t i = 0; i < COUNT_OF(errands); i++) {
        errands[i] = (errand){i == favourite ? 1 : 2, (int)i, false};
        racers[i] = (lull_racer){runs_errand, &errands[i], i % 2 ? &parallel : NULL};
    }
    CHECK_OK(race(racers, COUNT_OF(racers)));
    CHECK(winner == favourite && result == (int)favourite);
    for (size_t i = 0; i < COUNT_OF(errands); i++)
        CHECK(errands[i].ended);
}

static void test_c5_an_interrupted_race_cancels_and_still_waits(void)
{
    bool ended[2] = {false, false};
    lull_racer racers[] = {{is_slow_to_cancel, &ended[0], NULL},
                           {is_slow_to_cancel, &ended[1], &parallel}};
    lull_deadline_push(lull_after(LULL_SECONDS(1)));
    CHECK_STATUS(race(racers, COUNT_OF(racers)), LULL_TIMED_OUT);
    CHECK(winner == UNTOUCHED && result == UNTOUCHED);
    CHECK(ended[0] && ended[1]);
}

static void test_c4_a_winner_is_not_lost_to_a_later_interruption(void)
{
    bool ended = false;
    lull_racer racers[] = {{is_slow_to_cancel, &ended, NULL},
                           {returns_its_number, as_pointer(3), NULL}};
    lull_deadline_push(lull_after(LULL_MS(1)));
    race(racers, COUNT_OF(racers));
    CHECK(ended && winner == 1 && result == 3);
}

static void test_a_bad_racer_leaves_none_running(void)
{
    lull_task_options absurd = {.stack_size = SIZE_MAX};
    lull_racer racers[] = {{sleeps_forever, NULL, NULL}, {sleeps_forever, NULL, &absurd}};
    CHECK_STATUS(race(racers, 2), LULL_INVALID);
    racers[1] = (lull_racer){0};
    CHECK_STATUS(race(racers, 2), LULL_INVALID);
    CHECK(winner == UNTOUCHED && result == UNTOUCHED);
    CHECK_STATUS(race(racers, 0), LULL_INVALID);
    CHECK_STATUS(race(NULL, 1), LULL_INVALID);
    lull_counters counters = {0};
    CHECK_OK(lull_counters_read(&counters));
    CHECK_EQUAL(counters.tasks_live, 1);
}

static void test_a_race_needs_a_task(void)
{
    CHECK_STATUS(race(&(lull_racer){sleeps_forever, NULL, NULL}, 1), LULL_NOT_IN_TASK);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_c5_the_first_to_end_wins_and_the_losers_are_joined),
          TEST_IN_VIRTUAL_RUN(test_a_failure_or_a_cancellation_can_win),
          TEST_IN_VIRTUAL_RUN(test_a_tie_goes_to_the_first_and_every_racer_starts),
          TEST_IN_VIRTUAL_RUN(test_any_of_many_can_win),
          TEST_IN_VIRTUAL_RUN(test_c5_an_interrupted_race_cancels_and_still_waits),
          TEST_IN_VIRTUAL_RUN(test_c4_a_winner_is_not_lost_to_a_later_interruption),
          TEST_IN_VIRTUAL_RUN(test_a_bad_racer_leaves_none_running), TEST(test_a_race_needs_a_task))
