/* Drives the whole API at random and checks invariants; stress.h has the plan. LULL_TEST_SECONDS
 * keeps it going for that long. */
#include "stress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static episode current;

static action *any_action(actor *self)
{
    const repertoire *all[] = {&object_actions, &object_actions, &task_actions, &socket_actions};
    const repertoire *chosen = all[roll(self, self->episode->listening.port ? 4 : 3)];
    return chosen->actions[roll(self, (unsigned)chosen->count)];
}

static void act(actor *self)
{
    uint64_t thread = test_thread_id();
    lull_time deadline = lull_after(2 * moment(self));
    lull_time previous = lull_deadline_push(deadline);
    int status = any_action(self)(self);
    lull_deadline_pop(previous);

    CHECK(self->roams || test_thread_id() == thread);
    if (status == LULL_TIMED_OUT)
        CHECK(!self->doomed && lull_now().ns >= deadline.ns);
    else if (status == LULL_CANCELLED)
        self->doomed = CHECK_STATUS(lull_yield(), LULL_CANCELLED);
    else if (status != LULL_PENDING && status != LULL_CLOSED)
        CHECK_OK(status);
    if (self->episode->alone) {
        self->episode->history ^= (uint64_t)(lull_now().ns + status) * (uint64_t)(self->number + 1);
        self->episode->history = test_random_from(&self->episode->history);
    }
}

int acts(void *arg)
{
    actor *self = arg;
    self->started = true;
    for (unsigned left = roll(self, 40); left > 0 && !(self->doomed && roll(self, 3) == 0); left--)
        act(self);
    test_atomic_tally(&self->episode->owed, -1);
    return self->number;
}

static void furnish(actor *director)
{
    episode *all = director->episode;
    if (!all->alone && roll(director, 2))
        CHECK_OK(lull_remote_new(&all->remote));
    if (!all->alone && roll(director, 4) == 0) {
        CHECK_OK(lull_address_parse(&all->listening, "127.0.0.1", 0));
        CHECK_OK(lull_listen(NULL, &all->listener, &all->listening));
        CHECK_OK(lull_socket_local_address(all->listener, &all->listening));
    }
    for (int i = 0; i < KITS_IN_USE; i++) {
        open_kit(director, &all->kits[i]);
        test_atomic_store(&all->kits_in_use[i], i);
    }
    test_atomic_store(&all->kit_count, KITS_IN_USE);
    for (int i = 0; i < 6; i++) {
        lull_task_options options;
        actor *founder = recruit(director, &options);
        if (founder)
            CHECK_OK(lull_spawn_with(&options, NULL, acts, founder));
    }
}

static bool is_quiet(void)
{
    lull_counters counters = {0};
    CHECK_OK(lull_counters_read(&counters));
    return counters.tasks_live == 1 && test_atomic_tally(&current.owed, 0) == 0;
}

static int audits(void *unused)
{
    (void)unused;
    while (!is_quiet() && !test_failed())
        CHECK_OK(lull_sleep(LULL_US(200)));
    for (int i = 0; i < KITS_IN_USE; i++) {
        kit *shared = &current.kits[test_atomic_load(&current.kits_in_use[i])];
        if (test_atomic_load(&shared->freed))
            continue;
        CHECK_OK(lull_mutex_try_lock(shared->mutex));
        for (int permit = 0; permit < PERMITS; permit++)
            CHECK_OK(lull_semaphore_try_acquire(shared->semaphore));
        CHECK_STATUS(lull_semaphore_try_acquire(shared->semaphore), LULL_PENDING);
    }
    for (int i = 0; i < MOST_KITS; i++) {
        empty_channel(&current.kits[i]);
        CHECK_EQUAL(test_atomic_load(&current.kits[i].in_transit), 0);
    }
    return LULL_OK;
}

/* Either waits for the actors and audits what they left, or ends the run under them. */
static int directs(void *director)
{
    furnish(director);
    return roll(director, 3) ? audits(NULL) : lull_sleep(5 * moment(director));
}

static int host(const lull_run_options *options, actor *director)
{
    lull_run_options watched = test_options(options);
    watched.wake_hook = director->episode->alone || roll(director, 2) ? NULL : callback_counts;
    watched.wake_arg = &(int){0};
    CHECK_OK(lull_open(&watched));
    furnish(director);
    for (unsigned steps = roll(director, 200); steps > 0; steps--)
        CHECK_OK(lull_step(moment(director) - LULL_US(100)));
    return lull_close();
}

/* Returns the episode's history. */
static uint64_t play(uint64_t seed, bool alone)
{
    memset(&current, 0, sizeof current);
    current.alone = alone;
    actor director = {.episode = &current, .chance = seed};
    lull_run_options options = {.grace = -1};
    options.virtual_clock = alone || roll(&director, 2);
    options.seed = roll(&director, 2) ? seed : 0;
    options.wake_ahead = (lull_wake_ahead)roll(&director, 3);
    options.workers = 1 + (int)roll(&director, 3);
    options.offload_threads = 1 + (int)roll(&director, 2);
    options.slow_task = roll(&director, 8) ? 0 : HOUR;
    char path[64];
    snprintf(path, sizeof path, "stress-%" PRId64 ".json", test_clock());
    options.timeline = roll(&director, 8) ? NULL : path;
    options.timeline_spans = 100;
    CHECK_OK(roll(&director, 4) ? test_run_with(&options, directs, &director)
                                : host(&options, &director));
    CHECK(!options.timeline || remove(path) == 0);
    lull_remote_free(current.remote);
    CHECK_EQUAL(test_atomic_load(&current.owed), 0);
    CHECK_EQUAL(test_allocations_held(), 0);
    CHECK_EQUAL(test_log_count(""), test_log_count("failed with"));
    test_log_clear();
    return current.history;
}

static void play_episodes(void (*one)(uint64_t seed), double share_of_time)
{
    int64_t end =
        test_clock() + LULL_SECONDS((double)test_count("LULL_TEST_SECONDS", 0) * share_of_time);
    int64_t least = test_under(TEST_ANY_TOOL) ? 2 : 12;
    int64_t played = 0;
    for (; (played < least || test_clock() < end) && !test_failed(); played++)
        one(test_seed() + (uint64_t)played);
    printf("      %" PRId64 " episodes, the last with LULL_TEST_SEED=%" PRIu64 "\n", played,
           test_seed() + (uint64_t)played - 1);
}

static void play_twice(uint64_t seed)
{
    uint64_t history = play(seed, true);
    CHECK(play(seed, true) == history);
}

static void play_on_threads(uint64_t seed)
{
    play(seed, false);
}

static void test_on_one_thread_invariants_hold_and_a_seed_replays(void)
{
    play_episodes(play_twice, 0.1);
}

static void test_on_many_threads_invariants_hold(void)
{
    play_episodes(play_on_threads, 0.9);
}

TEST_MAIN(TEST(test_on_one_thread_invariants_hold_and_a_seed_replays),
          TEST(test_on_many_threads_invariants_hold))
