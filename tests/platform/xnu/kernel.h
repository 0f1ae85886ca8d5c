/* A double of macOS's clocks and of kqueue's timer and user events, for one thread. Its time passes
 * only when it is read or waited for. A request that macOS would refuse or delay fails the case. */
#ifndef LULL_TESTS_XNU_KERNEL_H
#define LULL_TESTS_XNU_KERNEL_H

#include "lull.h"

typedef struct xnu_kernel {
    /* How it behaves. */
    lull_duration delay;       /* added to every timer; negative makes them early */
    lull_duration signal_gap;  /* if positive, no wait lasts longer before it gives EINTR */
    lull_duration suspend_at;  /* once awake for so long, the machine is suspended... */
    lull_duration suspend_for; /* ...for so long */
    int timer_error;           /* if not 0, adding a timer fails with it */

    /* What it has seen. */
    lull_duration awake, suspended;
    int blocking_waits;
} xnu_kernel;

extern xnu_kernel xnu;

#endif
