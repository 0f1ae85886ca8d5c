/* Times lull_yield against a yield made of SwitchToFiber and the same first-in, first-out queue. */
#include "lull.h"

#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { YIELDS = 100000, ROUNDS = 25, MOST_TASKS = 1000, STACK_SIZE = 256 * 1024 };

static int task_count;
static lull_time start, end;

/* Times the first task's loop, in which every task yields as often as it does. Its first yield
 * starts the others. */
static void yield_often(int (*yield)(void), bool first)
{
    yield();
    if (first)
        start = lull_now();
    for (int i = YIELDS / task_count; i > 0; i--)
        yield();
    if (first)
        end = lull_now();
}

static int other_task(void *arg)
{
    (void)arg;
    yield_often(lull_yield, false);
    return 0;
}

static int first_task(void *arg)
{
    (void)arg;
    for (int i = 1; i < task_count; i++) {
        if (lull_spawn(NULL, other_task, NULL) != LULL_OK)
            abort();
    }
    yield_often(lull_yield, true);
    return 0;
}

static void run_tasks(void)
{
    if (lull_run(first_task, NULL) != LULL_OK)
        abort();
}

typedef struct fiber {
    void *handle;
    struct fiber *next;
} fiber;

static fiber fibers[MOST_TASKS];
static fiber *running, *head, *tail;

static int yield_fiber(void)
{
    tail->next = running;
    tail = running;
    running = head;
    head = head->next;
    SwitchToFiber(running->handle);
    return 0;
}

static void WINAPI other_fiber(void *arg)
{
    (void)arg;
    for (;;)
        yield_often(yield_fiber, false);
}

static void run_fibers(void)
{
    fibers[0].handle = ConvertThreadToFiber(NULL);
    for (int i = 1; i < task_count; i++) {
        fibers[i].handle = CreateFiberEx(0, STACK_SIZE, 0, other_fiber, NULL);
        if (!fibers[i].handle)
            abort();
        fibers[i - 1].next = &fibers[i];
    }
    running = fibers;
    head = &fibers[1];
    tail = &fibers[task_count - 1];
    yield_often(yield_fiber, true);
    for (int i = 1; i < task_count; i++)
        DeleteFiber(fibers[i].handle);
    ConvertFiberToThread();
}

static void keep_best(void (*run)(void), double *best)
{
    run();
    double each = (double)(end.ns - start.ns) / YIELDS;
    if (*best == 0 || each < *best)
        *best = each;
}

int main(void)
{
    static const int counts[] = {2, 10, 100, MOST_TASKS};
    printf("%8s %12s %12s %8s\n", "tasks", "lull, ns", "fibers, ns", "ratio");
    for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
        double ours = 0;
        double theirs = 0;
        task_count = counts[i];
        for (int round = 0; round < ROUNDS; round++) {
            keep_best(run_tasks, &ours);
            keep_best(run_fibers, &theirs);
        }
        printf("%8d %12.1f %12.1f %8.2f\n", task_count, ours, theirs, theirs / ours);
    }
    return 0;
}
