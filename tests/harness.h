/* What every test program shares. A program is a file of cases and one table:
 *
 *     static int sleeps_an_hour(void *arg)
 *     {
 *         CHECK_OK(lull_sleep(LULL_SECONDS(3600)));
 *         return 0;
 *     }
 *
 *     static void test_an_hour_passes(void)
 *     {
 *         CHECK_OK(test_run_virtual(sleeps_an_hour, NULL));
 *     }
 *
 *     TEST_MAIN(TEST(test_an_hour_passes), TEST_IN_VIRTUAL_RUN(test_that_is_a_task))
 *
 * `PROGRAM` runs every case, `PROGRAM NAME...` those named, and `PROGRAM --list` lists them. The
 * exit status is 0, 1 for a failure, or 77 if every case was skipped.
 */
#ifndef LULL_TESTS_HARNESS_H
#define LULL_TESTS_HARNESS_H

#include "lull.h"

#ifdef __cplusplus
extern "C" {
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* ---- Cases ---- */

typedef enum test_kind { TEST_PLAIN, TEST_VIRTUAL, TEST_REAL, TEST_CHILD_ONLY } test_kind;

typedef struct test_case {
    const char *name;
    void (*fn)(void);
    test_kind kind;
} test_case;

/* A case is called on the plain thread, or as the main task of a run that must end in LULL_OK. A
 * TEST_CHILD is no case: only test_child_run calls it. */
// clang-format off
#define TEST(fn) {#fn, fn, TEST_PLAIN}
#define TEST_IN_VIRTUAL_RUN(fn) {#fn, fn, TEST_VIRTUAL}
#define TEST_IN_REAL_RUN(fn) {#fn, fn, TEST_REAL}
#define TEST_CHILD(fn) {#fn, fn, TEST_CHILD_ONLY}
// clang-format on

#define TEST_MAIN(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        static const test_case cases[] = {__VA_ARGS__};                                            \
        return test_main(argc, argv, cases, COUNT_OF(cases));                                      \
    }

int test_main(int argc, char **argv, const test_case *cases, size_t count);

/* Leaves the case, which shows as skipped. `reason` is a literal. */
#define SKIP_IF(condition, reason)                                                                 \
    do {                                                                                           \
        if (condition) {                                                                           \
            test_skip(reason);                                                                     \
            return;                                                                                \
        }                                                                                          \
    } while (0)

void test_skip(const char *reason);

/* ---- Checks ----
 *
 * CUnit's assertions are not thread-safe, and its fatal ones longjmp. These are safe in tasks and
 * on any thread: a failure is printed and recorded, and asserted through CUnit after the case. Each
 * returns whether it held. A check that holds orders no memory, so it hides no race from TSan.
 */

