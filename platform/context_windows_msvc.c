/* The outermost frame of a task, beside the MASM switch. Not every MASM can name a handler. */
#include "platform/context_windows.h"

#include <stdlib.h>

void lull__context_start(void (*entry)(void *), void *arg)
{
    __try {
        entry(arg);
    } __except (lull__context_filter(GetExceptionInformation())) {
        abort();
    }
}
