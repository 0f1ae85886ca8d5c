/* The libevent backend, on a base of its own or on the host's.
 *
 * libevent fires timers early and reorders equal ones, so it gets a single timer, and that is only
 * a hint. Its callbacks here just take note; a wait hands over what they noted.
 *
 * A descriptor's event stays added until it fires with nobody waiting, so a task that goes from one
 * wait to the next makes no system call for it.
 */
#include "backends/backend.h"
#include "backends/libevent_system.h"
#include "platform/platform.h"

#include <event2/event.h>
#include <event2/event_struct.h>

/* libevent passes a timeout on unchecked, and some kernels refuse a huge one. */
#define LONGEST_WAIT LULL_SECONDS(24 * 60 * 60)

typedef struct libevent_watch {
    lull__watch common;
    lull__backend *backend;                 /* NULL until the first wait */
    struct libevent_watch *next, *previous; /* in one of the backend's two lists */
    int added, waiting, fired;              /* sets of directions */
    struct event readable, writable;
} libevent_watch;

typedef struct watch_list {
    libevent_watch *first, *last;
} watch_list;

struct lull__backend {
    struct event_base *own;
    struct event_base *base; /* `own` or the host's */
    lull_callback_fn *step;  /* only on the host's */
    void *step_arg;
    struct event timer, bell, stepper;
    int64_t armed; /* the timer's deadline, until it fires */
    bool woken;    /* the doorbell has been answered since the last wait */
    lull__doorbell doorbell;
    watch_list quiet, fired; /* every watch that has had a wait, by whether its `fired` is 0 */
};

const char *lull_backend_name(void)
{
    return "libevent";
}

size_t lull__backend_size(void)
{
    return sizeof(lull__backend);
}

size_t lull__watch_size(void)
{
    return sizeof(libevent_watch);
}

/* ---- Watches ---- */

static watch_list *list_of(const libevent_watch *self)
{
    return self->fired ? &self->backend->fired : &self->backend->quiet;
}

static void enlist(libevent_watch *self)
{
    watch_list *list = list_of(self);
    self->next = NULL;
    self->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = self;
    list->last = self;
}

static void delist(const libevent_watch *self)
{
    watch_list *list = list_of(self);
    *(self->previous ? &self->previous->next : &list->first) = self->next;
    *(self->next ? &self->next->previous : &list->last) = self->previous;
}

static void set_fired(libevent_watch *self, int directions)
{
    delist(self);
    self->fired = directions;
    enlist(self);
}

static struct event *event_of(libevent_watch *self, int direction)
{
    return direction == LULL_READABLE ? &self->readable : &self->writable;
}

static void remove_events(libevent_watch *self, int directions)
{
    for (int direction = LULL_READABLE; direction <= LULL_WRITABLE; direction++)
        if (self->added & directions & direction)
            event_del(event_of(self, direction));
    self->added &= ~directions;
}

static void finish(libevent_watch *self, int directions)
{
    self->waiting &= ~directions;
    set_fired(self, self->fired | directions);
}

/* ---- Callbacks ---- */

/* The step runs later in the same pass of the host's loop, once for all that fired in it. */
static void request_step(lull__backend *backend)
{
    if (backend->step)
        event_active(&backend->stepper, 0, 1);
}

static void on_descriptor(evutil_socket_t descriptor, short what, void *arg)
{
    (void)descriptor;
    libevent_watch *self = arg;
    int direction = what & EV_READ ? LULL_READABLE : LULL_WRITABLE;
    if (self->waiting & direction) {
        finish(self, direction);
        request_step(self->backend);
    } else {
        remove_events(self, direction);
    }
}

static void on_timer(evutil_socket_t descriptor, short what, void *arg)
{
    (void)descriptor, (void)what;
    lull__backend *backend = arg;
    backend->armed = INT64_MAX;
    request_step(backend);
}

static void on_bell(evutil_socket_t descriptor, short what, void *arg)
{
    (void)descriptor, (void)what;
    lull__backend *backend = arg;
    lull__doorbell_answer(&backend->doorbell);
    backend->woken = true;
    request_step(backend);
}

static void on_step(evutil_socket_t descriptor, short what, void *arg)
{
    (void)descriptor, (void)what;
    const lull__backend *backend = arg;
    backend->step(backend->step_arg);
}

/* ---- Bases ---- */

static int add_event(struct event *event, const struct timeval *timeout)
{
    return event_add(event, timeout) == 0 ? LULL_OK : lull__system_failure(EVUTIL_SOCKET_ERROR());
}

static int enter_base(lull__backend *backend, struct event_base *base)
{
    backend->base = base;
    backend->armed = INT64_MAX;
    event_assign(&backend->timer, base, -1, 0, on_timer, backend);
    event_assign(&backend->stepper, base, -1, 0, on_step, backend);
    event_assign(&backend->bell, base, (evutil_socket_t)backend->doorbell.inside,
                 EV_READ | EV_PERSIST, on_bell, backend);
    return add_event(&backend->bell, NULL);
}

