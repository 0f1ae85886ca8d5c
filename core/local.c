/* Task-local values. A task has few, so they are a list, newest first. */
#include "core/run.h"

typedef struct lull__local_value {
    struct lull__local_value *next;
    const lull_local *key;
    void *value;
} lull__local_value;

static lull__local_value *find(const lull__task *task, const lull_local *key)
{
    lull__local_value *local = task->locals;
    while (local && local->key != key)
        local = local->next;
    return local;
}

static void destroy(const lull_local *key, void *value)
{
    if (value && key->destroy)
        key->destroy(value);
}

int lull_local_set(const lull_local *key, void *value)
{
    lull__task *task = lull__current();
    if (!key)
        return LULL_INVALID;
    if (!task)
        return LULL_NOT_IN_TASK;
    lull__local_value *local = find(task, key);
    if (local) {
        void *replaced = local->value;
        local->value = value;
        if (replaced != value)
            destroy(key, replaced);
    } else if (value) {
        local = lull__allocate(task->worker->run, sizeof *local);
        if (!local)
            return LULL_NO_MEMORY;
        *local = (lull__local_value){task->locals, key, value};
        task->locals = local;
    }
    return LULL_OK;
}

LULL_NOINLINE void *lull_local_get(const lull_local *key)
{
    lull__task *task = lull__task_of(lull__self_on_entry());
    lull__local_value *local = task ? find(task, key) : NULL;
    return local ? local->value : NULL;
}

static lull__local_value take_newest(lull__run *run, lull__task *task)
{
    lull__local_value local = *task->locals;
    lull__free(run, task->locals);
    task->locals = local.next;
    return local;
}

void lull__locals_destroy(lull__task *task)
{
    while (task->locals) {
        lull__local_value local = take_newest(task->worker->run, task);
        destroy(local.key, local.value);
    }
}

void lull__locals_abandon(lull__run *run, lull__task *task)
{
    while (task->locals)
        take_newest(run, task);
}
