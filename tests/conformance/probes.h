/* Short checks, in C, of the parts of the rules that a scenario cannot express. Each makes its own
 * run and returns whether its rule held.
 */
#ifndef LULL_CONFORMANCE_PROBES_H
#define LULL_CONFORMANCE_PROBES_H

#include "lull.h"

/* Runs `fn`, which returns true if the rule held. */
static inline bool holds(bool virtual_clock, lull_task_fn *fn, void *arg)
{
    lull_run_options options = {.virtual_clock = virtual_clock};
    return lull_run_with(&options, fn, arg) == 1;
}

/* probes_time.c */
bool probe_one_yield_is_enough(void);
bool probe_yielders_starve_nothing(void);
bool probe_busy_channel_takes_turns(void);
bool probe_sleep_after_work(void);
bool probe_time_saturates(void);
bool probe_idle_run_blocks(void);
bool probe_virtual_clock_jumps(void);
bool probe_timers(void);

/* probes_cancellation.c */
bool probe_shield(void);
bool probe_item_outranks_cancellation(void);
bool probe_scope_waits(void);
bool probe_ignored_cancellation(void);

/* probes_threads.c */
bool probe_spawn_keeps_thread(void);
bool probe_parallel_leaves_thread(void);
bool probe_started_task_stays(void);
bool probe_channel_between_threads(void);
bool probe_host_cannot_wait(void);
bool probe_step_is_one_round(void);
bool probe_stack_sizes(void);

#endif
