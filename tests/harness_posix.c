/* The harness's use of a POSIX system. */
#include "harness_private.h"

#include "harness_emulator.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const char *const emulator[] = {TEST_EMULATOR_WORDS};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void test_lock(void)
{
    pthread_mutex_lock(&lock);
}

void test_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

int test_system_surroundings(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return (emulator[0] ? TEST_EMULATOR : 0) |
           (preloaded && strstr(preloaded, "vgpreload") ? TEST_VALGRIND : 0);
}

struct test_thread {
    pthread_t handle;
    void (*fn)(void *arg);
    void *arg;
};

static void *thread_main(void *arg)
{
    test_thread *thread = arg;
    thread->fn(thread->arg);
    return NULL;
}

test_thread *test_thread_start(void (*fn)(void *arg), void *arg)
{
    test_thread *thread = malloc(sizeof *thread);
    if (!thread)
        abort();
    *thread = (test_thread){.fn = fn, .arg = arg};
    if (!CHECK_EQUAL(pthread_create(&thread->handle, NULL, thread_main, thread), 0))
        abort();
    return thread;
}

void test_thread_join(test_thread *thread)
{
    pthread_join(thread->handle, NULL);
    free(thread);
}

uint64_t test_thread_id(void)
{
    /* pthread_self is declared const, so a direct call could be cached across a migration. */
    pthread_t (*volatile self)(void) = pthread_self;
    return (uint64_t)(uintptr_t)self();
}

void test_thread_sleep(lull_duration duration)
{
    struct timespec left = {(time_t)(duration / LULL_SECONDS(1)),
                            (long)(duration % LULL_SECONDS(1))};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

int64_t test_atomic_load(test_atomic *atomic)
{
    return __atomic_load_n(&atomic->value, __ATOMIC_SEQ_CST);
}

void test_atomic_store(test_atomic *atomic, int64_t value)
{
    __atomic_store_n(&atomic->value, value, __ATOMIC_SEQ_CST);
}

int64_t test_atomic_add(test_atomic *atomic, int64_t amount)
{
    return __atomic_add_fetch(&atomic->value, amount, __ATOMIC_SEQ_CST);
}

int64_t test_atomic_tally(test_atomic *atomic, int64_t amount)
{
    return __atomic_add_fetch(&atomic->value, amount, __ATOMIC_RELAXED);
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return LULL_SECONDS(now.tv_sec) + now.tv_nsec;
}

int64_t test_clock(void)
{
#ifdef CLOCK_UPTIME_RAW /* macOS's CLOCK_MONOTONIC has only microseconds */
    return read_clock(CLOCK_UPTIME_RAW);
#else
    return read_clock(CLOCK_MONOTONIC);
#endif
}

lull_duration test_cpu_time(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

/* Probing needs no free descriptor, unlike a listing. New descriptors take the lowest numbers, so
 * a long gap is the end. */
int test_descriptor_count(void)
{
    int count = 0;
    for (int descriptor = 0, gap = 0; gap < 1024; descriptor++) {
        bool is_open = fcntl(descriptor, F_GETFD) != -1;
        count += is_open;
        gap = is_open ? 0 : gap + 1;
    }
    return count;
}

/* An emulator's figures would be its own. */
static int64_t process_status(const char *field)
{
    FILE *file = emulator[0] ? NULL : fopen("/proc/self/status", "r");
    if (!file)
        return -1;
    int64_t value = -1;
    char line[256];
    while (fgets(line, sizeof line, file))
        if (strncmp(line, field, strlen(field)) == 0)
            value = strtoll(line + strlen(field), NULL, 10);
    (void)fclose(file);
    return value;
}

int test_thread_count(void)
{
    /* TSan starts a thread of its own beside the program's second. */
    return test_under(TEST_TSAN) ? -1 : (int)process_status("Threads:");
}

int64_t test_memory_used(void)
{
    int64_t resident = process_status("VmRSS:");
    int64_t tables = process_status("VmPTE:");
    return resident < 0 || tables < 0 ? -1 : (resident + tables) * 1024;
}

void test_crash_quietly(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static pid_t start_child(const char *name, int output)
{
    const char *words[COUNT_OF(emulator) + 3] = {TEST_EMULATOR_WORDS};
    words[COUNT_OF(emulator) - 1] = test_program;
    words[COUNT_OF(emulator)] = TEST_CHILD_FLAG;
    words[COUNT_OF(emulator) + 1] = name;
    pid_t process = fork();
    if (process == 0) {
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        execvp(words[0], (char *const *)words);
        _exit(127);
    }
    return process;
}

/* Returns whether the output ended in time. */
static bool read_output(test_child *child, int input)
{
    int64_t deadline = test_clock() + LULL_MS(TEST_CHILD_LIMIT_MS);
    size_t size = 0;
    while (test_clock() < deadline) {
        if (poll(&(struct pollfd){.fd = input, .events = POLLIN}, 1, 1000) <= 0)
            continue;
        char excess[512];
        size_t room = sizeof child->output - 1 - size;
        ssize_t count = room ? read(input, child->output + size, room) : read(input, excess, 512);
        if (count == 0)
            return true;
        if (count > 0 && room)
            size += (size_t)count;
    }
    return false;
}

void test_child_run(test_child *child, const char *name)
{
    *child = (test_child){.code = -1};
    int ends[2];
    if (!CHECK_EQUAL(pipe(ends), 0))
        return;
    pid_t process = start_child(name, ends[1]);
    close(ends[1]);
    if (process < 0) {
        CHECK(!"the child could not start");
    } else {
        if (!read_output(child, ends[0])) {
            CHECK(!"the child took too long");
            kill(process, SIGKILL);
        }
        int status = 0;
        while (waitpid(process, &status, 0) < 0 && errno == EINTR)
            continue;
        child->crashed = WIFSIGNALED(status);
        child->code = child->crashed ? WTERMSIG(status) : WEXITSTATUS(status);
    }
    close(ends[0]);
}
