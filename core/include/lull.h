/* lull: cooperative tasks for C.
 *
 * docs/reference.md is generated from the comments that open with two stars. Labels such as O2 and
 * C5 name the rules in docs/rules.md. Names with two underscores are private.
 */
#ifndef LULL_H
#define LULL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lull__link {
    struct lull__link *next, *previous;
} lull__link;

typedef struct lull__alarm {
    lull__link link;
    int64_t deadline;
    void (*fn)(void *arg);
} lull__alarm;

typedef struct lull__handle {
    struct lull__object *object;
    uint64_t stamp;
} lull__handle;

/** # Conventions
 *
 * A call returns `LULL_OK` or a status, and never reports through `errno`. A result pointer may be
 * NULL. Zeroed options, or NULL, mean the defaults. A call that makes something takes the place for
 * it first, after any options; any other call takes the thing it acts on first.
 *
 * A call that *waits* must be made in a task, and may return `LULL_CANCELLED` or `LULL_TIMED_OUT`
 * (C3). A call that *never waits* may also be made by a callback, or by the host between steps.
 * From a thread outside the run, both kinds return `LULL_NOT_IN_TASK` unless they say otherwise.
 *
 * Tasks, channels, locks, sockets and the like are small values that may be copied freely and used
 * on every thread of their run. A stale or zeroed one is detected: tasks give `LULL_INVALID` and
 * the others `LULL_CLOSED`. A call that fails to make one stores a stale one. The end of a run
 * frees any that are left.
 */

/** The version of this header. */
#define LULL_VERSION_MAJOR 0
#define LULL_VERSION_MINOR 1
#define LULL_VERSION_PATCH 0
#define LULL_VERSION "0.1.0"

/** Statuses lie below -30000, so a task's own -1 or -errno is never taken for one. */
enum {
    LULL_OK = 0,
    LULL_CANCELLED = -30001,           /* the calling task is cancelled */
    LULL_TIMED_OUT = -30002,           /* the calling task's deadline has passed */
    LULL_PENDING = -30003,             /* a call that never waits would have had to */
    LULL_DEADLOCK = -30004,            /* every task waits and nothing can wake one (E2) */
    LULL_STUCK = -30005,               /* tasks ignored cancellation and were abandoned (C6) */
    LULL_CLOSED = -30006,              /* the object is closed, freed or stale */
    LULL_NO_MEMORY = -30007,           /* no memory, stack or thread could be had */
    LULL_INVALID = -30008,             /* a bad argument, or a call out of place */
    LULL_NOT_IN_TASK = -30009,         /* the call needs a task, or a thread of the run */
    LULL_ALREADY_DONE = -30010,        /* the future was completed before */
    LULL_NOT_OWNER = -30011,           /* the calling task does not hold the mutex */
    LULL_UNSUPPORTED = -30012,         /* not on this backend, system or descriptor */
    LULL_NO_DESCRIPTORS = -30013,      /* the process or the system is out of descriptors */
    LULL_BAD_ADDRESS = -30014,         /* the text is not an address */
    LULL_BAD_PORT = -30015,            /* the port is outside 0 to 65535 */
    LULL_UNKNOWN_NAME = -30016,        /* the resolver found no address */
    LULL_REFUSED = -30017,             /* nothing listens there */
    LULL_RESET = -30018,               /* the connection is broken */
    LULL_UNREACHABLE = -30019,         /* no route, or the peer does not answer */
    LULL_ADDRESS_IN_USE = -30020,      /* another socket has the address */
    LULL_ADDRESS_UNAVAILABLE = -30021, /* the address is not this machine's */
    LULL_DENIED = -30022,              /* the system refused permission */
    LULL_TOO_LARGE = -30023,           /* the datagram or the text does not fit */
    LULL_SYSTEM_ERROR = -30024         /* any other failure of the system */
};

/** A static description of any status or result. Any thread may call it. */
const char *lull_strerror(int status);

