/* Stacks are mapped in slabs. A first burst's memory goes back as its tasks end. A class that then
 * has to get the same stacks again raises its allowance, so repeated bursts reuse them, and
 * trimming brings it down once they stop. */
#include "core/stacks.h"

#include "core/run.h"
#include "core/trim.h"
#include "platform/context.h"

#include <string.h>

enum {
    SMALLEST_REQUEST = 4096,
    MOST_IN_SLAB = 256,
    SLAB_BITS = 26,  /* and no more than 64 MiB of them */
    FLOOR_BITS = 22, /* an idle class keeps 4 MiB of stacks */
    TOPS = 16        /* the different places at which stacks begin */
};

typedef struct lull__slab {
    lull__link link; /* among the idle slabs, while `taken` is 0 */
    size_t count, taken;
    uintptr_t low, high;
    lull__stack *memory; /* follows `stacks` */
    lull__task_stack stacks[];
} lull__slab;

static size_t least(size_t one, size_t other)
{
    return one < other ? one : other;
}

static size_t size_of(const lull__stack_class *stacks)
{
    return (size_t)1 << (LULL__SMALLEST_STACK_BITS + stacks->index);
}

/* The size of the next slab for a class that has `total` stacks. */
static size_t slab_for(const lull__stack_class *stacks, size_t total)
{
    size_t count = total / 16 > LULL__STACK_BATCH ? total / 16 : least(total, LULL__STACK_BATCH);
    count = least(least(count, MOST_IN_SLAB), ((size_t)1 << SLAB_BITS) / size_of(stacks));
    return count ? count : 1;
}

static size_t idle_floor(const lull__stack_class *stacks)
{
    return ((size_t)1 << (FLOOR_BITS - LULL__SMALLEST_STACK_BITS)) >> stacks->index;
}

static size_t base_allowance(const lull__stack_class *stacks)
{
    return 2 * slab_for(stacks, LULL__STACK_BATCH);
}

int lull__stack_class_for(size_t size)
{
    if (size < SMALLEST_REQUEST)
        return -1;
    int index = (int)lull__highest_bit(size - 1) + 1 - LULL__SMALLEST_STACK_BITS;
    if (index >= LULL__STACK_CLASSES)
        return -1;
    return index < 0 ? 0 : index;
}

/* ---- Slabs ---- */

