/* The tasks of a scope. A group lies on its owner's stack, and is under the run's lock. */
#ifndef LULL_CORE_GROUP_H
#define LULL_CORE_GROUP_H

#include "core/run.h"

struct lull_group {
    lull__run *run;
    lull__link members;
    lull__task *waiter; /* the owner, while it waits for the members */
    int outcome;        /* the first failure or interruption */
    bool cancelled, keep_going;
};

/* The member has ended, with its result in `value`. `unseen` says that it has no handle. */
void lull__group_leave(lull__worker *self, lull__task *task, bool unseen);

/* The oldest member of the group that this parked task waits for, or NULL if it waits for none. */
lull__task *lull__group_holdout(const lull__task *task);

#endif
