/* Makes libkqueue 2.3.1 behave as a kernel's kqueue does, as far as the backend can tell.
 *
 *   Its defect                                         The mend
 *   the queue's descriptor is a pipe, never readable   it is given the epoll descriptor instead
 *   a thread frees closed queues, some time later      the thread ends at once; close frees them
 *   each timer takes a new descriptor, and may fail    a queue has one for life
 *   adding a timer again is ignored                    the old one is deleted first
 *   one descriptor cannot have both filters            the write filter is put on a duplicate
 *   reporting an event consumes the socket's error     it is told that there is none
 *   every failure to add is EFAULT                     ENOMEM, which a kernel could give
 *   its descriptors survive exec                       they are made close-on-exec
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <kqueue/sys/event.h>

enum { MOST_DESCRIPTORS = 1 << 20 };

typedef struct queue {
    int epoll, timer, user;
} queue;

/* Both are indexed by descriptor. An entry is used only by those who hold that descriptor. */
static queue queues[MOST_DESCRIPTORS];
static int duplicates[MOST_DESCRIPTORS];

static _Thread_local const queue *current; /* the one that this thread has called libkqueue for */
static pthread_t monitor;

/* ---- What libkqueue calls ---- */

int lull__hooked_epoll_create(int size)
{
    (void)size;
    return current->epoll;
}

int lull__hooked_pipe(int ends[2])
{
    ends[0] = ends[1] = current->epoll;
    return 0;
}

int lull__hooked_timerfd_create(int clock, int flags)
{
    (void)clock, (void)flags;
    return current->timer;
}

int lull__hooked_eventfd(unsigned count, int flags)
{
    (void)count, (void)flags;
    return current->user;
}

/* It owns no descriptor, so it closes and configures none. */
int lull__hooked_close(int descriptor)
{
    (void)descriptor;
    return 0;
}

int lull__hooked_fcntl(int descriptor, int command, ...)
{
    (void)descriptor, (void)command;
    return 0;
}

int lull__hooked_getsockopt(int socket, int level, int name, void *value, socklen_t *size)
{
    if (level != SOL_SOCKET || name != SO_ERROR)
        return getsockopt(socket, level, name, value, size);
    *(int *)value = 0;
    return 0;
}

/* The thread has set up libkqueue's tables by the time it makes these two calls. */
int lull__hooked_pthread_detach(pthread_t thread)
{
    __atomic_store_n(&monitor, thread, __ATOMIC_RELEASE);
    return 0;
}

int lull__hooked_sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    (void)set, (void)info;
    pthread_exit(NULL);
}

/* ---- What the backend calls ---- */

static void close_descriptors(const queue *self)
{
    int error = errno;
    const int all[] = {self->user, self->timer, self->epoll};
    for (int i = 0; i < 3; i++)
        if (all[i] >= 0)
            close(all[i]);
    errno = error;
}

int lull__adapted_kqueue(void)
{
    queue made = {.epoll = epoll_create1(EPOLL_CLOEXEC), .timer = -1, .user = -1};
    if (made.epoll >= 0)
        made.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (made.timer >= 0)
        made.user = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (made.user >= 0 && made.epoll < MOST_DESCRIPTORS) {
        queues[made.epoll] = made;
        current = &queues[made.epoll];
        if (kqueue() == made.epoll)
            return made.epoll;
    }
    close_descriptors(&made);
    return -1;
}

static int apply(const struct kevent *change)
{
    int result = kevent(current->epoll, change, 1, NULL, 0, NULL);
    if (result < 0 && errno == EFAULT)
        errno = ENOMEM;
    return result;
}

static void delete_own(short filter)
{
    apply(&(struct kevent){.filter = filter, .flags = EV_DELETE});
}

int lull__adapted_close(int descriptor)
{
    current = &queues[descriptor];
    delete_own(EVFILT_TIMER);
    delete_own(EVFILT_USER);
    queue closed = *current; /* the entry is another thread's as soon as the descriptor is free */
    close_descriptors(&closed);
    return 0;
}

/* The backend finds its watch by udata, so the duplicate's number need not be translated back. */
static int apply_to_duplicate(struct kevent change)
{
    int *duplicate = &duplicates[change.ident];
    if (change.flags & EV_ADD)
        *duplicate = fcntl((int)change.ident, F_DUPFD_CLOEXEC, 0);
    if (*duplicate < 0)
        return -1;
    change.ident = (uintptr_t)*duplicate;
    int result = apply(&change);
    if (result < 0 || change.flags & EV_DELETE) {
        int error = errno;
        close(*duplicate);
        errno = error;
    }
    return result;
}

int lull__adapted_kevent(int descriptor, const struct kevent *changes, int change_count,
                         struct kevent *events, int capacity, const struct timespec *timeout)
{
    current = &queues[descriptor];
    for (const struct kevent *change = changes; change < changes + change_count; change++) {
        if (change->filter == EVFILT_TIMER && change->flags & EV_ADD)
            delete_own(EVFILT_TIMER);
        if ((change->filter == EVFILT_WRITE ? apply_to_duplicate(*change) : apply(change)) < 0)
            return -1;
    }
    return capacity > 0 ? kevent(descriptor, NULL, 0, events, capacity, timeout) : 0;
}

/* Has the thread come and gone before any test counts threads. */
__attribute__((constructor)) static void start_libkqueue(void)
{
    int first = lull__adapted_kqueue();
    if (first < 0)
        abort();
    while (!__atomic_load_n(&monitor, __ATOMIC_ACQUIRE))
        sched_yield();
    pthread_join(monitor, NULL);
    lull__adapted_close(first);
}
