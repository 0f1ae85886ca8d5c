/* The shape of a task's stack on Windows, where the kernel grows it just as it does a thread's.
 *
 *     record       64 bytes, at low + size
 *     usable       `size` bytes: committed pages, then PAGE_GUARD pages, then reserved ones
 *     last resort  the upper half of the guard, where an overflow is raised and handled
 *     barrier      the lower half, which is never committed
 *
 * The kernel knows the running stack by the thread's information block, so a switch replaces those
 * fields. StackLimit, the lowest committed address, must be exact: stack probes skip the pages
 * above it, and exception handling refuses frames below it. It falls as the stack grows and
 * outlives a task, so each switch away copies it to the record. A switch tells a task's stack from
 * a thread's, which has no record, by a StackBase that is not on a page boundary.
 */
#ifndef LULL_PLATFORM_STACK_WINDOWS_H
#define LULL_PLATFORM_STACK_WINDOWS_H

#include "platform/system_windows.h"

enum {
    LULL__PAGE_SIZE = 4096,
    LULL__RECORD_SIZE = 64,
    LULL__FIRST_COMMIT = 2 * LULL__PAGE_SIZE, /* with the record */
    LULL__LAST_RESORT = LULL__GUARD_SIZE / 2,
    LULL__HANDLER_ROOM = 4 * LULL__PAGE_SIZE /* what the kernel leaves to an overflow's handlers */
};

/* The record: StackLimit, or NULL if it is as the stack was mapped. So mapping touches no page. */
static inline char **lull__stack_record(const lull__stack *stack)
{
    return (char **)(stack->low + stack->size);
}

/* The page boundaries that `low` and `low + size` lie just under. */
static inline char *lull__stack_bottom(const lull__stack *stack)
{
    return stack->low + LULL__RECORD_SIZE;
}

static inline char *lull__stack_top(const lull__stack *stack)
{
    return lull__stack_bottom(stack) + stack->size;
}

static inline char *lull__stack_first_limit(const lull__stack *stack)
{
    return lull__stack_top(stack) - LULL__FIRST_COMMIT;
}

#endif
