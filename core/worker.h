/* A worker is one thread's scheduler. The run's own thread has one, and so has each of the pool's.
 *
 * Functions name the calling thread's worker `self`. A migrating task may resume on another thread,
 * so after any wait take `self` again from `task->worker`.
 */
#ifndef LULL_CORE_WORKER_H
#define LULL_CORE_WORKER_H

#include "backends/backend.h"
#include "core/lock.h"
#include "core/timers.h"
#include "platform/platform.h"

enum { LULL__CACHE_LINE = 64, LULL__DELAYS = 16 };

typedef struct lull__run lull__run;
typedef struct lull__task lull__task;
typedef struct lull__worker lull__worker;

/* Tasks in the order they became ready. `last` means nothing while `first` is NULL. */
typedef struct lull__queue {
    lull__task *first, *last;
} lull__queue;

/* Work for another worker, which calls `fn` between its tasks. It stays in place until then. */
typedef struct lull__message {
    struct lull__message *next;
    void (*fn)(lull__worker *self, struct lull__message *message);
} lull__message;

/* Room for the name of a task that was given none. */
typedef struct lull__label {
    char text[32];
} lull__label;

/* Only the worker writes its counters; any thread reads them. */
typedef struct lull__counters {
    lull__atomic64 switches, timers_fired, polls, lateness_total, lateness_worst;
} lull__counters;

/* What idle.c learns about how to wait. */
typedef struct lull__habits {
    int64_t delays[LULL__DELAYS]; /* how late the kernel's last wake-ups were */
    unsigned delay_count, next_delay, spins;
    int64_t lead;             /* how early to ask for the next one */
    int64_t collected;        /* when timers last fell due */
    unsigned crowded;         /* rounds in a row with another deadline close behind */
    bool flooded;             /* posts come faster than one a round */
    bool company;             /* another thread has given us work since we last idled */
    unsigned lonely, abstain; /* spins for more of it that failed in a row, and chances to skip */
} lull__habits;

/* What a worker of the pool knows of the shared queue. Times are real, and 0 for none. */
typedef struct lull__sharing {
    int64_t deferring;    /* since when it leaves new tasks to a lighter worker */
    int64_t aloof_until;  /* until when it leaves all of them to the others */
    int64_t patrol_until; /* when it will look again unasked; set under the run's idle lock */
    int32_t taken_at_rest;
    int64_t looked;                /* when it last compared its pace with theirs */
    uint32_t all_taken, own_taken; /* how many had been taken then, and how many it took since */
} lull__sharing;

struct lull__worker {
    /* The worker's own, but where a comment says otherwise. */
    lull__task *current;  /* NULL in a callback or the host; others may load it */
    lull__task *previous; /* whose stack the last switch was made on */
    lull__task *round;    /* the tasks still to run before the round, or this part of it, ends */
    lull__queue queue;    /* those for the next round */
    lull__worker *direct; /* this worker, unless queueing a task takes more than appending it */
    lull__exceptions *exceptions;
    lull__run *run;
    unsigned streak; /* calls of the current task that finished at once since it resumed (O5) */
    uint32_t serial; /* the run's */
    bool shared;     /* the run has other threads, so locks are real */
    bool tethered;   /* when `round` is empty, go back to the scheduler and start no other */
    bool supervised; /* every round ends in the scheduler */
    bool virtual_clock;
    bool pooled;       /* one of the pool, not the run's own thread */
    bool away;         /* the host has the thread */
    bool forked;       /* this is a copy in a child process */
    size_t io_waits;   /* things that only a poll of this backend can finish */
    int64_t trim_time; /* the real time at which it is to call lull__trim, or 0 */
    int64_t now;       /* the run's clock has passed this */
    int64_t polled;    /* the real time of the last poll */
    struct {
        int64_t time, repeats;
        int credit;
    } stamps; /* see lull__stamp */
    uint64_t random;
    lull__counters counters;
    lull__atomic residents; /* live tasks that stay on this pooled worker; others may load it */
    int system_error;       /* for lull_system_error in a callback or the host */

