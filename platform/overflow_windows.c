/* Names the task whose stack has overflowed, from a vectored exception handler. */
#include "platform/system_windows.h"

#include <string.h>

typedef struct watch_state {
    struct watch_state *next;
    lull__overflow_fn *culprit;
    DWORD thread;
} watch_state;

_Static_assert(sizeof(watch_state) <= sizeof(lull__overflow_watch), "a watch holds its state");

/* The handler sees the faults of every thread. It finds ours in a list, since with MinGW a
 * thread's first use of a thread-local calls malloc. */
static SRWLOCK lock = SRWLOCK_INIT;
static watch_state *watches;
static void *handler; /* installed while there are watches */

static lull__overflow_fn *culprit_of_this_thread(void)
{
    AcquireSRWLockShared(&lock);
    const watch_state *state = watches;
    while (state && state->thread != GetCurrentThreadId())
        state = state->next;
    lull__overflow_fn *culprit = state ? state->culprit : NULL;
    ReleaseSRWLockShared(&lock);
    return culprit;
}

/* NULL for an exception that cannot be an overflow. */
static const void *address_of(const EXCEPTION_RECORD *record)
{
    if (record->ExceptionCode == EXCEPTION_ACCESS_VIOLATION && record->NumberParameters >= 2)
        return (const void *)record->ExceptionInformation[1];
    if (record->ExceptionCode != EXCEPTION_STACK_OVERFLOW)
        return NULL;
    /* This record need not hold an address. A task's stack ends inside its guard. */
    ULONG_PTR end;
    ULONG_PTR base;
    GetCurrentThreadStackLimits(&end, &base);
    return (const void *)end;
}

/* Little stack is left, and the task may have been holding the lock of stderr. */
static void write_error(const char *text)
{
    DWORD written;
    WriteFile(GetStdHandle(STD_ERROR_HANDLE), text, (DWORD)strlen(text), &written, NULL);
}

static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception)
{
    const void *address = address_of(exception->ExceptionRecord);
    lull__overflow_fn *culprit = address ? culprit_of_this_thread() : NULL;
    const char *name = culprit ? culprit(address) : NULL;
    if (name) {
        write_error("lull: stack overflow in task '");
        write_error(name);
        write_error("'\n");
        RaiseFailFastException(exception->ExceptionRecord, exception->ContextRecord, 0);
    }
    return EXCEPTION_CONTINUE_SEARCH;
}

int lull__overflow_watch_begin(lull__overflow_watch *watch, lull__overflow_fn *culprit)
{
    watch_state *state = (watch_state *)watch;
    AcquireSRWLockExclusive(&lock);
    if (!watches)
        handler = AddVectoredExceptionHandler(TRUE, on_exception);
    bool installed = handler != NULL;
    if (installed) {
        *state = (watch_state){watches, culprit, GetCurrentThreadId()};
        watches = state;
    }
    ReleaseSRWLockExclusive(&lock);
    return installed ? LULL_OK : lull__system_failure(ERROR_NOT_ENOUGH_MEMORY);
}

void lull__overflow_watch_end(lull__overflow_watch *watch)
{
    watch_state *state = (watch_state *)watch;
    AcquireSRWLockExclusive(&lock);
    watch_state **place = &watches;
    while (*place != state)
        place = &(*place)->next;
    *place = state->next;
    void *unused = watches ? NULL : handler;
    ReleaseSRWLockExclusive(&lock);
    if (unused)
        RemoveVectoredExceptionHandler(unused);
}