/** "epoll", "kqueue", "iocp" or "libevent". Any thread may call it. */
const char *lull_backend_name(void);

/** The body of a task. A negative result is a failure. No function that lull calls may be left by
 * `longjmp` or a C++ exception. */
typedef int lull_task_fn(void *arg);

/** A callback has no stack of its own, so it cannot wait. */
typedef void lull_callback_fn(void *arg);

/** # Time */

/** Nanoseconds. Any value is valid (T2). */
typedef int64_t lull_duration;
#define LULL_FOREVER INT64_MAX

/** Durations from larger units. They widen first and accept fractions such as 0.5. */
#define LULL_US(n) ((lull_duration)((n)*INT64_C(1000)))
#define LULL_MS(n) ((lull_duration)((n)*INT64_C(1000000)))
#define LULL_SECONDS(n) ((lull_duration)((n)*INT64_C(1000000000)))

/** A point on the run's clock. It is a struct, so that a duration cannot be passed for one. */
typedef struct lull_time {
    int64_t ns;
} lull_time;

/** The time that never comes. */
#ifdef __cplusplus
#define LULL_NEVER (lull_time{INT64_MAX})
#else
#define LULL_NEVER ((lull_time){INT64_MAX})
#endif

/** A fresh reading of the run's clock, or outside a run of the system's monotonic clock. */
lull_time lull_now(void);

/** The time `duration` from now. Saturates. */
lull_time lull_after(lull_duration duration);

/** `time` plus `duration`. Saturates, and `LULL_NEVER` stays what it is. */
static inline lull_time lull_time_add(lull_time time, lull_duration duration)
{
    if (time.ns == INT64_MAX || duration == LULL_FOREVER ||
        (duration > 0 && time.ns > INT64_MAX - duration))
        time.ns = INT64_MAX;
    else if (duration < 0 && time.ns < INT64_MIN - duration)
        time.ns = INT64_MIN;
    else
        time.ns += duration;
    return time;
}

/** Waits while every ready task takes one turn (O2). Outside a run, yields the thread. */
int lull_yield(void);

/** Waits for at least `duration` (T1); zero or less is a yield. Outside a run, the thread sleeps.
 */
int lull_sleep(lull_duration duration);

/** Waits until `deadline`; a past one is a yield. Outside a run, the thread sleeps. */
int lull_sleep_until(lull_time deadline);

/** # Runs */

/** How a thread makes up for the kernel's delay in waking it. */
typedef enum lull_wake_ahead {
    LULL_WAKE_AHEAD_TYPICAL, /* wake early by the usual delay and spin the rest, up to 100 us */
    LULL_WAKE_AHEAD_WORST,   /* by the worst recent delay, up to 2 ms: for frame pacing */
    LULL_WAKE_AHEAD_OFF      /* never spin */
} lull_wake_ahead;

/** Receives one line of text with no line end. It must not call lull, and other threads of the run
 * may be held up until it returns. */
typedef void lull_log_fn(const char *line, void *arg);

/** Where a run gets its memory, stacks apart. Any thread of the run, or that uses a remote, may
 * call both functions, until the run has ended and its remotes are freed. The run may give
 * the system back unused pages in a block that it still holds, as with `madvise`; on Windows that
 * also unlocks them. */
typedef struct lull_allocator {
    void *(*allocate)(size_t size, void *arg); /* aligned as by malloc; NULL on failure */
    void (*release)(void *memory, void *arg);  /* never given NULL */
    void *arg;
} lull_allocator;

struct event_base;

