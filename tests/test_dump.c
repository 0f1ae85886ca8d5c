/* The task dump and the slow-task report. */
#include "actors.h"

#include <string.h>

static void test_a_dump_gives_each_live_task_its_state_wait_and_age(void)
{
    lull_event event = new_event();
    lull_task nap = spawn_named("nap", sleeps_an_hour, NULL);
    spawn_named("gone", traces, "a");
    CHECK_OK(lull_sleep(LULL_SECONDS(60)));
    spawn_named("fan", awaits_task, &nap);
    spawn(waits_for_event, &event);
    lull_task doomed = spawn_named("doomed", sleeps_forever, NULL);
    CHECK_OK(lull_sleep(LULL_MS(1050)));
    CHECK_OK(lull_cancel(doomed));
    spawn_named("new", traces, "b");
    CHECK_OK(lull_dump(NULL, NULL));
    CHECK_TEXT(test_log(), "task 'main': running\n"
                           "task 'nap': waiting for a sleep to end for 61.050 s\n"
                           "task 'fan': waiting for task 'nap' for 1.050 s\n"
                           "task 'task-5': waiting for an event for 1.050 s\n"
                           "task 'doomed': ready, cancelled\n"
                           "task 'new': ready\n");
}

static void test_a_dump_measures_real_waits_too(void)
{
    spawn_named("nap", sleeps_an_hour, NULL);
    CHECK_OK(lull_yield());
    CHECK_OK(lull_sleep(LULL_MS(60)));
    CHECK_OK(lull_dump(NULL, NULL));
    CHECK_EQUAL(test_log_count("'nap': waiting"), 1);
    CHECK_EQUAL(test_log_count("for 0.000 s"), 0);
}

static void counts_lines(const char *line, void *count)
{
    CHECK(!strchr(line, '\n'));
    callback_counts(count);
}

static void dumps(void *count)
{
    CHECK_OK(lull_dump(counts_lines, count));
}

static void test_a_callback_may_dump_to_a_hook_of_its_own(void)
{
    lull_timer timer = {0};
    int lines = 0;
    spawn(sleeps_an_hour, NULL);
    CHECK_OK(lull_timer_start(&timer, at(1), dumps, &lines));
    CHECK_OK(lull_sleep(2));
    CHECK_EQUAL(lines, 2);
    CHECK_TEXT(test_log(), "");
}

static void test_a_name_is_copied_and_stays_one_line_of_text(void)
{
    char name[] = "a\nb\x1b%s%n";
    spawn_named(name, sleeps_an_hour, NULL);
    memset(name, 'x', sizeof name - 1);
    CHECK_OK(lull_dump(NULL, NULL));
    CHECK_CONTAINS(test_log(), "task 'a b %s%n': ready\n");
}

static void test_a_long_name_is_cut_between_characters(void)
{
    char name[4001] = "";
    for (size_t i = 0; i + 1 < sizeof name; i++)
        name[i] = "\xC3\xA9"[i % 2];
    lull_task first = spawn_named(name, sleeps_an_hour, NULL);
    spawn_named(name, awaits_task, &first);
    CHECK_OK(lull_yield());
    CHECK_OK(lull_dump(NULL, NULL));
    CHECK_EQUAL(test_log_count("\xA9': waiting"), 2);
    CHECK_EQUAL(test_log_count("\xA9' for 0.000 s"), 1);
}

static int deadlocks(void *unused)
{
    return lull_join(spawn_named("stuck", sleeps_forever, unused), NULL);
}

static void test_a_deadlock_dumps_the_tasks_as_they_were(void)
{
    CHECK_STATUS(test_run_virtual(deadlocks, NULL), LULL_DEADLOCK);
    CHECK_EQUAL(test_log_count("deadlock"), 1);
    CHECK_CONTAINS(test_log(), "task 'main': waiting for task 'stuck' for 0.000 s\n"
                               "task 'stuck': waiting for an endless sleep for 0.000 s\n");
}

static int locks_both(void *pair)
{
    const lull_mutex *mutexes = pair;
    CHECK_OK(lull_mutex_lock(mutexes[0]));
    CHECK_OK(lull_yield());
    return lull_mutex_lock(mutexes[1]);
}

static void test_a_dump_names_who_holds_a_wanted_mutex(void)
{
    lull_mutex ring[3], unwanted;
    CHECK_OK(lull_mutex_new(&ring[0]));
    CHECK_OK(lull_mutex_new(&ring[1]));
    ring[2] = ring[0];
    CHECK_OK(lull_mutex_new(&unwanted));
    CHECK_OK(lull_mutex_lock(unwanted));
    spawn_named("saver", locks_both, &ring[0]);
    spawn_named("loader", locks_both, &ring[1]);
    CHECK_OK(lull_sleep(1));
    CHECK_OK(lull_dump(NULL, NULL));
    CHECK_CONTAINS(test_log(), "task 'saver': holds the mutex that task 'loader' waits for\n"
                               "task 'loader': holds the mutex that task 'saver' waits for\n");
    CHECK_EQUAL(test_log_count("holds"), 2);
}

static int locks(void *mutex)
{
    return lull_mutex_lock(*(lull_mutex *)mutex);
}

