/* Has a task in each state when it calls stop_here, for test_gdb.py to look at. */
#include "lull.h"

static lull_channel channel;

static void stop_here(void)
{
}

static int sleep_deep_down(int depth)
{
    int marker = 4200 + depth;
    return (depth ? sleep_deep_down(depth - 1) : lull_sleep(LULL_SECONDS(3600))) < marker ? 0 : -1;
}

static int sleeper(void *arg)
{
    (void)arg;
    return sleep_deep_down(2);
}

static int receiver(void *arg)
{
    return lull_channel_receive(channel, arg);
}

static int watcher(void *task)
{
    return lull_await(*(lull_task *)task, NULL);
}

static int start(void *arg)
{
    lull_task asleep, doomed;
    lull_channel_new(&channel, 1, 0);
    lull_spawn_with(&(lull_task_options){.name = "deep sleeper"}, &asleep, sleeper, arg);
    lull_spawn_with(&(lull_task_options){.name = "twin", .parallel = true}, NULL, receiver, arg);
    lull_spawn_with(&(lull_task_options){.name = "twin"}, &doomed, receiver, arg);
    lull_spawn(NULL, watcher, &asleep);
    /* The virtual clock moves only once every task waits, the one on a worker too. */
    lull_sleep(1);
    lull_cancel(doomed);
    lull_spawn_with(&(lull_task_options){.name = "new\nborn"}, NULL, sleeper, arg);
    stop_here();
    return 0;
}

int main(void)
{
    return lull_run_with(&(lull_run_options){.virtual_clock = true}, start, NULL) != LULL_OK;
}
