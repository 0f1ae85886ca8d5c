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

    /* For a dump, if `outcome` is a member's failure. */
    lull__link failed; /* in the run's list; `next` is NULL otherwise */
    lull__name *culprit;
    int64_t culprit_id;
};

/* The member has ended, with its result in `value`. `unseen` says that it has no handle. */
void lull__group_leave(lull__worker *self, lull__task *task, bool unseen);

/* The oldest member of the group that this parked task waits for, or NULL if it waits for none. */
lull__task *lull__group_holdout(const lull__task *task);

/* For the end of a run, whose abandoned tasks (C6) never leave their scopes. */
void lull__groups_close(lull__run *run);

#endif