/** The options of a run. */
typedef struct lull_run_options {
    bool virtual_clock;         /* start at 0 and jump over every wait (T4) */
    lull_duration grace;        /* real time given to I/O before a jump; 10 ms, negative for none */
    uint64_t seed;              /* if not 0, shuffle the ready tasks; a seed replays its run */
    lull_wake_ahead wake_ahead; /* LULL_WAKE_AHEAD_TYPICAL */
    int workers;                /* threads for parallel tasks, up to 1024; one per usable core */
    int offload_threads;        /* the most threads for blocking jobs, up to 1024; 16 */
    bool no_overflow_handler;   /* leave a stack overflow to the host's own handler (S1) */
    lull_duration slow_task;    /* if positive, log a task that holds its thread for longer */
    const char *timeline;       /* the path of a Chrome trace file, written when the run ends */
    size_t timeline_spans;      /* the timeline keeps this many of the latest spans; 262,144 */
    lull_log_fn *log;           /* called on any thread of the run; writes to stderr */
    void *log_arg;
    lull_allocator allocator;      /* malloc and free */
    struct event_base *event_base; /* lull_open on the libevent backend: this loop does the steps */
    lull_callback_fn *wake_hook;   /* lull_open: called on a helper thread when a step is needed */
    void *wake_arg;
} lull_run_options;

/** Runs `fn` as the task "main" and blocks the thread until every task has ended (E1). Returns
 * main's result or the run's own failure. Inside another run it returns `LULL_INVALID`. */
int lull_run(lull_task_fn *fn, void *arg);
int lull_run_with(const lull_run_options *options, lull_task_fn *fn, void *arg);

/** For code that may be called either way: `lull_run` on a plain thread, a direct call in a task.
 */
int lull_block_on(lull_task_fn *fn, void *arg);

/** # Tasks */

/** A handle to a task. It stays valid until it is joined or detached. */
typedef struct lull_task {
    lull__handle lull__id;
} lull_task;

/** The options of a task. */
typedef struct lull_task_options {
    const char *name;  /* copied, up to 255 bytes; shown in logs, dumps and timelines; "task-N" */
    size_t stack_size; /* 256 KiB; from 4 KiB to 1 GiB, rounded up to a power of two and 32 KiB */
    bool parallel;     /* start on a worker thread (P2) */
    bool migrate;      /* with `parallel`: any idle worker may resume the task (P3) */
} lull_task_options;

/** Queues `fn` as a new task. Never waits. The caller owns the handle, and releases it with
 * `lull_join` or `lull_detach`; a NULL `task` spawns it detached. */
int lull_spawn(lull_task *task, lull_task_fn *fn, void *arg);
int lull_spawn_with(const lull_task_options *options, lull_task *task, lull_task_fn *fn, void *arg);

/** Stores the task's result, or returns `LULL_PENDING` until it has ended. Never waits. */
int lull_result(lull_task task, int *result);

/** Waits for the task to end, and keeps the handle. Any number of tasks may await one. */
int lull_await(lull_task task, int *result);

/** Waits for the task to end, and releases the handle. If the caller is interrupted, it cancels the
 * task, still waits, stores the result and returns the interruption (C5). */
int lull_join(lull_task task, int *result);

/** Releases the handle; the task runs on, and its failure is logged (E1). Never waits. */
int lull_detach(lull_task task);

/** Cancels the task for good (C1). Does nothing to one that has ended. Never waits. */
int lull_cancel(lull_task task);

/** The key of a task-local value. Its address is its identity, so make it static. */
typedef struct lull_local {
    lull_callback_fn *destroy; /* NULL, or called in the task with a value that is not NULL */
} lull_local;

/** Sets the calling task's value for `key`, and destroys a different one that it replaces. The rest
 * are destroyed, newest first, before the task is seen to end. Never waits, but needs a task. Both
 * calls search the task's keys in turn, so a task should have few. */
int lull_local_set(const lull_local *key, void *value);

/** The calling task's value for `key`, or NULL. Children inherit none. Never waits. */
void *lull_local_get(const lull_local *key);

/** # Scopes and races */

/** The tasks of one scope. The pointer is valid until that `lull_scope` returns. */
typedef struct lull_group lull_group;

