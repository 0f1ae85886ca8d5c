/* What the parts of the stress test share.
 *
 * An episode is one run, in which actors take random actions on shared objects and on each other,
 * each under a short deadline. Actors are told of each other's objects through append-only tables,
 * and count with relaxed tallies, so that the test adds next to no ordering to hide a race.
 */
#ifndef LULL_TESTS_STRESS_H
#define LULL_TESTS_STRESS_H

#include "tasks.h"

enum { MOST_ACTORS = 150, MOST_KITS = 40, KITS_IN_USE = 2, PERMITS = 2 };

/* One object of each kind, freed together at any moment, and what they have been seen to do. */
typedef struct kit {
    lull_channel channel;
    lull_future future;
    lull_event event;
    lull_mutex mutex;
    lull_semaphore semaphore;
    lull_condition condition;
    lull_interval interval;
    lull_socket socket;
    lull_address address;
    int guarded;                      /* under `mutex` */
    test_atomic in_transit;           /* the sum of the items sent, less those received */
    test_atomic completions, holders; /* of the future, and of the semaphore's permits */
    test_atomic freed;
} kit;

typedef struct actor {
    struct episode *episode;
    uint64_t chance;
    int number;
    bool roams;   /* it may migrate */
    bool doomed;  /* it has been told of its cancellation */
    bool started; /* set by the actor itself */
    lull_task task;
    test_atomic published; /* `task` may be read */
} actor;

typedef struct episode {
    bool alone; /* one thread and no I/O, so that the seed decides everything */
    lull_remote *remote;
    lull_socket listener;
    lull_address listening;
    kit kits[MOST_KITS];
    actor actors[MOST_ACTORS];
    test_atomic kits_in_use[KITS_IN_USE], kit_count, actor_count, connections;
    test_atomic owed; /* tasks, callbacks and destructors that are yet to run */
    uint64_t history; /* a hash of every outcome, if `alone` */
} episode;

/* Returns a status that one of its calls gave. */
typedef int action(actor *self);

typedef struct repertoire {
    action *const *actions;
    size_t count;
} repertoire;

extern const repertoire object_actions, task_actions, socket_actions;

static inline unsigned roll(actor *self, unsigned bound)
{
    return (unsigned)(test_random_from(&self->chance) % bound);
}

static inline lull_duration moment(actor *self)
{
    return LULL_US(roll(self, 200));
}

/* The body of an actor's task. It returns the actor's number. */
int acts(void *arg);

/* A new actor, or NULL if the episode has had its fill. Stores the options to spawn it with. */
actor *recruit(actor *parent, lull_task_options *options);

/* The task of any actor; it may be stale, zeroed or the caller's own. */
lull_task any_task(actor *self);

kit *any_kit(actor *self);
void open_kit(actor *self, kit *fresh);
void empty_channel(kit *old);
void open_socket(episode *all, kit *fresh);

#endif
