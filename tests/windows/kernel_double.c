#include "kernel_double.h"

#include <stdlib.h>
#include <string.h>

#define CANCELLED ((LONG)0xC0000120UL)
#define PACKET_IN_USE ((LONG)0xC00000EFUL)

enum { UNIT = 100, HIGH_RESOLUTION = 2 };

static kernel_habits habits;
static kernel_tally tally;
static int64_t awake = LULL_SECONDS(40 * 24 * 3600); /* past the wrap of 31 bits of milliseconds */
static int64_t suspended, suspend_time;

static struct {
    HANDLE handle;
    bool precise;
    int64_t due;
} timer;

static struct {
    HANDLE handle, port;
    enum { IDLE, WAITING, QUEUED } state;
    OVERLAPPED_ENTRY entry;
} packet;

typedef FARPROC WINAPI find_fn(HMODULE, LPCSTR);
typedef BOOL WINAPI wait_fn(HANDLE, OVERLAPPED_ENTRY *, ULONG, ULONG *, DWORD, BOOL);
typedef BOOL WINAPI close_fn(HANDLE);

static find_fn *real_find;
static wait_fn *real_wait;
static close_fn *real_close;

int64_t kernel_now(void)
{
    return awake;
}

static void advance_to(int64_t time)
{
    awake = time > awake ? time : awake;
    if (awake >= suspend_time) {
        suspended += habits.suspend_for;
        suspend_time = INT64_MAX;
    }
    if (packet.state == WAITING && awake >= timer.due) {
        packet.state = QUEUED;
        timer.due = INT64_MAX;
    }
}

static int64_t tick_before(int64_t time)
{
    return time - time % KERNEL_TICK;
}

/* ---- Clocks ---- */

static void WINAPI read_precise(ULONGLONG *units)
{
    advance_to(awake + UNIT);
    *units = awake / UNIT;
}

static BOOL WINAPI read_coarse(ULONGLONG *units)
{
    *units = tick_before(awake) / UNIT;
    return TRUE;
}

static BOOL WINAPI read_counter(LARGE_INTEGER *ticks)
{
    advance_to(awake + UNIT);
    ticks->QuadPart = (awake + suspended) / UNIT;
    return TRUE;
}

static BOOL WINAPI read_counter_rate(LARGE_INTEGER *rate)
{
    rate->QuadPart = LULL_SECONDS(1) / UNIT;
    return TRUE;
}

/* ---- Timers ---- */

static HANDLE WINAPI create_timer(void *attributes, LPCWSTR name, DWORD flags, DWORD access)
{
    const DWORD needed = TIMER_MODIFY_STATE | SYNCHRONIZE;
    CHECK(!attributes && !name && (access & needed) == needed);
    if (flags & HIGH_RESOLUTION && habits.no_high_resolution) {
        SetLastError(ERROR_INVALID_PARAMETER);
        return NULL;
    }
    CHECK(!timer.handle);
    timer.handle = CreateEventW(NULL, FALSE, FALSE, NULL);
    timer.precise = flags & HIGH_RESOLUTION;
    timer.due = INT64_MAX;
    return timer.handle;
}

static BOOL WINAPI set_timer(HANDLE handle, const LARGE_INTEGER *due, LONG period, void *routine,
                             void *arg, BOOL resume)
{
    CHECK(handle == timer.handle);
    CHECK(due->QuadPart < 0); /* any other time is on the wall clock */
    CHECK(!period && !routine && !arg && !resume);
    if (habits.timers_fail)
        return FALSE;
    int64_t units = habits.early_timers ? -due->QuadPart / 2 : -due->QuadPart;
    bool in_reach = units < (INT64_MAX - KERNEL_TICK - awake) / UNIT;
    timer.due = in_reach ? awake + units * UNIT : INT64_MAX;
    if (in_reach && !timer.precise)
        timer.due = tick_before(timer.due) + KERNEL_TICK;
    tally.timers_set++;
    return TRUE;
}

/* ---- Wait completion packets ---- */

static LONG NTAPI create_packet(HANDLE *handle, ACCESS_MASK access, void *attributes)
{
    CHECK(access && !attributes && !packet.handle);
    *handle = packet.handle = CreateEventW(NULL, FALSE, FALSE, NULL);
    packet.state = IDLE;
    tally.packets_open++;
    return 0;
}

