/* What a case may lean on: watched runs, the log, the trace, chance, and its surroundings. */
#include "harness_private.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __has_feature
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#define SANITIZER TEST_ASAN
#elif defined(__SANITIZE_THREAD__) || HAS_FEATURE(thread_sanitizer)
#define SANITIZER TEST_TSAN
#else
#define SANITIZER 0
#endif

static test_atomic allocations, allocations_held, allocations_allowed;
static char log_text[256 * 1024];
static size_t log_size;
static char trace_text[4096];
static test_atomic trace_size;
static uint64_t seed;
static test_atomic seed_askers, draws;

static void *allocate(size_t size, void *unused)
{
    (void)unused;
    if (test_atomic_tally(&allocations_allowed, -1) < 0)
        return NULL;
    void *memory = malloc(size);
    if (!memory)
        return NULL;
    /* Exposes a reliance on fresh memory being zero, without touching all of a huge block. */
    if (!test_under(TEST_VALGRIND))
        memset(memory, 0xA5, size < 4096 ? size : 4096);
    test_atomic_tally(&allocations, 1);
    test_atomic_tally(&allocations_held, 1);
    return memory;
}

static void release(void *memory, void *unused)
{
    (void)unused;
    if (!memory)
        CHECK(!"the allocator was given NULL");
    test_atomic_tally(&allocations_held, -1);
    free(memory);
}

int64_t test_allocations(void)
{
    return test_atomic_load(&allocations);
}

int64_t test_allocations_held(void)
{
    return test_atomic_load(&allocations_held);
}

void test_allocations_fail_after(int64_t count)
{
    test_atomic_store(&allocations_allowed, count < 0 ? INT64_MAX : count);
}

lull_run_options test_options(const lull_run_options *options)
{
    lull_run_options watched = options ? *options : (lull_run_options){0};
    if (!watched.log)
        watched.log = test_log_line;
    if (!watched.allocator.allocate && !watched.allocator.release)
        watched.allocator = (lull_allocator){allocate, release, NULL};
    return watched;
}

int test_run_with(const lull_run_options *options, lull_task_fn *fn, void *arg)
{
    lull_run_options watched = test_options(options);
    return lull_run_with(&watched, fn, arg);
}

int test_run_virtual(lull_task_fn *fn, void *arg)
{
    return test_run_with(&(lull_run_options){.virtual_clock = true}, fn, arg);
}

int test_run_real(lull_task_fn *fn, void *arg)
{
    return test_run_with(NULL, fn, arg);
}

void test_log_line(const char *line, void *unused)
{
    (void)unused;
    size_t length = strlen(line);
    test_lock();
    if (log_size + length + 2 <= sizeof log_text) {
        memcpy(log_text + log_size, line, length + 1);
        memcpy(log_text + log_size + length, "\n", 2);
        log_size += length + 1;
    }
    test_unlock();
}

const char *test_log(void)
{
    return log_text;
}

int test_log_count(const char *part)
{
    int count = 0;
    test_lock();
    for (const char *rest = log_text; *rest && (rest = strstr(rest, part)); count++)
        rest = strchr(rest, '\n') + 1;
    test_unlock();
    return count;
}

void test_log_clear(void)
{
    test_lock();
    log_size = 0;
    log_text[0] = '\0';
    test_unlock();
}

void test_trace(char letter)
{
    int64_t size = test_atomic_tally(&trace_size, 1);
    if (size < (int64_t)sizeof trace_text)
        trace_text[size - 1] = letter;
}

const char *test_trace_text(void)
{
    return trace_text;
}

void test_trace_clear(void)
{
    memset(trace_text, 0, sizeof trace_text);
    test_atomic_store(&trace_size, 0);
}

uint64_t test_seed(void)
{
    if (test_atomic_tally(&seed_askers, 1) == 1) {
        printf("      LULL_TEST_SEED=%" PRIu64 "\n", seed);
        (void)fflush(stdout);
    }
    return seed;
}

/* SplitMix64, whose state only ever steps by this constant. */
static const uint64_t random_step = UINT64_C(0x9E3779B97F4A7C15);

uint64_t test_random_from(uint64_t *state)
{
    uint64_t bits = *state += random_step;
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return bits ^ (bits >> 31);
}

uint64_t test_random(void)
{
    uint64_t state = test_seed() + (uint64_t)test_atomic_tally(&draws, 1) * random_step;
    return test_random_from(&state);
}

uint64_t test_random_below(uint64_t bound)
{
    return test_random() % bound;
}

int64_t test_count(const char *variable, int64_t usual)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return usual;
    char *end = NULL;
    long long count = strtoll(text, &end, 10);
    if (*end || count <= 0) {
        (void)fprintf(stderr, "%s must be a positive number, not '%s'\n", variable, text);
        exit(2);
    }
    return count;
}

static int surroundings_found;

bool test_under(int surroundings)
{
    return (surroundings_found & surroundings) != 0;
}

bool test_backend_is(const char *name)
{
    return strcmp(lull_backend_name(), name) == 0;
}

void test_spin(lull_duration duration)
{
    int64_t start = test_clock();
    while (test_clock() - start < duration)
        continue;
}

void test_case_begin(void)
{
    surroundings_found = SANITIZER | test_system_surroundings();
    if (!seed)
        seed = (uint64_t)test_count("LULL_TEST_SEED", (test_clock() ^ time(NULL)) % INT32_MAX + 1);
    test_atomic_store(&seed_askers, 0);
    test_atomic_store(&draws, 0);
    test_atomic_store(&allocations, 0);
    test_atomic_store(&allocations_held, 0);
    test_allocations_fail_after(-1);
    test_log_clear();
    test_trace_clear();
}

void test_case_end(void)
{
    CHECK_EQUAL(test_allocations_held(), 0);
}
