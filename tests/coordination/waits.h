/* Every way to wait on a coordination object behind one face, so that a rule is tested on all. */
#ifndef LULL_TESTS_WAITS_H
#define LULL_TESTS_WAITS_H

#include "tasks.h"

typedef struct wait_kind {
    const char *name;
    int (*make)(void); /* makes the kind's one object, on which a wait would block */
    int (*wait)(void); /* takes from it, and checks what it took */
    int (*give)(void); /* in the task that made it: lets one wait through */
    void (*destroy)(void);
    bool stays_ready; /* one give lets every wait through */
} wait_kind;

extern const wait_kind wait_kinds[];
extern const size_t wait_kind_count;

/* A task body that waits once and returns the status. */
int waits_once(void *kind);

/* Calls `check` between making and destroying the object of each kind, and names one that fails. */
void for_each_wait(void (*check)(const wait_kind *kind));

#endif
