#include "core/shutdown.h"

#include "core/group.h"
#include "core/idle.h"
#include "core/log.h"
#include "core/remote.h"
#include "core/wait.h"

#define PATIENCE LULL_SECONDS(2)
#define WATCH_PERIOD LULL_MS(10)

static lull__task *task_at(lull__link *age)
{
    return LULL_CONTAINER(age, lull__task, age);
}

void lull__close_locked(lull__worker *self)
{
    lull__run *run = self->run;
    if (!lull__load(&run->closing)) {
        run->closing_id = run->spawned;
        run->closing_time = lull__now(self);
        run->closing_real_time = lull__clock();
        lull__store(&run->closing, 1);
        for (lull__link *age = run->tasks.next; age != &run->tasks; age = age->next)
            lull__task_cancel(self, task_at(age));
        if (self->pooled)
            lull__nudge(&run->home);
    }
    if (!run->live || task_at(run->tasks.next)->id > run->closing_id)
        lull__store(&run->draining, 1);
    if (!run->live && self->pooled)
        lull__nudge(&run->home);
}

void lull__run_fail(lull__worker *self, int failure)
{
    lull__run *run = self->run;
    lull__wake_up(self); /* or the run could be judged quiet while this wakes tasks */
    lull__acquire(self, &run->lock);
    if (run->failure == LULL_OK)
        run->failure = failure;
    lull__close_locked(self);
    lull__release(&run->lock);
}

/* ---- Deadlock. Every task is parked, and stays so until this thread wakes one. ---- */

static int mode_of(const lull__task *task)
{
    return lull__load(&task->wait) & ~LULL__SEEN;
}

/* To doom a wait is to set its status; wake_doomed does the rest. */
static bool doom_shielded(lull__run *run)
{
    bool any = false;
    for (lull__link *age = run->tasks.next; age != &run->tasks; age = age->next) {
        if (mode_of(task_at(age)) == LULL__SHIELDED) {
            task_at(age)->status = LULL_DEADLOCK;
            any = true;
        }
    }
    return any;
}

static lull__task *blocker_of(const lull__task *task)
{
    lull__task *holdout = lull__group_holdout(task);
    return holdout ? holdout : task->awaited;
}

/* Only joins and scopes are left, so following them leads into a cycle, and that has a join in it.
 * Every other join still outlasts its task (C5). `next` tells which walk came by first. */
static void doom_cycles(lull__run *run)
{
    for (lull__link *age = run->tasks.next; age != &run->tasks; age = age->next)
        task_at(age)->next = NULL;
    for (lull__link *age = run->tasks.next; age != &run->tasks; age = age->next) {
        lull__task *start = task_at(age), *task = start;
        for (; !task->next; task = blocker_of(task))
            task->next = start;
        if (task->next != start)
            continue;
        while (mode_of(task) != LULL__JOINING)
            task = blocker_of(task);
        task->status = LULL_DEADLOCK;
    }
}

static void wake_doomed(lull__worker *self)
{
    lull__run *run = self->run;
    lull__queue doomed = {0};
    for (lull__link *age = run->tasks.next; age != &run->tasks; age = age->next)
        if (task_at(age)->status == LULL_DEADLOCK && lull__claim(self, task_at(age)))
            lull__queue_append(&doomed, task_at(age));
    for (lull__task *task = doomed.first, *next; task; task = next) {
        next = task->next;
        lull__ready(self, task);
    }
}

void lull__deadlock(lull__worker *self, bool closing)
{
    lull__run *run = self->run;
    lull__acquire(self, &run->lock);
    bool stuck = run->live > 0, first = stuck && run->failure != LULL_DEADLOCK;
    lull__release(&run->lock);
    if (!stuck)
        return;
    if (first) {
        LULL_LOG(run, "deadlock: every task waits and nothing can wake one");
        lull_dump(NULL, NULL);
    }
    lull__run_fail(self, LULL_DEADLOCK);
    if (!closing)
        return;
    lull__acquire(self, &run->lock);
    if (!doom_shielded(run))
        doom_cycles(run);
    wake_doomed(self);
    lull__release(&run->lock);
}

