/* Guarding, warming and cooling stacks on macOS and the BSDs. */
#include "platform/posix.h"

#include <sys/mman.h>

/* Not MAP_STACK, which on FreeBSD makes one region that grows downwards. */
const int lull__stack_map_flags = 0;

/* Here MADV_DONTNEED would keep the contents, and only make the pages likelier to be swapped. */
const int lull__discard_advice = MADV_FREE;

int lull__guards_install(const lull__stack *stacks, size_t count, size_t guard)
{
    return lull__guards_protect(stacks, count, guard);
}

/* These systems have nothing cheaper than the page fault itself. */
void lull__stacks_warm(lull__stack *const *stacks, size_t count)
{
    (void)stacks;
    (void)count;
}

void lull__stacks_cool(lull__stack *const *stacks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        lull__pages_discard(stacks[i]->low, stacks[i]->size);
}
