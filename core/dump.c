/* Looking at a run from inside: the task dump and the counters. */
#include "core/group.h"
#include "core/log.h"
#include "core/mutex.h"
#include "core/wait.h"

/* Tasks on other threads go on meanwhile, but the run's lock keeps their names alive. */
static void describe(lull__worker *self, const lull__task *task, lull_log_fn *log, void *arg)
{
    const char *name = LULL_TASK_NAME(task);
    const char *cancelled = lull__load(&task->cancelled) ? ", cancelled" : "";
    if (!lull__load(&task->wait)) {
        const char *state = lull__is_running(self->run, task) ? "running" : "ready";
        lull__log_to(log, arg, "task '%s': %s%s", name, state, cancelled);
        return;
    }
    const lull__wait_type *type = lull__load_pointer(&task->waits_for);
    const lull__task *awaited = type->on_task ? lull__load_pointer(&task->awaited) : NULL;
    lull__label label;
    const char *other = awaited ? lull__name_text(awaited->name, awaited->id, &label) : "";
    int64_t since = lull__load64(&task->since);
    const char *bound = (since & 1) && !self->run->observed ? "up to " : "";
    long long waited = (lull__now_roughly(self) - since) / LULL_MS(1);
    waited = waited > 0 ? waited : 0;
    lull__log_to(log, arg, "task '%s': waiting for %s%s%s%s for %s%lld.%03lld s%s", name,
                 type->name, awaited ? " '" : "", other, awaited ? "'" : "", bound, waited / 1000,
                 waited % 1000, cancelled);
}

/* A scope's body that waits for what a failed member would have done has no other trace of it. */
static void describe_failure(const lull_group *group, lull_log_fn *log, void *arg)
{
    lull__label label;
    lull__log_to(log, arg, "task '%s': failed with %d, which its scope has yet to return",
                 lull__name_text(group->culprit, group->culprit_id, &label), group->outcome);
}

int lull_dump(lull_log_fn *log, void *arg)
{
    lull__worker *self = lull__self();
    if (!self)
        return LULL_NOT_IN_TASK;
    lull__run *run = self->run;
    if (!log) {
        log = run->options.log;
        arg = run->options.log_arg;
    }
    lull__acquire(self, &run->lock);
    for (lull__link *age = run->tasks.next; age != &run->tasks; age = age->next)
        describe(self, LULL_CONTAINER(age, lull__task, age), log, arg);
    for (lull__link *link = run->failed_groups.next; link != &run->failed_groups; link = link->next)
        describe_failure(LULL_CONTAINER(link, lull_group, failed), log, arg);
    lull__mutexes_describe(self, log, arg);
    lull__release(&run->lock);
    return LULL_OK;
}

int lull_counters_read(lull_counters *counters)
{
    lull__worker *self = lull__self();
    if (!self)
        return LULL_NOT_IN_TASK;
    lull__run *run = self->run;
    lull__acquire(self, &run->lock);
    lull_counters total = {.tasks_spawned = run->spawned, .tasks_live = run->live};
    lull__release(&run->lock);
    for (lull__worker *worker = &run->home; worker; worker = lull__next_worker(worker)) {
        const lull__counters *own = &worker->counters;
        total.switches += lull__load64(&own->switches);
        total.timers_fired += lull__load64(&own->timers_fired);
        total.polls += lull__load64(&own->polls);
        total.lateness_total =
            lull__later_by(total.lateness_total, lull__load64(&own->lateness_total));
        if (lull__load64(&own->lateness_worst) > total.lateness_worst)
            total.lateness_worst = lull__load64(&own->lateness_worst);
    }
    if (counters)
        *counters = total;
    return LULL_OK;
}
