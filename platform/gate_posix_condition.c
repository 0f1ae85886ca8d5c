/* A gate on a condition variable. macOS has no unnamed semaphores, and NetBSD's use descriptors. */
#include "platform/platform.h"

#include <pthread.h>

typedef struct counter {
    pthread_mutex_t lock;
    pthread_cond_t given;
    unsigned permits;
} counter;

_Static_assert(sizeof(counter) <= sizeof(lull__gate), "the counter must fit");

static counter *counter_of(lull__gate *gate)
{
    return (counter *)gate->state;
}

void lull__gate_open(lull__gate *gate)
{
    *counter_of(gate) = (counter){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
}

void lull__gate_close(lull__gate *gate)
{
    counter *self = counter_of(gate);
    pthread_cond_destroy(&self->given);
    pthread_mutex_destroy(&self->lock);
}

/* The signal goes under the lock, because the taker may close the gate as soon as it has that. */
void lull__gate_give(lull__gate *gate)
{
    counter *self = counter_of(gate);
    pthread_mutex_lock(&self->lock);
    self->permits++;
    pthread_cond_signal(&self->given);
    pthread_mutex_unlock(&self->lock);
}

void lull__gate_take(lull__gate *gate)
{
    counter *self = counter_of(gate);
    pthread_mutex_lock(&self->lock);
    while (self->permits == 0)
        pthread_cond_wait(&self->given, &self->lock);
    self->permits--;
    pthread_mutex_unlock(&self->lock);
}
