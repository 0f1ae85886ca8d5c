/* Guarding, warming and cooling stacks on Linux.
 *
 * From 6.13 a guard can be a mark in the page tables, which costs no mapping. From 6.15 one call
 * advises many ranges of the caller's own memory. The answers are not remembered, because a filter
 * or mlockall can change them while the process runs.
 */
#include "platform/posix.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The kernel's values, which older headers lack. */
enum { POPULATE_READ = 22, POPULATE_WRITE = 23, GUARD_INSTALL = 102, THIS_THREAD = -10000 };
#ifndef SYS_process_madvise
#define SYS_process_madvise 440
#endif

enum { LARGEST_PROTECTED = 8 * 1024 * 1024 };

const int lull__stack_map_flags = MAP_NORESERVE | MAP_STACK;
const int lull__discard_advice = MADV_DONTNEED;

typedef struct batch {
    struct iovec ranges[LULL__STACK_BATCH];
    size_t count, bytes;
    bool under_valgrind; /* which complains aloud of a call that it does not know */
} batch;

static void batch_clear(batch *self, const lull__stack *any)
{
    self->count = self->bytes = 0;
    self->under_valgrind = any->tool_id != 0;
}

static void batch_add(batch *self, void *start, size_t size)
{
    self->ranges[self->count++] = (struct iovec){start, size};
    self->bytes += size;
}

/* Returns whether the advice was taken for every range. */
static bool batch_advise(const batch *self, int advice)
{
    return !self->under_valgrind && syscall(SYS_process_madvise, THIS_THREAD, self->ranges,
                                            self->count, advice, 0U) == (long)self->bytes;
}

static bool mark_guards_together(const lull__stack *stacks, size_t count, size_t guard)
{
    for (size_t next = 0; next < count;) {
        batch guards;
        batch_clear(&guards, stacks);
        while (next < count && guards.count < LULL__STACK_BATCH)
            batch_add(&guards, stacks[next++].low - guard, guard);
        if (!batch_advise(&guards, GUARD_INSTALL))
            return false;
    }
    return true;
}

/* qemu-user accepts advice that it does not know and does nothing, so the first mark is tried. */
static bool mark_guards_singly(const lull__stack *stacks, size_t count, size_t guard)
{
    for (size_t i = 0; i < count; i++) {
        char *start = stacks[i].low - guard;
        if (madvise(start, guard, GUARD_INSTALL) != 0)
            return false;
        if (i == 0 && (madvise(start, guard, POPULATE_READ) == 0 || errno != EFAULT))
            return false;
    }
    return true;
}

/* A mark needs page tables, which make it the dearer guard for a lone stack such as main's. Huge
 * stacks are all alone, and could run out of mappings. */
int lull__guards_install(const lull__stack *stacks, size_t count, size_t guard)
{
    if ((count > 1 || stacks->size > LARGEST_PROTECTED) &&
        (mark_guards_together(stacks, count, guard) || mark_guards_singly(stacks, count, guard)))
        return LULL_OK;
    /* On old kernels MAP_STACK allows huge pages, which make a whole stack resident. */
    madvise(stacks->low - guard, count * (guard + stacks->size), MADV_NOHUGEPAGE);
    return lull__guards_protect(stacks, count, guard);
}

/* Only a batch is cheaper than the page faults that it saves. */
void lull__stacks_warm(lull__stack *const *stacks, size_t count)
{
    if (count < 2)
        return;
    size_t page = lull__page_size();
    batch tops;
    batch_clear(&tops, stacks[0]);
    for (size_t i = 0; i < count; i++)
        batch_add(&tops, stacks[i]->low + stacks[i]->size - page, page);
    batch_advise(&tops, POPULATE_WRITE);
}

void lull__stacks_cool(lull__stack *const *stacks, size_t count)
{
    if (count == 0)
        return;
    batch whole;
    batch_clear(&whole, stacks[0]);
    for (size_t i = 0; i < count; i++)
        batch_add(&whole, stacks[i]->low, stacks[i]->size);
    if (batch_advise(&whole, lull__discard_advice))
        return;
    for (size_t i = 0; i < count; i++)
        lull__pages_discard(stacks[i]->low, stacks[i]->size);
}
