#include "loop.h"
#include "tasks.h"

#include <stdlib.h>

static int call_body(void *body)
{
    ((callback *)body)();
    return 0;
}

static int call_body_on_a_worker(void *body)
{
    lull_task task;
    must(lull_spawn_with(&(lull_task_options){.parallel = true}, &task, call_body, body));
    return lull_join(task, NULL);
}

void run_with(lull_run_options options, callback *body)
{
    const char *workers = getenv("BENCH_WORKERS");
    if (workers)
        options.workers = (int)strtol(workers, NULL, 10);
    must(lull_run_with(&options, workers ? call_body_on_a_worker : call_body, (void *)body));
}

void run_in_task(callback *body)
{
    run_with((lull_run_options){0}, body);
}

int main(int argc, char **argv)
{
    const workload *tables[] = {task_workloads,
                                sleep_workloads,
                                timer_workloads,
                                coordination_workloads,
                                worker_workloads,
                                network_workloads,
                                NULL};
    return driver_main(argc, argv, tables);
}
