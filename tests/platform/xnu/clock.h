/* What macOS's time.h has and Linux's lacks. Every file of the double's program starts with it. */
#ifndef LULL_TESTS_XNU_CLOCK_H
#define LULL_TESTS_XNU_CLOCK_H

#include <stdint.h>

enum { CLOCK_UPTIME_RAW = 108, CLOCK_UPTIME_RAW_APPROX };

uint64_t clock_gettime_nsec_np(int clock);

#endif
