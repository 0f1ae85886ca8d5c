/* Finds an ordering bug by shuffling the schedule, on a clock that skips the waiting.
 *
 * usage: find_race [SEED]    (a seed replays one run, step by step)
 *
 * A client polls with a one-minute timeout, and renews its lease when the hour is up. A reaper
 * sweeps each minute and closes a lease that has run out. In the usual order the client is ahead,
 * and all is well.
 */
#include <ctype.h>
#include <lull.h>
#include <stdio.h>
#include <stdlib.h>

#define MINUTE LULL_SECONDS(60)
enum { LEASE_MINUTES = 60, MOST_SEEDS = 1000, USED_AFTER_CLOSE = -1 };

typedef struct lease {
    lull_time expiry;
    lull_event news; /* never comes, so every poll times out */
    bool closed, narrate;
} lease;

static void tell(const lease *held, const char *what)
{
    if (held->narrate)
        printf("minute %d: %s\n", (int)(lull_now().ns / MINUTE), what);
}

static bool has_run_out(const lease *held)
{
    return lull_now().ns >= held->expiry.ns;
}

static int client(void *arg)
{
    lease *held = arg;
    while (!has_run_out(held)) {
        lull_time previous = lull_deadline_push(lull_after(MINUTE));
        int status = lull_event_wait(held->news);
        lull_deadline_pop(previous);
        if (status != LULL_TIMED_OUT)
            return status;
    }
    tell(held, "the client renews the lease");
    held->expiry = lull_after(LEASE_MINUTES * MINUTE);
    lull_yield(); /* stands for sending the renewal */
    tell(held, "the client uses the lease");
    return held->closed ? USED_AFTER_CLOSE : 0;
}

static int reaper(void *arg)
{
    lease *held = arg;
    for (int sweep = 0; sweep < LEASE_MINUTES && lull_sleep(MINUTE) == LULL_OK; sweep++) {
        if (has_run_out(held)) {
            tell(held, "the reaper sees that the lease has run out");
            lull_yield(); /* stands for writing a log; the bug is not looking again afterwards */
            tell(held, "the reaper closes the lease");
            held->closed = true;
        }
    }
    return 0;
}

static int spawn_both(lull_group *group, void *arg)
{
    int status = lull_group_spawn(group, client, arg);
    return status == LULL_OK ? lull_group_spawn(group, reaper, arg) : status;
}

static int start(void *arg)
{
    lease *held = arg;
    held->expiry = lull_after(LEASE_MINUTES * MINUTE);
    int status = lull_event_new(&held->news);
    return status == LULL_OK ? lull_scope(spawn_both, held) : status;
}

/* Seed 0 is the usual order. */
static int simulate(unsigned long long seed, bool narrate)
{
    lease held = {.narrate = narrate};
    lull_run_options options = {.virtual_clock = true, .seed = seed};
    return lull_run_with(&options, start, &held);
}

static int report(unsigned long long seed, int result)
{
    if (result == USED_AFTER_CLOSE)
        printf("seed %llu: the lease was used after it was closed\n", seed);
    else if (result == LULL_OK)
        printf("seed %llu: all is well\n", seed);
    else
        fprintf(stderr, "find_race: %s\n", lull_strerror(result));
    return result != USED_AFTER_CLOSE && result != LULL_OK;
}

static int search(void)
{
    lull_time began = lull_now();
    for (unsigned seed = 0; seed < MOST_SEEDS; seed++) {
        int result = simulate(seed, false);
        if (report(seed, result) != 0)
            return 1;
        if (result == USED_AFTER_CLOSE) {
            printf("%u simulated hours took %.2f ms; replay the last with: find_race %u\n",
                   seed + 1, (double)(lull_now().ns - began.ns) / 1e6, seed);
            return 0;
        }
    }
    return 1;
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return search();
    char *end;
    unsigned long long seed = strtoull(argv[1], &end, 10);
    if (argc > 2 || !isdigit((unsigned char)argv[1][0]) || *end) {
        fprintf(stderr, "usage: find_race [SEED]\n");
        return 2;
    }
    return report(seed, simulate(seed, true));
}
