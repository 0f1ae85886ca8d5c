/* A driver's command line, output and threads. */
#include "meter.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_RUN_SECONDS = 120 };

long workload_size;

void report(const char *metric, double value)
{
    printf("%s %.3f\n", metric, value);
    fflush(stdout);
}

void finish(void)
{
    _exit(0);
}

void fail(const char *what, const char *why)
{
    fprintf(stderr, "%s: %s\n", what, why);
    _exit(1);
}

long checked(long result, const char *what)
{
    if (result < 0)
        fail(what, strerror(errno));
    return result;
}

void *allocate(long count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    if (!memory)
        fail("calloc", strerror(errno));
    return memory;
}

void pin_thread(int cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    checked(sched_setaffinity(0, sizeof cpus, &cpus), "sched_setaffinity");
}

void start_other_thread(void *(*fn)(void *))
{
    pthread_t thread;
    pin_thread(1); /* a new thread inherits this */
    int error = pthread_create(&thread, NULL, fn, NULL);
    if (error)
        fail("pthread_create", strerror(error));
    pin_thread(0);
}

__attribute__((noinline)) void call_deeply(int depth, callback *fn)
{
    volatile char frame[64];
    frame[0] = 0;
    if (depth > 1)
        call_deeply(depth - 1, fn);
    else
        fn();
    frame[1] = frame[0];
}

static void run_workload(const workload *chosen, const char *size)
{
    char *end;
    workload_size = strtol(size, &end, 10);
    if (end == size || *end || workload_size < 1)
        fail(size, "the size must be a positive number");
    alarm(LONGEST_RUN_SECONDS);
    if (chosen->run)
        chosen->run(chosen->body);
    else
        chosen->body();
    fail(chosen->name, "ended without a result");
}

int driver_main(int argc, char **argv, const workload *const *tables)
{
    if (argc != 1 && argc != 3)
        fail(argv[0], "expected WORKLOAD SIZE, or nothing for a list");
    for (; *tables; tables++) {
        for (const workload *each = *tables; each->name; each++) {
            if (argc == 1)
                puts(each->name);
            else if (strcmp(each->name, argv[1]) == 0)
                run_workload(each, argv[2]);
        }
    }
    if (argc == 3)
        fail(argv[1], "no such workload");
    return 0;
}
