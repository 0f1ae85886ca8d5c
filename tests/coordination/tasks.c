#include "tasks.h"

const lull_task_options parallel = {.parallel = true};
const lull_task_options migrating = {.parallel = true, .migrate = true};

static int call_body(void *body)
{
    (*(void (**)(void))body)();
    return LULL_OK;
}

void run_body(const lull_run_options *options, void (*body)(void))
{
    CHECK_OK(test_run_with(options, call_body, (void *)&body));
}

void *as_pointer(int number)
{
    return (void *)(intptr_t)number; // NOLINT(performance-no-int-to-ptr): never dereferenced
}

int as_number(const void *pointer)
{
    return (int)(intptr_t)pointer;
}

lull_task spawn_with(const lull_task_options *options, lull_task_fn *fn, void *arg)
{
    lull_task task = {0};
    CHECK_OK(lull_spawn_with(options, &task, fn, arg));
    return task;
}

bool has_ended(lull_task task)
{
    return lull_result(task, NULL) == LULL_OK;
}

void settle(void)
{
    CHECK_OK(lull_sleep(1));
}

lull_time expire(void)
{
    return lull_deadline_push(lull_after(-1));
}

bool block_until(test_atomic *atomic, int64_t value)
{
    int64_t limit = test_clock() + LULL_SECONDS(30);
    while (test_atomic_load(atomic) < value && test_clock() < limit)
        test_thread_sleep(LULL_US(100));
    return CHECK_AT_LEAST(test_atomic_load(atomic), value);
}

int returns_its_number(void *number)
{
    return as_number(number);
}

int traces_its_letter(void *letter)
{
    test_trace((char)as_number(letter));
    return LULL_OK;
}

int runs_errand(void *arg)
{
    errand *own = arg;
    int status = lull_sleep(own->duration);
    own->ended = true;
    return status == LULL_OK ? own->result : status;
}

int is_slow_to_cancel(void *ended)
{
    int status = lull_sleep(LULL_FOREVER);
    CHECK_OK(lull_shield(runs_errand, &(errand){.duration = LULL_SECONDS(1)}));
    *(bool *)ended = true;
    return status;
}
