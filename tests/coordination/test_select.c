/* Select. test_waits.c has what it shares with other waits. */
#include "tasks.h"

#include <string.h>

enum { SEND, RECEIVE, FUTURE, EVENT, TASK, DEADLINE, KINDS };

/* One case of each kind, none of them ready. */
typedef struct menu {
    lull_channel out, in;
    lull_future future;
    lull_event event;
    lull_task task;
    lull_time deadline;
    int sent, received, result;
    void *value;
    lull_case cases[KINDS];
    size_t chosen;
} menu;

static void menu_open(menu *own)
{
    *own = (menu){.sent = 1, .deadline = lull_after(LULL_SECONDS(1))};
    CHECK_OK(lull_channel_new(&own->out, sizeof(int), 1));
    CHECK_OK(lull_channel_send(own->out, &(int){0}));
    CHECK_OK(lull_channel_new(&own->in, sizeof(int), 1));
    CHECK_OK(lull_future_new(&own->future));
    CHECK_OK(lull_event_new(&own->event));
    own->task = spawn(sleeps_forever, NULL);
    own->cases[SEND] = lull_on_send(own->out, &own->sent);
    own->cases[RECEIVE] = lull_on_receive(own->in, &own->received);
    own->cases[FUTURE] = lull_on_future(own->future, &own->value);
    own->cases[EVENT] = lull_on_event(own->event);
    own->cases[TASK] = lull_on_task(own->task, &own->result);
    own->cases[DEADLINE] = lull_on_deadline(own->deadline);
}

static void make_ready(menu *own, size_t kind)
{
    if (kind == SEND) {
        CHECK_OK(lull_channel_try_receive(own->out, NULL));
    } else if (kind == RECEIVE) {
        CHECK_OK(lull_channel_try_send(own->in, &(int){2}));
    } else if (kind == FUTURE) {
        CHECK_OK(lull_future_complete(own->future, own));
    } else if (kind == EVENT) {
        CHECK_OK(lull_event_set(own->event));
    } else if (kind == TASK) {
        CHECK_OK(lull_cancel(own->task));
        CHECK_OK(lull_await(own->task, NULL));
    } else {
        CHECK_OK(lull_sleep_until(lull_time_add(own->deadline, 1)));
    }
}

static void make_the_rest_ready(menu *own, size_t first)
{
    for (size_t kind = 0; kind < KINDS; kind++)
        if (kind != first)
            make_ready(own, kind);
}

/* With every case made ready by now, only `kind` has left a mark. */
static void check_only(menu *own, size_t kind)
{
    CHECK_EQUAL(own->chosen, kind);
    CHECK_EQUAL(lull_channel_try_receive(own->out, NULL) == LULL_OK, kind == SEND);
    CHECK_EQUAL(lull_channel_try_receive(own->in, NULL) == LULL_OK, kind != RECEIVE);
    CHECK_EQUAL(own->received, kind == RECEIVE ? 2 : 0);
    CHECK(own->value == (kind == FUTURE ? own : NULL));
    CHECK_EQUAL(own->result, kind == TASK ? LULL_CANCELLED : 0);
    CHECK_STATUS(join(own->task), LULL_CANCELLED);
}

static int orders(void *arg)
{
    menu *own = arg;
    return lull_select(own->cases, KINDS, &own->chosen);
}

static void test_the_case_that_is_ready_happens_at_once(void)
{
    for (size_t kind = 0; kind < KINDS; kind++) {
        menu own;
        menu_open(&own);
        CHECK_STATUS(lull_try_select(own.cases, KINDS, &own.chosen), LULL_PENDING);
        CHECK_EQUAL(own.chosen, KINDS);
        make_ready(&own, kind);
        CHECK_OK(kind % 2 ? lull_try_select(own.cases, KINDS, &own.chosen) : orders(&own));
        make_the_rest_ready(&own, kind);
        check_only(&own, kind);
    }
}

static void check_first_wins(const lull_task_options *place)
{
    for (size_t kind = 0; kind < KINDS; kind++) {
        menu own;
        menu_open(&own);
        lull_task selector = spawn_with(place, orders, &own);
        settle();
        make_ready(&own, kind);
        make_the_rest_ready(&own, kind);
        CHECK_OK(join(selector));
        check_only(&own, kind);
    }
}

