/* The stress test's actions on tasks, time and other threads. */
#include "stress.h"

actor *recruit(actor *parent, lull_task_options *options)
{
    episode *all = parent->episode;
    int64_t index = test_atomic_tally(&all->actor_count, 1) - 1;
    if (index >= MOST_ACTORS)
        return NULL;
    unsigned place = all->alone ? 0 : roll(parent, 3);
    *options = (lull_task_options){.name = roll(parent, 2) ? "actor" : NULL,
                                   .stack_size = roll(parent, 8) ? 0 : (size_t)512 * 1024,
                                   .parallel = place > 0,
                                   .migrate = place > 1};
    actor *child = &all->actors[index];
    child->episode = all;
    child->chance = test_random_from(&parent->chance);
    child->number = (int)index;
    child->roams = options->migrate;
    test_atomic_tally(&all->owed, 1);
    return child;
}

lull_task any_task(actor *self)
{
    episode *all = self->episode;
    int64_t recent = test_atomic_tally(&all->actor_count, 0);
    recent = (recent < MOST_ACTORS ? recent : MOST_ACTORS) - 1 - roll(self, 16);
    actor *other = &all->actors[recent < 0 ? 0 : recent];
    return test_atomic_load(&other->published) ? other->task : (lull_task){0};
}

static int spawns(actor *self)
{
    lull_task_options options;
    actor *child = recruit(self, &options);
    if (!child)
        return LULL_OK;
    CHECK_OK(lull_spawn_with(&options, &child->task, acts, child));
    test_atomic_store(&child->published, 1);
    if (roll(self, 2))
        return roll(self, 4) ? lull_detach(child->task) : LULL_OK;
    int result = -1;
    int status = lull_join(child->task, &result);
    CHECK(child->started && result == child->number);
    CHECK_STATUS(lull_result(child->task, NULL), LULL_INVALID);
    return status;
}

static int meddles(actor *self)
{
    lull_task task = any_task(self);
    lull_remote *remote = self->episode->remote;
    unsigned choice = roll(self, 8);
    int status = LULL_OK;
    if (choice == 0)
        status = remote && roll(self, 2) ? lull_remote_cancel(remote, task) : lull_cancel(task);
    else
        status = choice == 1 ? lull_result(task, NULL) : lull_await(task, NULL);
    return status == LULL_INVALID ? LULL_CLOSED : status;
}

enum { CREW = 3 };

typedef struct crew {
    actor *leader;
    actor *members[CREW];
} crew;

static int fails(void *unused)
{
    (void)unused;
    return LULL_CLOSED;
}

static int gathers(lull_group *group, void *arg)
{
    crew *own = arg;
    for (int i = 0; i < CREW; i++) {
        lull_task_options options;
        own->members[i] = recruit(own->leader, &options);
        if (own->members[i])
            CHECK_OK(lull_group_spawn_with(group, &options, NULL, acts, own->members[i]));
        unsigned choice = roll(own->leader, 12);
        if (choice < 2)
            CHECK_OK(choice ? lull_group_cancel(group) : lull_group_spawn(group, fails, NULL));
    }
    return LULL_OK;
}

static int opens_a_scope(actor *self)
{
    crew own = {.leader = self};
    int status = lull_scope(gathers, &own);
    for (int i = 0; i < CREW; i++)
        CHECK(!own.members[i] || own.members[i]->started);
    return status;
}

static int races(actor *self)
{
    lull_task_options options[CREW];
    lull_racer racers[CREW];
    size_t count = 0;
    for (actor *racer = NULL; count < CREW && (racer = recruit(self, &options[count])); count++)
        racers[count] = (lull_racer){acts, racer, &options[count]};
    if (count == 0)
        return LULL_OK;
    size_t winner = count;
    int result = -1;
    int status = lull_race(racers, count, &winner, &result);
    for (size_t i = 0; i < count; i++) {
        actor *racer = racers[i].arg;
        CHECK(i != winner || result == racer->number);
        if (!racer->started && CHECK(status != LULL_OK))
            test_atomic_tally(&self->episode->owed, -1);
    }
    return status;
}

static int sleeps(actor *self)
{
    lull_duration duration = moment(self) - LULL_US(50);
    lull_time end = lull_after(duration);
    int status = roll(self, 2) ? lull_sleep(duration) : lull_sleep_until(end);
    CHECK(status != LULL_OK || lull_now().ns >= end.ns);
    return status;
}

static int sleeps_shielded(void *self)
{
    return sleeps(self);
}

static int shields(actor *self)
{
    CHECK_OK(lull_shield(sleeps_shielded, self));
    return LULL_OK;
}

static int sets_a_timer(actor *self)
{
    if (self->roams)
        return LULL_OK;
    lull_timer timer = {0};
    lull_time deadline = LULL_NEVER;
    int calls = 0;
    for (unsigned i = 0; i <= roll(self, 2); i++) {
        deadline = lull_after(moment(self));
        CHECK_OK(lull_timer_start(&timer, deadline, callback_counts, &calls));
    }
    lull_time end = lull_after(moment(self) + LULL_US(1));
    int status = lull_sleep_until(end);
    CHECK_OK(lull_timer_stop(&timer));
    CHECK_AT_MOST(calls, lull_now().ns >= deadline.ns);
    CHECK(status != LULL_OK || end.ns <= deadline.ns || calls == 1 || !self->episode->alone);
    return status;
}

static void pays(void *self)
{
    test_atomic_tally(&((actor *)self)->episode->owed, -1);
}

static int keeps_a_local(actor *self)
{
    static const lull_local key = {pays};
    void *value = lull_local_get(&key);
    CHECK(!value || value == self);
    test_atomic_tally(&self->episode->owed, !value);
    return lull_local_set(&key, value ? NULL : self);
}

static int pays_as_a_task(void *self)
{
    pays(self);
    lull_yield();
    return LULL_OK;
}

static int calls_back(void *arg)
{
    actor *self = arg;
    lull_remote *remote = self->episode->remote;
    if (!remote)
        return LULL_OK;
    int status = roll(self, 2) ? lull_remote_post(remote, pays, self)
                               : lull_remote_call(remote, pays_as_a_task, self, NULL);
    test_atomic_tally(&self->episode->owed, status == LULL_OK);
    return status;
}

static int offloads(actor *self)
{
    if (self->episode->alone)
        return LULL_OK;
    int result = 1;
    int status = lull_offload(calls_back, self, &result);
    CHECK_EQUAL(result != 1, status == LULL_OK);
    return status == LULL_OK ? result : status;
}

static void counts_a_line(const char *line, void *count)
{
    CHECK(line[0] != '\0');
    callback_counts(count);
}

static int looks_around(actor *self)
{
    lull_counters counters = {0};
    CHECK_OK(lull_counters_read(&counters));
    CHECK_AT_LEAST(counters.tasks_spawned, 1);
    int lines = 0;
    if (roll(self, 8) == 0 && CHECK_OK(lull_dump(counts_a_line, &lines)))
        CHECK_AT_LEAST(lines, 1);
    return LULL_OK;
}

static action *const actions[] = {spawns,   spawns,        meddles,     opens_a_scope,
                                  races,    sleeps,        shields,     sets_a_timer,
                                  offloads, keeps_a_local, looks_around};

const repertoire task_actions = {actions, COUNT_OF(actions)};
