/* Channels, select, futures, events and locks on one thread. */
#include "tasks.h"

enum { PERMITS = 3 };

lull_channel channel_of_longs(long capacity)
{
    lull_channel channel;
    must(lull_channel_new(&channel, sizeof(long), (size_t)capacity));
    return channel;
}

rally rally_new(void)
{
    return (rally){channel_of_longs(1), channel_of_longs(1)};
}

int rally_answer(void *arg)
{
    rally channels = *(rally *)arg;
    for (long item;;) {
        must(lull_channel_receive(channels.pings, &item));
        must(lull_channel_send(channels.pongs, &item));
    }
}

int rally_serve(void *arg)
{
    rally channels = *(rally *)arg;
    for (long item = 0;; count_operations(1)) {
        must(lull_channel_send(channels.pings, &item));
        must(lull_channel_receive(channels.pongs, &item));
    }
}

int produce(void *arg)
{
    lull_channel channel = *(lull_channel *)arg;
    for (long item = 0;;)
        must(lull_channel_send(channel, &item));
}

int consume(void *arg)
{
    lull_channel channel = *(lull_channel *)arg;
    for (long item;; count_operations(1))
        must(lull_channel_receive(channel, &item));
}

static void round_trips(void)
{
    rally channels = rally_new();
    must(lull_spawn(NULL, rally_answer, &channels));
    rally_serve(&channels);
}

static void channel_buffered(void)
{
    lull_channel channel = channel_of_longs(workload_size);
    must(lull_spawn(NULL, produce, &channel));
    consume(&channel);
}

static lull_channel *inputs, replies;

/* Waiting for each reply makes every select wait. */
static _Noreturn int send_on_each_in_turn(UNUSED void *arg)
{
    for (long item = 0;;) {
        for (long i = 0; i < workload_size; i++) {
            must(lull_channel_send(inputs[i], &item));
            must(lull_channel_receive(replies, &item));
        }
    }
}

static void select_among_channels(void)
{
    long item = 0;
    lull_case *cases = allocate(workload_size, sizeof *cases);
    inputs = allocate(workload_size, sizeof *inputs);
    replies = channel_of_longs(1);
    for (long i = 0; i < workload_size; i++) {
        inputs[i] = channel_of_longs(1);
        cases[i] = lull_on_receive(inputs[i], &item);
    }
    must(lull_spawn(NULL, send_on_each_in_turn, NULL));
    for (size_t chosen;; count_operations(1)) {
        must(lull_select(cases, (size_t)workload_size, &chosen));
        must(lull_channel_send(replies, &item));
    }
}

static _Noreturn int complete_futures(void *arg)
{
    lull_channel requests = *(lull_channel *)arg;
    for (lull_future reply;;) {
        must(lull_channel_receive(requests, &reply));
        must(lull_future_complete(reply, NULL));
    }
}

static void future(void)
{
    lull_channel requests;
    must(lull_channel_new(&requests, sizeof(lull_future), 1));
    must(lull_spawn(NULL, complete_futures, &requests));
    for (lull_future reply;; count_operations(1)) {
        must(lull_future_new(&reply));
        must(lull_channel_send(requests, &reply));
        must(lull_future_wait(reply, NULL));
        lull_future_free(reply);
    }
}

static int wait_for_event(void *arg)
{
    must(lull_event_wait(*(lull_event *)arg));
    return 0;
}

static void event(void)
{
    lull_task *tasks = allocate(workload_size, sizeof *tasks);
    for (lull_event set;; count_operations(workload_size)) {
        must(lull_event_new(&set));
        spawn_all(NULL, tasks, workload_size, wait_for_event, &set);
        must(lull_yield());
        must(lull_event_set(set));
        join_all(tasks, workload_size);
        lull_event_free(set);
    }
}

static lull_mutex mutex;

static void mutex_free(void)
{
    for (must(lull_mutex_new(&mutex));; count_operations(1)) {
        must(lull_mutex_lock(mutex));
        must(lull_mutex_unlock(mutex));
    }
}

static _Noreturn int yield_holding_the_mutex(UNUSED void *arg)
{
    for (;; count_operations(1)) {
        must(lull_mutex_lock(mutex));
        must(lull_yield());
        must(lull_mutex_unlock(mutex));
    }
}

static void mutex_contended(void)
{
    must(lull_mutex_new(&mutex));
    repeat_in_each(yield_holding_the_mutex, NULL);
}

static _Noreturn int yield_holding_a_permit(void *arg)
{
    for (lull_semaphore permits = *(lull_semaphore *)arg;; count_operations(1)) {
        must(lull_semaphore_acquire(permits));
        must(lull_yield());
        must(lull_semaphore_release(permits));
    }
}

static void semaphore(void)
{
    lull_semaphore permits;
    must(lull_semaphore_new(&permits, PERMITS));
    repeat_in_each(yield_holding_a_permit, &permits);
}

static _Noreturn int take_turns(void *arg)
{
    lull_condition changed = *(lull_condition *)arg;
    for (must(lull_mutex_lock(mutex));; count_operations(1)) {
        must(lull_condition_signal(changed));
        must(lull_condition_wait(changed, mutex));
    }
}

static void condition(void)
{
    lull_condition changed;
    must(lull_mutex_new(&mutex));
    must(lull_condition_new(&changed));
    must(lull_spawn(NULL, take_turns, &changed));
    take_turns(&changed);
}

const workload coordination_workloads[] = {
    {"channel", round_trips, run_in_task},
    {"channel_buffered", channel_buffered, run_in_task},
    {"select", select_among_channels, run_in_task},
    {"future", future, run_in_task},
    {"event", event, run_in_task},
    {"mutex_free", mutex_free, run_in_task},
    {"mutex", mutex_contended, run_in_task},
    {"semaphore", semaphore, run_in_task},
    {"condition", condition, run_in_task},
    {NULL, NULL, NULL},
};