static void test_the_first_case_to_come_wins_and_the_others_move_nothing(void)
{
    check_first_wins(NULL);
    check_first_wins(&parallel);
    check_first_wins(&migrating);
}

static void test_c4_an_interrupted_select_moves_nothing(void)
{
    menu own;
    menu_open(&own);
    lull_task selector = spawn(orders, &own);
    settle();
    CHECK_OK(lull_cancel(selector));
    make_the_rest_ready(&own, KINDS);
    CHECK_STATUS(join(selector), LULL_CANCELLED);
    check_only(&own, KINDS);
}

static void test_the_earliest_deadline_is_a_case_and_the_tasks_own_is_not(void)
{
    lull_case cases[] = {lull_on_deadline(lull_after(30)), lull_on_deadline(lull_after(10)),
                         lull_on_deadline(lull_after(20))};
    size_t chosen = 0;
    lull_time previous = lull_deadline_push(lull_after(5));
    CHECK_STATUS(lull_select(cases, 3, &chosen), LULL_TIMED_OUT);
    CHECK(chosen == 3 && lull_now().ns == 5);
    lull_deadline_pop(previous);
    lull_deadline_push(lull_after(100));
    CHECK_OK(lull_select(cases, 3, &chosen));
    CHECK(chosen == 1 && lull_now().ns == 10);
    CHECK_OK(lull_sleep(50));
    CHECK_EQUAL(lull_now().ns, 60);
}

enum { WIDTH = 12, DRAWS = 1200 };

/* Draws among the cases whose bit is set, and notes each choice. */
static void draw(unsigned ready, char *choices)
{
    lull_event events[WIDTH];
    lull_case cases[WIDTH];
    for (unsigned i = 0; i < WIDTH; i++) {
        CHECK_OK(lull_event_new(&events[i]));
        if (ready >> i & 1)
            CHECK_OK(lull_event_set(events[i]));
        cases[i] = lull_on_event(events[i]);
    }
    for (int i = 0; i < DRAWS; i++) {
        size_t chosen = 0;
        CHECK_OK(lull_select(cases, WIDTH, &chosen));
        choices[i] = (char)chosen;
    }
}

static void check_even(unsigned ready, int count)
{
    char choices[DRAWS];
    int tally[WIDTH] = {0};
    draw(ready, choices);
    for (int i = 0; i < DRAWS; i++)
        tally[(unsigned char)choices[i] % WIDTH]++;
    for (unsigned i = 0; i < WIDTH; i++) {
        int share = ready >> i & 1 ? DRAWS / count : 0;
        CHECK_BETWEEN(tally[i], share / 2, share * 3 / 2);
    }
}

static void test_ready_cases_are_chosen_evenly(void)
{
    check_even(0xFFF, WIDTH);
    check_even(0x801, 2);
    check_even(0x070, 3);
}

static int draws_among_all(void *choices)
{
    draw(0xFFF, choices);
    return LULL_OK;
}

static void test_the_choices_are_the_same_in_every_run(void)
{
    char first[DRAWS];
    char second[DRAWS];
    CHECK_OK(test_run_virtual(draws_among_all, first));
    CHECK_OK(test_run_real(draws_among_all, second));
    CHECK_EQUAL(memcmp(first, second, DRAWS), 0);
}

static lull_channel channel;

/* Returns the case that happened. */
static int sends_or_receives(void *unused)
{
    (void)unused;
    int item = 0;
    lull_case cases[] = {lull_on_send(channel, &(int){5}), lull_on_receive(channel, &item),
                         lull_on_receive(channel, &item)};
    size_t chosen = 0;
    CHECK_OK(lull_select(cases, COUNT_OF(cases), &chosen));
    CHECK_EQUAL(item, chosen == 0 ? 0 : 5);
    return (int)chosen;
}

static void test_a_select_meets_another_but_never_itself(void)
{
    CHECK_OK(lull_channel_new(&channel, sizeof(int), 0));
    for (int i = 0; i < 20; i++) {
        lull_task other = spawn_with(i % 2 ? &parallel : NULL, sends_or_receives, NULL);
        settle();
        CHECK(!has_ended(other));
        bool sent = sends_or_receives(NULL) == 0;
        CHECK(sent != (join(other) == 0));
    }
}

