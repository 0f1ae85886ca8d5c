#include "actors.h"

#include <ctype.h>

enum { FRAME_SIZE = 1024 };

lull_task spawn(lull_task_fn *fn, void *arg)
{
    lull_task task = {0};
    CHECK_OK(lull_spawn(&task, fn, arg));
    return task;
}

lull_task spawn_named(const char *name, lull_task_fn *fn, void *arg)
{
    lull_task task = {0};
    CHECK_OK(lull_spawn_with(&(lull_task_options){.name = name}, &task, fn, arg));
    return task;
}

int join(lull_task task)
{
    int result = LULL_PENDING;
    CHECK_OK(lull_join(task, &result));
    return result;
}

lull_event new_event(void)
{
    lull_event event = {0};
    CHECK_OK(lull_event_new(&event));
    return event;
}

lull_counters read_counters(void)
{
    lull_counters counters = {0};
    CHECK_OK(lull_counters_read(&counters));
    return counters;
}

bool open_run(const lull_run_options *options)
{
    lull_run_options watched = test_options(options);
    return CHECK_OK(lull_open(&watched));
}

lull_time at(int64_t ns)
{
    return (lull_time){ns};
}

void callback_traces(void *letter)
{
    test_trace(*(const char *)letter);
}

int traces(void *letter)
{
    callback_traces(letter);
    return LULL_OK;
}

int returns(void *result)
{
    return *(const int *)result;
}

int sleeps_an_hour(void *unused)
{
    (void)unused;
    return lull_sleep(HOUR);
}

int sleeps_forever(void *unused)
{
    (void)unused;
    return lull_sleep(LULL_FOREVER);
}

int yields_until_interrupted(void *unused)
{
    (void)unused;
    int status = LULL_OK;
    while (status == LULL_OK)
        status = lull_yield();
    return status;
}

int waits_for_event(void *event)
{
    return lull_event_wait(*(lull_event *)event);
}

int awaits_task(void *task)
{
    return lull_await(*(lull_task *)task, NULL);
}

int sleeps_and_traces(void *plan)
{
    sleeper self = *(const sleeper *)plan;
    int status = lull_sleep(self.duration);
    test_trace((char)(status == LULL_OK ? self.letter : toupper((unsigned char)self.letter)));
    return status == LULL_OK ? self.result : status;
}

int blocks_the_thread(void *duration)
{
    test_thread_sleep(*(const lull_duration *)duration);
    return LULL_OK;
}

void callback_counts(void *count)
{
    ++*(int *)count;
}

static int spawns_nothing(lull_group *group, void *unused)
{
    (void)unused;
    return lull_group_keep_going(group);
}

void check_no_call_can_wait(lull_task unfinished)
{
    lull_event event = new_event();
    lull_time previous = lull_deadline_push(at(0));
    CHECK_STATUS(lull_yield(), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_sleep(HOUR), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_sleep_until(LULL_NEVER), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_event_wait(event), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_await(unfinished, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_join(unfinished, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_scope(spawns_nothing, NULL), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_block_on(traces, "x"), LULL_NOT_IN_TASK);
    CHECK_STATUS(lull_run(traces, "x"), LULL_INVALID);
    CHECK_STATUS(lull_result(unfinished, NULL), LULL_PENDING);
    lull_deadline_pop(previous);
    lull_event_free(event);
}

/* Half of the sleeps are under 50 us, where waking ahead and rounding matter most. */
static int sleeps_at_random(void *count)
{
    for (int i = 0; i < *(const int *)count && !test_failed(); i++) {
        uint64_t longest = (uint64_t)(test_random_below(2) ? LULL_MS(3) : LULL_US(50));
        lull_duration duration = 1 + (lull_duration)test_random_below(longest);
        int64_t start = test_clock();
        lull_time deadline = lull_after(duration);
        CHECK_OK(i % 2 ? lull_sleep(duration) : lull_sleep_until(deadline));
        CHECK_AT_LEAST(lull_now().ns, deadline.ns);
        CHECK_AT_LEAST(test_clock() - start, duration);
    }
    return LULL_OK;
}

typedef struct crowd {
    int tasks, sleeps;
} crowd;

static int spawns_random_sleepers(lull_group *group, void *arg)
{
    crowd *plan = arg;
    for (int i = 0; i < plan->tasks; i++)
        CHECK_OK(lull_group_spawn(group, sleeps_at_random, &plan->sleeps));
    return LULL_OK;
}

void check_random_sleeps(int tasks, int sleeps)
{
    CHECK_OK(lull_scope(spawns_random_sleepers, &(crowd){tasks, sleeps}));
}

/* The call goes through a volatile pointer, so that no compiler can make a loop of it. */
static int descend(size_t frames, lull_task_fn *fn);
static int (*volatile descend_again)(size_t frames, lull_task_fn *fn) = descend;

static int descend(size_t frames, lull_task_fn *fn)
{
    volatile char frame[FRAME_SIZE];
    /* Given constant indexes, clang keeps only the bytes that are touched. */
    for (volatile size_t i = 0; i < FRAME_SIZE; i += 64)
        frame[i] = 0;
    int result = frames > 1 ? descend_again(frames - 1, fn) : fn(NULL);
    return result + frame[0];
}

int call_at_depth(size_t bytes, lull_task_fn *fn)
{
    return descend(bytes / FRAME_SIZE, fn);
}

int recurses_without_end(void *unused)
{
    (void)unused;
    return call_at_depth(SIZE_MAX, sleeps_forever);
}
