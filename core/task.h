/* A task, from its spawn until it has ended and its handle is released. */
#ifndef LULL_CORE_TASK_H
#define LULL_CORE_TASK_H

#include "core/object.h"

/* Shared by a task and the diagnostics that outlive it. */
typedef struct lull__name {
    lull__atomic users;
    char text[];
} lull__name;

typedef union lull__value {
    void *pointer;
    int result;
} lull__value;

/* A task's chores: what has to be done before it can run. */
enum {
    LULL__START = 1,   /* it needs a stack */
    LULL__DISARM = 2,  /* its alarm may still be pending */
    LULL__DELIVER = 4, /* a value goes to the winning case's item */
    LULL__SLEEP = 8,   /* its alarm is success */
    LULL__RAW = 16     /* it works out the outcome of its wait itself */
};

/* What the watchdog of C6 needs to know of a task. */
enum { LULL__TIMED = 1, LULL__STUBBORN = 2, LULL__LOGGED = 4 };

/* Fields are grouped into cache lines by what touches them. They are the task's own, or its
 * worker's, but where a comment says otherwise. */
struct lull__task {
    lull__object object; /* its waiters await the end */
    lull__link age;      /* among the live tasks, oldest first; under the run's lock */
    lull__link member;   /* in `group`; under the run's lock */

    lull__task *next;     /* in a queue, while ready */
    void *context;        /* while suspended; NULL before it starts */
    lull__worker *worker; /* NULL while a new parallel task is on offer */
    int64_t deadline;
    lull_case *winner; /* with `status` and `value`, written by whoever claimed the wait */
    int status;
    lull__atomic wait; /* a lull__wait_mode until the wait is claimed, and otherwise 0 */
    lull__atomic cancelled;
    lull__atomic handover; /* how many of its waker and its worker are done with a migrating task */
    uint8_t chores;
    uint8_t stack_class;
    bool enrolled; /* by `clause`, in its latest wait */
    bool shielded, migrates;
    bool ended, released; /* under the object's lock; once it has ended, `value` is its result */

    lull__value value;
    void *waits_for;      /* a lull__wait_type; other threads load this and the next two */
    void *awaited;        /* the task that it last waited for */
    lull__atomic64 since; /* when its wait began */
    lull_case *clause;    /* for a wait on one object; it lies at the top of the task's stack */
    struct lull__task_stack *stack;
    lull_group *group;
    int64_t id;

    union {
        lull__alarm alarm; /* of its wait; `fn` is NULL */
        struct {
            lull_task_fn *fn;
            void *arg;
        } start;
    };
    lull__name *name; /* NULL if it was given none */
    struct lull__local_value *locals;
    int told_cancelled, told_late; /* how often it was told of each, up to the limit of C6 */
    lull__atomic standing;         /* the flags above; other threads load it */
    int system_error;              /* for lull_system_error */
};

static inline void lull__mark(lull__task *task, int flags, bool on)
{
    int standing = lull__load(&task->standing);
    lull__store(&task->standing, on ? standing | flags : standing & ~flags);
}

static inline void lull__queue_append(lull__queue *queue, lull__task *task)
{
    task->next = NULL;
    if (queue->first)
        queue->last->next = task;
    else
        queue->first = task;
    queue->last = task;
}

static inline void lull__queue_join(lull__queue *queue, lull__queue other)
{
    if (!other.first)
        return;
    if (queue->first)
        queue->last->next = other.first;
    else
        queue->first = other.first;
    queue->last = other.last;
}

static inline bool lull__failed(int result)
{
    return result < 0 && result != LULL_CANCELLED;
}

/* `options`, `group` and `handle` may be NULL. */
int lull__spawn(lull__worker *self, const lull_task_options *options, lull_group *group,
                lull_task *handle, lull_task_fn *fn, void *arg);

/* Gives a task that has not run a stack, and a context that starts it. */
void lull__task_start(lull__worker *self, lull__task *task);

/* The caller holds the run's lock or the task's, and so keeps it from being recycled. */
void lull__task_cancel(lull__worker *self, lull__task *task);

/* lull_cancel, for any thread. */
int lull__cancel(lull__worker *self, lull_task task);

/* May wait, since a destructor may. */
void lull__locals_destroy(lull__task *task);

/* For a task that will never end (C6): calls no destructor. */
void lull__locals_abandon(lull__run *run, lull__task *task);

/* ---- Names ---- */

enum { LULL__LONGEST_NAME = 255 };

/* Returns NULL if there is no memory. Cuts a long name between characters. */
lull__name *lull__name_new(lull__run *run, const char *text);

/* Both accept NULL. */
lull__name *lull__name_keep(lull__name *name);
void lull__name_drop(lull__run *run, lull__name *name);

/* The name, or else "task-ID" written into `label`. Safe in a signal handler. */
const char *lull__name_text(const lull__name *name, int64_t id, lull__label *label);

#define LULL_TASK_NAME(task) lull__name_text((task)->name, (task)->id, &(lull__label){{0}})

#endif
