/* Intervals. Of the tasks that wait, only the first, the leader, has an alarm and takes a tick. */
#include "core/wait.h"

typedef struct metronome {
    lull__object object;
    lull__task *leader;
    lull_duration period;
    int64_t next;
    lull_missed_ticks missed;
    bool stopped;
} metronome;

static const lull__wait_type ticking = {.name = "a tick of an interval"};

static int take_tick(lull__worker *self, metronome *interval, lull_time *due)
{
    int64_t tick = interval->next, now = lull__now(self), from = tick;
    if (now < tick)
        return LULL_PENDING;
    if (now - tick >= interval->period && interval->missed == LULL_TICKS_SKIP)
        from = now - (now - tick) % interval->period;
    else if (now - tick >= interval->period && interval->missed == LULL_TICKS_DELAY)
        from = now;
    interval->next = lull__later_by(from, interval->period);
    if (due)
        due->ns = tick;
    return LULL_OK;
}

static void promote(lull__worker *self, metronome *interval)
{
    lull__task *next = lull__claim_first(self, &interval->object.waiters);
    interval->leader = next;
    if (next)
        lull__complete(self, next, LULL_OK);
}

/* Returns LULL_PENDING if the task has to wait, and has then left the interval locked. */
static int take_turn(lull__task *task, metronome *interval, int status, lull_time *due)
{
    if (!interval->leader)
        interval->leader = task;
    bool leads = interval->leader == task;
    if (status == LULL_OK && interval->stopped)
        status = LULL_CLOSED;
    if (status == LULL_OK)
        status = leads ? take_tick(task->worker, interval, due) : LULL_PENDING;
    if (status == LULL_PENDING)
        return status;
    if (leads)
        promote(task->worker, interval);
    lull__object_unlock(&interval->object);
    return status;
}

int lull_interval_wait(lull_interval interval, lull_time *due)
{
    lull__task *task = lull__current();
    int status = task ? lull__checkpoint(task, true) : LULL_NOT_IN_TASK;
    if (status)
        return status;
    for (;;) {
        metronome *state = lull__object_lock(task->worker, interval.lull__id);
        if (!state)
            return status ? status : LULL_CLOSED;
        status = take_turn(task, state, status, due);
        if (status != LULL_PENDING)
            return status;
        int64_t until = state->leader == task ? state->next : LULL__NEVER;
        status = lull__wait_locked(task->worker, task, &ticking, &state->object, NULL, until);
        status = status == LULL_PENDING ? LULL_OK : status;
    }
}

static int restart(lull__worker *self, lull__object *object, void *unused)
{
    (void)unused;
    metronome *interval = (metronome *)object;
    interval->next = lull__later_by(lull__now(self), interval->period);
    interval->stopped = false;
    lull__complete_all(self, &object->waiters, LULL_OK, (lull__value){0});
    return LULL_OK;
}

static int halt(lull__worker *self, lull__object *object, void *unused)
{
    (void)unused;
    ((metronome *)object)->stopped = true;
    lull__complete_all(self, &object->waiters, LULL_CLOSED, (lull__value){0});
    return LULL_OK;
}

int lull_interval_new(lull_interval *interval, lull_duration period, lull_missed_ticks missed)
{
    if (!interval)
        return LULL_INVALID;
    *interval = (lull_interval){{0}};
    if (period <= 0 || (unsigned)missed > LULL_TICKS_DELAY)
        return LULL_INVALID;
    int status = lull__object_create(LULL__INTERVALS, sizeof(metronome), &interval->lull__id);
    if (status)
        return status;
    metronome *made = (metronome *)interval->lull__id.object;
    made->period = period;
    made->missed = missed;
    return lull_interval_reset(*interval);
}

int lull_interval_reset(lull_interval interval)
{
    return lull__object_apply(lull__self(), interval.lull__id, NULL, restart);
}

int lull_interval_stop(lull_interval interval)
{
    return lull__object_apply(lull__self(), interval.lull__id, NULL, halt);
}

void lull_interval_free(lull_interval interval)
{
    lull__object_destroy(LULL__INTERVALS, interval.lull__id);
}
