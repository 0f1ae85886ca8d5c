/* The table of cases, the checks, and how both reach CUnit. */
#include "harness_private.h"

#include <CUnit/CUnit.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { FAILURES_KEPT = 16, MESSAGE_SIZE = 1024, STATUS_SKIPPED = 77 };

typedef struct failure {
    const char *text, *file;
    int line;
} failure;

const char *test_program;

static const test_case *table;
static size_t table_size, cases_skipped;
static const char *skip_reason;
static test_atomic checks_made, failure_count;
static failure failures[FAILURES_KEPT];

static bool fail(const char *detail, const char *text, const char *file, int line)
{
    int64_t index = test_atomic_tally(&failure_count, 1) - 1;
    if (index < FAILURES_KEPT) {
        failures[index] = (failure){text, file, line};
        printf("%s:%d: %s %s\n", file, line, text, detail);
        (void)fflush(stdout);
    }
    return false;
}

static bool passes(bool holds)
{
    test_atomic_tally(&checks_made, 1);
    return holds;
}

bool test_check(bool holds, const char *text, const char *file, int line)
{
    return passes(holds) || fail("is false", text, file, line);
}

test_range test_exactly(int64_t value)
{
    return (test_range){value, value};
}

test_range test_from_to(int64_t low, int64_t high)
{
    return (test_range){low, high};
}

bool test_check_between(int64_t actual, test_range range, const char *text, const char *file,
                        int line)
{
    if (passes(range.low <= actual && actual <= range.high))
        return true;
    char detail[128];
    const char *relation = range.low == range.high ? "not" : actual < range.low ? "below" : "above";
    (void)snprintf(detail, sizeof detail, "is %" PRId64 ", %s %" PRId64, actual, relation,
                   actual < range.low ? range.low : range.high);
    return fail(detail, text, file, line);
}

bool test_check_status(int actual, int expected, const char *text, const char *file, int line)
{
    if (passes(actual == expected))
        return true;
    char detail[256];
    (void)snprintf(detail, sizeof detail, "is %d (%s), not %d (%s)", actual, lull_strerror(actual),
                   expected, lull_strerror(expected));
    return fail(detail, text, file, line);
}

bool test_check_text(const char *actual, const char *expected, bool whole, const char *text,
                     const char *file, int line)
{
    if (passes(actual && (whole ? strcmp(actual, expected) == 0 : strstr(actual, expected) != 0)))
        return true;
    char detail[MESSAGE_SIZE];
    (void)snprintf(detail, sizeof detail, "should %s \"%s\", but is \"%s\"",
                   whole ? "be" : "contain", expected, actual ? actual : "(null)");
    return fail(detail, text, file, line);
}

bool test_failed(void)
{
    return test_atomic_tally(&failure_count, 0) > 0;
}

void test_skip(const char *reason)
{
    skip_reason = reason;
}

static const test_case *find_case(const char *name)
{
    for (size_t i = 0; i < table_size; i++)
        if (strcmp(table[i].name, name) == 0)
            return &table[i];
    return NULL;
}

static int call_as_task(void *chosen)
{
    ((const test_case *)chosen)->fn();
    return LULL_OK;
}

static void call_case(const test_case *chosen)
{
    test_atomic_store(&checks_made, 0);
    test_atomic_store(&failure_count, 0);
    skip_reason = NULL;
    test_case_begin();
    lull_run_options options = {.virtual_clock = chosen->kind == TEST_VIRTUAL};
    int run_status = LULL_OK;
    if (chosen->kind == TEST_VIRTUAL || chosen->kind == TEST_REAL)
        run_status = test_run_with(&options, call_as_task, (void *)chosen);
    else
        chosen->fn();
    bool checked_something = test_atomic_load(&checks_made) > 0;
    CHECK(checked_something || skip_reason || chosen->kind == TEST_CHILD_ONLY);
    CHECK_OK(run_status);
    test_case_end();
}

static void run_current_case(void)
{
    const test_case *chosen = find_case(CU_get_current_test()->pName);
    printf("run   %s\n", chosen->name);
    (void)fflush(stdout);
    int64_t start = test_clock();
    call_case(chosen);

    int64_t count = test_atomic_load(&failure_count);
    for (int64_t i = 0; i < count && i < FAILURES_KEPT; i++)
        CU_assertImplementation(CU_FALSE, (unsigned)failures[i].line, failures[i].text,
                                failures[i].file, "", CU_FALSE);
    if (count > 0) {
        printf("%sFAIL  %s: %" PRId64 " checks\n", test_log(), chosen->name, count);
    } else if (skip_reason) {
        cases_skipped++;
        printf("SKIP  %s: %s\n", chosen->name, skip_reason);
    } else {
        CU_PASS("every check held");
        printf("ok    %s (%" PRId64 " ms)\n", chosen->name, (test_clock() - start) / LULL_MS(1));
    }
    (void)fflush(stdout);
}

static bool is_wanted(const test_case *candidate, char **names, int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(candidate->name, names[i]) == 0)
            return true;
    return count == 0 && candidate->kind != TEST_CHILD_ONLY;
}

static int run_cases(char **names, int count)
{
    CU_set_error_action(CUEA_ABORT);
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite(test_program, NULL, NULL);
    for (size_t i = 0; i < table_size; i++)
        if (is_wanted(&table[i], names, count))
            CU_add_test(suite, table[i].name, run_current_case);
    CU_run_all_tests();
    unsigned total = CU_get_number_of_tests_run();
    unsigned failed = CU_get_number_of_tests_failed();
    CU_cleanup_registry();
    printf("%u cases: %u failed, %u skipped\n", total, failed, (unsigned)cases_skipped);
    if (failed > 0)
        return 1;
    return cases_skipped == total ? STATUS_SKIPPED : 0;
}

int test_main(int argc, char **argv, const test_case *cases, size_t count)
{
    test_program = argv[0];
    table = cases;
    table_size = count;
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < count; i++)
            if (is_wanted(&cases[i], NULL, 0))
                puts(cases[i].name);
        return 0;
    }
    bool as_child = argc == 3 && strcmp(argv[1], TEST_CHILD_FLAG) == 0;
    for (int i = as_child ? 2 : 1; i < argc; i++) {
        if (!find_case(argv[i])) {
            (void)fprintf(stderr, "%s: no case is named '%s'; try --list\n", argv[0], argv[i]);
            return 2;
        }
    }
    if (!as_child)
        return run_cases(argv + 1, argc - 1);
    test_crash_quietly();
    call_case(find_case(argv[2]));
    return test_failed();
}
