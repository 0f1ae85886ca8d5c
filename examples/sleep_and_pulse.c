/* A long sleep holds up no other task, and needs no second process or thread.
 *
 * usage: sleep_and_pulse [--parallel] [--timeline FILE]
 *
 * With --parallel the pulse runs on the workers, and may move from one to another between pulses.
 */
#include "system.h"

#include <lull.h>
#include <stdio.h>
#include <string.h>

typedef struct demo {
    bool parallel;
    lull_time start;
} demo;

static void say(const demo *self, const char *what, int number)
{
    char thread[32] = "";
    if (self->parallel)
        snprintf(thread, sizeof thread, "  thread %llu", system_thread_id());
    printf("%.3f s  process %llu%s  %s %d\n", (double)(lull_now().ns - self->start.ns) / 1e9,
           system_process_id(), thread, what, number);
    fflush(stdout);
}

static int pulse(void *arg)
{
    /* Counting from one reading keeps the pulses from drifting. */
    lull_time first = lull_now();
    for (int i = 0; i < 6; i++) {
        int status = i ? lull_sleep_until(lull_time_add(first, i * LULL_MS(500))) : LULL_OK;
        if (status != LULL_OK)
            return status;
        say(arg, "pulse", i + 1);
    }
    return 0;
}

static int sleep_then_sum(void *arg)
{
    const demo *self = arg;
    int sum = 0, status = lull_sleep_until(lull_time_add(self->start, LULL_SECONDS(2)));
    if (status != LULL_OK)
        return status;
    for (int i = 1; i <= 10000; i++)
        sum += i;
    return sum;
}

static int pulse_and_sum(lull_group *group, void *arg)
{
    demo *self = arg;
    lull_task_options options = {
        .name = "pulse", .parallel = self->parallel, .migrate = self->parallel};
    self->start = lull_now();
    int status = lull_group_spawn_with(group, &options, NULL, pulse, self);
    if (status != LULL_OK)
        return status;

    /* In a task this is a plain call, so the pulse goes on while it sleeps. */
    int sum = lull_block_on(sleep_then_sum, self);
    if (sum < 0)
        return sum;
    say(self, "sum", sum);
    return 0;
}

static int start(void *arg)
{
    return lull_scope(pulse_and_sum, arg);
}

int main(int argc, char **argv)
{
    demo self = {0};
    lull_run_options options = {0};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--parallel") == 0) {
            self.parallel = true;
        } else if (strcmp(argv[i], "--timeline") == 0 && i + 1 < argc) {
            options.timeline = argv[++i];
        } else {
            fprintf(stderr, "usage: sleep_and_pulse [--parallel] [--timeline FILE]\n");
            return 2;
        }
    }
    int status = lull_run_with(&options, start, &self);
    if (status != LULL_OK)
        fprintf(stderr, "sleep_and_pulse: %s\n", lull_strerror(status));
    return status != LULL_OK;
}