/* The holder is handed the mutex, and in the end a newer task has its slot. */
static void test_a_dump_names_a_task_that_ended_with_a_mutex(void)
{
    lull_mutex mutex;
    CHECK_OK(lull_mutex_new(&mutex));
    CHECK_OK(lull_mutex_lock(mutex));
    lull_task holder = spawn_named("careless", locks, &mutex);
    spawn_named("next", locks, &mutex);
    CHECK_OK(lull_yield());
    CHECK_OK(lull_mutex_unlock(mutex));
    CHECK_OK(lull_yield());
    CHECK_OK(lull_dump(NULL, NULL));
    CHECK_CONTAINS(test_log(), "'careless': ended without unlocking the mutex that task 'next'");
    CHECK_OK(join(holder));
    spawn_named("innocent", sleeps_an_hour, NULL);
    CHECK_OK(lull_dump(NULL, NULL));
    CHECK_CONTAINS(test_log(), "'task-2': ended without unlocking the mutex that task 'next'");
}

static int ignores_its_cancellation(void *unused)
{
    while (sleeps_forever(unused) != LULL_OK)
        continue;
    return 0;
}

static int cancels_an_endless_sleeper(void *unused)
{
    CHECK_OK(lull_cancel(spawn_named("deaf", ignores_its_cancellation, unused)));
    CHECK_OK(lull_sleep(HOUR));
    return 0;
}

static void test_an_endless_sleep_is_called_so_in_a_stubborn_task_too(void)
{
    CHECK_STATUS(test_run_virtual(cancels_an_endless_sleeper, NULL), LULL_STUCK);
    CHECK_CONTAINS(test_log(), "task 'deaf': waiting for an endless sleep");
}

static int outwaits_a_failed_member(lull_group *group, void *unused)
{
    static int failure = -5;
    lull_task_options options = {.name = "producer"};
    CHECK_OK(lull_group_spawn_with(group, &options, NULL, returns, &failure));
    return sleeps_forever(unused);
}

static int opens_a_doomed_scope(void *unused)
{
    CHECK_EQUAL(lull_scope(outwaits_a_failed_member, unused), -5);
    return lull_dump(NULL, NULL);
}

static void test_a_dump_names_a_failure_until_its_scope_returns_it(void)
{
    CHECK_STATUS(test_run_virtual(opens_a_doomed_scope, NULL), LULL_DEADLOCK);
    CHECK_EQUAL(test_log_count("task 'producer': failed with -5, which its scope has yet"), 1);
}

static void test_the_log_hook_is_given_its_argument(void)
{
    int lines = 0;
    lull_run_options options = {.log = counts_lines, .log_arg = &lines};
    CHECK_STATUS(test_run_with(&options, deadlocks, NULL), LULL_DEADLOCK);
    CHECK_EQUAL(lines, 3);
}

static int hogs_twice(void *duration)
{
    blocks_the_thread(duration);
    CHECK_OK(lull_yield());
    return blocks_the_thread(duration);
}

static int runs_a_hog(void *options)
{
    lull_task task;
    CHECK_OK(lull_spawn_with(options, &task, hogs_twice, &(lull_duration){LULL_MS(4)}));
    return join(task);
}

static void test_each_slow_turn_is_reported_with_the_name_of_its_task(void)
{
    for (int variant = 0; variant < 4; variant++) {
        lull_run_options options = {.slow_task = LULL_MS(2), .virtual_clock = variant % 2};
        lull_task_options hog = {.name = "hog", .parallel = variant / 2};
        test_log_clear();
        CHECK_OK(test_run_with(&options, runs_a_hog, &hog));
        CHECK_EQUAL(test_log_count("task 'hog' held its thread for"), 2);
    }
}

static void test_short_turns_and_long_waits_are_not_slow(void)
{
    lull_run_options options = {.slow_task = LULL_SECONDS(60), .virtual_clock = true};
    CHECK_OK(test_run_with(&options, runs_a_hog, NULL));
    CHECK_OK(test_run_with(&options, sleeps_an_hour, NULL));
    CHECK_OK(test_run_real(runs_a_hog, NULL));
    CHECK_TEXT(test_log(), "");
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_a_dump_gives_each_live_task_its_state_wait_and_age),
          TEST_IN_REAL_RUN(test_a_dump_measures_real_waits_too),
          TEST_IN_VIRTUAL_RUN(test_a_callback_may_dump_to_a_hook_of_its_own),
          TEST_IN_VIRTUAL_RUN(test_a_name_is_copied_and_stays_one_line_of_text),
          TEST_IN_VIRTUAL_RUN(test_a_long_name_is_cut_between_characters),
          TEST(test_a_deadlock_dumps_the_tasks_as_they_were),
          TEST_IN_VIRTUAL_RUN(test_a_dump_names_who_holds_a_wanted_mutex),
          TEST_IN_VIRTUAL_RUN(test_a_dump_names_a_task_that_ended_with_a_mutex),
          TEST(test_an_endless_sleep_is_called_so_in_a_stubborn_task_too),
          TEST(test_a_dump_names_a_failure_until_its_scope_returns_it),
          TEST(test_the_log_hook_is_given_its_argument),
          TEST(test_each_slow_turn_is_reported_with_the_name_of_its_task),
          TEST(test_short_turns_and_long_waits_are_not_slow))
