/* The harness must be able to fail, or no other test means anything. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

static void fails_each_check(void)
{
    CHECK(1 + 1 == 3);
    CHECK_EQUAL(6 * 7, 41);
    CHECK_AT_LEAST(5, 6);
    CHECK_AT_MOST(5, 4);
    CHECK_OK(LULL_CLOSED);
    CHECK_TEXT("ab", "a");
    CHECK_CONTAINS("ab", "c");
}

static void test_a_failed_check_is_reported(void)
{
    test_child child;
    test_child_run(&child, "fails_each_check");
    CHECK(!child.crashed && child.code == 1);
    const char *reports[] = {"1 + 1 == 3 is false", "6 * 7 is 42, not 41",   "5 is 5, below 6",
                             "5 is 5, above 4",     "LULL_CLOSED is -30006", "should be \"a\"",
                             "should contain \"c\""};
    for (size_t i = 0; i < COUNT_OF(reports); i++)
        CHECK_CONTAINS(child.output, reports[i]);
}

static void *volatile leaked;

static void leaks(void)
{
    leaked = test_options(NULL).allocator.allocate(1, NULL);
}

static void test_a_leak_fails_the_case(void)
{
    test_child child;
    test_child_run(&child, "leaks");
    CHECK_EQUAL(child.code, 1);
    CHECK_CONTAINS(child.output, "test_allocations_held() is 1");
}

static void aborts(void)
{
    (void)fputs("last words", stderr);
    (void)fflush(stderr);
    abort();
}

static void test_a_crash_is_seen(void)
{
    test_child child;
    test_child_run(&child, "aborts");
    CHECK(child.crashed);
    CHECK_CONTAINS(child.output, "last words");
}

static void test_the_log_is_counted_by_line(void)
{
    test_log_line("one one", NULL);
    test_log_line("two", NULL);
    CHECK_EQUAL(test_log_count("one"), 1);
    CHECK_EQUAL(test_log_count("three"), 0);
    CHECK_EQUAL(test_log_count(""), 2);
}

TEST_MAIN(TEST(test_a_failed_check_is_reported), TEST(test_a_leak_fails_the_case),
          TEST(test_a_crash_is_seen), TEST(test_the_log_is_counted_by_line),
          TEST_CHILD(fails_each_check), TEST_CHILD(leaks), TEST_CHILD(aborts))
