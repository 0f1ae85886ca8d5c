/* Counts the primes below a million on every core: one task cuts the range into batches, parallel
 * tasks search them, and one adds up. The channels are bounded, so no stage runs far ahead.
 */
#include <lull.h>
#include <stdio.h>

enum { LIMIT = 1000000, BATCH = 2000, SEARCHERS = 64, CAPACITY = 16 };

typedef struct pipeline {
    lull_channel batches; /* the first number of each */
    lull_channel counts;  /* the primes in each */
} pipeline;

static bool is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number >= 2;
}

static int cut(void *arg)
{
    const pipeline *line = arg;
    int status = LULL_OK;
    for (int first = 0; status == LULL_OK && first < LIMIT; first += BATCH)
        status = lull_channel_send(line->batches, &first);
    lull_channel_close(line->batches);
    return status;
}

static int search(void *arg)
{
    const pipeline *line = arg;
    int first, status;
    while ((status = lull_channel_receive(line->batches, &first)) == LULL_OK) {
        int count = 0;
        for (int number = first; number < first + BATCH; number++)
            count += is_prime(number);
        status = lull_channel_send(line->counts, &count);
        if (status != LULL_OK)
            return status;
    }
    return status == LULL_CLOSED ? 0 : status;
}

static int spawn_searchers(lull_group *group, void *arg)
{
    /* They keep no thread-local, so whichever worker is idle may resume them. */
    lull_task_options options = {.name = "search", .parallel = true, .migrate = true};
    int status = LULL_OK;
    for (int i = 0; status == LULL_OK && i < SEARCHERS; i++)
        status = lull_group_spawn_with(group, &options, NULL, search, arg);
    return status;
}

/* The searchers have a scope of their own, so that their channel closes after the last of them. */
static int search_all(void *arg)
{
    const pipeline *line = arg;
    int status = lull_scope(spawn_searchers, arg);
    lull_channel_close(line->counts);
    return status;
}

static int add_up(void *arg)
{
    const pipeline *line = arg;
    int primes = 0, batches = 0, count, status;
    while ((status = lull_channel_receive(line->counts, &count)) == LULL_OK) {
        primes += count;
        batches++;
    }
    if (status != LULL_CLOSED)
        return status;
    printf("%d primes below %d, in %d batches\n", primes, LIMIT, batches);
    return 0;
}

static int spawn_stages(lull_group *group, void *arg)
{
    int status = lull_group_spawn(group, cut, arg);
    if (status == LULL_OK)
        status = lull_group_spawn(group, search_all, arg);
    if (status == LULL_OK)
        status = lull_group_spawn(group, add_up, arg);
    return status;
}

/* The end of the run frees the channels. */
static int start(void *arg)
{
    pipeline line;
    (void)arg;
    int status = lull_channel_new(&line.batches, sizeof(int), CAPACITY);
    if (status == LULL_OK)
        status = lull_channel_new(&line.counts, sizeof(int), CAPACITY);
    return status == LULL_OK ? lull_scope(spawn_stages, &line) : status;
}

int main(void)
{
    int status = lull_run(start, NULL);
    if (status != LULL_OK)
        fprintf(stderr, "pipeline: %s\n", lull_strerror(status));
    return status != LULL_OK;
}
