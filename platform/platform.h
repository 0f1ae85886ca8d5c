/* The platform contract: what the core needs from an operating system, sockets apart.
 *
 * A function that returns int returns LULL_OK or a status from lull.h. A call that fails leaves
 * nothing behind. Nothing here allocates from the C heap, so a run's allocator sees all its memory.
 */
#ifndef LULL_PLATFORM_PLATFORM_H
#define LULL_PLATFORM_PLATFORM_H

#include "lull.h"
#include "platform/compiler.h"

/* ---- Errors ---- */

/* Maps an errno value or a Windows error to its status, and remembers it for this thread. */
int lull__system_failure(int code);

/* The code that lull__system_failure last saw on this thread. */
int lull__system_code(void);

/* ---- Clock ---- */

/* Nanoseconds, not negative, on a monotonic clock that stops while the system is suspended. */
int64_t lull__clock(void);

/* The same clock as of the last system tick, which is far cheaper to read. */
int64_t lull__clock_coarse(void);

/* Blocks the thread until lull__clock reaches `deadline`. May return early. */
void lull__clock_sleep(int64_t deadline);

/* ---- Threads ---- */

typedef struct lull__thread {
    void (*fn)(void *arg);
    void *arg;
    void *handle[2]; /* the platform's */
} lull__thread;

/* `thread` stays in place until it is joined. The new thread takes no asynchronous signals. */
int lull__thread_start(lull__thread *thread, void (*fn)(void *arg), void *arg);
void lull__thread_join(lull__thread *thread);
void lull__thread_yield(void);

/* The cores that this process may use; at least 1. */
int lull__core_count(void);

/* A counting semaphore that blocks threads. It stays in place from open to close. A thread that has
 * taken the last permit may close it at once, even if the giver has not yet returned. */
typedef struct lull__gate {
    _Alignas(8) unsigned char state[144]; /* the platform's */
} lull__gate;

void lull__gate_open(lull__gate *gate);
void lull__gate_close(lull__gate *gate);
void lull__gate_give(lull__gate *gate);
void lull__gate_take(lull__gate *gate);

/* Has the child of every later fork call `fn`. All calls pass the same function. */
int lull__on_fork(void (*fn)(void));

/* The C++ runtime's record of the exceptions that a thread is throwing and handling. */
typedef struct lull__exceptions {
    void *caught;
    unsigned uncaught;
} lull__exceptions;

/* This thread's record, or NULL if the program has no such runtime. */
lull__exceptions *lull__thread_exceptions(void);

/* ---- Memory ---- */

size_t lull__page_size(void);

/* Gives the memory of whole pages back to the system. They stay usable. Each keeps its bytes or
 * turns to zeros, at any time before it is next written. */
void lull__pages_discard(void *start, size_t size);

/* ---- Stacks ---- */

/* The guard below each stack. It and every stack size are multiples of any page size. */
enum { LULL__GUARD_SIZE = 64 * 1024 };

typedef struct lull__stack {
    char *low; /* the usable bytes are [low, low + size); the guard is just below */
    uint32_t size;
    uint32_t tool_id; /* valgrind's */
    void *state;      /* the platform's or a sanitizer's; NULL at first */
} lull__stack;

/* Reserves `count` guarded stacks of at least `size` usable bytes in one block of addresses, lowest
 * first and evenly spaced, and describes them. `size` is a power of two from 32 KiB to 1 GiB. Every
 * one of them can be used afterwards without any further call that might fail. */
int lull__stacks_map(lull__stack *stacks, size_t count, size_t size);
void lull__stacks_unmap(lull__stack *stacks, size_t count);

/* A hint that these unused stacks are about to be used. `count` is at most LULL__STACK_BATCH. */
enum { LULL__STACK_BATCH = 64 };
void lull__stacks_warm(lull__stack *const *stacks, size_t count);

/* Gives the memory of these unused stacks back to the system. They stay guarded and usable. `count`
 * is at most LULL__STACK_BATCH. */
void lull__stacks_cool(lull__stack *const *stacks, size_t count);

/* ---- Stack overflow ---- */

/* Called on the faulting thread, in a signal handler. If `address` is in or just above the guard of
 * the running task's stack, returns that task's name, and otherwise NULL. */
typedef const char *lull__overflow_fn(const void *address);

typedef struct lull__overflow_watch {
    void *state[4]; /* the platform's */
} lull__overflow_watch;

/* From begin to end, an overflow on this thread writes "lull: stack overflow in task 'NAME'" to
 * standard error and stops the process. Any other fault goes to the handler that was there before,
 * which is restored when the last watch ends. Every call passes the same function. */
int lull__overflow_watch_begin(lull__overflow_watch *watch, lull__overflow_fn *culprit);
void lull__overflow_watch_end(lull__overflow_watch *watch);

#endif
