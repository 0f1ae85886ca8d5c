/* Threads and gates on Windows. */
#include "platform/system_windows.h"

#include <process.h>

static unsigned __stdcall thread_main(void *arg)
{
    lull__thread *thread = arg;
    thread->fn(thread->arg);
    return 0;
}

int lull__thread_start(lull__thread *thread, void (*fn)(void *arg), void *arg)
{
    thread->fn = fn;
    thread->arg = arg;
    thread->handle[0] = (HANDLE)_beginthreadex(NULL, 0, thread_main, thread, 0, NULL);
    return thread->handle[0] ? LULL_OK : lull__system_failure(ERROR_NOT_ENOUGH_MEMORY);
}

void lull__thread_join(lull__thread *thread)
{
    WaitForSingleObject(thread->handle[0], INFINITE);
    CloseHandle(thread->handle[0]);
}

void lull__thread_yield(void)
{
    SwitchToThread();
}

int lull__core_count(void)
{
    DWORD_PTR ours = 0;
    DWORD_PTR all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &ours, &all);
    int count = 0;
    for (; ours; ours &= ours - 1)
        count++;
    if (!count) /* a process that spans processor groups has no mask */
        count = (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return count ? count : 1;
}

/* Unlike a kernel semaphore, this cannot fail to open. */
typedef struct gate_state {
    SRWLOCK lock;
    CONDITION_VARIABLE given;
    size_t permits;
} gate_state;

_Static_assert(sizeof(gate_state) <= sizeof(lull__gate), "a gate holds its state");

void lull__gate_open(lull__gate *gate)
{
    gate_state *state = (gate_state *)gate;
    InitializeSRWLock(&state->lock);
    InitializeConditionVariable(&state->given);
    state->permits = 0;
}

void lull__gate_close(lull__gate *gate)
{
    (void)gate; /* neither the lock nor the condition holds a resource */
}

void lull__gate_give(lull__gate *gate)
{
    gate_state *state = (gate_state *)gate;
    AcquireSRWLockExclusive(&state->lock);
    state->permits++;
    WakeConditionVariable(&state->given); /* under the lock, since the taker may free the gate */
    ReleaseSRWLockExclusive(&state->lock);
}

void lull__gate_take(lull__gate *gate)
{
    gate_state *state = (gate_state *)gate;
    AcquireSRWLockExclusive(&state->lock);
    while (!state->permits)
        SleepConditionVariableSRW(&state->given, &state->lock, INFINITE, 0);
    state->permits--;
    ReleaseSRWLockExclusive(&state->lock);
}

int lull__on_fork(void (*fn)(void))
{
    (void)fn; /* Windows has no fork */
    return LULL_OK;
}
