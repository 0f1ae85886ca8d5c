/* The three ways to measure: steady work, work done once, and lateness. */
#include "meter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WARM_UP (10 * MILLISECOND)
#define WINDOW (50 * MILLISECOND)
#define CHECK_PERIOD (200 * MICROSECOND)
#define LATENESS_WINDOW (400 * MILLISECOND)

enum { MOST_SAMPLES = 8192 };

static int64_t began_wall, began_cpu;

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

int64_t wall_time(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t cpu_time(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static void start_clocks(void)
{
    began_wall = wall_time();
    began_cpu = cpu_time();
}

static void report_clocks(int64_t operations)
{
    int64_t wall = wall_time() - began_wall;
    report("cpu", (double)(cpu_time() - began_cpu) / (double)operations);
    report("wall", (double)wall / (double)operations);
}

int64_t meter_countdown = 1;

void warm_up_tasks(long tasks)
{
    meter_countdown = 3 * (int64_t)tasks;
}

/* The stride doubles until reading the clock costs nothing beside the work. */
void meter_check(void)
{
    static int64_t stride = 1, operations, first_check, last_check;
    int64_t now = wall_time();
    operations += stride - meter_countdown;
    if (!first_check)
        first_check = now;
    if (now - last_check < CHECK_PERIOD)
        stride *= 2;
    last_check = now;
    meter_countdown = stride;
    if (!began_wall && now - first_check >= WARM_UP) {
        operations = 0;
        start_clocks();
    } else if (began_wall && now - began_wall >= WINDOW) {
        report_clocks(operations);
        finish();
    }
}

/* Filled, since untouched pages would all be one page of zeros that stays in the cache. */
char *bulk_block(void)
{
    return memset(allocate(workload_size, 1), 'x', (size_t)workload_size);
}

void count_bulk_bytes(size_t bytes)
{
    static size_t uncounted;
    uncounted += bytes;
    count_operations((int64_t)(uncounted / 1024));
    uncounted %= 1024;
}

static int64_t status_bytes(const char *field)
{
    static char line[256]; /* not on the stack of the task being measured */
    int64_t kibibytes = 0;
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        fail("/proc/self/status", "cannot be read");
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, field, strlen(field)) == 0)
            kibibytes = strtol(line + strlen(field), NULL, 10);
    }
    fclose(status);
    return kibibytes * 1024;
}

static int64_t memory_before, page_tables;
static long asleep, most_asleep;

void phase_begin(void)
{
    page_tables = status_bytes("VmPTE:");
    memory_before = status_bytes("VmRSS:") + page_tables;
    start_clocks();
}

void phase_end(void)
{
    report_clocks(workload_size);
    int64_t memory = status_bytes("VmHWM:") + page_tables - memory_before;
    report("memory", (double)memory / (double)(most_asleep ? most_asleep : workload_size));
    finish();
}

void phase_count(void)
{
    static long operations;
    if (++operations == workload_size)
        phase_end();
}

void sleeper_begin(void)
{
    static long started;
    if (++asleep > most_asleep)
        most_asleep = asleep;
    if (++started == workload_size)
        page_tables = status_bytes("VmPTE:");
}

void sleeper_end(void)
{
    asleep--;
}

static int64_t sleep_began;

int64_t lateness_begin(void)
{
    if (!began_wall)
        start_clocks();
    sleep_began = wall_time();
    return workload_size * MICROSECOND;
}

static int compare_samples(const void *left, const void *right)
{
    int64_t first = *(const int64_t *)left, second = *(const int64_t *)right;
    return (first > second) - (first < second);
}

/* Waking early is as wrong as waking late, so a sample is the size of the error. */
void lateness_end(void)
{
    static int64_t samples[MOST_SAMPLES];
    static size_t count, early;
    int64_t now = wall_time();
    int64_t lateness = now - sleep_began - workload_size * MICROSECOND;
    early += lateness < 0;
    samples[count++] = llabs(lateness);
    if (count < MOST_SAMPLES && now - began_wall < LATENESS_WINDOW)
        return;
    report_clocks((int64_t)count);
    qsort(samples, count, sizeof *samples, compare_samples);
    int64_t median = samples[count / 2], p99 = samples[count * 99 / 100];
    report("median", (double)median);
    report("p99", (double)p99);
    report("early", (double)early);
    finish();
}
