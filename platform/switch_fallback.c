/* The switch for any other processor: makecontext to enter a stack, and _longjmp from then on.
 *
 * swapcontext alone would make a system call at every switch, and would move a signal mask and a
 * floating-point environment with each task, where they belong to the thread.
 */

/* The fortified _longjmp refuses to go to another stack. */
#undef _FORTIFY_SOURCE

#include "platform/context.h"

#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

/* A context points at one of these, on its own stack. */
typedef struct context_record {
    jmp_buf *registers; /* NULL until the context has started */
    volatile int handed;
    /* Only for starting. */
    char *low;
    void (*entry)(void *);
    void *arg;
} context_record;

/* makecontext can pass only ints. */
static LULL_THREAD_LOCAL const context_record *starting;

static void call_entry(void)
{
    starting->entry(starting->arg);
    abort();
}

/* The machine's state is taken now, not when the context was made, so that it is this thread's. */
LULL_NOINLINE LULL_NORETURN static void start(const context_record *record)
{
    ucontext_t machine;
    starting = record;
    getcontext(&machine);
    machine.uc_link = NULL;
    machine.uc_stack.ss_sp = starting->low;
    machine.uc_stack.ss_size = (size_t)((const char *)starting - starting->low);
    makecontext(&machine, call_entry, 0);
    setcontext(&machine);
    abort();
}

/* Not inlined, even at link time, so that the callers need not know that it returns twice. */
LULL_NOINLINE int lull__switch(void **save, void *context, int value)
{
    context_record *next = context;
    next->handed = value;
    jmp_buf registers;
    context_record suspended = {.registers = &registers};
    *save = &suspended;
    if (_setjmp(registers) != 0)
        return suspended.handed; // NOLINT(clang-analyzer-core.StackAddressEscape)
    if (next->registers)
        _longjmp(*next->registers, 1);
    start(next);
}

void *lull__context_frame(lull__stack *stack, size_t skip, void (*entry)(void *), void *arg)
{
    context_record *record = (context_record *)(stack->low + stack->size - skip) - 1;
    *record = (context_record){.low = stack->low, .entry = entry, .arg = arg};
    return record;
}
