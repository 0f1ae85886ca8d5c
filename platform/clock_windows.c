/* The clock and the timers of Windows. Both count in units of 100 ns and stop in a suspend. */
#include "platform/system_windows.h"

enum {
    UNIT = 100,
    HIGH_RESOLUTION = 2 /* CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which older headers lack */
};

typedef void WINAPI read_units_fn(ULONGLONG *units);

/* Stands in for the precise clock on Wine 8, which lacks it. There this counter is the same clock;
 * on Windows it would run on through a suspend. */
static void WINAPI read_performance_counter(ULONGLONG *units)
{
    const int64_t units_per_second = LULL_SECONDS(1) / UNIT;
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    *units = ticks.QuadPart / rate.QuadPart * units_per_second +
             ticks.QuadPart % rate.QuadPart * units_per_second / rate.QuadPart;
}

static read_units_fn *precise_clock(void)
{
    static void *chosen; /* threads that race here all store the same */
    void *fn = lull__load_pointer(&chosen);
    if (LULL_UNLIKELY(!fn)) {
        fn = (void *)lull__find_function(L"kernelbase.dll", "QueryUnbiasedInterruptTimePrecise");
        if (!fn)
            fn = (void *)read_performance_counter;
        lull__store_pointer(&chosen, fn);
    }
    return (read_units_fn *)fn;
}

int64_t lull__clock(void)
{
    ULONGLONG units;
    precise_clock()(&units);
    return (int64_t)units * UNIT;
}

int64_t lull__clock_coarse(void)
{
    ULONGLONG units;
    QueryUnbiasedInterruptTime(&units);
    return (int64_t)units * UNIT;
}

/* Rounded up; 0 if the deadline has passed. */
static int64_t steps_until(int64_t deadline, int64_t step)
{
    int64_t now = lull__clock();
    return deadline > now ? (deadline - now - 1) / step + 1 : 0;
}

DWORD lull__milliseconds_until(int64_t deadline)
{
    int64_t milliseconds = steps_until(deadline, LULL_MS(1));
    return milliseconds < INFINITE ? (DWORD)milliseconds : INFINITE - 1;
}

HANDLE lull__waitable_timer(void)
{
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
    if (!timer && GetLastError() == ERROR_INVALID_PARAMETER) /* before Windows 10 1803 */
        timer = CreateWaitableTimerExW(NULL, NULL, 0, TIMER_ALL_ACCESS);
    return timer;
}

bool lull__waitable_timer_set(HANDLE timer, int64_t deadline)
{
    /* Only a negative time is relative. Any other would be on the wall clock. */
    int64_t units = steps_until(deadline, UNIT);
    LARGE_INTEGER due = {.QuadPart = units ? -units : -1};
    return SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE);
}

void lull__clock_sleep(int64_t deadline)
{
    HANDLE timer = lull__waitable_timer();
    if (timer && lull__waitable_timer_set(timer, deadline))
        WaitForSingleObject(timer, INFINITE);
    else
        Sleep(lull__milliseconds_until(deadline));
    if (timer)
        CloseHandle(timer);
}