/* ---- Tasks that ignore their cancellation ---- */

/* Whether only another task can end its wait, and, for a second look, that is still the wait that
 * the first look saw. Tasks on other threads go on meanwhile. */
static bool waits_on_others(lull__run *run, lull__task *task, bool second_look)
{
    int mode = lull__load(&task->wait);
    if (mode <= LULL__OPEN || lull__is_running(run, task) ||
        (lull__load(&task->standing) & LULL__TIMED))
        return false;
    const lull__wait_type *type = lull__load_pointer(&task->waits_for);
    if (type->external)
        return false;
    return second_look ? (lull__load(&task->wait) & LULL__SEEN) != 0
                       : lull__replace(&task->wait, mode, mode | LULL__SEEN);
}

bool lull__only_stubborn_remain(lull__worker *self)
{
    lull__run *run = self->run;
    if (!lull__load(&run->stubborn) || !lull__load(&run->closing))
        return false;
    bool some = false, only = true;
    lull__acquire(self, &run->lock);
    for (int look = 0; look < 2; look++) {
        for (lull__link *age = run->tasks.next; age != &run->tasks && only; age = age->next) {
            bool stubborn = lull__load(&task_at(age)->standing) & LULL__STUBBORN;
            some = some || stubborn;
            only = stubborn || waits_on_others(run, task_at(age), look == 1);
        }
    }
    lull__release(&run->lock);
    return some && only;
}

/* A look may visit every task, so with many it is not taken after every round. */
typedef struct watchdog {
    int64_t rounds_off, rests_until;
} watchdog;

enum { VISITS_PER_ROUND = 64 };

/* A task that spins keeps the virtual clock still, so either clock may run out. */
static bool out_of_patience(lull__worker *self, watchdog *dog)
{
    lull__run *run = self->run;
    int64_t now = lull__clock();
    if (lull__now(self) - run->closing_time < PATIENCE && now - run->closing_real_time < PATIENCE)
        return false;
    if (dog->rounds_off-- > 0 && now < dog->rests_until)
        return false;
    if (lull__only_stubborn_remain(self))
        return true;
    lull__acquire(self, &run->lock);
    *dog = (watchdog){run->live / VISITS_PER_ROUND, lull__clock() + WATCH_PERIOD};
    lull__release(&run->lock);
    return false;
}

/* ---- The end ---- */

/* Once it is over, nothing can be spawned. Posts that were accepted may still spawn until then. */
static bool over(lull__worker *self)
{
    lull__run *run = self->run;
    lull__acquire(self, &run->lock);
    bool empty = !run->live && !lull__load_pointer(&self->messages);
    bool shut = lull__load(&run->remotes_shut), ended = empty && shut;
    run->ended = ended;
    lull__release(&run->lock);
    if (!empty || shut)
        return ended;
    lull__remotes_shut(run);
    return over(self);
}

static void abandon(lull__worker *self)
{
    lull__run *run = self->run;
    LULL_LOG(run, "abandoning tasks that ignore their cancellation");
    lull_dump(NULL, NULL);
    lull__remotes_shut(run);
    lull__acquire(self, &run->lock);
    run->failure = LULL_STUCK;
    run->ended = true;
    lull__release(&run->lock);
    lull__deliver(self, lull__take_messages(self));
}

void lull__run_to_end(lull__worker *self)
{
    lull__run *run = self->run;
    for (watchdog dog = {0};;) {
        lull__round(self);
        if (lull__load(&run->draining) && over(self))
            return;
        bool watching = lull__load(&run->stubborn) && lull__load(&run->closing);
        if (watching && out_of_patience(self, &dog)) {
            abandon(self);
            return;
        }
        lull__idle(self, watching ? lull__clock() + WATCH_PERIOD : LULL__NEVER);
    }
}
