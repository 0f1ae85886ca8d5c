/* Switching stacks. A suspended context is one pointer, into its own stack.
 *
 * A switch keeps the registers that the ABI has a callee keep. The floating-point environment
 * (rounding mode and exception flags) is left alone: like errno, it belongs to the thread.
 */
#ifndef LULL_PLATFORM_CONTEXT_H
#define LULL_PLATFORM_CONTEXT_H

#include "platform/platform.h"
#include "platform/sanitizers.h"
#include "platform/valgrind.h"

/* ---- One implementation for each ABI ---- */

/* Stores the caller's context in `*save` and resumes `context`, whose own call of this function
 * then returns `value`. */
int lull__switch(void **save, void *context, int value);

/* Makes a context that will call `entry(arg)`, which never returns, on `stack`, starting `skip`
 * bytes below its top. `skip` is a multiple of 64. */
void *lull__context_frame(lull__stack *stack, size_t skip, void (*entry)(void *), void *arg);

/* ---- What the core calls: the same, with the sanitizers told ---- */

/* Describes the calling thread's own stack, as far as a sanitizer needs it. */
static inline void lull__context_of_thread(lull__stack *stack)
{
    lull__sanitizer_thread(stack);
}

static inline void *lull__context_make(lull__stack *stack, size_t skip, void (*entry)(void *),
                                       void *arg)
{
    lull__sanitizer_make(stack);
    lull__valgrind_reuse(stack);
    return lull__context_frame(stack, skip, entry, arg);
}

/* The first call of every `entry`. */
LULL_INLINE void lull__context_entered(void)
{
    lull__sanitizer_arrive(NULL);
}

/* Suspends the caller into `*save` and resumes `context`, which is on the stack `to`, handing it
 * `value`. Returns what the caller is handed in its turn.
 *
 * The processor predicts returns from the calls of the task that has just left, so each function
 * that returns after a switch may cost a misprediction: more than the switch itself. A path that
 * reaches this by tail calls has none, and the value lets it return a status all the same. */
LULL_INLINE int lull__context_pass(void **save, void *context, lull__stack *to, int value)
{
    void *frames = NULL;
    lull__sanitizer_leave(&frames, to);
    int handed = lull__switch(save, context, value);
    lull__sanitizer_arrive(frames);
    return handed;
}

/* Leaves the caller's stack for good. `*save` is written, and means nothing afterwards. */
LULL_INLINE void lull__context_exit_with(void **save, void *context, lull__stack *to, int value)
{
    lull__sanitizer_leave(NULL, to);
    lull__switch(save, context, value);
}

/* Follows each lull__context_make, once nothing runs on the stack or ever will in that context. */
static inline void lull__context_destroy(lull__stack *stack)
{
    lull__sanitizer_destroy(stack);
}

#endif
