/* Stacks that grow through guard pages, and exceptions on them. */
#include "probes.h"

#include "platform/context.h"

#include <setjmp.h>

#define KIB ((size_t)1024)
#define OUR_EXCEPTION 0xE0000002UL

/* gcc 12 takes the fixed address in MinGW's NtCurrentTeb for a null array. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Warray-bounds"
#endif

static const NT_TIB *thread_block(void)
{
    return (const NT_TIB *)NtCurrentTeb();
}

/* Goes down until a frame is at or below `end`, and calls `there`, if it is given. */
static LULL_NOINLINE int descend(uintptr_t end, void (*there)(void))
{
    volatile char frame[256];
    frame[0] = 1;
    if ((uintptr_t)frame > end)
        return descend(end, there) + frame[0];
    if (there)
        there();
    return 0;
}

/* ---- One stack, with no scheduler ---- */

static lull__stack stack;
static void *home;

static void enter(void *arg)
{
    void *unused;
    (*(void (**)(void))arg)();
    lull__switch(&unused, home, 0);
}

static void run_on_the_stack(void (*fn)(void))
{
    NT_TIB before = *thread_block();
    lull__switch(&home, lull__context_frame(&stack, 0, enter, (void *)&fn), 0);
    CHECK(thread_block()->StackBase == before.StackBase);
    CHECK(thread_block()->ExceptionList == before.ExceptionList);
    CHECK_AT_MOST((uintptr_t)thread_block()->StackLimit, (uintptr_t)before.StackLimit);
}

static size_t committed(void)
{
    size_t total = 0;
    MEMORY_BASIC_INFORMATION region;
    for (char *at = stack.low; at < stack.low + stack.size;
         at = (char *)region.BaseAddress + region.RegionSize) {
        VirtualQuery(at, &region, sizeof region);
        total += region.State == MEM_COMMIT ? region.RegionSize : 0;
    }
    return total;
}

/* The limit must be exactly where the guard pages end. */
static void check_limit(void)
{
    MEMORY_BASIC_INFORMATION above;
    MEMORY_BASIC_INFORMATION below;
    VirtualQuery(thread_block()->StackBase, &above, sizeof above); /* may itself grow the stack */
    char *limit = thread_block()->StackLimit;
    VirtualQuery(limit, &above, sizeof above);
    VirtualQuery(limit - 1, &below, sizeof below);
    CHECK_EQUAL(above.Protect, PAGE_READWRITE);
    CHECK_EQUAL(below.Protect, PAGE_READWRITE | PAGE_GUARD);
    CHECK(thread_block()->StackBase == stack.low + stack.size);
}

static void use_all_of_it(void)
{
    descend((uintptr_t)stack.low + KIB / 2, NULL);
}

static void use_half_of_it(void)
{
    descend((uintptr_t)stack.low + stack.size / 2, NULL);
}

/* An index that the compiler cannot know, so that it keeps the whole of an array. */
static volatile size_t lowest;

static void use_a_large_frame(void)
{
    volatile char frame[200 * KIB];
    frame[lowest] = 7;
    CHECK_EQUAL(frame[lowest], 7);
}

static void test_a_stack_commits_only_what_it_uses(void)
{
    CHECK_OK(lull__stacks_map(&stack, 1, 1024 * KIB));
    CHECK_BETWEEN(committed(), 1, 20 * KIB);
    run_on_the_stack(use_half_of_it);
    CHECK_BETWEEN(committed(), 512 * KIB, 560 * KIB);
    run_on_the_stack(use_all_of_it);
    CHECK_AT_LEAST(committed(), 1024 * KIB);
    lull__stacks_unmap(&stack, 1);
}

static void test_the_limit_outlives_a_task(void)
{
    CHECK_OK(lull__stacks_map(&stack, 1, 256 * KIB));
    run_on_the_stack(check_limit);
    run_on_the_stack(use_half_of_it);
    run_on_the_stack(check_limit);
    run_on_the_stack(use_a_large_frame);
    run_on_the_stack(check_limit);
    lull__stacks_unmap(&stack, 1);
}

static void test_s2_a_cooled_stack_shrinks_and_grows_again(void)
{
    CHECK_OK(lull__stacks_map(&stack, 1, 256 * KIB));
    size_t at_first = committed();
    lull__stack *cooled = &stack;
    for (int i = 0; i < 3; i++) {
        lull__stacks_cool(&cooled, 1);
        CHECK_EQUAL(committed(), at_first);
        run_on_the_stack(check_limit);
        run_on_the_stack(use_a_large_frame);
        run_on_the_stack(use_all_of_it);
    }
    lull__stacks_unmap(&stack, 1);
}

typedef void *WINAPI allocate_fn(void *, SIZE_T, DWORD, DWORD);
static allocate_fn *real_allocate;
static int allocations_left;
static void *block;

static void *WINAPI allocate_until_refused(void *address, SIZE_T size, DWORD type, DWORD protection)
{
    void *memory = allocations_left-- > 0 ? real_allocate(address, size, type, protection) : NULL;
    if (type == MEM_RESERVE)
        block = memory;
    return memory;
}