/** Calls `body`, then waits until every task of the group has ended (C5). The first failure, of a
 * member or of `body`, cancels the members and is returned; so does an interruption of the wait.
 * Otherwise returns what `body` did. A member's `LULL_CANCELLED` is not a failure. `body` runs in
 * the calling task, so no failure interrupts it: spawn long-lived work as a member. */
int lull_scope(int (*body)(lull_group *group, void *arg), void *arg);

/** Spawns a member. One spawned into a cancelled group starts cancelled. Never waits. `task` is
 * usually NULL; otherwise the caller owns a handle, as from `lull_spawn`. */
int lull_group_spawn(lull_group *group, lull_task_fn *fn, void *arg);
int lull_group_spawn_with(lull_group *group, const lull_task_options *options, lull_task *task,
                          lull_task_fn *fn, void *arg);

/** From now on a member's failure is only logged, as a server needs. Never waits. */
int lull_group_keep_going(lull_group *group);

/** Cancels every member, present and future. Never waits. */
int lull_group_cancel(lull_group *group);

/** One task of a race. */
typedef struct lull_racer {
    lull_task_fn *fn;
    void *arg;
    const lull_task_options *options;
} lull_racer;

/** Spawns the racers in order, waits for the first to end, then cancels and joins the rest (C5).
 * Stores the winner's index and result. Stores nothing if the caller was interrupted first. */
int lull_race(const lull_racer *racers, size_t count, size_t *winner, int *result);

/** # Deadlines and shields */

/** Bounds every wait of the calling task. Only ever tightens the deadline, and returns what
 * `lull_deadline_pop` must be given. Never waits; outside a task it does nothing. */
lull_time lull_deadline_push(lull_time deadline);
void lull_deadline_pop(lull_time previous);

/** Calls `fn` with cancellation and the current deadline held off (C1), and returns its result.
 * Outside a task there is nothing to hold off, and it just calls `fn`. */
int lull_shield(lull_task_fn *fn, void *arg);

/** # Timers and intervals */

/** A callback without a stack. The caller owns it and zeroes it before its first use. While it is
 * pending it must not be moved or freed (T5). */
typedef struct lull_timer {
    lull__alarm lull__entry;
    void *lull__arg, *lull__owner, *lull__stack;
} lull_timer;

/** Calls `fn` on this thread at `deadline`, re-arming the timer if it is pending. Never waits. */
int lull_timer_start(lull_timer *timer, lull_time deadline, lull_callback_fn *fn, void *arg);

/** Makes the timer idle, if it is not; its callback will not run. Never waits. */
int lull_timer_stop(lull_timer *timer);

/** Ticks that do not drift. */
typedef struct lull_interval {
    lull__handle lull__id;
} lull_interval;

/** What follows a tick that was taken a whole period late or more. */
typedef enum lull_missed_ticks {
    LULL_TICKS_SKIP,     /* the next tick of the original schedule */
    LULL_TICKS_CATCH_UP, /* every missed tick, at once */
    LULL_TICKS_DELAY     /* a new schedule, one period from then */
} lull_missed_ticks;

/** Makes an interval whose first tick is one `period` from now. The period must be positive. Never
 * waits. The caller frees it. */
int lull_interval_new(lull_interval *interval, lull_duration period, lull_missed_ticks missed);

/** Waits for the next tick and stores the time it was due. Each tick goes to one task. Returns
 * `LULL_CLOSED` while the interval is stopped. */
int lull_interval_wait(lull_interval interval, lull_time *due);

/** Starts the schedule afresh, one period from now, also after a stop. Never waits. */
int lull_interval_reset(lull_interval interval);

/** Stops the ticks; waiters get `LULL_CLOSED`. Freeing does too. Neither waits. */
int lull_interval_stop(lull_interval interval);
void lull_interval_free(lull_interval interval);

/** # Events and futures */

/** A flag that is set once and stays set. */
typedef struct lull_event {
    lull__handle lull__id;
} lull_event;

/** Makes an unset event. Never waits. The caller frees it, and its waiters get `LULL_CLOSED`. */
int lull_event_new(lull_event *event);
void lull_event_free(lull_event event);

