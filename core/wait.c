#include "core/wait.h"

#include "core/log.h"
#include "core/pool.h"

enum { TOLD_LIMIT = 1000, STAMP_REUSES = 64 };

bool lull__deadline_passed(lull__task *task)
{
    return lull__passed(task->worker, task->deadline);
}

static void denounce(lull__task *task, int interruption)
{
    lull__run *run = task->worker->run;
    if (!(lull__load(&task->standing) & LULL__LOGGED))
        LULL_LOG(run, "task '%s' has ignored \"%s\" %d times", LULL_TASK_NAME(task),
                 lull_strerror(interruption), TOLD_LIMIT);
    lull__mark(task, LULL__STUBBORN | LULL__LOGGED, true);
    if (!lull__exchange(&run->stubborn, 1))
        lull__nudge(&run->home);
}

int lull__tell(lull__task *task, int interruption)
{
    int *told = interruption == LULL_TIMED_OUT ? &task->told_late : &task->told_cancelled;
    if (*told < TOLD_LIMIT && ++*told == TOLD_LIMIT)
        denounce(task, interruption);
    return interruption;
}

void lull__retell(lull__task *task, int told_late)
{
    task->told_late = told_late;
    lull__mark(task, LULL__STUBBORN, told_late == TOLD_LIMIT || task->told_cancelled == TOLD_LIMIT);
}

bool lull__stubborn(lull__task *task)
{
    if (LULL_LIKELY(!(lull__load(&task->standing) & LULL__STUBBORN)))
        return false;
    int interruption = lull__interruption(task);
    return interruption &&
           (interruption == LULL_TIMED_OUT ? task->told_late : task->told_cancelled) == TOLD_LIMIT;
}

int64_t lull__stamp(lull__worker *self)
{
    int64_t now = lull__now_roughly(self);
    self->stamps.credit = 0;
    if (self->run->observed)
        return now;
    self->stamps.repeats = (now | 1) == self->stamps.time ? self->stamps.repeats + 1 : 0;
    self->stamps.time = now | 1;
    if (self->stamps.repeats >= STAMP_REUSES && !self->virtual_clock)
        self->stamps.credit = STAMP_REUSES;
    return now & ~INT64_C(1);
}

static void arm(lull__worker *self, lull__task *task, int64_t until)
{
    task->alarm.deadline = until;
    task->alarm.fn = NULL;
    task->chores |= LULL__DISARM;
    lull__mark(task, LULL__TIMED, true);
    if (task->migrates) {
        lull__pool_arm(self, &task->alarm);
        return;
    }
    self->task_alarms++;
    lull__timers_add(self->timers, &task->alarm);
}

static void disarm(lull__worker *self, lull__task *task)
{
    lull__mark(task, LULL__TIMED, false);
    if (task->migrates) {
        lull__pool_disarm(self, &task->alarm);
        return;
    }
    self->task_alarms--;
    if (task->alarm.link.next)
        lull__timers_remove(self->timers, &task->alarm);
}

int lull__park_bounded(lull__task *task, int64_t until)
{
    lull__worker *self = task->worker;
    lull__successor ahead = lull__look_ahead(self);
    until = lull__earlier(until, task->deadline);
    if (lull__interruption(task))
        lull__wake(self, task, LULL_PENDING);
    else if (until != LULL__NEVER)
        arm(self, task, until);
    return lull__suspend(self, task, ahead);
}

int lull__park_firmly(lull__task *task)
{
    task->chores = LULL__RAW;
    return lull__suspend(task->worker, task, lull__look_ahead(task->worker));
}

int lull__outcome(lull__task *task, int status)
{
    const lull_case *winner = status == LULL_OK ? task->winner : NULL;
    if (winner && winner->lull__type->moves)
        return LULL_OK;
    status = lull__resumed(task, status);
    if (winner && status == LULL_OK && winner->lull__item) {
        if (winner->lull__type->value_size == sizeof(int))
            memcpy(winner->lull__item, &task->value, sizeof(int));
        else if (winner->lull__type->value_size)
            memcpy(winner->lull__item, &task->value, sizeof(void *));
    }
    return status;
}

int lull__settle(lull__task *task)
{
    int chores = task->chores;
    task->chores = 0;
    if (chores & LULL__DISARM)
        disarm(task->worker, task);
    if (chores & LULL__RAW)
        return task->status;
    if (task->status != LULL_OK && task->enrolled)
        lull__withdraw(task, task->clause);
    bool slept = (chores & LULL__SLEEP) && task->status == LULL_PENDING;
    return lull__outcome(task, slept ? LULL_OK : task->status);
}

void lull__complete_all(lull__worker *self, lull__link *waiters, int status, lull__value value)
{
    for (lull__task *task; (task = lull__claim_first(self, waiters));) {
        task->value = value;
        lull__complete(self, task, status);
    }
}

void lull__task_cancel(lull__worker *self, lull__task *task)
{
    bool claimed;
    if (self->shared) {
        lull__exchange(&task->cancelled, 1);
        claimed = lull__replace(&task->wait, LULL__OPEN, 0);
    } else {
        lull__store(&task->cancelled, 1);
        claimed = lull__load(&task->wait) == LULL__OPEN && lull__claim(self, task);
    }
    if (claimed)
        lull__ready(self, task);
}
