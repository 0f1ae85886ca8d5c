/* The built-in suite: scenarios on both clocks, probes in C, and the timing checks. */
#ifndef LULL_CONFORMANCE_SUITE_H
#define LULL_CONFORMANCE_SUITE_H

#include "check.h"

/* One of scenarios/, which the build copies into the program. */
typedef struct built_in_scenario {
    const char *file, *text, *trace;
} built_in_scenario;

extern const built_in_scenario built_in_scenarios[];
extern const size_t built_in_scenario_count;

/* Prints a verdict for each rule and a histogram of sleep lateness. */
verdict run_suite(void);

#endif
