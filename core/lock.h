/* The lock that guards lull's own short critical sections. No task suspends while it holds one.
 *
 * The order is: a remote, select, the run or the offload pool, an object, then any other. Only
 * the slots of a kind may come before one of its objects, which nobody holds while taking them.
 */
#ifndef LULL_CORE_LOCK_H
#define LULL_CORE_LOCK_H

#include "platform/compiler.h"

typedef struct lull__lock {
    lull__atomic holder; /* 0, or the mark of whoever holds it */
} lull__lock;

enum { LULL__HELD = 1, LULL__HELD_BY_SELECT, LULL__SEALED };

/* A lock that some thread has waited long for, or NULL. The next to come for it gives way, since a
 * thread that keeps taking a lock could otherwise be holding it whenever it loses its core. */
extern void *lull__wanted_lock;

void lull__lock_wait(lull__lock *lock, int mark);

static inline void lull__acquire_always(lull__lock *lock)
{
    if (LULL_UNLIKELY(lull__load_pointer(&lull__wanted_lock) == lock ||
                      !lull__replace(&lock->holder, 0, LULL__HELD)))
        lull__lock_wait(lock, LULL__HELD);
}

static inline void lull__release(lull__lock *lock)
{
    lull__store(&lock->holder, 0);
}

/* A lock must not be held when its page is discarded, or it could turn to 0 under its holder. So
 * whoever discards takes lull__sealing, seals the lock, discards, and releases lull__sealing. A
 * sealed lock is free to anyone who can take lull__sealing. Returns false if the lock is held. */
extern lull__lock lull__sealing;

static inline bool lull__seal(lull__lock *lock)
{
    return lull__load(&lock->holder) == LULL__SEALED ||
           lull__replace(&lock->holder, 0, LULL__SEALED);
}

#endif
