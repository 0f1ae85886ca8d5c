#include "check.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_RETRIES = 5 };
#define LONGEST_RETRY_TICK LULL_SECONDS(1)

typedef struct difference {
    int line;
    excerpt expected, actual;
} difference;

void tally_add(tally *totals, verdict outcome)
{
    totals->passed += outcome == VERDICT_PASS;
    totals->failed += outcome != VERDICT_PASS;
    if (outcome > totals->worst)
        totals->worst = outcome;
}

void tally_print(const tally *totals, bool retries_possible)
{
    if (retries_possible)
        printf("retries after a measured stall: %d\n", totals->retries);
    printf("%d passed, %d failed\n", totals->passed, totals->failed);
}

/* Compares by lines, since an editor or a checkout may have changed the ends of the expected ones.
 */
static bool find_difference(span expected, span actual, difference *found)
{
    line_reader wanted = lines_of(expected), given = lines_of(actual);
    span nothing = span_of("(the end of the trace)"), left, right;
    for (;;) {
        bool more_wanted = lines_take(&wanted, &left), more_given = lines_take(&given, &right);
        if (!more_wanted && !more_given)
            return false;
        if (more_wanted != more_given || span_compare(left, right) != 0) {
            *found =
                (difference){wanted.number + !more_wanted, excerpt_of(more_wanted ? left : nothing),
                             excerpt_of(more_given ? right : nothing)};
            return true;
        }
    }
}

/* Long enough that the same stall would fit in half of it. */
static lull_duration longer_tick(lull_duration tick, lull_duration stall)
{
    lull_duration longer = stall < LONGEST_RETRY_TICK / 2 ? 2 * stall : LONGEST_RETRY_TICK;
    return longer > 2 * tick ? longer : 2 * tick;
}

verdict check_scenario(const char *file, const scenario *script, span expected,
                       play_options options, int *retries)
{
    for (int attempt = 0;; attempt++) {
        recording result;
        problem error;
        difference found;
        bool played = play(script, &options, &result, &error);
        bool differs = played && find_difference(expected, buffer_span(&result.trace), &found);
        free(result.trace.bytes);
        if (!played) {
            problem_print(&error, file);
            return VERDICT_BAD_INPUT;
        }
        if (!differs && !result.woke_early)
            return VERDICT_PASS;

        if (result.stall && !result.woke_early && attempt < MOST_RETRIES) {
            options.tick = longer_tick(options.tick, result.stall);
            ++*retries;
            continue;
        }
        if (result.woke_early)
            printf("%s: a task woke early\n", file);
        else if (result.stall)
            printf("%s: the machine stalled in each of %d tries\n", file, attempt + 1);
        if (differs)
            printf("%s: line %d of the trace differs\n  expected: %s\n  actual:   %s\n", file,
                   found.line, found.expected.text, found.actual.text);
        return VERDICT_MISMATCH;
    }
}