static LONG NTAPI associate_packet(HANDLE handle, HANDLE port, HANDLE object, void *key,
                                   void *overlapped, LONG status, ULONG_PTR count,
                                   BOOLEAN *already_signalled)
{
    CHECK(handle == packet.handle && object == timer.handle);
    if (!CHECK_EQUAL(packet.state, IDLE))
        return PACKET_IN_USE;
    packet.port = port;
    packet.entry = (OVERLAPPED_ENTRY){(ULONG_PTR)key, overlapped, (ULONG_PTR)status, (DWORD)count};
    packet.state = WAITING;
    advance_to(awake);
    if (already_signalled)
        *already_signalled = packet.state == QUEUED;
    return 0;
}

static LONG NTAPI cancel_packet(HANDLE handle, BOOLEAN even_if_queued)
{
    CHECK(handle == packet.handle);
    if (packet.state == IDLE)
        return CANCELLED;
    if (habits.cancel_is_pending || (packet.state == QUEUED && !even_if_queued))
        return (LONG)STATUS_PENDING;
    packet.state = IDLE;
    return 0;
}

/* ---- The port ---- */

static void block(DWORD timeout)
{
    int64_t end = INT64_MAX;
    if (timeout != INFINITE)
        end = tick_before(awake + LULL_MS(timeout)) + (habits.early_timeouts ? 0 : KERNEL_TICK);
    if (end <= awake)
        end += KERNEL_TICK;
    if (packet.state == WAITING && timer.due < end)
        end = timer.due;
    if (!CHECK(end != INT64_MAX))
        abort(); /* nothing would ever end this wait */
    tally.blocking_waits++;
    advance_to(end);
    tally.timeouts += packet.state != QUEUED;
}

static BOOL WINAPI wait_on_port(HANDLE port, OVERLAPPED_ENTRY *entries, ULONG capacity,
                                ULONG *count, DWORD timeout, BOOL alertable)
{
    CHECK(!alertable); /* or the host's own procedure calls would run inside lull */
    if (real_wait(port, entries, capacity, count, 0, FALSE))
        return TRUE;
    if (timeout && packet.state != QUEUED)
        block(timeout);
    if (packet.state != QUEUED) {
        SetLastError(WAIT_TIMEOUT);
        return FALSE;
    }
    CHECK(port == packet.port);
    entries[0] = packet.entry;
    *count = 1;
    packet.state = IDLE;
    tally.packets_delivered++;
    return TRUE;
}

/* ---- Putting it in place ---- */

static BOOL WINAPI close_handle(HANDLE handle)
{
    if (handle == timer.handle)
        timer.handle = NULL;
    if (handle == packet.handle) {
        packet.handle = NULL;
        packet.state = IDLE;
        tally.packets_open--;
    }
    return real_close(handle);
}

static FARPROC WINAPI find_function(HMODULE module, LPCSTR name)
{
    static const struct {
        const char *module, *name;
        lull__any_fn *fn;
    } exports[] = {
        {"kernelbase.dll", "QueryUnbiasedInterruptTimePrecise", (lull__any_fn *)read_precise},
        {"ntdll.dll", "NtCreateWaitCompletionPacket", (lull__any_fn *)create_packet},
        {"ntdll.dll", "NtAssociateWaitCompletionPacket", (lull__any_fn *)associate_packet},
        {"ntdll.dll", "NtCancelWaitCompletionPacket", (lull__any_fn *)cancel_packet},
    };
    for (size_t i = 0; i < COUNT_OF(exports); i++) {
        if (module == GetModuleHandleA(exports[i].module) && strcmp(name, exports[i].name) == 0)
            return (FARPROC)exports[i].fn;
    }
    return real_find(module, name);
}

const kernel_tally *kernel_begin(kernel_habits chosen)
{
    if (!real_find) {
        real_find = (find_fn *)REPLACE(GetProcAddress, find_function);
        real_wait = (wait_fn *)REPLACE(GetQueuedCompletionStatusEx, wait_on_port);
        real_close = (close_fn *)REPLACE(CloseHandle, close_handle);
        REPLACE(QueryUnbiasedInterruptTime, read_coarse);
        REPLACE(QueryPerformanceCounter, read_counter);
        REPLACE(QueryPerformanceFrequency, read_counter_rate);
        REPLACE(CreateWaitableTimerExW, create_timer);
        REPLACE(SetWaitableTimer, set_timer);
    }
    habits = chosen;
    tally = (kernel_tally){0};
    suspend_time = habits.suspend_at > 0 ? awake + habits.suspend_at : INT64_MAX;
    return &tally;
}
