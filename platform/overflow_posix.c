/* Names the task whose stack overflowed, and passes every other fault on. */
#include "platform/platform.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* The host's handler runs on this stack too, and may not have been written for a small one. */
enum { SIGNAL_STACK_SIZE = 256 * 1024 };

/* On macOS a guard can raise either. */
static const int signals[] = {SIGSEGV, SIGBUS};
enum { SIGNAL_COUNT = sizeof signals / sizeof signals[0] };

/* Written under the lock, and only while the handler is not installed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int watch_count;
static lull__overflow_fn *find_culprit;
static struct sigaction previous[SIGNAL_COUNT];

_Static_assert(sizeof(lull__stack) <= sizeof(lull__overflow_watch), "a watch holds a stack");

/* ---- In the handler ---- */

static void report(const char *name)
{
    static const char before[] = "lull: stack overflow in task '";
    static const char after[] = "'\n";
    struct iovec parts[] = {{(void *)before, sizeof before - 1},
                            {(void *)name, strlen(name)},
                            {(void *)after, sizeof after - 1}};
    while (writev(STDERR_FILENO, parts, 3) < 0 && errno == EINTR)
        continue;
}

/* The signal is blocked until the handler returns, so a core file shows the place of the fault. */
static void die_of(int number)
{
    struct sigaction fatal = {.sa_handler = SIG_DFL};
    sigaction(number, &fatal, NULL);
    (void)raise(number);
}

static bool was_sent(const siginfo_t *info)
{
    return info->si_code <= 0 || info->si_code == SI_USER || info->si_code == SI_QUEUE;
}

/* Does what the kernel would have done for `action`. */
static void call_handler(struct sigaction *action, int number, siginfo_t *info, void *context)
{
    struct sigaction called = *action;
    if (called.sa_flags & SA_RESETHAND)
        *action = (struct sigaction){.sa_handler = SIG_DFL};
    if (called.sa_flags & SA_NODEFER) {
        sigset_t own;
        sigemptyset(&own);
        sigaddset(&own, number);
        pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    }
    pthread_sigmask(SIG_BLOCK, &called.sa_mask, NULL);
    if (called.sa_flags & SA_SIGINFO)
        called.sa_sigaction(number, info, context);
    else
        called.sa_handler(number);
}

/* A handler that the host installed during one run chains to ours, and in the next run ours chains
 * to it. Such a circle brings the same fault back on a deeper frame. A flag could not tell, since a
 * handler that leaves by siglongjmp would leave it set. */
static bool has_come_round(const siginfo_t *info, uintptr_t frame)
{
    static LULL_THREAD_LOCAL const siginfo_t *last_info;
    static LULL_THREAD_LOCAL uintptr_t last_frame;
    bool again = info == last_info && frame < last_frame;
    last_info = info;
    last_frame = frame;
    return again;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    struct sigaction *action = &previous[number == signals[0] ? 0 : 1];
    const char *name = was_sent(info) ? NULL : find_culprit(info->si_addr);
    if (name)
        report(name);
    else if (action->sa_handler == SIG_IGN && was_sent(info))
        return;

    if (name || action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN ||
        has_come_round(info, (uintptr_t)__builtin_frame_address(0)))
        die_of(number);
    else
        call_handler(action, number, info, context);
}

/* ---- The handler, one for the process ---- */

static bool is_ours(const struct sigaction *action)
{
    return (action->sa_flags & SA_SIGINFO) && action->sa_sigaction == on_fault;
}

static void install_handler(void)
{
    struct sigaction ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        struct sigaction found;
        /* Ours is there already if the host saved it during a run and restored it afterwards. */
        if (sigaction(signals[i], &ours, &found) == 0 && !is_ours(&found))
            previous[i] = found;
    }
}

/* A handler that the host has installed since stays. */
static void remove_handler(void)
{
    for (int i = 0; i < SIGNAL_COUNT; i++) {
        struct sigaction found;
        if (sigaction(signals[i], &previous[i], &found) == 0 && !is_ours(&found))
            sigaction(signals[i], &found, NULL);
    }
}

/* ---- The stack for it, one for each thread ---- */

/* The first thread takes this one, since mapping a stack would be a quarter of starting a run. */
static _Alignas(16) char spare[SIGNAL_STACK_SIZE];
static lull__atomic spare_taken;

static int take_stack(lull__stack *stack)
{
    if (lull__exchange(&spare_taken, 1))
        return lull__stacks_map(stack, 1, SIGNAL_STACK_SIZE);
    *stack = (lull__stack){.low = spare, .size = sizeof spare};
    return LULL_OK;
}

static void release_stack(lull__stack *stack)
{
    if (stack->low == spare)
        lull__store(&spare_taken, 0);
    else
        lull__stacks_unmap(stack, 1);
}

/* Leaves `stack` zeroed if the thread has a signal stack already. */
static int provide_stack(lull__stack *stack)
{
    stack_t found;
    if (sigaltstack(NULL, &found) == 0 && !(found.ss_flags & SS_DISABLE))
        return LULL_OK;
    int status = take_stack(stack);
    if (status != LULL_OK)
        return status;
    if (sigaltstack(&(stack_t){.ss_sp = stack->low, .ss_size = stack->size}, NULL) == 0)
        return LULL_OK;
    status = lull__system_failure(errno);
    release_stack(stack);
    return status;
}

static void withdraw_stack(lull__stack *stack)
{
    /* macOS checks the size even of a stack that is being disabled. */
    stack_t none = {.ss_flags = SS_DISABLE, .ss_size = stack->size};
    stack_t found;
    if (sigaltstack(&none, &found) != 0)
        return; /* it may be in use, so it must stay */
    if (found.ss_sp != stack->low)
        sigaltstack(&found, NULL);
    release_stack(stack);
}

int lull__overflow_watch_begin(lull__overflow_watch *watch, lull__overflow_fn *culprit)
{
    lull__stack stack = {0};
    int status = provide_stack(&stack);
    if (status != LULL_OK)
        return status;
    memcpy(watch->state, &stack, sizeof stack);

    pthread_mutex_lock(&lock);
    if (watch_count++ == 0) {
        find_culprit = culprit;
        install_handler();
    }
    pthread_mutex_unlock(&lock);
    return LULL_OK;
}

void lull__overflow_watch_end(lull__overflow_watch *watch)
{
    pthread_mutex_lock(&lock);
    if (--watch_count == 0)
        remove_handler();
    pthread_mutex_unlock(&lock);

    lull__stack stack;
    memcpy(&stack, watch->state, sizeof stack);
    if (stack.low)
        withdraw_stack(&stack);
}
