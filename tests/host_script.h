/* One check for each of the ways in which a host learns that a step is needed. */
#ifndef LULL_TESTS_HOST_SCRIPT_H
#define LULL_TESTS_HOST_SCRIPT_H

#include "lull.h"

/* Blocks until the host is told, for at most `limit`. If it was, steps and returns true. */
typedef bool host_turn_fn(void *arg, lull_duration limit);

/* Gives the open run each kind of work in turn, and has the host take turns. The host must be
 * told of all of it, and be left in peace in between. */
void check_the_host_is_told(host_turn_fn *turn, void *arg);

/* The same for a run on the virtual clock, which only a step can move. */
void check_the_host_is_told_to_jump(host_turn_fn *turn, void *arg);

#endif
