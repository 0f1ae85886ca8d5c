/* How late real sleeps end. */
#ifndef LULL_CONFORMANCE_LATENESS_H
#define LULL_CONFORMANCE_LATENESS_H

#include "lull.h"

enum { LATENESS_SLEEPS = 400 };

typedef struct lateness {
    int yielders;
    lull_duration samples[LATENESS_SLEEPS]; /* in rising order; an early wake-up is negative */
} lateness;

/* Times sleeps beside that many yielding tasks. False if one failed or was short (T1). */
bool lateness_measure(lateness *result, int yielders);

void lateness_print(const lateness *idle, const lateness *busy);

#endif