/* Outstanding waits finish spuriously, and so are submitted again on the next base. */
static void withdraw_watches(const watch_list *list)
{
    for (libevent_watch *self = list->first, *next = NULL; self; self = next) {
        next = self->next;
        remove_events(self, self->added);
        if (self->waiting)
            finish(self, self->waiting);
    }
}

static void leave_base(lull__backend *backend)
{
    withdraw_watches(&backend->fired);
    withdraw_watches(&backend->quiet);
    event_del(&backend->timer);
    event_del(&backend->stepper);
    event_del(&backend->bell);
}

/* Without the first two flags libevent reads a coarse clock, and a stale one. */
static struct event_base *new_base(void)
{
    struct event_config *config = event_config_new();
    if (!config)
        return NULL;
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME |
                                      EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    return base;
}

int lull__backend_open(lull__backend *backend)
{
    int status = lull__doorbell_open(&backend->doorbell);
    if (status != LULL_OK)
        return status;
    backend->own = new_base();
    if (!backend->own) {
        lull__doorbell_close(&backend->doorbell);
        return LULL_NO_MEMORY;
    }
    status = enter_base(backend, backend->own);
    if (status != LULL_OK)
        lull__backend_close(backend);
    return status;
}

void lull__backend_close(lull__backend *backend)
{
    leave_base(backend);
    event_base_free(backend->own);
    lull__doorbell_close(&backend->doorbell);
}

int lull__backend_join(lull__backend *backend, struct event_base *base, lull_callback_fn *step,
                       void *arg)
{
    leave_base(backend);
    int status = base ? enter_base(backend, base) : LULL_OK;
    backend->step = base && status == LULL_OK ? step : NULL;
    backend->step_arg = arg;
    if (backend->step)
        return LULL_OK;
    int own_status = enter_base(backend, backend->own);
    return status != LULL_OK ? status : own_status;
}

/* ---- Waiting ---- */

static int arm(lull__backend *backend, int64_t deadline)
{
    int status = LULL_OK;
    if (deadline == INT64_MAX) {
        event_del(&backend->timer);
    } else {
        int64_t left = deadline > 0 ? deadline - lull__clock() : 0;
        int64_t microseconds = 0;
        if (left > 0) {
            microseconds = ((left < LONGEST_WAIT ? left : LONGEST_WAIT) + 999) / 1000;
            event_base_update_cache_time(backend->base);
        }
        struct timeval timeout = {(int)(microseconds / 1000000), (int)(microseconds % 1000000)};
        status = add_event(&backend->timer, &timeout);
    }
    if (status == LULL_OK)
        backend->armed = deadline;
    return status;
}

static bool has_news(const lull__backend *backend)
{
    return backend->woken || backend->fired.first;
}

static int run_own_loop(lull__backend *backend, int64_t deadline)
{
    int flags = EVLOOP_ONCE;
    if (deadline <= 0 || has_news(backend)) {
        flags |= EVLOOP_NONBLOCK;
    } else if (deadline != backend->armed) {
        int status = arm(backend, deadline);
        if (status != LULL_OK)
            return status;
    }
    if (event_base_loop(backend->own, flags) < 0)
        return lull__system_failure(EVUTIL_SOCKET_ERROR());
    return LULL_OK;
}

int lull__backend_wait(lull__backend *backend, int64_t deadline, lull__finished *finished)
{
    int status = backend->step ? LULL_OK : run_own_loop(backend, deadline);
    backend->woken = false;
    while (backend->fired.first) {
        libevent_watch *self = backend->fired.first;
        lull__watch_finish(finished, &self->common, self->fired);
        set_fired(self, 0);
    }
    return status;
}

void lull__backend_wake(lull__backend *backend)
{
    lull__doorbell_ring(&backend->doorbell);
}

int lull__backend_submit(lull__backend *backend, lull__watch *watch, int direction)
{
    libevent_watch *self = (libevent_watch *)watch;
    if (!self->backend) {
        self->backend = backend;
        enlist(self);
    }
    if (!(self->added & direction)) {
        struct event *event = event_of(self, direction);
        event_assign(event, backend->base, (evutil_socket_t)watch->descriptor,
                     direction == LULL_READABLE ? EV_READ | EV_PERSIST : EV_WRITE | EV_PERSIST,
                     on_descriptor, self);
        int status = add_event(event, NULL);
        if (status != LULL_OK)
            return status;
        self->added |= direction;
    }
    self->waiting |= direction;
    return LULL_PENDING;
}

int lull__backend_detach(lull__backend *backend, lull__watch *watch)
{
    libevent_watch *self = (libevent_watch *)watch;
    if (self->backend == backend) {
        remove_events(self, self->added);
        delist(self);
    }
    return LULL_OK;
}

int lull__backend_descriptor(lull__backend *backend)
{
    (void)backend;
    return -1;
}

/* "At once" is a timeout of zero. Activating the event would run it in this same pass, and so keep
 * the host's loop from polling. */
int lull__backend_leave(lull__backend *backend, int64_t deadline)
{
    if (has_news(backend))
        deadline = 0;
    return deadline == backend->armed ? LULL_OK : arm(backend, deadline);
}
