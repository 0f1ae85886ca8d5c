/* A run inside a host's loop. Between steps the run's own worker is `away`, and counts as asleep.
 */
#ifndef LULL_CORE_HOST_H
#define LULL_CORE_HOST_H

#include "core/run.h"

void lull__host_tell(lull__worker *self);
void lull__host_hush(lull__worker *self);

/* Follows anything that the host may do between steps and that can bring the next step forward. */
static inline void lull__host_refresh(lull__worker *self)
{
    if (LULL_UNLIKELY(self->away))
        lull__host_tell(self);
}

/* The backend, for one call that the host may make between steps, when the thread behind the wake
 * hook may be using it. That thread then rests until the next lull__host_refresh. */
static inline lull__backend *lull__backend_of(lull__worker *self)
{
    if (LULL_UNLIKELY(self->away))
        lull__host_hush(self);
    return self->backend;
}

#endif
