/* What the end of a run needs from channels. */
#ifndef LULL_CORE_CHANNEL_H
#define LULL_CORE_CHANNEL_H

#include "core/worker.h"

/* Frees the buffers of the channels that are left. */
void lull__channels_close(lull__run *run);

#endif
