/* Task-local values. */
#include "tasks.h"

static void traces_value(void *letter)
{
    traces_its_letter(letter);
}

static const lull_local plain = {NULL};
static const lull_local traced[3] = {{traces_value}, {traces_value}, {traces_value}};

static int keeps_its_own(void *value)
{
    CHECK(lull_local_get(&plain) == NULL);
    CHECK_OK(lull_local_set(&plain, value));
    for (int i = 0; i < 20; i++) {
        CHECK_OK(lull_sleep(i % 2));
        CHECK(lull_local_get(&plain) == value);
    }
    return LULL_OK;
}

static void test_each_task_has_its_own_value_and_inherits_none(void)
{
    CHECK_OK(lull_local_set(&plain, as_pointer(100)));
    for (int round = 0; round < 2; round++) {
        lull_task tasks[8];
        for (int i = 0; i < 8; i++)
            tasks[i] = spawn_with(i % 2 ? &migrating : NULL, keeps_its_own, as_pointer(i + 1));
        for (int i = 0; i < 8; i++)
            CHECK_OK(join(tasks[i]));
    }
    CHECK_EQUAL(as_number(lull_local_get(&plain)), 100);
}

static void test_many_keys_are_told_apart(void)
{
    static lull_local keys[100];
    for (int i = 0; i < 100; i++)
        CHECK_OK(lull_local_set(&keys[i], as_pointer(i)));
    for (int i = 0; i < 100; i++)
        CHECK_EQUAL(as_number(lull_local_get(&keys[i])), i);
}

static void test_a_value_is_destroyed_when_another_replaces_it(void)
{
    CHECK_OK(lull_local_set(traced, as_pointer('a')));
    CHECK_OK(lull_local_set(traced, as_pointer('a')));
    CHECK_TRACE("");
    CHECK_OK(lull_local_set(traced, as_pointer('b')));
    CHECK_TRACE("a");
    CHECK_OK(lull_local_set(traced, NULL));
    CHECK_TRACE("b");
    CHECK(lull_local_get(traced) == NULL);
}

static int sets_three_and_sleeps(void *unused)
{
    for (int i = 0; i < 3; i++)
        CHECK_OK(lull_local_set(&traced[i], as_pointer('a' + i)));
    return sleeps_forever(unused);
}

static void test_values_are_destroyed_newest_first_before_the_task_ends(void)
{
    lull_task task = spawn_with(&parallel, sets_three_and_sleeps, NULL);
    CHECK_OK(lull_cancel(task));
    CHECK_OK(lull_await(task, NULL));
    CHECK_TRACE("cba");
}

static int leaves_a_task_behind(void *unused)
{
    CHECK_OK(lull_local_set(traced, as_pointer('m')));
    return lull_spawn(NULL, sets_three_and_sleeps, unused);
}

static void test_e1_the_end_of_a_run_destroys_every_value(void)
{
    CHECK_OK(test_run_virtual(leaves_a_task_behind, NULL));
    CHECK_TRACE("mcba");
}

static void sleeps_and_sets_another(void *letter)
{
    CHECK_EQUAL(as_number(lull_local_get(&traced[0])), 'a');
    CHECK_OK(lull_sleep(10));
    CHECK_OK(lull_local_set(&traced[1], letter));
}

static int sets_a_busy_value(void *unused)
{
    (void)unused;
    static const lull_local busy = {sleeps_and_sets_another};
    CHECK_OK(lull_local_set(&traced[0], as_pointer('a')));
    return lull_local_set(&busy, as_pointer('b'));
}

static void test_a_destructor_may_wait_and_use_other_values(void)
{
    CHECK_OK(join(spawn(sets_a_busy_value, NULL)));
    CHECK_EQUAL(lull_now().ns, 10);
    CHECK_TRACE("ba");
}

static void has_no_values(void *unused)
{
    (void)unused;
    CHECK_STATUS(lull_local_set(traced, as_pointer('x')), LULL_NOT_IN_TASK);
    CHECK(lull_local_get(&plain) == NULL);
    test_trace('.');
}

static void test_values_need_a_key_and_a_task(void)
{
    CHECK_STATUS(lull_local_set(NULL, as_pointer(1)), LULL_INVALID);
    CHECK(lull_local_get(NULL) == NULL);
    CHECK_OK(lull_local_set(&plain, as_pointer(1)));
    test_thread_join(test_thread_start(has_no_values, NULL));
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, lull_now(), has_no_values, NULL));
    settle();
    CHECK_TRACE("..");
}

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_each_task_has_its_own_value_and_inherits_none),
          TEST_IN_VIRTUAL_RUN(test_many_keys_are_told_apart),
          TEST_IN_VIRTUAL_RUN(test_a_value_is_destroyed_when_another_replaces_it),
          TEST_IN_VIRTUAL_RUN(test_values_are_destroyed_newest_first_before_the_task_ends),
          TEST(test_e1_the_end_of_a_run_destroys_every_value),
          TEST_IN_VIRTUAL_RUN(test_a_destructor_may_wait_and_use_other_values),
          TEST_IN_VIRTUAL_RUN(test_values_need_a_key_and_a_task))
