/* Pages. */
#include "platform/stack_windows.h"

size_t lull__page_size(void)
{
    return LULL__PAGE_SIZE;
}

void lull__pages_discard(void *start, size_t size)
{
    VirtualAlloc(start, size, MEM_RESET, PAGE_READWRITE);
    VirtualUnlock(start, size); /* takes unlocked pages out of the working set */
}
