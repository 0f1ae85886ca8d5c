/* A host with a loop of its own, like a game, steps lull once a frame for a second at 120 Hz. To a
 * task, a yield then means the next frame.
 */
#include "system.h"

#include <lull.h>
#include <stdio.h>
#include <stdlib.h>

enum { RATE = 120, FRAMES = 120 };

static int animate(void *moves)
{
    do
        ++*(int *)moves;
    while (lull_yield() == LULL_OK);
    return 0;
}

static int blink(void *blinks)
{
    while (lull_sleep(LULL_MS(100)) == LULL_OK)
        ++*(int *)blinks;
    return 0;
}

/* The host's own pacing. The system wakes a thread late, so it asks for less and spins the rest. */
static void wait_for_frame(lull_time due)
{
    lull_duration most = due.ns - lull_now().ns - LULL_US(500);
    if (most > 0)
        system_sleep(most);
    while (lull_now().ns < due.ns)
        continue;
}

static int play(lull_duration *lateness)
{
    lull_time start = lull_now();
    int status = LULL_OK;
    for (int frame = 0; status == LULL_OK && frame < FRAMES; frame++) {
        lull_time due = lull_time_add(start, LULL_SECONDS(frame) / RATE);
        wait_for_frame(due);
        status = lull_step(0);
        lateness[frame] = lull_now().ns - due.ns;
    }
    return status;
}

static int compare_durations(const void *left, const void *right)
{
    lull_duration first = *(const lull_duration *)left, second = *(const lull_duration *)right;
    return (first > second) - (first < second);
}

static void print_jitter(lull_duration *lateness)
{
    enum { MEDIAN = FRAMES / 2, P99 = FRAMES * 99 / 100, WORST = FRAMES - 1 };
    qsort(lateness, FRAMES, sizeof *lateness, compare_durations);
    printf("jitter, from a frame's time to the end of its step: "
           "median %.1f us, p99 %.1f us, worst %.1f us\n",
           (double)lateness[MEDIAN] / 1e3, (double)lateness[P99] / 1e3,
           (double)lateness[WORST] / 1e3);
}

static int run(void)
{
    lull_duration lateness[FRAMES];
    int moves = 0, blinks = 0, status = lull_open(NULL);
    if (status != LULL_OK)
        return status;
    status = lull_spawn(NULL, animate, &moves);
    if (status == LULL_OK)
        status = lull_spawn(NULL, blink, &blinks);
    if (status == LULL_OK)
        status = play(lateness);
    if (status == LULL_OK) {
        printf("%d frames at %d Hz: %d moves, %d blinks\n", FRAMES, RATE, moves, blinks);
        print_jitter(lateness);
    }
    int closed = lull_close();
    return status == LULL_OK ? closed : status;
}

int main(void)
{
    int status = run();
    if (status != LULL_OK)
        fprintf(stderr, "frame_loop: %s\n", lull_strerror(status));
    return status != LULL_OK;
}
