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
    lull__acquire(self, &run->lock);
    if (run->failure == LULL_OK)
        run->failure = failure;
    lull__close_locked(self);
    lull__release(&run->lock);
}

/* ---- Deadlock. Every task is parked, and stays so until this thread wakes one. ---- */

static bool wake_shielded(lull__worker *self)
{
    lull__run *run = self->run;
    lull__queue shielded = {0};
    for (lull__link *age = run->tasks.next; age != &run->tasks; age = age->next)
        if (lull__replace(&task_at(age)->wait, LULL__SHIELDED, 0))
            lull__queue_append(&shielded, task_at(age));
    for (lull__task *task = shielded.first, *next; task; task = next) {
        next = task->next;
        task->status = LULL_DEADLOCK;
        lull__ready(self, task);
    }
    return shielded.first != NULL;
}

static lull__task *blocker_of(const lull__task *task)
{
    lull__task *holdout = lull__group_holdout(task);
    return holdout ? holdout : task->awaited;
}

/* Only joins and scopes are left, so following them leads into a cycle, and that has a join in it.
 * Every join that is not part of a cycle still outlasts its task (C5). */
static void break_cycle(lull__worker *self)
{
    lull__task *slow = task_at(self->run->tasks.next), *fast = slow;
    do {
        slow = blocker_of(slow);
        fast = blocker_of(blocker_of(fast));
    } while (slow != fast);
    while (lull__load(&slow->wait) != LULL__JOINING)
        slow = blocker_of(slow);
    lull__wake(self, slow, LULL_DEADLOCK);
}

void lull__deadlock(lull__worker *self)
{
    lull__run *run = self->run;
    lull__acquire(self, &run->lock);
    bool stuck = run->live > 0, first = stuck && run->failure != LULL_DEADLOCK;
    bool closing = lull__load(&run->closing);
    lull__release(&run->lock);
    if (!stuck)
        return;
    if (first) {
        LULL_LOG(run, "deadlock: every task waits and nothing can wake one");
        lull_dump(NULL, NULL);
    }
    lull__run_fail(self, LULL_DEADLOCK);
    lull__acquire(self, &run->lock);
    if (closing && !wake_shielded(self))
        break_cycle(self);
    lull__release(&run->lock);
}

/* ---- Tasks that ignore their cancellation ---- */

/* Whether only another task can end its wait. */
static bool waits_on_others(const lull__task *task)
{
    if (!lull__load(&task->wait) || (lull__load(&task->standing) & LULL__TIMED))
        return false;
    const lull__wait_type *type = lull__load_pointer(&task->waits_for);
    return !type->external;
}

bool lull__only_stubborn_remain(lull__worker *self)
{
    lull__run *run = self->run;
    if (!lull__load(&run->stubborn) || !lull__load(&run->closing))
        return false;
    bool some = false, only = true;
    lull__acquire(self, &run->lock);
    for (lull__link *age = run->tasks.next; age != &run->tasks && only; age = age->next) {
        bool stubborn = lull__load(&task_at(age)->standing) & LULL__STUBBORN;
        some = some || stubborn;
        only = stubborn || waits_on_others(task_at(age));
    }
    lull__release(&run->lock);
    return some && only;
}

/* A task that spins keeps the virtual clock still, so either clock may run out. */
static bool out_of_patience(lull__worker *self)
{
    lull__run *run = self->run;
    return (lull__now(self) - run->closing_time >= PATIENCE ||
            lull__clock() - run->closing_real_time >= PATIENCE) &&
           lull__only_stubborn_remain(self);
}

/* ---- The end ---- */

/* Once it is over, nothing can be spawned. Posts that were accepted may still spawn until then. */
static bool over(lull__worker *self)
{
    lull__run *run = self->run;
    lull__acquire(self, &run->lock);
    bool empty = !run->live;
    run->ended = empty && run->remotes_shut && !lull__load_pointer(&self->messages);
    bool ended = run->ended, shut = run->remotes_shut;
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
    for (;;) {
        lull__round(self);
        if (lull__load(&run->draining) && over(self))
            return;
        bool watching = lull__load(&run->stubborn) && lull__load(&run->closing);
        if (watching && out_of_patience(self)) {
            abandon(self);
            return;
        }
        lull__idle(self, watching ? lull__clock() + WATCH_PERIOD : LULL__NEVER);
    }
}
