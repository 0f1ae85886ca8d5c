/* The timer structure against a plain sorted list. LULL_TEST_STEPS lengthens each history. */
#include "harness.h"

#include "core/timers.h"

#include <string.h>

enum { ALARMS = 200 };

typedef struct model {
    lull__timers wheel;
    lull__alarm alarms[ALARMS];
    lull__alarm *sorted[ALARMS];
    size_t count;
    int64_t now;
    unsigned scale; /* spans of time have up to this many bits */
} model;

static model *model_new(int64_t now, unsigned scale)
{
    static model self;
    memset(&self, 0, sizeof self);
    memset(&self.wheel, 0xA5, sizeof self.wheel);
    lull__timers_init(&self.wheel, now, false);
    self.now = now;
    self.scale = scale;
    return &self;
}

/* Returns whether the alarm was pending. */
static bool forget(model *self, const lull__alarm *alarm)
{
    size_t index = 0;
    while (index < self->count && self->sorted[index] != alarm)
        index++;
    if (index == self->count)
        return false;
    for (self->count--; index < self->count; index++)
        self->sorted[index] = self->sorted[index + 1];
    return true;
}

static void stop(model *self, lull__alarm *alarm)
{
    if (forget(self, alarm))
        lull__timers_remove(&self->wheel, alarm);
    CHECK(!alarm->link.next);
}

static void start(model *self, lull__alarm *alarm, int64_t deadline)
{
    if (forget(self, alarm)) {
        lull__timers_move(&self->wheel, alarm, deadline);
    } else {
        alarm->deadline = deadline;
        lull__timers_add(&self->wheel, alarm);
    }
    size_t place = self->count++;
    for (; place > 0 && self->sorted[place - 1]->deadline > deadline; place--)
        self->sorted[place] = self->sorted[place - 1];
    self->sorted[place] = alarm;
}

/* Returns how many alarms fell due. */
static size_t advance(model *self, int64_t now)
{
    lull__link due;
    size_t fired = 0;
    lull__list_init(&due);
    lull__timers_collect(&self->wheel, self->now = now, &due);
    for (; self->count > 0 && self->sorted[0]->deadline <= now; fired++) {
        if (!CHECK(due.next == &self->sorted[0]->link))
            return fired;
        stop(self, self->sorted[0]);
    }
    CHECK(lull__list_empty(&due));
    if (self->wheel.crowd > ALARMS * 100)
        CHECK_AT_LEAST(lull__timers_earliest(&self->wheel), now + 1);
    return fired;
}

static void check_agreement(const model *self)
{
    int64_t earliest = lull__timers_earliest(&self->wheel);
    CHECK(lull__timers_check(&self->wheel));
    if (self->count == 0)
        CHECK_EQUAL(earliest, LULL__NEVER);
    else
        CHECK_AT_MOST(earliest, self->sorted[0]->deadline);
}

static int64_t random_span(unsigned scale)
{
    return (int64_t)test_random_below(UINT64_C(1) << test_random_below(scale + 1));
}

static int64_t later(int64_t time, lull_duration span)
{
    int64_t sum = lull_time_add((lull_time){time}, span).ns;
    return sum < LULL__NEVER ? sum : LULL__NEVER - 1;
}

/* Ties, the past and the edges of slots are where a wheel goes wrong, so they are common. */
static int64_t random_time(const model *self)
{
    int64_t span = random_span(self->scale);
    int64_t digits = (INT64_C(1) << test_random_below(self->scale + 1)) - 1;
    switch (test_random_below(8)) {
    case 0:
    case 1:
        return self->count ? self->sorted[test_random_below(self->count)]->deadline : self->now;
    case 2:
        return test_random_below(16) ? self->now - span : INT64_MIN;
    case 3:
        return later((self->now | digits) - 1, (int64_t)test_random_below(4));
    default:
        return later(self->now, span);
    }
}

static void take_a_step(model *self)
{
    lull__alarm *alarm = &self->alarms[test_random_below(ALARMS)];
    uint64_t choice = test_random_below(32);
    int64_t time = random_time(self);
    if (choice < 22)
        start(self, alarm, time);
    else if (choice < 29)
        stop(self, alarm);
    else if (choice == 29)
        advance(self, later(self->now, random_span(self->scale / 2)));
    else {
        /* The longest spans would bring the clock to its end within a few steps. */
        time = choice == 30 ? lull__timers_earliest(&self->wheel) : time;
        bool near = time > self->now && time - self->now < INT64_C(1) << 54 && time != LULL__NEVER;
        advance(self, near ? time : self->now);
    }
}

