/* Scopes, and races, which are scopes that their first finisher cancels (C5). */
#include "core/group.h"

#include "core/log.h"
#include "core/wait.h"

static const lull__wait_type gathering = {.name = "the tasks of its scope"};

static void cancel_members(lull__worker *self, lull_group *group)
{
    if (group->cancelled)
        return;
    group->cancelled = true;
    for (lull__link *link = group->members.next; link != &group->members; link = link->next)
        lull__task_cancel(self, LULL_CONTAINER(link, lull__task, member));
}

static void fail(lull__worker *self, lull_group *group, int status)
{
    if (group->outcome == LULL_OK)
        group->outcome = status;
    cancel_members(self, group);
}

static void blame(lull__worker *self, lull_group *group, const lull__task *member)
{
    group->culprit = lull__name_keep(member->name);
    group->culprit_id = member->id;
    lull__list_append(&self->run->failed_groups, &group->failed);
    fail(self, group, member->value.result);
}

void lull__groups_close(lull__run *run)
{
    for (lull__link *link = run->failed_groups.next; link != &run->failed_groups; link = link->next)
        lull__name_drop(run, LULL_CONTAINER(link, lull_group, failed)->culprit);
}

void lull__group_leave(lull__worker *self, lull__task *task, bool unseen)
{
    lull_group *group = task->group;
    int result = task->value.result;
    lull__list_remove(&task->member);
    if (LULL_UNLIKELY(lull__failed(result))) {
        if (!group->keep_going && group->outcome == LULL_OK)
            blame(self, group, task);
        else if (unseen || group->keep_going)
            lull__log_failure(self->run, task, result);
        else
            task->group = NULL; /* its failure is for the holder of its handle, like any other's */
    }
    if (group->waiter && lull__list_empty(&group->members))
        lull__wake(self, group->waiter, LULL_OK);
}

lull__task *lull__group_holdout(const lull__task *task)
{
    if (task->waits_for != &gathering)
        return NULL;
    const lull_group *group = task->value.pointer;
    return LULL_CONTAINER(group->members.next, lull__task, member);
}

/* Waits once, with the run's lock held before and after. Returns the interruption, if any. */
static int wait_for_members(lull__task *task, lull_group *group, int interruption)
{
    lull__lock *lock = &group->run->lock;
    group->waiter = task;
    task->value.pointer = group;
    lull__wait_begin(task->worker, task, &gathering, interruption ? LULL__FIRM : LULL__OPEN);
    lull__release(lock);
    int status = interruption ? lull__park_firmly(task) : lull__park(task, LULL__NEVER);
    status = lull__resumed(task, status == LULL_DEADLOCK ? status : interruption);
    lull__acquire(task->worker, lock);
    group->waiter = NULL;
    return status;
}

static int gather(lull__task *task, lull_group *group, int result)
{
    lull__acquire(task->worker, &group->run->lock);
    if (result < 0)
        fail(task->worker, group, result);
    int interruption = lull__list_empty(&group->members) ? LULL_OK : lull__interruption(task);
    for (;;) {
        if (interruption)
            fail(task->worker, group, interruption);
        if (lull__list_empty(&group->members))
            break;
        int earlier = interruption;
        interruption = wait_for_members(task, group, earlier);
        if (earlier && group->outcome == earlier)
            group->outcome = interruption; /* a cancellation outranks a deadline */
    }
    if (LULL_UNLIKELY(group->failed.next)) {
        lull__list_remove(&group->failed);
        lull__name_drop(group->run, group->culprit);
    }
    lull__release(&group->run->lock);
    return group->outcome ? group->outcome : result;
}

int lull_scope(int (*body)(lull_group *group, void *arg), void *arg)
{
    lull__task *task = lull__current();
    if (!body)
        return LULL_INVALID;
    if (!task)
        return LULL_NOT_IN_TASK;
    lull_group group = {.run = task->worker->run};
    lull__list_init(&group.members);
    int result = body(&group, arg);
    if (LULL_UNLIKELY(task->worker->forked))
        lull__refuse_child();
    return gather(task, &group, result);
}

static int check(const lull__worker *self, const lull_group *group)
{
    if (!group)
        return LULL_INVALID;
    if (!self)
        return LULL_NOT_IN_TASK;
    return group->run == self->run ? LULL_OK : LULL_INVALID;
}

int lull_group_spawn_with(lull_group *group, const lull_task_options *options, lull_task *task,
                          lull_task_fn *fn, void *arg)
{
    lull__worker *self = lull__self();
    int status = check(self, group);
    if (status && task)
        *task = (lull_task){{0}};
    return status ? status : lull__spawn(self, options, group, task, fn, arg);
}

int lull_group_spawn(lull_group *group, lull_task_fn *fn, void *arg)
{
    return lull_group_spawn_with(group, NULL, NULL, fn, arg);
}

static int change(lull_group *group, void (*action)(lull__worker *, lull_group *))
{
    lull__worker *self = lull__self();
    int status = check(self, group);
    if (status)
        return status;
    lull__acquire(self, &self->run->lock);
    action(self, group);
    lull__release(&self->run->lock);
    return LULL_OK;
}

static void keep_going(lull__worker *self, lull_group *group)
{
    (void)self;
    group->keep_going = true;
}

int lull_group_keep_going(lull_group *group)
{
    return change(group, keep_going);
}

int lull_group_cancel(lull_group *group)
{
    return change(group, cancel_members);
}

/* ---- Races ---- */

typedef struct race {
    lull_group group;
    const lull_racer *winner;
    int result;
} race;

static int run_racer(void *arg)
{
    const lull_racer *racer = arg;
    lull__task *task = lull__current();
    race *contest = LULL_CONTAINER(task->group, race, group);
    int result = racer->fn(racer->arg);
    lull__acquire(task->worker, &contest->group.run->lock);
    if (!contest->group.cancelled) {
        contest->winner = racer;
        contest->result = result;
        cancel_members(task->worker, &contest->group);
    }
    lull__release(&contest->group.run->lock);
    return LULL_OK;
}

int lull_race(const lull_racer *racers, size_t count, size_t *winner, int *result)
{
    lull__task *task = lull__current();
    if (!racers || !count)
        return LULL_INVALID;
    for (size_t i = 0; i < count; i++)
        if (!racers[i].fn)
            return LULL_INVALID;
    if (!task)
        return LULL_NOT_IN_TASK;

    race contest = {.group.run = task->worker->run};
    lull__list_init(&contest.group.members);
    int status = LULL_OK;
    contest.group.cancelled = lull__interruption(task) != LULL_OK;
    for (size_t i = 0; i < count && status == LULL_OK; i++)
        status = lull__spawn(task->worker, racers[i].options, &contest.group, NULL, run_racer,
                             (void *)&racers[i]);
    status = gather(task, &contest.group, status);
    if (!contest.winner)
        return status ? status : lull__resumed(task, LULL_CANCELLED);
    if (winner)
        *winner = (size_t)(contest.winner - racers);
    if (result)
        *result = contest.result;
    return LULL_OK;
}
