/* How an idle worker waits: punctually, and for little CPU. */
#include "core/idle.h"

#include "core/pool.h"
#include "core/scheduler.h"

#define TYPICAL_LEAD_CAP LULL_US(100)
#define WORST_LEAD_CAP LULL_MS(2)
#define CROWD_WINDOW LULL_US(100)
#define COMPANY_SPIN LULL_US(50)
#define FLOOD_PAUSE LULL_US(4)

enum { CROWD = 3, LONELIEST = 6 };

/* ---- Waking ahead ---- */

/* The delay that `rank` of the others are no longer than. */
static int64_t delay_of_rank(const lull__habits *habits, unsigned count, unsigned rank)
{
    int64_t found = INT64_MAX;
    for (unsigned i = 0; i < count; i++) {
        unsigned no_longer = 0;
        for (unsigned j = 0; j < count; j++)
            no_longer += habits->delays[j] <= habits->delays[i];
        if (no_longer > rank)
            found = lull__earlier(found, habits->delays[i]);
    }
    return found;
}

static void learn_delay(lull__worker *self, int64_t delay)
{
    lull_wake_ahead mode = self->run->options.wake_ahead;
    lull__habits *habits = &self->habits;
    if (mode == LULL_WAKE_AHEAD_OFF)
        return;
    habits->delays[habits->next_delay] = delay;
    habits->next_delay = (habits->next_delay + 1) % LULL__DELAYS;
    habits->delay_count += habits->delay_count < LULL__DELAYS;
    unsigned count = habits->delay_count;
    if (mode == LULL_WAKE_AHEAD_TYPICAL) {
        habits->lead = lull__earlier(delay_of_rank(habits, count, count / 2), TYPICAL_LEAD_CAP);
    } else {
        /* With a margin, or one wake-up in 17 would be the worst so far, and late. */
        int64_t worst = delay_of_rank(habits, count, count - 1);
        habits->lead = lull__earlier(worst + TYPICAL_LEAD_CAP, WORST_LEAD_CAP);
    }
}

void lull__note_timers(lull__worker *self, int64_t now)
{
    if (self->virtual_clock)
        return;
    lull__habits *habits = &self->habits;
    bool crowded = lull__timers_earliest(self->timers) - now < CROWD_WINDOW;
    habits->crowded = crowded ? habits->crowded + (habits->crowded < CROWD) : 0;
    habits->collected = now;
}

/* Other threads clear `asleep` when they give us work. */
static void spin_asleep(lull__worker *self, int64_t deadline)
{
    for (int64_t now; (now = lull__clock()) < deadline && lull__load(&self->asleep);) {
        if (self->io_waits && now - self->polled >= LULL__POLL_INTERVAL)
            return;
        lull__pause();
    }
}

/* Waits for `deadline` as exactly as it can. Being late for `errand` does no harm. */
static void block(lull__worker *self, int64_t now, int64_t deadline, int64_t errand)
{
    lull__habits *habits = &self->habits;
    if (deadline > now && habits->crowded == CROWD && deadline < habits->collected + CROWD_WINDOW &&
        deadline == self->rests_until && self->run->options.wake_ahead != LULL_WAKE_AHEAD_WORST) {
        lull__poll(self, lull__earlier(habits->collected + CROWD_WINDOW, errand));
        return; /* one wake-up serves the whole crowd */
    }
    int64_t target = lull__later_by(deadline, -habits->lead);
    if (lull__earlier(deadline, errand) <= now) {
        if (self->io_waits)
            lull__poll(self, 0);
    } else if (errand < target) {
        lull__poll(self, errand);
    } else if (target > now) {
        lull__poll(self, target);
        if (self->polled < target || self->finished.first || !lull__load(&self->asleep))
            return;
        learn_delay(self, self->polled - target);
        spin_asleep(self, deadline);
    } else {
        /* A lead longer than every sleep would never be measured again, so let it wear off. */
        if (++habits->spins % LULL__DELAYS == 0)
            learn_delay(self, habits->lead / 2);
        spin_asleep(self, deadline);
    }
}

/* ---- Waiting for another thread ---- */

/* Waking a blocked thread costs far more than a short spin, and a thread that has just given us
 * work will probably give more. Where spins fail, as on one core, they become rare. */
static bool await_company(lull__worker *self, int64_t limit)
{
    lull__habits *habits = &self->habits;
    habits->company = false;
    if (habits->abstain) {
        habits->abstain--;
        return false;
    }
    if (self->pooled)
        lull__pool_search(self);
    int64_t end = lull__clock() + COMPANY_SPIN;
    if (!self->virtual_clock)
        limit = lull__earlier(limit, lull__timers_earliest(self->timers));
    do {
        for (int i = 0; i < 4; i++) {
            if (lull__has_mail(self) || (self->pooled && lull__pool_has_work(self))) {
                habits->lonely = 0;
                return true;
            }
            lull__pause();
        }
    } while (lull__clock() < lull__earlier(end, limit));
    habits->abstain = (1U << habits->lonely) - 1;
    habits->lonely += habits->lonely < LONELIEST;
    return false;
}

void lull__idle(lull__worker *self, int64_t limit)
{
    if (self->queue.first || self->finished.first)
        return;
    /* Each batch of posts takes their cache lines from the poster, so let the next one grow. */
    if (self->habits.flooded && !self->timers->levels)
        lull__spin_until(lull__earlier(lull__clock() + FLOOD_PAUSE, limit));
    self->habits.flooded = false;
    if (lull__has_mail(self))
        return;
    if (self->sharing.deferring) {
        lull__thread_yield();
        return;
    }
    if (self->pooled && lull__pool_has_work(self))
        return;
    if (self->habits.company && !self->sharing.aloof_until && await_company(self, limit))
        return;
    lull__stack_shed_spare(self);
    int64_t now = lull__clock(), errand = lull__trim_time(self);
    if (!lull__fall_asleep(self))
        return;
    if (!self->pooled)
        errand = lull__earlier(errand, lull__judge(self));
    else if (self->sharing.patrol_until)
        errand = lull__earlier(errand, self->sharing.patrol_until);
    if (errand)
        block(self, now, self->virtual_clock ? limit : lull__earlier(limit, self->rests_until),
              errand);
    lull__wake_up(self);
}
