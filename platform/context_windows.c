/* New contexts on Windows, for any CPU. */
#include "platform/context_windows.h"
#include "platform/context.h"
#include "platform/stack_windows.h"

#include <assert.h>

void *lull__context_frame(lull__stack *stack, size_t skip, void (*entry)(void *), void *arg)
{
    char *base = stack->low + stack->size;
    char *limit = *lull__stack_record(stack);
    if (!limit)
        limit = lull__stack_first_limit(stack);
    /* A stack grows only while it is the running one, so the frame must fit what is committed. */
    assert(skip <= LULL__PAGE_SIZE);
    lull__stack_fields *fields = lull__context_registers(base - skip, entry, arg);
    *fields = (lull__stack_fields){.base = base,
                                   .limit = limit,
                                   .deallocation = lull__stack_bottom(stack) - LULL__LAST_RESORT,
                                   .handlers = -1,
                                   .guarantee = LULL__HANDLER_ROOM};
    return fields;
}

/* The search for a handler ends with the task's stack, short of the frame at the start of every
 * thread that calls the process's last filter. Crash reporters and std::terminate hang on that. */
LONG WINAPI lull__context_filter(EXCEPTION_POINTERS *exception)
{
    LONG verdict = UnhandledExceptionFilter(exception);
    if (verdict == EXCEPTION_EXECUTE_HANDLER)
        TerminateProcess(GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
    return verdict;
}