/** Sets the event and wakes its waiters in the order they came. Never waits; may be repeated. */
int lull_event_set(lull_event event);

/** Waits until the event is set. The `try` form returns `LULL_PENDING` instead. */
int lull_event_wait(lull_event event);
int lull_event_try_wait(lull_event event);

/** A value that a task or a callback supplies once. lull never looks at it or frees it. */
typedef struct lull_future {
    lull__handle lull__id;
} lull_future;

/** Makes an empty future. Never waits. The caller frees it, and its waiters get `LULL_CLOSED`. */
int lull_future_new(lull_future *future);
void lull_future_free(lull_future future);

/** Supplies the value and wakes every waiter, or returns `LULL_ALREADY_DONE`. Never waits. */
int lull_future_complete(lull_future future, void *value);

/** Waits for the value and stores it. The `try` form returns `LULL_PENDING` instead. */
int lull_future_wait(lull_future future, void **value);
int lull_future_try_wait(lull_future future, void **value);

/** # Channels */

/** A first-in, first-out queue of items, which are copied in and out. */
typedef struct lull_channel {
    lull__handle lull__id;
} lull_channel;

/** Makes a channel that buffers `capacity` items; 0 is a rendezvous. A size that overflows is
 * `LULL_INVALID`. Never waits. The caller frees it. */
int lull_channel_new(lull_channel *channel, size_t item_size, size_t capacity);

/** Waits until the item is buffered or received. It was sent if and only if this returns `LULL_OK`
 * (C4). The `try` form returns `LULL_PENDING` instead of waiting. */
int lull_channel_send(lull_channel channel, const void *item);
int lull_channel_try_send(lull_channel channel, const void *item);

/** Waits for an item and stores it. Returns `LULL_CLOSED` once the channel is closed and empty. The
 * `try` form returns `LULL_PENDING` instead of waiting. */
int lull_channel_receive(lull_channel channel, void *item);
int lull_channel_try_receive(lull_channel channel, void *item);

/** Fails waiting and later senders, and lets receivers drain. A second close returns `LULL_CLOSED`.
 * Never waits. */
int lull_channel_close(lull_channel channel);

/** Closes the channel and discards what is buffered. Never waits. */
void lull_channel_free(lull_channel channel);

/** # Select */

/** One thing to wait for. Make it with a `lull_on_` function. It may be used again and again, by
 * one select at a time. */
typedef struct lull_case {
    lull__link lull__queue;
    const struct lull__wait_type *lull__type;
    lull__handle lull__id;
    void *lull__item;
    struct lull__task *lull__waiter;
} lull_case;

/** The cases. Each does what the waiting call of that kind does, and stores only if it is chosen.
 * A deadline's case gives `LULL_OK`. Intervals and sockets have no case: use a deadline, or a task
 * that feeds a channel. */
lull_case lull_on_send(lull_channel channel, const void *item);
lull_case lull_on_receive(lull_channel channel, void *item);
lull_case lull_on_future(lull_future future, void **value);
lull_case lull_on_event(lull_event event);
lull_case lull_on_task(lull_task task, int *result);
lull_case lull_on_deadline(lull_time deadline);

/** Waits until exactly one case happens, stores its index and returns its status, which is
 * `LULL_CLOSED` for a closed channel. Among cases that are ready together it picks at random, so
 * none is starved, and the same way in every run. If no case happened the index is `count`. The
 * `try` form returns `LULL_PENDING` instead of waiting. */
int lull_select(lull_case *cases, size_t count, size_t *chosen);
int lull_try_select(lull_case *cases, size_t count, size_t *chosen);

/** # Locks
 *
 * All three serve waiters in the order they came. Making and freeing never waits; the caller frees
 * them, and their waiters then get `LULL_CLOSED`.
 */

