/* A Windows kernel with a clock of its own, for one thread and one backend at a time: the precise
 * clock, waitable timers, wait completion packets and the wait on a port. Time passes only when the
 * clock is read or the port is waited on. A call that breaks its documented contract fails the
 * case.
 */
#ifndef LULL_TESTS_WINDOWS_KERNEL_DOUBLE_H
#define LULL_TESTS_WINDOWS_KERNEL_DOUBLE_H

#include "probes.h"

/* Timeouts, and timers without high resolution, end on a tick. */
#define KERNEL_TICK LULL_US(15625)

typedef struct kernel_habits {
    bool no_high_resolution;   /* refuse the flag, as before Windows 10 1803 */
    bool cancel_is_pending;    /* withdrawing a packet is always too late */
    bool timers_fail;          /* no timer can be set */
    bool early_timers;         /* timers fire after half their time */
    bool early_timeouts;       /* timeouts end on the tick before their time, or else the next */
    lull_duration suspend_at;  /* if positive, the machine is suspended after this long... */
    lull_duration suspend_for; /* ...for this long, which the performance counter counts */
} kernel_habits;

typedef struct kernel_tally {
    int blocking_waits, timeouts, timers_set, packets_delivered, packets_open;
} kernel_tally;

/* Puts the double in place for the rest of the process, which must not have read lull's clock yet,
 * and starts a new tally. */
const kernel_tally *kernel_begin(kernel_habits chosen);

/* The time that the machine has been awake. Reading it takes none. */
int64_t kernel_now(void);

#endif
