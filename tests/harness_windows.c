/* The harness's use of Windows. */
#include "harness_private.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#include <tlhelp32.h>

enum { STATUS_OF_ABORT = 3 };

static SRWLOCK lock = SRWLOCK_INIT;

void test_lock(void)
{
    AcquireSRWLockExclusive(&lock);
}

void test_unlock(void)
{
    ReleaseSRWLockExclusive(&lock);
}

int test_system_surroundings(void)
{
    bool wine = GetProcAddress(GetModuleHandleA("ntdll.dll"), "wine_get_version") != NULL;
    return TEST_WINDOWS | (wine ? TEST_EMULATOR : 0);
}

struct test_thread {
    HANDLE handle;
    void (*fn)(void *arg);
    void *arg;
};

static DWORD WINAPI thread_main(void *arg)
{
    test_thread *thread = arg;
    thread->fn(thread->arg);
    return 0;
}

test_thread *test_thread_start(void (*fn)(void *arg), void *arg)
{
    test_thread *thread = malloc(sizeof *thread);
    if (!thread)
        abort();
    *thread = (test_thread){.fn = fn, .arg = arg};
    thread->handle = CreateThread(NULL, 0, thread_main, thread, 0, NULL);
    if (!CHECK(thread->handle))
        abort();
    return thread;
}

void test_thread_join(test_thread *thread)
{
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
    free(thread);
}

uint64_t test_thread_id(void)
{
    return GetCurrentThreadId();
}

void test_thread_sleep(lull_duration duration)
{
    Sleep((DWORD)((duration + LULL_MS(1) - 1) / LULL_MS(1)));
}

int64_t test_atomic_load(test_atomic *atomic)
{
    return test_atomic_add(atomic, 0);
}

void test_atomic_store(test_atomic *atomic, int64_t value)
{
    InterlockedExchange64(&atomic->value, value);
}

int64_t test_atomic_add(test_atomic *atomic, int64_t amount)
{
    return InterlockedExchangeAdd64(&atomic->value, amount) + amount;
}

int64_t test_atomic_tally(test_atomic *atomic, int64_t amount)
{
    return test_atomic_add(atomic, amount);
}

int64_t test_clock(void)
{
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return LULL_SECONDS(ticks.QuadPart / rate.QuadPart) +
           LULL_SECONDS(ticks.QuadPart % rate.QuadPart) / rate.QuadPart;
}

static lull_duration duration_of(FILETIME time)
{
    return (lull_duration)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

lull_duration test_cpu_time(void)
{
    FILETIME times[4];
    GetProcessTimes(GetCurrentProcess(), &times[0], &times[1], &times[2], &times[3]);
    return duration_of(times[2]) + duration_of(times[3]);
}

int test_descriptor_count(void)
{
    DWORD count = 0; /* Wine reports none */
    return GetProcessHandleCount(GetCurrentProcess(), &count) && count ? (int)count : -1;
}

int test_thread_count(void)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    if (snapshot == INVALID_HANDLE_VALUE)
        return -1;
    int count = 0;
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    for (BOOL more = Thread32First(snapshot, &entry); more; more = Thread32Next(snapshot, &entry))
        count += entry.th32OwnerProcessID == GetCurrentProcessId();
    CloseHandle(snapshot);
    return count;
}

int64_t test_memory_used(void)
{
    return -1;
}

/* The C runtime's, which leads an uncaught C++ exception to std::terminate. */
static LPTOP_LEVEL_EXCEPTION_FILTER runtime_filter;

/* Ends the process as an unhandled exception would, but before any debugger is offered. */
static LONG WINAPI end_process(EXCEPTION_POINTERS *exception)
{
    if (runtime_filter && runtime_filter(exception) == EXCEPTION_CONTINUE_EXECUTION)
        return EXCEPTION_CONTINUE_EXECUTION;
    TerminateProcess(GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
    return EXCEPTION_EXECUTE_HANDLER;
}

void test_crash_quietly(void)
{
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    runtime_filter = SetUnhandledExceptionFilter(end_process);
}

static HANDLE start_child(const char *name, HANDLE output)
{
    char path[MAX_PATH];
    char command[2 * MAX_PATH];
    GetModuleFileNameA(NULL, path, sizeof path);
    (void)snprintf(command, sizeof command, "\"%s\" " TEST_CHILD_FLAG " %s", path, name);
    STARTUPINFOA startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdOutput = output,
                            .hStdError = output};
    PROCESS_INFORMATION process;
    if (!CreateProcessA(path, command, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &process))
        return NULL;
    CloseHandle(process.hThread);
    return process.hProcess;
}

static void wait_for_child(test_child *child, HANDLE process)
{
    if (WaitForSingleObject(process, TEST_CHILD_LIMIT_MS) != WAIT_OBJECT_0) {
        CHECK(!"the child took too long");
        TerminateProcess(process, 1);
        WaitForSingleObject(process, INFINITE);
    }
    DWORD code = 0;
    GetExitCodeProcess(process, &code);
    CloseHandle(process);
    child->code = (int)code;
    child->crashed = code >= 0x80000000U || code == STATUS_OF_ABORT;
}

/* The output goes to a file, since a pipe cannot be read under a time limit. */
void test_child_run(test_child *child, const char *name)
{
    *child = (test_child){.code = -1};
    char folder[MAX_PATH];
    char path[MAX_PATH];
    GetTempPathA(sizeof folder, folder);
    GetTempFileNameA(folder, "lul", 0, path);
    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
    HANDLE output = CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, &inherited, CREATE_ALWAYS,
                                FILE_FLAG_DELETE_ON_CLOSE, NULL);
    if (!CHECK(output != INVALID_HANDLE_VALUE))
        return;
    HANDLE process = start_child(name, output);
    if (CHECK(process))
        wait_for_child(child, process);
    DWORD size = 0;
    SetFilePointer(output, 0, NULL, FILE_BEGIN);
    ReadFile(output, child->output, sizeof child->output - 1, &size, NULL);
    CloseHandle(output);
}
