/* Probes of the rules on threads, hosts and stacks. */
#include "probes.h"

#include <errno.h>

/* Each thread has an errno of its own. The pointer is volatile so that no answer is reused. */
static const void *address_of_errno(void)
{
    return &errno;
}
static const void *(*volatile this_thread)(void) = address_of_errno;

static const lull_task_options parallel = {.parallel = true};

static int result_of(const lull_task_options *options, lull_task_fn *fn, void *arg)
{
    lull_task task;
    int result = 0, status = lull_spawn_with(options, &task, fn, arg);
    if (status == LULL_OK)
        status = lull_join(task, &result);
    return status == LULL_OK ? result : status;
}

static int runs_on(void *thread)
{
    return this_thread() == *(const void **)thread;
}

static int shares_thread_with_child(void *options)
{
    const void *thread = this_thread();
    return result_of(options, runs_on, &thread);
}

static int ask_on_both_kinds_of_thread(void *arg)
{
    (void)arg;
    return shares_thread_with_child(NULL) == 1 &&
           result_of(&parallel, shares_thread_with_child, NULL) == 1;
}

bool probe_spawn_keeps_thread(void)
{
    return holds(true, ask_on_both_kinds_of_thread, NULL);
}

bool probe_parallel_leaves_thread(void)
{
    lull_task_options options = parallel;
    return lull_run(shares_thread_with_child, &options) == 0;
}

static int fail_if_moved(void *arg)
{
    const void *thread = this_thread();
    (void)arg;
    for (int i = 0; i < 20; i++)
        if (lull_sleep(i % 2) != LULL_OK || this_thread() != thread)
            return -1;
    return 0;
}

static int spawn_parallel_sleepers(lull_group *group, void *arg)
{
    int status = LULL_OK;
    for (int i = 0; status == LULL_OK && i < 8; i++)
        status = lull_group_spawn_with(group, &parallel, NULL, fail_if_moved, arg);
    return status;
}

static int watch_parallel_sleepers(void *arg)
{
    return lull_scope(spawn_parallel_sleepers, arg) == LULL_OK;
}

bool probe_started_task_stays(void)
{
    return holds(true, watch_parallel_sleepers, NULL);
}

enum { ITEMS = 100 };

static int send_numbers(void *arg)
{
    lull_channel channel = *(lull_channel *)arg;
    int status = LULL_OK;
    for (int item = 0; status == LULL_OK && item < ITEMS; item++)
        status = lull_channel_send(channel, &item);
    lull_channel_close(channel);
    return status;
}

static int receive_from_a_worker(void *channel)
{
    int count = 0, item;
    if (lull_channel_new(channel, sizeof item, 4) != LULL_OK ||
        lull_spawn_with(&parallel, NULL, send_numbers, channel) != LULL_OK)
        return false;
    while (lull_channel_receive(*(lull_channel *)channel, &item) == LULL_OK && item == count)
        count++;
    return count == ITEMS;
}

bool probe_channel_between_threads(void)
{
    lull_channel channel;
    return holds(false, receive_from_a_worker, &channel);
}

/* Counts its turns, and negates the count when it is cancelled. */
static int count_turns(void *arg)
{
    int *turns = arg;
    do
        ++*turns;
    while (lull_yield() == LULL_OK);
    *turns = -*turns;
    return 0;
}

bool probe_host_cannot_wait(void)
{
    int turns = 0;
    if (lull_open(NULL) != LULL_OK)
        return false;
    bool held = lull_spawn(NULL, count_turns, &turns) == LULL_OK &&
                lull_sleep(1) == LULL_NOT_IN_TASK && lull_open(NULL) == LULL_INVALID;
    return lull_close() == LULL_OK && held && turns == -1;
}

bool probe_step_is_one_round(void)
{
    int turns = 0;
    if (lull_open(NULL) != LULL_OK)
        return false;
    bool held = lull_spawn(NULL, count_turns, &turns) == LULL_OK;
    for (int step = 1; held && step <= 3; step++)
        held = lull_step(0) == LULL_OK && turns == step;
    return lull_close() == LULL_OK && held;
}

enum { FRAME_KIB = 16 };

/* Too small a stack ends the process here, with the task's name. */
static int descend(int kib)
{
    static int (*volatile deeper)(int) = descend; /* so that the frames are not merged */
    volatile char frame[FRAME_KIB * 1024];
    frame[0] = frame[sizeof frame - 1] = 1;
    return (kib <= FRAME_KIB || deeper(kib - FRAME_KIB)) && frame[0] && frame[sizeof frame - 1];
}

static int use_a_default_stack(void *arg)
{
    (void)arg;
    return descend(192);
}

static int use_both_kinds_of_stack(void *arg)
{
    return descend(6 * 1024) && result_of(NULL, use_a_default_stack, arg) == 1;
}

bool probe_stack_sizes(void)
{
    return holds(true, use_both_kinds_of_stack, NULL);
}