/** A lock that a task may hold across a wait. */
typedef struct lull_mutex {
    lull__handle lull__id;
} lull_mutex;
int lull_mutex_new(lull_mutex *mutex);
void lull_mutex_free(lull_mutex mutex);

/** Waits for the mutex. The caller holds it if and only if this returns `LULL_OK`; locking it twice
 * is `LULL_INVALID`. The `try` form returns `LULL_PENDING` instead of waiting, but needs a task. */
int lull_mutex_lock(lull_mutex mutex);
int lull_mutex_try_lock(lull_mutex mutex);

/** Hands the mutex to the next waiter, or returns `LULL_NOT_OWNER`. Never waits. */
int lull_mutex_unlock(lull_mutex mutex);

/** A count of permits. */
typedef struct lull_semaphore {
    lull__handle lull__id;
} lull_semaphore;
int lull_semaphore_new(lull_semaphore *semaphore, size_t permits);
void lull_semaphore_free(lull_semaphore semaphore);

/** Waits for a permit and takes it. The `try` form returns `LULL_PENDING` instead. */
int lull_semaphore_acquire(lull_semaphore semaphore);
int lull_semaphore_try_acquire(lull_semaphore semaphore);

/** Adds a permit. Never waits. */
int lull_semaphore_release(lull_semaphore semaphore);

/** A condition variable. It has no spurious wake-ups. */
typedef struct lull_condition {
    lull__handle lull__id;
} lull_condition;
int lull_condition_new(lull_condition *condition);
void lull_condition_free(lull_condition condition);

/** Unlocks `mutex`, waits for a signal, and locks the mutex again even if it was interrupted. A
 * wait that took a signal returns `LULL_OK`, so no signal is lost (C4). */
int lull_condition_wait(lull_condition condition, lull_mutex mutex);

/** Wake the first waiter, or all of them. Neither waits. */
int lull_condition_signal(lull_condition condition);
int lull_condition_broadcast(lull_condition condition);

/** # Other threads */

/** Waits while `fn` runs on a bounded pool of threads, where it may block, and stores its result.
 * If the caller is interrupted while the job is queued, the job never runs. A running job is waited
 * for and gives `LULL_OK`, since it may use the caller's stack. `fn` runs outside the run. */
int lull_offload(lull_task_fn *fn, void *arg, int *result);

/** The way into a run for any other thread. While one exists, the run reports no deadlock (E2).
 * After the run has ended, every call on it returns `LULL_CLOSED`. */
typedef struct lull_remote lull_remote;

/** Makes a remote, on a thread of the run. Never waits. Any thread frees it, before or after the
 * run ends, once no other thread is using it. */
int lull_remote_new(lull_remote **remote);
void lull_remote_free(lull_remote *remote);

/** Has the run's own thread call `fn`, in the order posted. Never waits. If this returns `LULL_OK`
 * the callback runs, even when the run is ending. */
int lull_remote_post(lull_remote *remote, lull_callback_fn *fn, void *arg);

/** `lull_future_complete` and `lull_cancel` for other threads. Neither waits. */
int lull_remote_complete(lull_remote *remote, lull_future future, void *value);
int lull_remote_cancel(lull_remote *remote, lull_task task);

/** Runs `fn` as a task on the run's own thread, blocks the calling thread until it ends, and stores
 * its result. On a thread of that run it returns `LULL_INVALID`. */
int lull_remote_call(lull_remote *remote, lull_task_fn *fn, void *arg, int *result);

/** # Inside another loop */

/** Opens a run with no main task on this thread (H1). The host then spawns tasks and steps it, or
 * lets `options->event_base` do the stepping. */
int lull_open(const lull_run_options *options);

/** Runs one round (H2). If nothing is ready, first blocks the thread until something is, for at
 * most `limit`; the virtual clock jumps no further than that. Only the host may call it; a task or
 * a callback gets `LULL_INVALID`. */
int lull_step(lull_duration limit);