/* Follows the wheel's own advice until it is empty. Advice that finds nothing due is the price of
 * removals and of heavy slots, and is bounded. */
static void run_out(model *self)
{
    for (int idle = 0; self->count > 0 && !test_failed();
         CHECK_AT_MOST(idle, self->wheel.crowd > ALARMS ? ALARMS : ALARMS * LULL__LEVELS)) {
        int64_t earliest = lull__timers_earliest(&self->wheel);
        idle += advance(self, earliest > self->now ? earliest : self->now) == 0;
        check_agreement(self);
    }
}

enum { SPARE_ROW = 1, BACKLOG = 2 };

/* Returns which of the two were ever in use. */
static int follow_histories(int32_t crowd)
{
    int used = 0;
    const int64_t starts[] = {0, (INT64_C(1) << 36) - 50, INT64_MAX - (INT64_C(1) << 30)};
    const unsigned scales[] = {3, 7, 13, 30, 36, 62};
    int64_t steps = test_count("LULL_TEST_STEPS", test_under(TEST_ANY_TOOL) ? 500 : 4000);
    for (size_t i = 0; i < COUNT_OF(starts) * COUNT_OF(scales); i++) {
        model *self = model_new(starts[i % COUNT_OF(starts)], scales[i / COUNT_OF(starts)]);
        self->wheel.crowd = crowd;
        for (int64_t step = 0; step < steps && !test_failed(); step++) {
            take_a_step(self);
            used |= (self->wheel.spares ? SPARE_ROW : 0) |
                    (lull__list_empty(&self->wheel.backlog) ? 0 : BACKLOG);
            check_agreement(self);
        }
        run_out(self);
    }
    return used;
}

static void test_the_wheel_agrees_with_a_sorted_list(void)
{
    CHECK_EQUAL(follow_histories(1000000), 0);
}

static void test_crowded_slots_keep_the_order(void)
{
    int used = follow_histories(9);
    /* Whether a short history comes to a backlog is a matter of chance. */
    for (int i = 0; i < 20 && (!i || used != (SPARE_ROW | BACKLOG)); i++)
        used |= follow_histories(1);
    CHECK_EQUAL(used, SPARE_ROW | BACKLOG);
}

typedef struct numbered_alarm {
    lull__alarm alarm;
    size_t number; /* of its latest start */
} numbered_alarm;

static void check_sorted(const lull__link *due, size_t expected)
{
    size_t count = 1;
    for (lull__link *link = due->next; link->next != due && !test_failed();
         link = link->next, count++) {
        const numbered_alarm *one = (numbered_alarm *)link, *next = (numbered_alarm *)link->next;
        CHECK(one->alarm.deadline < next->alarm.deadline ||
              (one->alarm.deadline == next->alarm.deadline && one->number < next->number));
    }
    CHECK_EQUAL(count, expected);
}

/* Too many for the model, so this checks that they come out sorted, and all of them. */
static void test_more_crowds_than_spare_rows_keep_the_order(void)
{
    static numbered_alarm alarms[50000];
    lull__timers *wheel = &model_new(random_span(40), 0)->wheel;
    wheel->crowd = 10;
    for (size_t i = 0; i < 2 * COUNT_OF(alarms); i++) {
        numbered_alarm *one =
            &alarms[i < COUNT_OF(alarms) ? i : test_random_below(COUNT_OF(alarms))];
        int64_t deadline = wheel->base + LULL_US(test_random_below(5000) * 700);
        one->number = i;
        if (i < COUNT_OF(alarms)) {
            one->alarm.deadline = deadline;
            lull__timers_add(wheel, &one->alarm);
        } else {
            lull__timers_move(wheel, &one->alarm, deadline);
        }
    }
    CHECK_AT_LEAST(wheel->spares, 64);
    CHECK(lull__timers_check(wheel));

    lull__link due;
    lull__list_init(&due);
    while (lull__timers_earliest(wheel) != LULL__NEVER)
        lull__timers_collect(wheel, wheel->base + random_span(24), &due);
    check_sorted(&due, COUNT_OF(alarms));
    CHECK(lull__timers_check(wheel));
}

/* The alarms in slots of `least_level` and up, which have yet to be moved down. */
static size_t count_coarse(const lull__timers *wheel, unsigned least_level)
{
    size_t count = 0;
    for (unsigned row = 0; row < LULL__ROWS; row++) {
        uint64_t bits = wheel->occupied[row];
        if (!bits || (row < LULL__LEVELS ? row : wheel->level[row]) < least_level)
            continue;
        for (; bits; bits &= bits - 1) {
            const lull__link *head =
                &wheel->slots[row * LULL__DIGITS + lull__lowest_bit(bits)].alarms;
            for (const lull__link *link = head->next; link != head; link = link->next)
                count++;
        }
    }
    for (const lull__link *link = wheel->backlog.next; link != &wheel->backlog; link = link->next)
        count++;
    return count;
}

