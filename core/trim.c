#include "core/trim.h"

#include "core/host.h"

#define TRIM_PERIOD LULL_MS(40)

void lull__trim_plan(lull__worker *self)
{
    lull__run *run = self->run;
    if (lull__load(&run->trim_planned) || lull__exchange(&run->trim_planned, 1))
        return;
    self->trim_time = lull__clock() + TRIM_PERIOD;
    lull__host_refresh(self);
}

void lull__trim(lull__worker *self)
{
    lull__run *run = self->run;
    lull__acquire(self, &run->lock);
    self->trim_time = 0;
    lull__store(&run->trim_planned, 0);
    bool more_stacks = lull__stacks_trim(run), more_slots = lull__slots_trim(self);
    if (more_stacks || more_slots)
        lull__trim_plan(self);
    lull__release(&run->lock);
}

void lull__discard(void *start, size_t size)
{
    size_t page = lull__page_size(), lead = (page - (uintptr_t)start % page) % page;
    if (size >= lead + page)
        lull__pages_discard((char *)start + lead, (size - lead) / page * page);
}
