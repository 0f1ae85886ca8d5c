#include "core/lock.h"

#include "platform/platform.h"

enum { LONGEST_SPIN = 256 };

void *lull__wanted_lock;
lull__lock lull__sealing;

static bool take(lull__lock *lock, int mark)
{
    int holder = lull__load(&lock->holder);
    if (holder != LULL__SEALED)
        return !holder && lull__replace(&lock->holder, 0, mark);
    if (!lull__replace(&lull__sealing.holder, 0, LULL__HELD))
        return false;
    bool taken = lull__replace(&lock->holder, LULL__SEALED, mark);
    lull__release(&lull__sealing);
    return taken;
}

static bool withdraw_request(lull__lock *lock)
{
    return lull__load_pointer(&lull__wanted_lock) == lock &&
           lull__replace_pointer(&lull__wanted_lock, lock, NULL);
}

/* Backing off lets the holder keep the cache line for a few sections in a row. A holder that takes
 * longer than that has probably lost its core, so offer it ours. */
void lull__lock_wait(lull__lock *lock, int mark)
{
    if (withdraw_request(lock))
        lull__thread_yield();
    int pauses = 4;
    while (!take(lock, mark)) {
        if (pauses > LONGEST_SPIN) {
            lull__store_pointer(&lull__wanted_lock, lock);
            lull__thread_yield();
            continue;
        }
        for (int i = 0; i < pauses; i++)
            lull__pause();
        pauses *= 2;
    }
    if (pauses > LONGEST_SPIN)
        withdraw_request(lock);
}