/* Follows the wheel's advice, and sees how many far alarms each collection moves down. */
static void check_far_alarms_move_in_batches(int64_t first)
{
    static numbered_alarm alarms[3000];
    lull__timers *wheel = &model_new(0, 0)->wheel;
    wheel->crowd = 160;
    for (size_t i = 0; i < COUNT_OF(alarms); i++) {
        alarms[i] = (numbered_alarm){.number = i};
        alarms[i].alarm.deadline = first + LULL_MS(20 * test_random_below(100));
        lull__timers_add(wheel, &alarms[i].alarm);
    }
    CHECK_EQUAL(wheel->spares, 0);
    lull__link due;
    lull__list_init(&due);
    for (size_t left = COUNT_OF(alarms); wheel->levels && !test_failed();) {
        int64_t time = lull__timers_earliest(wheel);
        lull__timers_collect(wheel, time > wheel->base ? time : wheel->base, &due);
        size_t before = left;
        left = count_coarse(wheel, 5);
        CHECK_AT_MOST(before - left, 2 * wheel->crowd);
    }
    check_sorted(&due, COUNT_OF(alarms));
}

static void test_a_heavy_slot_is_sorted_ahead_of_time_and_in_batches(void)
{
    check_far_alarms_move_in_batches(LULL_SECONDS(5));
    check_far_alarms_move_in_batches(LULL_SECONDS(68));
    check_far_alarms_move_in_batches(LULL_SECONDS(100000));
}

/* Any other answer would hide a deadlock (E2). */
static void test_a_crowd_that_is_never_due_needs_no_collection(void)
{
    model *self = model_new(0, 0);
    self->wheel.crowd = 1;
    for (size_t i = 0; i < ALARMS; i++)
        start(self, &self->alarms[i], LULL__NEVER);
    CHECK_EQUAL(lull__timers_earliest(&self->wheel), LULL__NEVER);
}

static model *fill(void)
{
    model *self = model_new(random_span(50), 60);
    for (size_t i = 0; i < ALARMS; i++)
        start(self, &self->alarms[i], random_time(self));
    return self;
}

static void test_the_earliest_deadline_is_exact_if_nothing_was_removed(void)
{
    model *self = fill();
    advance(self, self->now);
    while (self->count > 0 &&
           CHECK_EQUAL(lull__timers_earliest(&self->wheel), self->sorted[0]->deadline))
        advance(self, self->sorted[0]->deadline);
}

static void test_draining_gives_every_alarm_and_leaves_the_wheel_empty(void)
{
    model *self = model_new(0, 0);
    self->wheel.crowd = 50;
    for (size_t i = 0; i < ALARMS; i++)
        start(self, &self->alarms[i], i % 2 ? LULL_SECONDS(5) : LULL_SECONDS(6) + random_span(60));
    advance(self, lull__timers_earliest(&self->wheel));
    CHECK(!lull__list_empty(&self->wheel.backlog));
    lull__link all;
    lull__list_init(&all);
    lull__timers_drain(&self->wheel, &all);
    CHECK_EQUAL(lull__timers_earliest(&self->wheel), LULL__NEVER);
    size_t count = 0;
    for (lull__link *link = all.next; link != &all; link = link->next)
        count++;
    CHECK_EQUAL(count, ALARMS);
}

static void test_the_checker_sees_a_misfiled_alarm(void)
{
    model *self = model_new(0, 0);
    start(self, &self->alarms[0], 100);
    CHECK(lull__timers_check(&self->wheel));
    self->alarms[0].deadline = 1000;
    CHECK(!lull__timers_check(&self->wheel));
}

TEST_MAIN(TEST(test_the_wheel_agrees_with_a_sorted_list), TEST(test_crowded_slots_keep_the_order),
          TEST(test_more_crowds_than_spare_rows_keep_the_order),
          TEST(test_a_heavy_slot_is_sorted_ahead_of_time_and_in_batches),
          TEST(test_a_crowd_that_is_never_due_needs_no_collection),
          TEST(test_the_earliest_deadline_is_exact_if_nothing_was_removed),
          TEST(test_draining_gives_every_alarm_and_leaves_the_wheel_empty),
          TEST(test_the_checker_sees_a_misfiled_alarm))
