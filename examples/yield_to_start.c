/* Spawning only queues a task. It starts when its spawner suspends, and a zero sleep is enough. */
#include <lull.h>
#include <stdio.h>

static int helper(void *arg)
{
    (void)arg;
    printf("helper: running\n");
    return 99;
}

static void show_result(const char *when, lull_task task)
{
    int result;
    if (lull_result(task, &result) == LULL_PENDING)
        printf("main: %s, the result is pending\n", when);
    else
        printf("main: %s, the result is %d\n", when, result);
}

static void work_for(lull_duration duration)
{
    lull_time end = lull_after(duration);
    while (lull_now().ns < end.ns)
        continue;
}

static int start(void *arg)
{
    lull_task task;
    int status = lull_spawn(&task, helper, arg);
    if (status != LULL_OK)
        return status;
    show_result("at once", task);
    lull_sleep(0);
    show_result("after a zero-length sleep", task);
    work_for(LULL_MS(10));
    show_result("after CPU-bound work", task);
    return lull_join(task, NULL);
}

int main(void)
{
    int status = lull_run(start, NULL);
    if (status != LULL_OK)
        fprintf(stderr, "yield_to_start: %s\n", lull_strerror(status));
    return status != LULL_OK;
}