/* How many slabs begin at or below the address. */
static size_t slabs_up_to(const lull__stacks *all, uintptr_t address)
{
    size_t low = 0, high = all->slab_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all->slabs[middle]->low <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

lull__task_stack *lull__stack_at(const lull__stacks *stacks, const void *address)
{
    size_t index = slabs_up_to(stacks, (uintptr_t)address);
    lull__slab *slab = index ? stacks->slabs[index - 1] : NULL;
    if (!slab || (uintptr_t)address >= slab->high)
        return NULL;
    if (slab->count == 1)
        return slab->stacks;
    return &slab->stacks[((uintptr_t)address - slab->low) /
                         ((uintptr_t)slab->memory[1].low - slab->low)];
}

static bool make_room_for_slab(lull__run *run)
{
    lull__stacks *all = &run->stacks;
    if (all->slab_count < all->slab_room)
        return true;
    size_t room = all->slab_room ? all->slab_room * 2 : 16;
    lull__slab **slabs = lull__allocate(run, room * sizeof(lull__slab *));
    if (!slabs)
        return false;
    if (all->slabs)
        memcpy(slabs, all->slabs, all->slab_count * sizeof(lull__slab *));
    lull__free(run, all->slabs);
    all->slabs = slabs;
    all->slab_room = room;
    return true;
}

/* Having to get back what was given up shows that the allowance is too small. */
static void regret(lull__stack_class *stacks, size_t count)
{
    count = least(count, stacks->dropped);
    stacks->dropped -= count;
    stacks->allowance += count;
}

static size_t record_size(size_t count)
{
    return sizeof(lull__slab) + count * (sizeof(lull__task_stack) + sizeof(lull__stack));
}

static bool map_slab(lull__run *run, lull__stack_class *stacks, size_t count)
{
    lull__slab *slab = lull__allocate_zeroed(run, record_size(count));
    if (!slab)
        return false;
    slab->memory = (lull__stack *)(void *)&slab->stacks[count];
    if (lull__stacks_map(slab->memory, count, size_of(stacks)) != LULL_OK) {
        lull__free(run, slab);
        return false;
    }
    slab->count = count;
    slab->low = (uintptr_t)slab->memory[0].low;
    slab->high = (uintptr_t)slab->memory[count - 1].low + slab->memory[count - 1].size;
    for (size_t i = 0; i < count; i++) {
        lull__task_stack *stack = &slab->stacks[i];
        stack->memory = &slab->memory[i];
        stack->slab = slab;
        stack->skip = (uint16_t)((stacks->total + i) % TOPS * LULL__CACHE_LINE);
        stack->size_class = stacks->index;
        lull__list_append(&stacks->cold, &stack->link);
    }
    lull__list_append(&stacks->idle_slabs, &slab->link);
    stacks->total += count;
    regret(stacks, count);

    lull__stacks *all = &run->stacks;
    size_t index = slabs_up_to(all, slab->low);
    memmove(&all->slabs[index + 1], &all->slabs[index],
            (all->slab_count - index) * sizeof(lull__slab *));
    all->slabs[index] = slab;
    all->slab_count++;
    return true;
}

static void unmap_slab(lull__run *run, lull__stack_class *stacks, lull__slab *slab)
{
    for (size_t i = 0; i < slab->count; i++) {
        stacks->warm_count -= slab->stacks[i].warm;
        lull__list_remove(&slab->stacks[i].link);
    }
    lull__list_remove(&slab->link);
    stacks->total -= slab->count;
    stacks->dropped += slab->count;
    stacks->peak = least(stacks->peak, stacks->total);

    lull__stacks *all = &run->stacks;
    size_t index = slabs_up_to(all, slab->low);
    memmove(&all->slabs[index - 1], &all->slabs[index],
            (all->slab_count - index) * sizeof(lull__slab *));
    all->slab_count--;
    lull__stacks_unmap(slab->memory, slab->count);
    lull__discard(slab, record_size(slab->count)); /* malloc keeps what lies between two chunks */
    lull__free(run, slab);
}

/* Unmaps idle slabs, as long as that leaves `spare` stacks beyond those reserved. */
static void unmap_down_to(lull__run *run, lull__stack_class *stacks, size_t spare)
{
    while (!lull__list_empty(&stacks->idle_slabs)) {
        lull__slab *slab = LULL_CONTAINER(stacks->idle_slabs.previous, lull__slab, link);
        if (stacks->total - slab->count < stacks->reserved + spare)
            return;
        unmap_slab(run, stacks, slab);
    }
}

static bool untidy(const lull__stack_class *stacks)
{
    return stacks->peak - stacks->reserved > idle_floor(stacks);
}

void lull__stacks_review(lull__worker *self, lull__stack_class *stacks)
{
    if (stacks->total - stacks->reserved > stacks->allowance)
        unmap_down_to(self->run, stacks, stacks->allowance - base_allowance(stacks) / 2);
    bool planned = untidy(stacks);
    if (planned)
        lull__trim_plan(self);
    size_t to_unmap = stacks->total - least(stacks->allowance, stacks->total);
    size_t to_trim = planned ? 0 : stacks->peak - least(idle_floor(stacks), stacks->peak);
    stacks->review_below = to_unmap > to_trim ? to_unmap : to_trim;
}

bool lull__stacks_raise_peak(lull__run *run, lull__stack_class *stacks)
{
    if (!stacks->allowance) {
        stacks->index = (uint8_t)(stacks - run->stacks.classes);
        stacks->allowance = base_allowance(stacks);
        lull__list_init(&stacks->warm);
        lull__list_init(&stacks->cold);
        lull__list_init(&stacks->idle_slabs);
        run->stacks.used |= 1U << stacks->index;
    }
    if (stacks->peak == stacks->total) {
        if (!make_room_for_slab(run))
            return false;
        /* Near a limit of the system, a smaller slab may still fit. */
        size_t count = slab_for(stacks, stacks->total);
        while (!map_slab(run, stacks, count))
            if (!(count /= 2))
                return false;
    }
    stacks->peak++;
    stacks->review_below = SIZE_MAX;
    return true;
}

/* ---- Warm and cold ---- */

/* Moves up to `count` stacks to the other list, with one call into the system. */
static void change_temperature(lull__stack_class *stacks, size_t count, bool warm)
{
    lull__stack *batch[LULL__STACK_BATCH];
    count = least(count, LULL__STACK_BATCH);
    for (size_t i = 0; i < count; i++) {
        lull__link *link = warm ? stacks->cold.next : stacks->warm.previous;
        lull__task_stack *stack = LULL_CONTAINER(link, lull__task_stack, link);
        lull__list_remove(link);
        lull__list_append(warm ? &stacks->warm : &stacks->cold, link);
        stack->warm = warm;
        batch[i] = stack->memory;
    }
    if (warm) {
        stacks->warm_count += count;
        regret(stacks, count);
        lull__stacks_warm(batch, count);
    } else {
        stacks->warm_count -= count;
        stacks->dropped += count;
        lull__stacks_cool(batch, count);
    }
}

lull__task_stack *lull__stack_take(lull__stack_class *stacks)
{
    if (!stacks->warm_count)
        change_temperature(stacks, least(stacks->reserved - stacks->taken, stacks->taken + 1),
                           true);
    lull__task_stack *stack = LULL_CONTAINER(stacks->warm.next, lull__task_stack, link);
    lull__list_remove(&stack->link);
    stacks->warm_count--;
    stacks->taken++;
    if (stack->slab->taken++ == 0)
        lull__list_remove(&stack->slab->link);
    return stack;
}

void lull__stack_give(lull__stack_class *stacks, lull__task_stack *stack)
{
    lull__context_destroy(stack->memory);
    lull__list_prepend(&stacks->warm, &stack->link);
    stacks->taken--;
    if (--stack->slab->taken == 0)
        lull__list_prepend(&stacks->idle_slabs, &stack->slab->link);
    /* Leave time for a whole slab to become idle, since unmapping it is cheaper. */
    if (LULL_UNLIKELY(++stacks->warm_count > stacks->allowance) &&
        stacks->warm_count > stacks->allowance + stack->slab->count)
        change_temperature(stacks, stacks->warm_count - stacks->allowance, false);
}

void lull__stack_shed_spare(lull__worker *self)
{
    if (!self->spare || idle_floor(self->reservation))
        return;
    lull__acquire(self, &self->run->lock);
    lull__stack_give_spare(self);
    lull__release(&self->run->lock);
}

/* ---- Trimming ---- */

/* Keeps what the last period needed at its peak. */
static void trim(lull__run *run, lull__stack_class *stacks)
{
    size_t spare = stacks->peak - stacks->reserved;
    bool quiet = !untidy(stacks);
    stacks->allowance = least(stacks->allowance, base_allowance(stacks) + stacks->peak);
    spare = spare > idle_floor(stacks) ? spare : idle_floor(stacks);
    unmap_down_to(run, stacks, spare);
    while (stacks->warm_count > spare)
        change_temperature(stacks, stacks->warm_count - spare, false);
    stacks->peak = stacks->reserved;
    stacks->review_below = SIZE_MAX;
    if (quiet)
        stacks->dropped = 0;
}

bool lull__stacks_trim(lull__run *run)
{
    bool again = false;
    for (uint32_t used = run->stacks.used; used; used &= used - 1) {
        lull__stack_class *stacks = &run->stacks.classes[lull__lowest_bit(used)];
        again = again || untidy(stacks);
        trim(run, stacks);
    }
    return again;
}

void lull__stacks_close(lull__run *run)
{
    lull__stacks *all = &run->stacks;
    for (size_t i = 0; i < all->slab_count; i++) {
        lull__slab *slab = all->slabs[i];
        if (!slab->taken)
            lull__stacks_unmap(slab->memory, slab->count);
        lull__free(run, slab);
    }
    lull__free(run, all->slabs);
}
