/* Pages. */
#include "platform/posix.h"

#include <sys/mman.h>
#include <unistd.h>

size_t lull__page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

void lull__pages_discard(void *start, size_t size)
{
    madvise(start, size, lull__discard_advice);
}
