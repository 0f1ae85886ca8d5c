/* C++ in tasks. The runtime keeps one chain of exceptions for each thread, and tasks share it. */
#include "actors.h"

#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>

namespace
{

struct traces_when_destroyed {
    char letter;
    ~traces_when_destroyed()
    {
        test_trace(letter);
    }
};

int throws(void * /*unused*/)
{
    traces_when_destroyed local{'d'};
    CHECK_OK(lull_sleep(1));
    throw std::runtime_error("thrown");
}

int catches_from_deep_down(void * /*unused*/)
{
    try {
        return call_at_depth(32 * 1024, throws);
    } catch (const std::runtime_error &error) {
        CHECK_TEXT(error.what(), "thrown");
        return 7;
    }
}

void test_a_task_throws_and_catches()
{
    CHECK_EQUAL(catches_from_deep_down(nullptr), 7);
    CHECK_EQUAL(join(spawn(catches_from_deep_down, nullptr)), 7);
    CHECK_TRACE("dd");
}

int sleeps_in_a_handler(void *arg)
{
    const sleeper &plan = *static_cast<sleeper *>(arg);
    const std::string text(100, plan.letter);
    CHECK(!std::current_exception());
    try {
        try {
            throw std::runtime_error(text);
        } catch (const std::runtime_error &error) {
            CHECK_OK(lull_sleep(plan.duration));
            CHECK_TEXT(error.what(), text.c_str());
            throw;
        }
    } catch (const std::runtime_error &error) {
        CHECK_OK(lull_yield());
        test_trace(error.what()[0]);
    }
    CHECK(!std::current_exception());
    return LULL_OK;
}

/* The handlers end in another order than the reverse of the one they began in. */
void test_tasks_throw_while_others_are_suspended_in_handlers()
{
    sleeper plans[] = {{'a', 0, 0}, {'b', 0, 0}, {'d', 2, 0}, {'c', 1, 0}, {'e', 3, 0}};
    for (sleeper &plan : plans)
        spawn(sleeps_in_a_handler, &plan);
    CHECK_OK(lull_sleep(4));
    CHECK(!std::current_exception());
    CHECK_TRACE("abcde");
}

struct sleeps_when_destroyed {
    ~sleeps_when_destroyed()
    {
        CHECK_OK(lull_sleep(2));
        CHECK_EQUAL(std::uncaught_exceptions(), 1);
    }
};

int sleeps_while_unwinding(void * /*unused*/)
{
    try {
        sleeps_when_destroyed local;
        throw 7;
    } catch (int thrown) {
        return thrown;
    }
}

void test_a_task_that_waits_while_unwinding_keeps_its_own_count()
{
    lull_task first = spawn(sleeps_while_unwinding, nullptr);
    lull_task second = spawn(sleeps_while_unwinding, nullptr);
    CHECK_OK(lull_sleep(1));
    CHECK_EQUAL(std::uncaught_exceptions(), 0);
    CHECK_EQUAL(join(first), 7);
    CHECK_EQUAL(join(second), 7);
}

void test_a_run_inside_a_handler_leaves_its_exception_alone()
{
    try {
        throw 7;
    } catch (int) {
        sleeper plan = {'a', 1, 0};
        CHECK_OK(test_run_virtual(sleeps_in_a_handler, &plan));
        try {
            throw;
        } catch (int thrown) {
            CHECK_EQUAL(thrown, 7);
        }
    }
}

void test_migrating_tasks_take_their_exceptions_along()
{
    sleeper plans[8];
    lull_task tasks[COUNT_OF(plans)];
    lull_task_options options{};
    options.parallel = options.migrate = true;
    for (size_t i = 0; i < COUNT_OF(plans); i++) {
        plans[i] = {static_cast<char>('a' + i), static_cast<lull_duration>(i % 2), 0};
        CHECK_OK(lull_spawn_with(&options, &tasks[i], sleeps_in_a_handler, &plans[i]));
    }
    for (lull_task task : tasks)
        CHECK_OK(join(task));
}

void child_lets_an_exception_escape()
{
    std::set_terminate([] { std::_Exit(42); });
    try {
        test_run_virtual(throws, nullptr);
    } catch (const std::runtime_error &) {
        CHECK(!"the exception left its task");
    }
}

void test_an_exception_that_leaves_its_task_ends_the_process()
{
    test_child child;
    test_child_run(&child, "child_lets_an_exception_escape");
    CHECK(child.code == 42 || (test_under(TEST_WINDOWS) && child.crashed));
}

void test_the_macros_of_the_header_work()
{
    CHECK_EQUAL(lull_time_add(LULL_NEVER, -LULL_SECONDS(0.5)).ns, LULL_FOREVER);
}

} // namespace

TEST_MAIN(TEST_IN_VIRTUAL_RUN(test_a_task_throws_and_catches),
          TEST_IN_VIRTUAL_RUN(test_tasks_throw_while_others_are_suspended_in_handlers),
          TEST_IN_VIRTUAL_RUN(test_a_task_that_waits_while_unwinding_keeps_its_own_count),
          TEST(test_a_run_inside_a_handler_leaves_its_exception_alone),
          TEST_IN_VIRTUAL_RUN(test_migrating_tasks_take_their_exceptions_along),
          TEST(test_an_exception_that_leaves_its_task_ends_the_process),
          TEST(test_the_macros_of_the_header_work), TEST_CHILD(child_lets_an_exception_escape))