CASE_IN_RUN(test_p4_selects_that_start_together_pair_up, .workers = 2)
{
    CHECK_OK(lull_channel_new(&channel, sizeof(int), 0));
    for (int round = 0; round < 20; round++) {
        lull_task tasks[8];
        for (size_t i = 0; i < COUNT_OF(tasks); i++)
            tasks[i] = spawn_with(i % 4 ? &parallel : NULL, sends_or_receives, NULL);
        int senders = 0;
        for (size_t i = 0; i < COUNT_OF(tasks); i++)
            senders += join(tasks[i]) == 0;
        CHECK_EQUAL(senders, COUNT_OF(tasks) / 2);
    }
}

enum { MANY = 100 };

static int sends_on_each(void *channels)
{
    for (int i = MANY - 1; i >= 0; i--)
        CHECK_OK(lull_channel_send(((lull_channel *)channels)[i], &i));
    return LULL_OK;
}

static void test_a_hundred_cases_are_used_again_and_again(void)
{
    lull_channel channels[MANY];
    lull_case cases[MANY];
    int item = 0;
    for (int i = 0; i < MANY; i++) {
        CHECK_OK(lull_channel_new(&channels[i], sizeof item, 0));
        cases[i] = lull_on_receive(channels[i], &item);
    }
    lull_task sender = spawn_with(&parallel, sends_on_each, channels);
    for (int i = MANY - 1; i >= 0; i--) {
        size_t chosen = 0;
        CHECK_OK(lull_select(cases, MANY, &chosen));
        CHECK(chosen == (size_t)i && item == i);
    }
    CHECK_OK(join(sender));
}

static void test_a_closed_channel_is_a_case_that_happens(void)
{
    menu own;
    menu_open(&own);
    lull_task selector = spawn(orders, &own);
    settle();
    CHECK_OK(lull_channel_close(own.out));
    CHECK_STATUS(join(selector), LULL_CLOSED);
    CHECK_EQUAL(own.chosen, SEND);
    own.chosen = KINDS;
    CHECK_STATUS(orders(&own), LULL_CLOSED);
    CHECK_EQUAL(own.chosen, SEND);
}

static void test_bad_arguments_are_refused(void)
{
    lull_task zeroed = {0};
    lull_case cases[] = {lull_on_deadline(LULL_NEVER), lull_on_task(zeroed, NULL)};
    size_t chosen = 7;
    CHECK_STATUS(lull_select(cases, 0, &chosen), LULL_INVALID);
    CHECK_EQUAL(chosen, 0);
    CHECK_STATUS(lull_try_select(cases, 0, NULL), LULL_INVALID);
    CHECK_STATUS(lull_select(NULL, 1, NULL), LULL_INVALID);
    CHECK_STATUS(lull_select(cases, 2, NULL), LULL_INVALID);
    memset(&cases[1], 0, sizeof cases[1]);
    CHECK_STATUS(lull_select(cases, 2, NULL), LULL_INVALID);
    CHECK_OK(lull_channel_new(&channel, sizeof(int), 1));
    cases[1] = lull_on_send(channel, NULL);
    CHECK_STATUS(lull_select(cases, 2, NULL), LULL_INVALID);
}

static void test_a_select_needs_a_run(void)
{
    lull_case past = lull_on_deadline((lull_time){0});
    CHECK_STATUS(lull_select(&past, 1, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_try_select(&past, 1, NULL), LULL_NOT_IN_TASK);
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_the_case_that_is_ready_happens_at_once),
          TEST_IN_VIRTUAL_RUN(test_the_first_case_to_come_wins_and_the_others_move_nothing),
          TEST_IN_VIRTUAL_RUN(test_c4_an_interrupted_select_moves_nothing),
          TEST_IN_VIRTUAL_RUN(test_the_earliest_deadline_is_a_case_and_the_tasks_own_is_not),
          TEST_IN_VIRTUAL_RUN(test_ready_cases_are_chosen_evenly),
          TEST(test_the_choices_are_the_same_in_every_run),
          TEST_IN_VIRTUAL_RUN(test_a_select_meets_another_but_never_itself),
          TEST(test_p4_selects_that_start_together_pair_up),
          TEST_IN_VIRTUAL_RUN(test_a_hundred_cases_are_used_again_and_again),
          TEST_IN_VIRTUAL_RUN(test_a_closed_channel_is_a_case_that_happens),
          TEST_IN_VIRTUAL_RUN(test_bad_arguments_are_refused), TEST(test_a_select_needs_a_run))
