/* The timeline. check_timeline.py gives the file to a JSON parser as well. */
#include "actors.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static char written[256 * 1024];

/* Runs `fn`, leaves its timeline in `written`, and returns what the run did. */
static int record(lull_run_options options, lull_task_fn *fn, void *arg)
{
    char path[64];
    (void)snprintf(path, sizeof path, "timeline-%" PRId64 ".json", test_clock());
    options.timeline = path;
    int result = test_run_with(&options, fn, arg);
    size_t size = 0;
    FILE *file = fopen(path, "rb");
    if (CHECK(file)) {
        size = fread(written, 1, sizeof written - 1, file);
        CHECK_EQUAL(fclose(file) || remove(path), 0);
    }
    written[size] = '\0';
    return result;
}

static int count_written(const char *part)
{
    int count = 0;
    for (const char *rest = written; (rest = strstr(rest, part)); rest++)
        count++;
    return count;
}

static int waits_for_a_nap(void *name)
{
    CHECK_OK(lull_sleep(1500));
    return join(spawn_named(name, sleeps_and_traces, &(sleeper){'a', LULL_MS(2), 7}));
}

static void test_each_task_has_a_track_of_its_states(void)
{
    CHECK_EQUAL(record((lull_run_options){.virtual_clock = true}, waits_for_a_nap, "nap"), 7);
    CHECK_CONTAINS(written, "\"tid\":1,\"name\":\"thread_name\",\"args\":{\"name\":\"main\"}");
    CHECK_CONTAINS(written, "\"tid\":2,\"name\":\"thread_name\",\"args\":{\"name\":\"nap\"}");
    CHECK_CONTAINS(written, "\"tid\":1,\"name\":\"waiting\",\"ts\":0.000,\"dur\":1.500");
    CHECK_CONTAINS(written, "\"tid\":2,\"name\":\"waiting\",\"ts\":1.500,\"dur\":2000.000,"
                            "\"args\":{\"for\":\"a sleep to end\"}");
    CHECK_EQUAL(count_written("\"running\""), 5);
    CHECK_EQUAL(count_written("\"ready\""), 5);
    CHECK_EQUAL(count_written("\"waiting\""), 3);
}

static void test_a_hostile_name_stays_text(void)
{
    record((lull_run_options){.virtual_clock = true}, waits_for_a_nap, "\"\\\n\xC3\xA9\xFF\xC3");
    CHECK_CONTAINS(written, "{\"name\":\"\\\"\\\\\\u000a\xC3\xA9\\ufffd\\ufffd\"}");
}

static int runs_many_tasks(void *unused)
{
    (void)unused;
    char name[32];
    for (int i = 0; i < 300; i++) {
        int64_t held = test_allocations_held();
        (void)snprintf(name, sizeof name, "number %d.", i);
        CHECK_OK(join(spawn_named(name, traces, "a")));
        if (i > 50)
            CHECK_AT_MOST(test_allocations_held(), held + 1);
    }
    CHECK_AT_MOST(test_allocations_held(), 50);
    return LULL_OK;
}

static void test_only_the_latest_spans_are_kept(void)
{
    CHECK_OK(record((lull_run_options){.timeline_spans = 20}, runs_many_tasks, NULL));
    CHECK_EQUAL(count_written("\"ph\":\"X\""), 20);
    CHECK_EQUAL(count_written("number 299."), 1);
    CHECK_EQUAL(count_written("number 0."), 0);
}

static int mixes_yields_and_sleeps(void *letter)
{
    for (int i = 0; i < 6; i++) {
        traces(letter);
        CHECK_OK(lull_sleep((*(char *)letter + i) % 3));
    }
    return LULL_OK;
}

static int runs_a_mix(void *unused)
{
    (void)unused;
    spawn(mixes_yields_and_sleeps, "a");
    spawn(mixes_yields_and_sleeps, "b");
    spawn(mixes_yields_and_sleeps, "c");
    return lull_sleep(HOUR);
}

static void test_watching_does_not_change_the_order(void)
{
    for (uint64_t seed = 0; seed < 3; seed++) {
        char unwatched[32];
        lull_run_options options = {.virtual_clock = true, .seed = seed};
        CHECK_OK(test_run_with(&options, runs_a_mix, NULL));
        (void)snprintf(unwatched, sizeof unwatched, "%s", test_trace_text());
        test_trace_clear();
        CHECK_OK(record(options, runs_a_mix, NULL));
        CHECK_TRACE(unwatched);
    }
}

static void test_a_run_that_deadlocks_still_writes_its_timeline(void)
{
    CHECK_STATUS(record((lull_run_options){0}, sleeps_forever, NULL), LULL_DEADLOCK);
    CHECK_EQUAL(count_written("\"waiting\""), 1);
}

static void test_a_bad_path_or_size_fails_before_anything_runs(void)
{
    lull_run_options options = {.timeline = "no-such-folder/timeline.json"};
    CHECK_STATUS(test_run_with(&options, traces, "x"), LULL_SYSTEM_ERROR);
    CHECK_EQUAL(test_log_count(options.timeline), 1);
    options.timeline_spans = SIZE_MAX;
    CHECK_STATUS(test_run_with(&options, traces, "x"), LULL_INVALID);
    CHECK_TRACE("");
}

static int takes_real_turns(void *unused)
{
    (void)unused;
    CHECK_OK(lull_yield());
    CHECK_OK(lull_sleep(LULL_MS(1)));
    return blocks_the_thread(&(lull_duration){LULL_MS(2)});
}

/* check_timeline.py knows these names. */
static int spawns_awkward_names(lull_group *group, void *unused)
{
    const char *names[] = {"\"quoted\"\\", "line\r\nend\x01", "\xE2\x82\xAC\xF0\x9F\x98\xB4",
                           "\xC0\x80\xED\xA0\x80\xF4\x90\x80\x80\xE2\x82"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        lull_task_options options = {.name = names[i], .parallel = i >= 2, .migrate = i == 3};
        CHECK_OK(lull_group_spawn_with(group, &options, NULL, takes_real_turns, unused));
    }
    return LULL_OK;
}

static int runs_awkward_names(void *unused)
{
    return lull_scope(spawns_awkward_names, unused);
}

static void test_tasks_on_every_thread_are_recorded(void)
{
    CHECK_OK(record((lull_run_options){0}, runs_awkward_names, NULL));
    CHECK_EQUAL(count_written("thread_name"), 5);
    CHECK_AT_LEAST(count_written("\"running\""), 2 + 4 * 3);
}

static void child_prints_a_timeline(void)
{
    CHECK_OK(record((lull_run_options){0}, runs_awkward_names, NULL));
    (void)fputs(written, stdout);
}

TEST_MAIN(TEST(test_each_task_has_a_track_of_its_states), TEST(test_a_hostile_name_stays_text),
          TEST(test_only_the_latest_spans_are_kept), TEST(test_watching_does_not_change_the_order),
          TEST(test_a_run_that_deadlocks_still_writes_its_timeline),
          TEST(test_a_bad_path_or_size_fails_before_anything_runs),
          TEST(test_tasks_on_every_thread_are_recorded), TEST_CHILD(child_prints_a_timeline))