static void test_s1_a_refused_commit_leaves_nothing(void)
{
    real_allocate = (allocate_fn *)REPLACE(VirtualAlloc, allocate_until_refused);
    for (int allowed = 0; allowed < 5; allowed++) {
        lull__stack stacks[2];
        allocations_left = allowed;
        CHECK_STATUS(lull__stacks_map(stacks, 2, 64 * KIB), LULL_NO_MEMORY);
        MEMORY_BASIC_INFORMATION region;
        if (block && CHECK(VirtualQuery(block, &region, sizeof region)))
            CHECK_EQUAL(region.State, MEM_FREE);
    }
    REPLACE(VirtualAlloc, real_allocate);
}

/* ---- In tasks ---- */

static jmp_buf jump;

static void jump_back(void)
{
    CHECK_OK(lull_yield());
    longjmp(jump, 1);
}

/* On Windows longjmp unwinds, and checks each frame against the stack's limits. */
static void test_longjmp_unwinds_a_grown_stack(void)
{
    char here;
    if (!setjmp(jump))
        descend((uintptr_t)&here - 100 * KIB, jump_back);
    else
        test_trace('J');
    CHECK_TRACE("J");
}

static void test_a_backtrace_ends_with_the_task(void)
{
    void *frames[32];
    CHECK_OK(lull_yield());
    CHECK_BETWEEN(RtlCaptureStackBackTrace(0, COUNT_OF(frames), frames, NULL), 2, 10);
}

/* ---- Faults, each in a child ---- */

static int recurse_without_end(void *arg)
{
    (void)arg;
    return descend(0, NULL);
}

static int overflow_in_one_frame(void *arg)
{
    (void)arg;
    volatile char frame[1024 * KIB];
    frame[lowest] = 1;
    return frame[lowest];
}

static int raise_ours(void *arg)
{
    (void)arg;
    RaiseException(OUR_EXCEPTION, 0, 0, NULL);
    return 0;
}

static int spawn_and_join(void *arg)
{
    lull_task task;
    CHECK_OK(
        lull_spawn_with(&(lull_task_options){.name = "deep"}, &task, *(lull_task_fn **)arg, NULL));
    return lull_join(task, NULL);
}

static LONG WINAPI report_crash(EXCEPTION_POINTERS *exception)
{
    static const char text[] = "the host's filter\n";
    DWORD written;
    (void)exception;
    WriteFile(GetStdHandle(STD_ERROR_HANDLE), text, sizeof text - 1, &written, NULL);
    return EXCEPTION_EXECUTE_HANDLER;
}

static void crash_in(lull_task_fn *fn, bool no_overflow_handler)
{
    SetUnhandledExceptionFilter(report_crash);
    test_run_with(&(lull_run_options){.no_overflow_handler = no_overflow_handler}, spawn_and_join,
                  (void *)&fn);
}

static void child_recurses(void)
{
    crash_in(recurse_without_end, false);
}

static void child_has_a_huge_frame(void)
{
    crash_in(overflow_in_one_frame, false);
}

static void child_recurses_unwatched(void)
{
    crash_in(recurse_without_end, true);
}

static void child_raises(void)
{
    crash_in(raise_ours, false);
}

static void test_s1_an_overflow_names_its_task(void)
{
    static const char *const children[] = {"child_recurses", "child_has_a_huge_frame"};
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        test_child child;
        test_child_run(&child, children[i]);
        CHECK(child.crashed);
        CHECK_TEXT(child.output, "lull: stack overflow in task 'deep'\n");
    }
}

static void check_reaches_the_host(const char *name, DWORD code)
{
    test_child child;
    test_child_run(&child, name);
    CHECK_EQUAL((DWORD)child.code, code);
    CHECK_TEXT(child.output, "the host's filter\n");
}

static void test_s1_an_unwatched_overflow_is_the_hosts(void)
{
    check_reaches_the_host("child_recurses_unwatched", EXCEPTION_STACK_OVERFLOW);
}

static void test_an_unhandled_exception_reaches_the_hosts_filter(void)
{
    check_reaches_the_host("child_raises", OUR_EXCEPTION);
}

TEST_MAIN(TEST(test_a_stack_commits_only_what_it_uses), TEST(test_the_limit_outlives_a_task),
          TEST(test_s2_a_cooled_stack_shrinks_and_grows_again),
          TEST(test_s1_a_refused_commit_leaves_nothing),
          TEST_IN_VIRTUAL_RUN(test_longjmp_unwinds_a_grown_stack),
          TEST_IN_VIRTUAL_RUN(test_a_backtrace_ends_with_the_task),
          TEST(test_s1_an_overflow_names_its_task),
          TEST(test_s1_an_unwatched_overflow_is_the_hosts),
          TEST(test_an_unhandled_exception_reaches_the_hosts_filter), TEST_CHILD(child_recurses),
          TEST_CHILD(child_has_a_huge_frame), TEST_CHILD(child_recurses_unwatched),
          TEST_CHILD(child_raises))
