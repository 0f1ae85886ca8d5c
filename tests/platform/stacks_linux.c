/* Linux's stacks on each kind of kernel. Doubles in front of the real calls stand for older ones.
 */
#include "harness.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static long double_process_advise(long number, int process, const void *ranges, size_t count,
                                  int advice, unsigned flags);
static int double_advise(void *start, size_t size, int advice);
static int double_protect(void *start, size_t size, int access);

#define syscall double_process_advise
#define madvise double_advise
#define mprotect double_protect
#include "platform/stack_linux.c" // NOLINT(bugprone-suspicious-include)
#include "platform/stack_posix.c" // NOLINT(bugprone-suspicious-include)
#undef syscall
#undef madvise
#undef mprotect

typedef enum kernel { THIS_KERNEL, NO_BATCHES, HALF_BATCHES, NO_MARKS, FALSE_MARKS } kernel;

static kernel posing_as;
static int mappings_left;

static int refuse(int code)
{
    errno = code;
    return -1;
}

static long double_process_advise(long number, int process, const void *ranges, size_t count,
                                  int advice, unsigned flags)
{
    if (posing_as > HALF_BATCHES || posing_as == NO_BATCHES)
        return refuse(EBADF);
    return syscall(number, process, ranges, posing_as == HALF_BATCHES ? count / 2 : count, advice,
                   flags);
}

static int double_advise(void *start, size_t size, int advice)
{
    if (advice >= POPULATE_READ && posing_as >= NO_MARKS)
        return posing_as == NO_MARKS ? refuse(EINVAL) : 0;
    return madvise(start, size, advice);
}

static int double_protect(void *start, size_t size, int access)
{
    return mappings_left-- > 0 ? mprotect(start, size, access) : refuse(ENOMEM);
}

static sigjmp_buf escape;

static void on_fault(int number)
{
    (void)number;
    siglongjmp(escape, 1); // NOLINT(bugprone-signal-handler,cert-sig30-c)
}

static bool can_write(volatile char *address)
{
    if (sigsetjmp(escape, 1))
        return false;
    *address = 1;
    return true;
}

enum { COUNT = LULL__STACK_BATCH + 3, SIZE = 64 * 1024 };

static lull__stack stacks[COUNT];

static void check_guards(void)
{
    struct sigaction previous;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, &previous);
    for (int i = 0; i < COUNT; i++) {
        CHECK_EQUAL(stacks[i].size, SIZE);
        CHECK(can_write(stacks[i].low) && can_write(stacks[i].low + SIZE - 1));
        CHECK(!can_write(stacks[i].low - 1) && !can_write(stacks[i].low - LULL__GUARD_SIZE));
    }
    sigaction(SIGSEGV, &previous, NULL);
}

static void check_kernel(kernel which)
{
    SKIP_IF(test_under(TEST_VALGRIND), "valgrind counts each fault as an error");
    posing_as = which;
    mappings_left = COUNT;
    if (!CHECK_OK(lull__stacks_map(stacks, COUNT, SIZE)))
        return;
    lull__stack *some[LULL__STACK_BATCH];
    for (int i = 0; i < LULL__STACK_BATCH; i++)
        some[i] = &stacks[i];
    lull__stacks_warm(some, LULL__STACK_BATCH);
    check_guards();

    lull__stacks_cool(some, LULL__STACK_BATCH);
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(stacks[i].low[SIZE - 1], i < LULL__STACK_BATCH ? 0 : 1);
    check_guards();
    lull__stacks_unmap(stacks, COUNT);
}

static void test_guards_hold_on_this_kernel(void)
{
    check_kernel(THIS_KERNEL);
}

static void test_guards_hold_without_batches(void)
{
    check_kernel(NO_BATCHES);
}

static void test_guards_hold_when_a_batch_stops_short(void)
{
    check_kernel(HALF_BATCHES);
}

static void test_guards_hold_without_marks(void)
{
    check_kernel(NO_MARKS);
}

static void test_guards_hold_when_marks_are_only_pretended(void)
{
    check_kernel(FALSE_MARKS);
}

static void test_the_limit_of_mappings_leaves_nothing_behind(void)
{
    SKIP_IF(test_under(TEST_VALGRIND), "valgrind objects to a question about unmapped memory");
    posing_as = NO_MARKS;
    mappings_left = COUNT - 1;
    CHECK_STATUS(lull__stacks_map(stacks, COUNT, SIZE), LULL_NO_MEMORY);
    for (int i = 0; i < COUNT; i++)
        CHECK(mprotect(stacks[i].low, SIZE, PROT_READ) != 0 && errno == ENOMEM);
}

static void test_a_size_that_overflows_is_refused(void)
{
    CHECK_STATUS(lull__stacks_map(stacks, SIZE_MAX / SIZE, SIZE), LULL_NO_MEMORY);
}

static int park(void *arg)
{
    (void)arg;
    return lull_sleep(LULL_SECONDS(1));
}

static int spawn_until_refused(void *spawned)
{
    int status = LULL_OK;
    while (*(int *)spawned < 5000 && (status = lull_spawn(NULL, park, NULL)) == LULL_OK)
        ++*(int *)spawned;
    CHECK_STATUS(status, LULL_NO_MEMORY);
    CHECK_OK(lull_sleep(LULL_SECONDS(2)));
    return lull_spawn(NULL, park, NULL);
}

static void test_spawn_fails_cleanly_at_the_limit_and_recovers(void)
{
    posing_as = NO_MARKS;
    mappings_left = 100;
    int spawned = 0;
    CHECK_OK(test_run_virtual(spawn_until_refused, &spawned));
    CHECK_BETWEEN(spawned, 1, 100);
}

TEST_MAIN(TEST(test_guards_hold_on_this_kernel), TEST(test_guards_hold_without_batches),
          TEST(test_guards_hold_when_a_batch_stops_short), TEST(test_guards_hold_without_marks),
          TEST(test_guards_hold_when_marks_are_only_pretended),
          TEST(test_the_limit_of_mappings_leaves_nothing_behind),
          TEST(test_a_size_that_overflows_is_refused),
          TEST(test_spawn_fails_cleanly_at_the_limit_and_recovers))