/** The time by which the next step is needed: a past time if a task is ready, and `LULL_NEVER` if
 * only I/O or another thread can make one so. It may be earlier than need be. Never waits. */
lull_time lull_next_step(void);

/** Stores a descriptor that is readable whenever a step is needed. The run owns it. Returns
 * `LULL_UNSUPPORTED` on iocp and libevent, where `wake_hook` serves. Never waits. */
int lull_step_descriptor(int *descriptor);

/** Cancels every task, blocks the thread until all have ended, and frees the run (E1). Returns
 * `LULL_OK` or the run's own failure. Only the host may call it. */
int lull_close(void);

/** # Addresses */

/** The kinds of address. */
typedef enum lull_family { LULL_IPV4 = 1, LULL_IPV6, LULL_UNIX } lull_family;

/** The address of a socket. It is a plain value that belongs to no run. */
typedef struct lull_address {
    lull_family family;
    uint16_t port;  /* in the host's byte order */
    uint32_t scope; /* the interface of a link-local IPv6 address */
    uint8_t ip[16]; /* IPv4 uses the first four */
    char path[104]; /* LULL_UNIX; ends with a zero byte */
} lull_address;

/** Room for any address as text. */
#define LULL_ADDRESS_TEXT_SIZE 112

/** Makes an address from a numeric host such as "127.0.0.1" or "::1", or from a path. Any thread
 * may call these. */
int lull_address_parse(lull_address *address, const char *host, int port);
int lull_address_unix(lull_address *address, const char *path);

/** Writes "127.0.0.1:80", "[::1]:80" or the path. Any thread may call it. */
int lull_address_format(const lull_address *address, char *text, size_t size);

/** Stores up to `capacity` addresses of a name or a numeric host. Waits while the system's resolver
 * runs on the offload pool; an interrupted caller returns at once. */
int lull_resolve(const char *host, int port, lull_address *addresses, size_t capacity,
                 size_t *count);

/** # Sockets
 *
 * The caller owns a new socket and closes it. Sockets raise no SIGPIPE and are not inherited by
 * child processes. Several tasks may wait on one. An interrupted call loses nothing (C4).
 */

/** A socket, or a descriptor that is adopted or borrowed. */
typedef struct lull_socket {
    lull__handle lull__id;
} lull_socket;

/** A file descriptor, or a Windows `SOCKET`. */
typedef intptr_t lull_descriptor;

/** The options of a new socket. An accepted socket has those of its listener. */
typedef struct lull_socket_options {
    bool delay;         /* let TCP merge small writes (Nagle); by default they go out at once */
    bool keep_alive;    /* probe an idle TCP connection */
    bool ipv6_only;     /* by default an IPv6 socket serves IPv4 too */
    bool reuse_port;    /* share the port with other sockets, where the system can */
    bool broadcast;     /* UDP may send to broadcast addresses */
    int send_buffer;    /* bytes; the system's choice */
    int receive_buffer; /* bytes; the system's choice */
    int backlog;        /* connections that may await accept; the system's limit */
} lull_socket_options;

/** Listens for TCP or Unix-domain connections. Port 0 picks a free one. Never waits. */
int lull_listen(const lull_socket_options *options, lull_socket *listener,
                const lull_address *address);

/** Waits for a connection to the listener, and stores it and its peer's address. It pauses for 10
 * ms before it returns `LULL_NO_DESCRIPTORS` or `LULL_NO_MEMORY`. */
int lull_socket_accept(lull_socket listener, lull_socket *connection, lull_address *peer);

/** Waits until it has connected to `address`. */
int lull_connect(const lull_socket_options *options, lull_socket *socket,
                 const lull_address *address);

/** Resolves `host`, then tries each address in turn. Waits; returns the last failure. */
int lull_connect_host(const lull_socket_options *options, lull_socket *socket, const char *host,
                      int port);

/** Makes a UDP socket bound to `address`. Port 0 picks a free one. Never waits. */
int lull_bind_udp(const lull_socket_options *options, lull_socket *socket,
                  const lull_address *address);

