#include "system.h"

#include <windows.h>

/* CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which older headers lack. */
enum { HIGH_RESOLUTION = 2 };

unsigned long long system_process_id(void)
{
    return GetCurrentProcessId();
}

unsigned long long system_thread_id(void)
{
    return GetCurrentThreadId();
}

/* Sleep() moves in steps of about 15 ms, which is two frames. */
void system_sleep(lull_duration duration)
{
    LARGE_INTEGER due = {.QuadPart = -(duration / 100)};
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    if (!timer)
        return;
    if (SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, INFINITE);
    CloseHandle(timer);
}
