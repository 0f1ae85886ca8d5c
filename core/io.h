/* What the scheduler needs from the sockets.
 *
 * They keep each worker's `io_waits`, which only that worker changes. While it is not 0 the worker
 * polls its backend (O4), the run is not deadlocked (E2), and the virtual clock gives grace (T4).
 */
#ifndef LULL_CORE_IO_H
#define LULL_CORE_IO_H

#include "core/run.h"

/* Called between rounds for each watch that the worker's backend has finished. The watch has left
 * the list, and `what` was its `finished`. A watch must stay allocated while it is in the list. */
void lull__socket_finished(lull__worker *self, lull__watch *watch, int what);

/* Closes the sockets that are left. The run's other threads have ended and their messages have been
 * delivered, so this may use any worker's backend. Abandoned tasks (C6) may still be enrolled. */
void lull__sockets_close(lull__run *run);

/* Before that, gives the process its handlers back from tasks abandoned in lull_wait_for_interrupt.
 */
void lull__interrupts_close(lull__run *run);

#endif
