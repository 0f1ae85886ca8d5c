/* Reserves and trims the stacks that stack_windows.h describes. */
#include "platform/stack_windows.h"

/* As many as a thread gets. The kernel builds an exception's frame across them. */
enum { GROWTH_GUARD = 3 * LULL__PAGE_SIZE };

static char *start_of(const lull__stack *stack)
{
    return lull__stack_bottom(stack) - LULL__GUARD_SIZE;
}

static char *first_guard_of(const lull__stack *stack)
{
    return lull__stack_first_limit(stack) - GROWTH_GUARD;
}

static bool commit_top(const lull__stack *stack)
{
    return VirtualAlloc(lull__stack_first_limit(stack), LULL__FIRST_COMMIT, MEM_COMMIT,
                        PAGE_READWRITE) &&
           VirtualAlloc(first_guard_of(stack), GROWTH_GUARD, MEM_COMMIT,
                        PAGE_READWRITE | PAGE_GUARD);
}

int lull__stacks_map(lull__stack *stacks, size_t count, size_t size)
{
    size_t stride = LULL__GUARD_SIZE + size;
    char *block = VirtualAlloc(NULL, count * stride, MEM_RESERVE, PAGE_READWRITE);
    if (!block)
        return lull__system_failure(ERROR_NOT_ENOUGH_MEMORY);
    for (size_t i = 0; i < count; i++) {
        char *bottom = block + i * stride + LULL__GUARD_SIZE;
        stacks[i] = (lull__stack){.low = bottom - LULL__RECORD_SIZE, .size = (uint32_t)size};
        if (!commit_top(&stacks[i])) {
            VirtualFree(block, 0, MEM_RELEASE);
            return lull__system_failure(ERROR_COMMITMENT_LIMIT);
        }
    }
    return LULL_OK;
}

void lull__stacks_unmap(lull__stack *stacks, size_t count)
{
    (void)count; /* a block is released whole */
    VirtualFree(start_of(&stacks[0]), 0, MEM_RELEASE);
}

void lull__stacks_warm(lull__stack *const *stacks, size_t count)
{
    /* Windows has no call that faults fresh pages in as a batch. */
    (void)stacks;
    (void)count;
}

/* Makes the stack as it was mapped. It commits nothing, so it cannot run out of memory. */
static void cool(const lull__stack *stack)
{
    char **record = lull__stack_record(stack);
    char *limit = lull__stack_first_limit(stack);
    if (*record && *record != limit) {
        DWORD previous;
        if (!VirtualProtect(first_guard_of(stack), GROWTH_GUARD, PAGE_READWRITE | PAGE_GUARD,
                            &previous))
            return;
        VirtualFree(start_of(stack), first_guard_of(stack) - start_of(stack), MEM_DECOMMIT);
    }
    *record = NULL; /* which it stays, whether the page keeps its bytes or turns to zeros */
    lull__pages_discard(limit, LULL__FIRST_COMMIT);
}

void lull__stacks_cool(lull__stack *const *stacks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cool(stacks[i]);
}