    void *context;   /* the scheduler's, on the thread's own stack, while a task runs */
    void *discarded; /* the context of a task that has ended */
    lull__stack thread_stack;
    struct lull__task_stack *spare;        /* of the task that last ended here, or NULL */
    struct lull__stack_class *reservation; /* held for `spare`, even after it is taken */
    lull__task *departed;                  /* a migrating task that has just suspended */
    lull__sharing sharing;

    lull__timers *timers;
    size_t task_alarms; /* how many of the alarms may be those of tasks */
    lull__link due;     /* alarms of this round that have not had their turn */
    lull__backend *backend;
    lull__finished finished;
    lull__habits habits;
    lull__overflow_watch overflow;
    bool watches_overflow;
    lull__label culprit;
    lull__exceptions no_exceptions;
    lull__thread thread;
    lull__worker *next; /* the run's workers, its own first; any thread may load it */

    /* Under the run's idle lock, and meaningful while `asleep`. */
    int64_t own_earliest; /* of its own timers */
    int64_t rests_until;  /* that, or the earliest of the pool's if it keeps those */
    bool rests_on_io;

    /* Written by other threads, so on a cache line of their own. */
    char before_mail[LULL__CACHE_LINE];
    void *woken;         /* a stack of tasks, newest first */
    void *messages;      /* likewise */
    lull__atomic asleep; /* changes under the run's idle lock */
    lull__atomic searching, nudged;
    lull__message nudge;
    char after_mail[LULL__CACHE_LINE];
};

extern LULL_THREAD_LOCAL lull__worker *lull__this_worker;

/* The calling thread's worker, or NULL outside a run. It is never inlined, since a compiler that
 * saw the variable could keep its address across a wait, and the task may be on another thread by
 * then. */
lull__worker *lull__self(void);

/* The same without a call, for a function that is LULL_NOINLINE, before it has waited. */
LULL_INLINE lull__worker *lull__self_on_entry(void)
{
    return lull__this_worker;
}

static inline lull__task *lull__task_of(const lull__worker *self)
{
    return self ? self->current : NULL;
}

/* The calling task, or NULL. */
static inline lull__task *lull__current(void)
{
    return lull__task_of(lull__self());
}

/* Open and close may be called on any thread; enter and leave on the worker's own. */
int lull__worker_open(lull__run *run, lull__worker *worker);
void lull__worker_close(lull__worker *worker);
int lull__worker_enter(lull__worker *self);
void lull__worker_leave(lull__worker *self);

static inline lull__worker *lull__next_worker(lull__worker *worker)
{
    return lull__load_pointer((void **)&worker->next);
}

/* Whether the task is the current one of any worker. */
bool lull__is_running(lull__run *run, const lull__task *task);

/* A run with one thread pays for no lock. */
static inline void lull__acquire(const lull__worker *self, lull__lock *lock)
{
    if (LULL_UNLIKELY(self->shared))
        lull__acquire_always(lock);
}

/* Call it before another thread can touch the run, with no lock held. */
static inline void lull__share(lull__worker *self)
{
    self->shared = true;
}

static inline void lull__count(lull__atomic64 *counter, int64_t amount)
{
    lull__store64(counter, lull__load64(counter) + amount);
}

/* 32 bits that depend only on the run's seed and on the calls so far. */
static inline uint32_t lull__random(lull__worker *self)
{
    self->random = self->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(self->random >> 32);
}

/* ---- Mail: any thread of the run may send it, and a remote ---- */

/* Messages from one thread arrive in the order sent. */
void lull__send(lull__worker *worker, lull__message *message);

/* Hands a woken task to its worker. */
void lull__send_task(lull__worker *worker, lull__task *task);

/* Has the worker come back to its loop, to look at the state of the run, after every round. */
void lull__nudge(lull__worker *worker);

static inline bool lull__has_mail(const lull__worker *self)
{
    return lull__load_pointer(&self->woken) || lull__load_pointer(&self->messages);
}

/* Take what has come, oldest first. */
lull__queue lull__take_woken(lull__worker *self);
lull__message *lull__take_messages(lull__worker *self);
void lull__deliver(lull__worker *self, lull__message *messages);

#endif
