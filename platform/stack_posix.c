/* Blocks of stacks. Each is one mapping: guard, stack, guard, stack and so on upwards. */
#include "platform/posix.h"
#include "platform/valgrind.h"

#include <sys/mman.h>

_Static_assert(offsetof(lull__stack, low) == 0 && offsetof(lull__stack, size) == sizeof(void *),
               "the switches in assembly read these");

/* The extra page puts the stacks an odd number of pages apart, so that their tops spread over all
 * the sets of the TLB instead of a sixteenth of them. */
static size_t guard_size(void)
{
    return LULL__GUARD_SIZE + lull__page_size();
}

int lull__guards_protect(const lull__stack *stacks, size_t count, size_t guard)
{
    for (size_t i = 0; i < count; i++)
        if (mprotect(stacks[i].low - guard, guard, PROT_NONE) != 0)
            return LULL_NO_MEMORY;
    return LULL_OK;
}

int lull__stacks_map(lull__stack *stacks, size_t count, size_t size)
{
    size_t guard = guard_size();
    size_t stride = guard + size;
    if (count > SIZE_MAX / stride)
        return LULL_NO_MEMORY;
    char *block = mmap(NULL, count * stride, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANON | lull__stack_map_flags, -1, 0);
    if (block == MAP_FAILED)
        return LULL_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        stacks[i] = (lull__stack){.low = block + i * stride + guard, .size = (uint32_t)size};
        lull__valgrind_register(&stacks[i]);
    }
    int status = lull__guards_install(stacks, count, guard);
    if (status != LULL_OK)
        lull__stacks_unmap(stacks, count);
    return status;
}

void lull__stacks_unmap(lull__stack *stacks, size_t count)
{
    for (size_t i = count; i-- > 0;)
        lull__valgrind_forget(&stacks[i]);
    size_t guard = guard_size();
    munmap(stacks->low - guard, count * (guard + stacks->size));
}