#define TEST_HERE(text) text, __FILE__, __LINE__
#define CHECK(condition) test_check(!!(condition), TEST_HERE(#condition))
#define CHECK_EQUAL(actual, expected)                                                              \
    test_check_between((int64_t)(actual), test_exactly((int64_t)(expected)), TEST_HERE(#actual))
#define CHECK_BETWEEN(actual, low, high)                                                           \
    test_check_between((int64_t)(actual), test_from_to((int64_t)(low), (int64_t)(high)),           \
                       TEST_HERE(#actual))
#define CHECK_AT_LEAST(actual, low) CHECK_BETWEEN(actual, low, INT64_MAX)
#define CHECK_AT_MOST(actual, high) CHECK_BETWEEN(actual, INT64_MIN, high)
#define CHECK_STATUS(actual, expected) test_check_status(actual, expected, TEST_HERE(#actual))
#define CHECK_OK(actual) test_check_status(actual, LULL_OK, TEST_HERE(#actual))
#define CHECK_TEXT(actual, expected) test_check_text(actual, expected, true, TEST_HERE(#actual))
#define CHECK_CONTAINS(actual, part) test_check_text(actual, part, false, TEST_HERE(#actual))

typedef struct test_range {
    int64_t low, high;
} test_range;

test_range test_exactly(int64_t value);
test_range test_from_to(int64_t low, int64_t high);
bool test_check(bool holds, const char *text, const char *file, int line);
bool test_check_between(int64_t actual, test_range range, const char *text, const char *file,
                        int line);
bool test_check_status(int actual, int expected, const char *text, const char *file, int line);
bool test_check_text(const char *actual, const char *expected, bool whole, const char *text,
                     const char *file, int line);

/* Whether a check of this case has failed, so that a long loop can stop. */
bool test_failed(void);

/* ---- Runs ---- */

/* `options`, which may be NULL, with the capturing log and the counting allocator wherever it names
 * none. For lull_open. A case fails if it ends with any such memory held. */
lull_run_options test_options(const lull_run_options *options);

/* lull_run_with on test_options. They return what it does. */
int test_run_with(const lull_run_options *options, lull_task_fn *fn, void *arg);
int test_run_virtual(lull_task_fn *fn, void *arg);
int test_run_real(lull_task_fn *fn, void *arg);

/* The blocks that the counting allocator has handed out in this case, and those not yet back. */
int64_t test_allocations(void);
int64_t test_allocations_held(void);

/* Refuses every allocation after the next `count`. A negative count ends that, as the case does. */
void test_allocations_fail_after(int64_t count);

/* The lines logged in this case, each ending in '\n', and how many of them contain `part`. */
const char *test_log(void);
int test_log_count(const char *part);
void test_log_clear(void);
void test_log_line(const char *line, void *unused);

/* The order of events in this case, a letter for each. CHECK_TRACE also clears it. */
void test_trace(char letter);
const char *test_trace_text(void);
void test_trace_clear(void);
#define CHECK_TRACE(expected) (CHECK_TEXT(test_trace_text(), expected), test_trace_clear())

/* ---- Chance and size ---- */

/* The seed of this process: LULL_TEST_SEED, or else a fresh one. A case that asks prints it. */
uint64_t test_seed(void);

/* Numbers that start from the seed afresh in each case. `bound` is positive. */
uint64_t test_random(void);
uint64_t test_random_below(uint64_t bound);

/* The same from a state of the caller's own, for threads that must each replay. */
uint64_t test_random_from(uint64_t *state);

/* The positive number in the environment variable, or else `usual`. */
int64_t test_count(const char *variable, int64_t usual);

/* ---- Surroundings ---- */

enum {
    TEST_ASAN = 1,
    TEST_TSAN = 2,
    TEST_VALGRIND = 4,
    TEST_EMULATOR = 8, /* qemu-user or Wine */
    TEST_ANY_TOOL = 15,
    TEST_WINDOWS = 16
};

/* Whether the test runs under any of these. */
bool test_under(int surroundings);

/* Whether the library was built on this backend. */
bool test_backend_is(const char *name);

/* ---- Threads ---- */

typedef struct test_thread test_thread;
test_thread *test_thread_start(void (*fn)(void *arg), void *arg);
void test_thread_join(test_thread *thread);
uint64_t test_thread_id(void);

/* Blocks the thread, even in a task, for about this much real time. */
void test_thread_sleep(lull_duration duration);

/* Zero it before use. Only the tally is relaxed; the rest are sequentially consistent. */
typedef struct test_atomic {
#ifdef __cplusplus
    alignas(8) int64_t value;
#else
    _Alignas(8) int64_t value;
#endif
} test_atomic;

int64_t test_atomic_load(test_atomic *atomic);
void test_atomic_store(test_atomic *atomic, int64_t value);
int64_t test_atomic_add(test_atomic *atomic, int64_t amount);   /* returns the sum */
int64_t test_atomic_tally(test_atomic *atomic, int64_t amount); /* returns the sum */

/* ---- The process ---- */

/* Real nanoseconds, read without lull's help. Only differences mean anything. */
int64_t test_clock(void);

/* Keeps the CPU busy for this much real time. */
void test_spin(lull_duration duration);

/* The CPU time of all threads. */
lull_duration test_cpu_time(void);

/* Open descriptors (handles on Windows), threads, and bytes resident or in page tables. Each is -1
 * where it cannot be known. A joined thread may be counted for a moment longer. */
int test_descriptor_count(void);
int test_thread_count(void);
int64_t test_memory_used(void);

/* ---- Child processes ---- */

typedef struct test_child {
    bool crashed;      /* by a signal, an exception or abort */
    int code;          /* the signal or exception if it crashed, and else the exit status */
    char output[8192]; /* the start of its standard output and error */
} test_child;

/* Starts this program afresh to call the TEST_CHILD of that name, and waits for it. If the function
 * returns, the status is 0, or 1 after a failed check. A child that takes a minute is killed, which
 * fails the case. */
void test_child_run(test_child *child, const char *name);

#ifdef __cplusplus
}
#endif

#endif
