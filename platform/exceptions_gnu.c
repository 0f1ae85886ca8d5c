/* Finds the record of exceptions that the Itanium C++ ABI keeps for each thread. */
#include "platform/platform.h"

/* Weak, so that a C program needs no C++ runtime. */
lull__exceptions *get_exceptions(void) __asm__("__cxa_get_globals") __attribute__((weak));

lull__exceptions *lull__thread_exceptions(void)
{
    return get_exceptions ? get_exceptions() : NULL;
}
