/* What every C and C++ driver measures with; peers/go and peers/tokio mirror it.
 *
 * A driver takes `WORKLOAD SIZE`, prints one `metric value` line for each result and exits from
 * wherever the measurement ends. With no arguments it lists its workloads.
 */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define UNUSED __attribute__((unused))

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define HOUR (3600 * SECOND)

enum {
    PEER_STACK_SIZE = 64 * 1024,
    CALL_DEPTH = 32,
    LOAD_YIELDERS = 100,
    MESSAGE_SIZE = 64,
    ECHO_BUFFER_SIZE = 1024,
    BULK_BUFFER_SIZE = 256 * 1024
};

typedef void callback(void);

/* A table of these ends with a NULL name. */
typedef struct workload {
    const char *name;
    callback *body;
    void (*run)(callback *body); /* sets up the runtime and calls `body` in it; NULL for none */
} workload;

/* The SIZE argument. */
extern long workload_size;

/* Runs the workload that the arguments name. `tables` ends with NULL. */
int driver_main(int argc, char **argv, const workload *const *tables);

void report(const char *metric, double value);
__attribute__((noreturn)) void finish(void);
__attribute__((noreturn)) void fail(const char *what, const char *why);

/* Returns the result of a system call, unless it failed. */
long checked(long result, const char *what);

/* Zeroed memory that lasts until the driver exits. */
void *allocate(long count, size_t size);

int64_t wall_time(void);
int64_t cpu_time(void);

/* Runs `fn` on a new thread on CPU 1, and moves the caller to CPU 0. */
void start_other_thread(void *(*fn)(void *));
void pin_thread(int cpu);

/* xorshift64, so that every driver sees the same numbers. `limit` fits in 32 bits. */
static inline int64_t random_below(int64_t limit)
{
    static uint64_t state = 88172645463325252U;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return (int64_t)(((state >> 32) * (uint64_t)limit) >> 32);
}

/* Steady work: after a warm-up, counts for 50 ms, reports `cpu` and `wall` per operation and exits.
 * One thread counts. */
extern int64_t meter_countdown;
void meter_check(void);

static inline void count_operations(int64_t operations)
{
    meter_countdown -= operations;
    if (meter_countdown <= 0)
        meter_check();
}

/* Makes the warm-up last until each of `tasks` has run a few times. */
void warm_up_tasks(long tasks);

/* A block of `workload_size` bytes to send, and a count of bytes received, in KiB. */
char *bulk_block(void);
void count_bulk_bytes(size_t bytes);

/* Work done once: the last of `workload_size` operations reports `cpu`, `wall` and `memory` per
 * operation and exits. */
void phase_begin(void);
void phase_count(void);
__attribute__((noreturn)) void phase_end(void);

/* Called around each sleep of a phase, so that memory is divided by the most asleep at once. */
void sleeper_begin(void);
void sleeper_end(void);

/* Called around each of a series of sleeps of `workload_size` microseconds. `lateness_begin`
 * returns that duration. After 400 ms, reports `median`, `p99`, `early` and `cpu` and exits. */
int64_t lateness_begin(void);
void lateness_end(void);

/* Calls `fn` below `depth` frames that the compiler cannot fold away. */
void call_deeply(int depth, callback *fn);

#ifdef __cplusplus
}
#endif

#endif
