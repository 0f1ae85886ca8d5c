/* Probes of the rules on cancellation. */
#include "probes.h"

#include <string.h>

typedef struct victim {
    lull_task_fn *fn;
    lull_channel channel;
} victim;

/* Once the victim waits, offers it an item and cancels it. Returns what the victim does. */
static int start_and_cancel(void *arg)
{
    victim *target = arg;
    lull_task task;
    int item = 7, held = false;
    if (lull_channel_new(&target->channel, sizeof item, 0) != LULL_OK ||
        lull_spawn_with(&(lull_task_options){.name = "victim"}, &task, target->fn, target) !=
            LULL_OK)
        return false;
    lull_yield();
    lull_channel_try_send(target->channel, &item);
    lull_cancel(task);
    return lull_join(task, &held) == LULL_OK ? held : false;
}

static int sleep_a_second(void *arg)
{
    (void)arg;
    return lull_sleep(LULL_SECONDS(1));
}

static int wait_inside_and_outside_a_shield(void *arg)
{
    return sleep_a_second(arg) == LULL_CANCELLED && lull_shield(sleep_a_second, arg) == LULL_OK &&
           lull_now().ns == LULL_SECONDS(1) && lull_yield() == LULL_CANCELLED;
}

bool probe_shield(void)
{
    return holds(true, start_and_cancel, &(victim){.fn = wait_inside_and_outside_a_shield});
}

static int receive_twice(void *arg)
{
    const victim *self = arg;
    int item = 0;
    return lull_channel_receive(self->channel, &item) == LULL_OK && item == 7 &&
           lull_channel_receive(self->channel, &item) == LULL_CANCELLED;
}

bool probe_item_outranks_cancellation(void)
{
    return holds(true, start_and_cancel, &(victim){.fn = receive_twice});
}

static int clean_up_slowly(void *arg)
{
    lull_sleep(LULL_FOREVER);
    return lull_shield(sleep_a_second, arg);
}

static int spawn_a_slow_member(lull_group *group, void *arg)
{
    return lull_group_spawn(group, clean_up_slowly, arg);
}

static int wait_in_a_scope(void *arg)
{
    return lull_scope(spawn_a_slow_member, arg) == LULL_CANCELLED &&
           lull_now().ns == LULL_SECONDS(1);
}

bool probe_scope_waits(void)
{
    return holds(true, start_and_cancel, &(victim){.fn = wait_in_a_scope});
}

static int ignore_cancellation(void *arg)
{
    (void)arg;
    for (int i = 0; i < 1100; i++)
        lull_sleep(LULL_MS(1));
    return lull_now().ns >= LULL_MS(99);
}

static void count_mentions(const char *line, void *count)
{
    *(int *)count += strstr(line, "victim") != NULL;
}

bool probe_ignored_cancellation(void)
{
    int mentions = 0;
    lull_run_options options = {.virtual_clock = true, .log = count_mentions, .log_arg = &mentions};
    return lull_run_with(&options, start_and_cancel, &(victim){.fn = ignore_cancellation}) == 1 &&
           mentions == 1;
}
