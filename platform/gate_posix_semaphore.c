/* A gate on a POSIX semaphore, which wakes a thread without making it contend for a lock. */
#include "platform/platform.h"

#include <semaphore.h>

_Static_assert(sizeof(sem_t) <= sizeof(lull__gate), "a semaphore must fit");

static sem_t *semaphore_of(lull__gate *gate)
{
    return (sem_t *)gate->state;
}

void lull__gate_open(lull__gate *gate)
{
    sem_init(semaphore_of(gate), 0, 0);
}

void lull__gate_close(lull__gate *gate)
{
    sem_destroy(semaphore_of(gate));
}

void lull__gate_give(lull__gate *gate)
{
    sem_post(semaphore_of(gate));
}

void lull__gate_take(lull__gate *gate)
{
    while (sem_wait(semaphore_of(gate)) != 0)
        continue; /* a signal came */
}
