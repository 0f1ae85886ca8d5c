/* The first frame of a context, as switch_x86_64.S will load it. */
#include "platform/context.h"
#include "platform/valgrind.h"

void lull__context_start(void);

typedef struct frame {
    void *r15, *r14, *r13, *arg;
    void (*entry)(void *);
    void *rbp;
    void (*resume)(void);
    void *end[2]; /* keeps the stack pointer inside the stack, and aligned */
} frame;

void *lull__context_frame(lull__stack *stack, size_t skip, void (*entry)(void *), void *arg)
{
    lull__valgrind_reuse(stack);
    frame *first = (frame *)(stack->low + stack->size - skip) - 1;
    first->arg = arg;
    first->entry = entry;
    first->rbp = NULL;
    first->resume = lull__context_start;
    return first;
}