/** Takes over a socket made elsewhere and makes it non-blocking. If this fails the caller keeps the
 * descriptor. Never waits. */
int lull_socket_adopt(lull_socket *socket, lull_descriptor descriptor);

/** Wraps a descriptor that stays another library's, for `lull_socket_wait` alone. On POSIX it may
 * be any pollable descriptor. Borrow each once, and close the wrapper first. Never waits. */
int lull_socket_borrow(lull_socket *socket, lull_descriptor descriptor);

/** Waits for at least one byte, and stores how many it read: 0 at the end of the stream. A `size`
 * of 0 is `LULL_INVALID`. */
int lull_socket_read(lull_socket socket, void *buffer, size_t size, size_t *count);

/** Waits for room, and stores how many bytes it wrote, which is at least one if `size` is. */
int lull_socket_write(lull_socket socket, const void *buffer, size_t size, size_t *count);

/** Waits until it has written everything. Stores how many bytes it wrote, on failure too. */
int lull_socket_write_all(lull_socket socket, const void *buffer, size_t size, size_t *count);

/** Waits for room, and sends one datagram. `peer` may be NULL on an adopted, connected socket. */
int lull_socket_send_to(lull_socket socket, const void *buffer, size_t size,
                        const lull_address *peer);

/** Waits for one datagram. If it was cut to fit, stores what fits and returns `LULL_TOO_LARGE`. */
int lull_socket_receive_from(lull_socket socket, void *buffer, size_t size, size_t *count,
                             lull_address *peer);

/** The directions that a socket may be ready in. An error or a hang-up counts as both. */
enum { LULL_READABLE = 1, LULL_WRITABLE = 2 };

/** Waits until the socket is ready in one of the `wanted` directions, and stores which. */
int lull_socket_wait(lull_socket socket, int wanted, int *ready);

/** Ends the writing half of a connection; the peer reads the end of the stream. Never waits. */
int lull_socket_shutdown(lull_socket socket);

/** Store the socket's own address, its peer's, or its descriptor. None waits. */
int lull_socket_local_address(lull_socket socket, lull_address *address);
int lull_socket_peer_address(lull_socket socket, lull_address *address);
int lull_socket_descriptor(lull_socket socket, lull_descriptor *descriptor);

/** Closes the socket; its waiters get `LULL_CLOSED`. It cannot be interrupted, and a callback may
 * call it. A task may wait briefly in it, until another worker has let go. Closing a borrowed
 * descriptor that first waited on another thread needs that wait, so there a callback or the host
 * gets `LULL_NOT_IN_TASK`. */
int lull_socket_close(lull_socket socket);

/** The system's own code (errno, or a Windows error) for the last socket call of this task, or of
 * this thread's callbacks, that the system failed. Never waits. */
int lull_system_error(void);

/** Waits for SIGINT or SIGTERM, or Ctrl-C on Windows. lull handles these only while a task waits
 * here, and then restores the handlers it found. */
int lull_wait_for_interrupt(void);

/** # Seeing */

/** Writes one line for each live task, oldest first: its name, its state, what it waits on and for
 * how long. Then names the unreturned failures of scopes, and who holds each wanted mutex. A NULL
 * `log` means the run's own. Never waits. */
int lull_dump(lull_log_fn *log, void *arg);

/** Totals over every thread of the run. */
typedef struct lull_counters {
    int64_t tasks_spawned;
    int64_t tasks_live;
    int64_t switches;             /* times that a task suspended */
    int64_t timers_fired;         /* callbacks, sleeps and deadlines that fell due */
    int64_t polls;                /* calls into the kernel for events, blocking or not */
    lull_duration lateness_total; /* from each timer's deadline to the start of its round */
    lull_duration lateness_worst;
} lull_counters;

/** Stores the counters. Never waits. */
int lull_counters_read(lull_counters *counters);

#ifdef __cplusplus
}
#endif

#endif
