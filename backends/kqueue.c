/* The backend of macOS and the BSDs: kqueue, with a timer event and a user event to be woken by.
 *
 * Descriptors are level-triggered, since no event warns that a short read has left bytes behind
 * TCP's urgent mark. A filter stays registered until it fires with nobody waiting, so a task that
 * goes from one wait to the next makes no system call for it.
 */
#include "backends/backend.h"
#include "platform/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/types.h>
#include <unistd.h>

#include <sys/event.h>

enum { EVENT_BATCH = 256 };

/* macOS delays any other timer, and kevent's own timeout, by up to 100 ms to save power. */
#ifdef NOTE_CRITICAL
enum { PUNCTUAL = NOTE_CRITICAL };
#else
enum { PUNCTUAL = 0 };
#endif

struct lull__backend {
    int queue;
    int64_t armed; /* the timer's deadline, until a wait has seen it fire */
    struct kevent events[EVENT_BATCH];
};

typedef struct kqueue_watch {
    lull__watch common;
    int registered, waiting; /* sets of directions */
} kqueue_watch;

const char *lull_backend_name(void)
{
    return "kqueue";
}

size_t lull__backend_size(void)
{
    return sizeof(lull__backend);
}

size_t lull__watch_size(void)
{
    return sizeof(kqueue_watch);
}

/* With no room for events, kevent neither blocks nor takes any. */
static int apply(const lull__backend *backend, struct kevent change)
{
    if (kevent(backend->queue, &change, 1, NULL, 0, NULL) == 0)
        return LULL_OK;
    return lull__system_failure(errno);
}

int lull__backend_open(lull__backend *backend)
{
    backend->armed = INT64_MAX;
    backend->queue = kqueue();
    if (backend->queue < 0)
        return lull__system_failure(errno);
    fcntl(backend->queue, F_SETFD, FD_CLOEXEC);
    int status = apply(backend, (struct kevent){.filter = EVFILT_USER, .flags = EV_ADD | EV_CLEAR});
    if (status != LULL_OK)
        lull__backend_close(backend);
    return status;
}

void lull__backend_close(lull__backend *backend)
{
    close(backend->queue);
}

void lull__backend_wake(lull__backend *backend)
{
    apply(backend, (struct kevent){.filter = EVFILT_USER, .fflags = NOTE_TRIGGER});
}

/* The change that replaces the timer. It is relative, because an absolute one follows the wall
 * clock, and never 0, which the systems read differently. */
static struct kevent timer_for(int64_t deadline)
{
    int64_t left = lull__time_left(deadline);
    struct kevent change = {.filter = EVFILT_TIMER, .flags = EV_ADD | EV_ONESHOT};
    if (sizeof change.data < sizeof left && left > INT32_MAX)
        left = INT32_MAX;
    change.fflags = NOTE_NSECONDS | PUNCTUAL;
    change.data = left > 0 ? left : 1;
    return change;
}

static int change_filter(const lull__backend *backend, kqueue_watch *self, int direction,
                         unsigned short flags)
{
    return apply(backend,
                 (struct kevent){.ident = (uintptr_t)self->common.descriptor,
                                 .filter = direction == LULL_READABLE ? EVFILT_READ : EVFILT_WRITE,
                                 .flags = flags,
                                 .udata = self});
}

static void unregister(const lull__backend *backend, kqueue_watch *self, int direction)
{
    if (self->registered & direction)
        change_filter(backend, self, direction, EV_DELETE);
    self->registered &= ~direction;
}

static void report(lull__backend *backend, const struct kevent *event, lull__finished *finished)
{
    kqueue_watch *self = event->udata;
    int direction = event->filter == EVFILT_READ ? LULL_READABLE : LULL_WRITABLE;
    if (self->waiting & direction)
        lull__watch_finish(finished, &self->common, direction);
    else
        unregister(backend, self, direction);
    self->waiting &= ~direction;
}

int lull__backend_wait(lull__backend *backend, int64_t deadline, lull__finished *finished)
{
    /* A timer that is set too early is left so: that costs at most one early return. */
    struct kevent timer = {0};
    int changes = deadline > 0 && deadline < backend->armed;
    if (changes)
        timer = timer_for(deadline);
    static const struct timespec at_once;
    int count = kevent(backend->queue, &timer, changes, backend->events, EVENT_BATCH,
                       deadline > 0 ? NULL : &at_once);
    if (count < 0 && errno != EINTR)
        return lull__system_failure(errno);
    if (changes)
        backend->armed = deadline; /* changes are made even if a signal then ends the wait */

    for (int i = 0; i < count; i++) {
        const struct kevent *event = &backend->events[i];
        if (event->filter == EVFILT_TIMER) {
            backend->armed = INT64_MAX;
            if (event->flags & EV_ERROR)
                return lull__system_failure((int)event->data);
        } else if (event->filter != EVFILT_USER) {
            report(backend, event, finished);
        }
    }
    return LULL_OK;
}

int lull__backend_submit(lull__backend *backend, lull__watch *watch, int direction)
{
    kqueue_watch *self = (kqueue_watch *)watch;
    if (!(self->registered & direction)) {
        int status = change_filter(backend, self, direction, EV_ADD);
        if (status != LULL_OK) /* EPIPE: the pipe's other end has gone, which counts as ready */
            return lull__system_code() == EPIPE ? LULL_OK : status;
    }
    self->registered |= direction;
    self->waiting |= direction;
    return LULL_PENDING;
}

/* Closing would remove the filters too, but a borrowed descriptor stays open. */
int lull__backend_detach(lull__backend *backend, lull__watch *watch)
{
    unregister(backend, (kqueue_watch *)watch, LULL_READABLE);
    unregister(backend, (kqueue_watch *)watch, LULL_WRITABLE);
    return LULL_OK;
}

int lull__backend_descriptor(lull__backend *backend)
{
    return backend->queue;
}

int lull__backend_join(lull__backend *backend, struct event_base *base, lull_callback_fn *step,
                       void *arg)
{
    (void)backend, (void)base, (void)step, (void)arg;
    return LULL_UNSUPPORTED;
}

int lull__backend_leave(lull__backend *backend, int64_t deadline)
{
    if (deadline <= 0) {
        lull__backend_wake(backend);
        return LULL_OK;
    }
    if (deadline == backend->armed)
        return LULL_OK;
    struct kevent no_timer = {.filter = EVFILT_TIMER, .flags = EV_DELETE};
    int status = apply(backend, deadline == INT64_MAX ? no_timer : timer_for(deadline));
    if (status == LULL_OK)
        backend->armed = deadline;
    return status;
}
