#include "lateness.h"

#include "text.h"

#include <stdio.h>
#include <stdlib.h>

enum { BAR_WIDTH = 24 };

static const struct bucket {
    const char *label;
    lull_duration below;
} buckets[] = {
    {"early", 0},
    {"< 1 us", LULL_US(1)},
    {"< 3 us", LULL_US(3)},
    {"< 10 us", LULL_US(10)},
    {"< 30 us", LULL_US(30)},
    {"< 100 us", LULL_US(100)},
    {"< 300 us", LULL_US(300)},
    {"< 1 ms", LULL_MS(1)},
    {"more", LULL_FOREVER},
};

static int keep_yielding(void *arg)
{
    (void)arg;
    while (lull_yield() == LULL_OK)
        continue;
    return 0;
}

static int time_sleeps(void *arg)
{
    lateness *result = arg;
    int status = LULL_OK;
    for (int i = 0; status == LULL_OK && i < result->yielders; i++)
        status = lull_spawn(NULL, keep_yielding, NULL);
    for (int64_t i = 0; status == LULL_OK && i < LATENESS_SLEEPS; i++) {
        /* A large prime stride scatters the lengths, so that none keeps step with a system tick. */
        lull_duration length = LULL_US(100) + i * 556231 % LULL_US(900);
        lull_time due = lull_after(length);
        status = lull_sleep(length);
        result->samples[i] = lull_now().ns - due.ns;
    }
    return status;
}

static int compare_durations(const void *left, const void *right)
{
    lull_duration first = *(const lull_duration *)left, second = *(const lull_duration *)right;
    return (first > second) - (first < second);
}

bool lateness_measure(lateness *result, int yielders)
{
    *result = (lateness){.yielders = yielders};
    int status = lull_run(time_sleeps, result);
    qsort(result->samples, LATENESS_SLEEPS, sizeof result->samples[0], compare_durations);
    return status == LULL_OK && result->samples[0] >= 0;
}

static void print_bar(const lateness *measured, size_t bucket, int width)
{
    static const char bar[BAR_WIDTH + 1] = "########################";
    lull_duration least = bucket ? buckets[bucket - 1].below : INT64_MIN;
    int count = 0;
    for (int i = 0; i < LATENESS_SLEEPS; i++)
        count += measured->samples[i] >= least && measured->samples[i] < buckets[bucket].below;
    int length = (count * BAR_WIDTH + LATENESS_SLEEPS - 1) / LATENESS_SLEEPS;
    printf("%9d%s%-*.*s", count, width || length ? " " : "", width, length, bar);
}

static void print_quantile(const char *label, int percent, const lateness *idle,
                           const lateness *busy)
{
    int index = (LATENESS_SLEEPS - 1) * percent / 100;
    printf("%10s%9.1f %-*s%9.1f us\n", label, (double)idle->samples[index] / 1e3, BAR_WIDTH, "us",
           (double)busy->samples[index] / 1e3);
}

void lateness_print(const lateness *idle, const lateness *busy)
{
    printf("\nSleep lateness: a histogram of %d sleeps of 0.1 to 1 ms\n", LATENESS_SLEEPS);
    printf("%19s %*s   beside %d yielders\n", "idle", BAR_WIDTH, "", busy->yielders);
    for (size_t i = 0; i < COUNT_OF(buckets); i++) {
        printf("%10s", buckets[i].label);
        print_bar(idle, i, BAR_WIDTH);
        print_bar(busy, i, 0);
        printf("\n");
    }
    print_quantile("median", 50, idle, busy);
    print_quantile("p99", 99, idle, busy);
    print_quantile("worst", 100, idle, busy);
    printf("\n");
}
