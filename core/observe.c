#include "core/observe.h"

#include "core/log.h"
#include "core/wait.h"

/* Not NULL, since a dump on another thread may have just seen the task waiting. */
static const lull__wait_type no_wait = {.name = "its turn"};

/* `self` may stand for many threads, so this leaves its cached time alone. */
static int64_t read_clock(const lull__run *run)
{
    return run->options.virtual_clock ? lull__load64(&run->virtual_now) : lull__clock();
}

/* Records what the task has been doing since its last change of state. */
static void add_span(lull__run *run, const lull__task *task, int64_t now, const char *state,
                     const char *reason)
{
    lull__timeline_add(run, (lull__span){.id = task->id,
                                         .start = lull__load64(&task->since),
                                         .end = now,
                                         .name = task->name,
                                         .state = state,
                                         .reason = reason});
}

void lull__observe_ready(lull__worker *self, lull__task *task)
{
    int64_t now = read_clock(self->run);
    const lull__wait_type *type = lull__load_pointer(&task->waits_for);
    if (type && type != &no_wait)
        add_span(self->run, task, now, "waiting", type->name);
    lull__store_pointer(&task->waits_for, (void *)&no_wait);
    lull__store64(&task->since, now);
}

void lull__observe_start(lull__worker *self, lull__task *task, lull__observation *seen)
{
    *seen = (lull__observation){lull__name_keep(task->name), task->id, read_clock(self->run), 0};
    if (self->run->timeline)
        add_span(self->run, task, seen->start, "ready", NULL);
    seen->real_start = lull__clock();
}

void lull__observe_stop(lull__worker *self, lull__observation *seen)
{
    lull__run *run = self->run;
    long long held = lull__clock() - seen->real_start;
    if (run->timeline)
        lull__timeline_add(run, (lull__span){.id = seen->id,
                                             .start = seen->start,
                                             .end = read_clock(run),
                                             .name = seen->name,
                                             .state = "running"});
    if (run->options.slow_task > 0 && held > run->options.slow_task)
        LULL_LOG(run, "task '%s' held its thread for %lld.%03lld ms", LULL_TASK_NAME(seen),
                 held / 1000000, held / 1000 % 1000);
    lull__name_drop(run, seen->name);
}
