/* The Linux backend: epoll, with a timerfd for the deadline and an eventfd to be woken by.
 *
 * epoll's own timeout would be delayed by the thread's timer slack; a timerfd is not. Both it and
 * the eventfd are edge-triggered, so neither is ever read.
 *
 * So are descriptors. A direction is registered at its first wait and stays so, which makes later
 * waits free of system calls. An edge that comes while nobody waits is kept for the next wait.
 */
#include "backends/backend.h"
#include "platform/posix.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { EVENT_BATCH = 256 };

struct lull__backend {
    int epoll, timer, wake;
    int64_t armed; /* the timer's deadline, until a wait has seen it fire */
    struct epoll_event events[EVENT_BATCH];
};

/* Each member but the first is a set of directions. */
typedef struct epoll_watch {
    lull__watch common;
    int registered, waiting, missed;
    /* Where a short read may leave something behind, such as the end of the stream, of which no
     * further edge will tell. Each wait there registers again, so that the kernel looks afresh. */
    int doubtful;
} epoll_watch;

const char *lull_backend_name(void)
{
    return "epoll";
}

size_t lull__backend_size(void)
{
    return sizeof(lull__backend);
}

size_t lull__watch_size(void)
{
    return sizeof(epoll_watch);
}

static int control(const lull__backend *backend, int operation, int descriptor, uint32_t events,
                   void *tag)
{
    struct epoll_event event = {.events = events | EPOLLET, .data.u64 = 0};
    event.data.ptr = tag;
    if (epoll_ctl(backend->epoll, operation, descriptor, &event) == 0)
        return LULL_OK;
    int error = errno;
    int status = lull__system_failure(error);
    switch (error) {
    case EPERM: /* a regular file */
        return LULL_UNSUPPORTED;
    case EEXIST: /* borrowed twice */
        return LULL_INVALID;
    case ENOSPC: /* max_user_watches */
        return LULL_NO_MEMORY;
    default:
        return status;
    }
}

/* Keeps and watches the result of a call that makes a descriptor. Its place is its tag. */
static int add_own(const lull__backend *backend, int *place, int descriptor)
{
    if (descriptor < 0)
        return lull__system_failure(errno);
    *place = descriptor;
    return control(backend, EPOLL_CTL_ADD, descriptor, EPOLLIN, place);
}

int lull__backend_open(lull__backend *backend)
{
    backend->timer = backend->wake = -1;
    backend->armed = INT64_MAX;
    backend->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (backend->epoll < 0)
        return lull__system_failure(errno);
    int status = add_own(backend, &backend->timer, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
    if (status == LULL_OK)
        status = add_own(backend, &backend->wake, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (status != LULL_OK)
        lull__backend_close(backend);
    return status;
}

void lull__backend_close(lull__backend *backend)
{
    close(backend->epoll);
    if (backend->timer >= 0)
        close(backend->timer);
    if (backend->wake >= 0)
        close(backend->wake);
}

/* `deadline` is positive: a time of zero would disarm the timer. */
static int arm(lull__backend *backend, int64_t deadline)
{
    const int64_t latest = LULL_SECONDS(INT32_MAX); /* time_t may have 32 bits */
    struct itimerspec setting = {0};
    if (deadline != INT64_MAX)
        setting.it_value = lull__timespec(deadline < latest ? deadline : latest);
    if (timerfd_settime(backend->timer, TFD_TIMER_ABSTIME, &setting, NULL) != 0)
        return lull__system_failure(errno);
    backend->armed = deadline;
    return LULL_OK;
}

static void report(epoll_watch *self, uint32_t events, lull__finished *finished)
{
    /* A read also stops short at TCP's urgent mark. */
    if (events & (EPOLLRDHUP | EPOLLHUP | EPOLLPRI))
        self->doubtful = LULL_READABLE;
    int directions = 0;
    if (events & (EPOLLIN | EPOLLRDHUP | EPOLLHUP | EPOLLERR))
        directions |= LULL_READABLE;
    if (events & (EPOLLOUT | EPOLLHUP | EPOLLERR))
        directions |= LULL_WRITABLE;

    int awaited = directions & self->waiting;
    self->missed |= directions & ~awaited;
    self->waiting &= ~awaited;
    if (awaited)
        lull__watch_finish(finished, &self->common, awaited);
}

int lull__backend_wait(lull__backend *backend, int64_t deadline, lull__finished *finished)
{
    /* A timer that is set too early is left so. Timeouts that keep moving away then cost one early
     * return, and not a system call for each wait. */
    if (deadline > 0 && deadline < backend->armed) {
        int status = arm(backend, deadline);
        if (status != LULL_OK)
            return status;
    }
    int count = epoll_wait(backend->epoll, backend->events, EVENT_BATCH, deadline > 0 ? -1 : 0);
    if (count < 0)
        return errno == EINTR ? LULL_OK : lull__system_failure(errno);
    for (int i = 0; i < count; i++) {
        void *tag = backend->events[i].data.ptr;
        if (tag == &backend->timer)
            backend->armed = INT64_MAX;
        else if (tag != &backend->wake)
            report(tag, backend->events[i].events, finished);
    }
    return LULL_OK;
}

void lull__backend_wake(lull__backend *backend)
{
    eventfd_write(backend->wake, 1);
}

static int register_directions(const lull__backend *backend, epoll_watch *self, int directions)
{
    uint32_t events = (directions & LULL_READABLE ? EPOLLIN | EPOLLRDHUP | EPOLLPRI : 0) |
                      (directions & LULL_WRITABLE ? EPOLLOUT : 0);
    int status = control(backend, self->registered ? EPOLL_CTL_MOD : EPOLL_CTL_ADD,
                         (int)self->common.descriptor, events, self);
    if (status == LULL_OK)
        self->registered = directions;
    return status;
}

int lull__backend_submit(lull__backend *backend, lull__watch *watch, int direction)
{
    epoll_watch *self = (epoll_watch *)watch;
    if (self->missed & direction) {
        self->missed &= ~direction;
        return LULL_OK;
    }
    if (!(self->registered & direction) || (self->doubtful & direction)) {
        int status = register_directions(backend, self, self->registered | direction);
        if (status != LULL_OK)
            return status;
    }
    self->waiting |= direction;
    return LULL_PENDING;
}

/* Closing is not enough: a registration lasts while any duplicate is open, even in a child. */
int lull__backend_detach(lull__backend *backend, lull__watch *watch)
{
    if (((epoll_watch *)watch)->registered)
        epoll_ctl(backend->epoll, EPOLL_CTL_DEL, (int)watch->descriptor, &(struct epoll_event){0});
    return LULL_OK;
}

int lull__backend_descriptor(lull__backend *backend)
{
    return backend->epoll;
}

int lull__backend_join(lull__backend *backend, struct event_base *base, lull_callback_fn *step,
                       void *arg)
{
    (void)backend, (void)base, (void)step, (void)arg;
    return LULL_UNSUPPORTED;
}

int lull__backend_leave(lull__backend *backend, int64_t deadline)
{
    if (deadline > 0)
        return deadline == backend->armed ? LULL_OK : arm(backend, deadline);
    lull__backend_wake(backend);
    return LULL_OK;
}
