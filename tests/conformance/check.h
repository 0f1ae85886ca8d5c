/* Holds a scenario's trace against the expected one. */
#ifndef LULL_CONFORMANCE_CHECK_H
#define LULL_CONFORMANCE_CHECK_H

#include "play.h"

/* From best to worst. These are the exit statuses too. */
typedef enum verdict { VERDICT_PASS, VERDICT_MISMATCH, VERDICT_BAD_INPUT } verdict;

typedef struct tally {
    int passed, failed;
    int retries;
    verdict worst;
} tally;

void tally_add(tally *totals, verdict outcome);

/* Prints how often a stall led to another try, if `retries_possible`, and "N passed, N failed". */
void tally_print(const tally *totals, bool retries_possible);

/* Plays `script`, and says what is wrong under the name `file`. After a mismatch on a
 * stalled machine it tries again with a longer tick, and adds to `*retries`. */
verdict check_scenario(const char *file, const scenario *script, span expected,
                       play_options options, int *retries);

#endif
