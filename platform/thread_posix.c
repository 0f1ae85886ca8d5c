/* Threads. */
#include "platform/posix.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>

/* Offloaded functions and callbacks run on these stacks, and musl's default is only 128 KiB. */
enum { LEAST_STACK_SIZE = 2 * 1024 * 1024 };

_Static_assert(sizeof(pthread_t) <= sizeof(((lull__thread *)0)->handle), "a handle must fit");

static void *thread_main(void *arg)
{
    const lull__thread *thread = arg;
    thread->fn(thread->arg);
    return NULL;
}

/* A thread inherits its mask, so it has no moment in which it could take one of the host's signals.
 * Faults stay open: a blocked one kills the process without calling its handler. */
static int create_masked(pthread_t *handle, const pthread_attr_t *attributes, lull__thread *thread)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int error = pthread_create(handle, attributes, thread_main, thread);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

int lull__thread_start(lull__thread *thread, void (*fn)(void *arg), void *arg)
{
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return LULL_NO_MEMORY;
    size_t stack_size = 0;
    pthread_attr_getstacksize(&attributes, &stack_size);
    if (stack_size < LEAST_STACK_SIZE)
        pthread_attr_setstacksize(&attributes, LEAST_STACK_SIZE);

    thread->fn = fn;
    thread->arg = arg;
    pthread_t handle;
    int error = create_masked(&handle, &attributes, thread);
    pthread_attr_destroy(&attributes);
    if (error)
        return LULL_NO_MEMORY;
    memcpy(thread->handle, &handle, sizeof handle);
    return LULL_OK;
}

void lull__thread_join(lull__thread *thread)
{
    pthread_t handle;
    memcpy(&handle, thread->handle, sizeof handle);
    pthread_join(handle, NULL);
}

void lull__thread_yield(void)
{
    sched_yield();
}

void lull__clock_sleep(int64_t deadline)
{
    struct timespec left = lull__timespec(lull__time_left(deadline));
    nanosleep(&left, NULL);
}

int lull__on_fork(void (*fn)(void))
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static lull__atomic registered;
    if (lull__load(&registered))
        return LULL_OK;
    pthread_mutex_lock(&lock);
    if (!lull__load(&registered) && pthread_atfork(NULL, NULL, fn) == 0)
        lull__store(&registered, 1);
    pthread_mutex_unlock(&lock);
    return lull__load(&registered) ? LULL_OK : LULL_NO_MEMORY;
}
