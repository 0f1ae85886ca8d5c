/* The little that the examples need from the operating system and lull does not offer. */
#ifndef LULL_EXAMPLES_SYSTEM_H
#define LULL_EXAMPLES_SYSTEM_H

#include "lull.h"

unsigned long long system_process_id(void);
unsigned long long system_thread_id(void);

/* Blocks the thread for about this long, as a host's wait for the display would. */
void system_sleep(lull_duration duration);

#endif
