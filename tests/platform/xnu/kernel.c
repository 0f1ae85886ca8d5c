#include "kernel.h"

#include "harness.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/event.h>

#define BOOTED_FOR LULL_SECONDS(1000)
enum { READING_TAKES = 40 };

xnu_kernel xnu;

static lull_duration timer_due; /* in time awake; negative if there is no timer */
static bool has_user_event, triggered;

static void pass_until(lull_duration awake)
{
    if (xnu.awake < xnu.suspend_at && awake >= xnu.suspend_at)
        xnu.suspended += xnu.suspend_for;
    if (awake > xnu.awake)
        xnu.awake = awake;
}

/* Every other clock counts a suspend. */
uint64_t clock_gettime_nsec_np(int clock)
{
    pass_until(xnu.awake + READING_TAKES);
    bool stops = clock == CLOCK_UPTIME_RAW || clock == CLOCK_UPTIME_RAW_APPROX;
    return (uint64_t)(BOOTED_FOR + xnu.awake + (stops ? 0 : xnu.suspended));
}

int kqueue(void)
{
    timer_due = -1;
    has_user_event = triggered = false;
    return open("/dev/null", O_RDONLY);
}

/* Returns an errno value, or 0. */
static int change_timer(const struct kevent *change)
{
    if (change->flags == EV_DELETE) {
        int error = timer_due < 0 ? ENOENT : 0;
        timer_due = -1;
        return error;
    }
    CHECK_EQUAL(change->flags, EV_ADD | EV_ONESHOT);
    CHECK_EQUAL(change->fflags, NOTE_NSECONDS | NOTE_CRITICAL); /* so relative, and not delayed */
    CHECK_BETWEEN(change->data, 1, LULL_SECONDS(100000000));
    if (!xnu.timer_error)
        timer_due = xnu.awake + change->data + (change->data + xnu.delay > 0 ? xnu.delay : 0);
    return xnu.timer_error;
}

static int apply(const struct kevent *change)
{
    if (change->filter == EVFILT_TIMER)
        return change_timer(change);
    CHECK_EQUAL(change->filter, EVFILT_USER);
    if (change->flags & EV_ADD)
        has_user_event = CHECK(change->flags & EV_CLEAR);
    if (!has_user_event)
        return ENOENT;
    triggered |= (change->fflags & NOTE_TRIGGER) != 0;
    return 0;
}

/* Returns whether the timer, and not a signal, ended the wait. */
static bool block(void)
{
    xnu.blocking_waits++;
    if (!CHECK(timer_due >= 0)) /* nothing could end it */
        abort();
    bool signalled = xnu.signal_gap > 0 && xnu.awake + xnu.signal_gap < timer_due;
    pass_until(signalled ? xnu.awake + xnu.signal_gap : timer_due);
    return !signalled;
}

static int fail_with(int error)
{
    errno = error;
    return -1;
}

int kevent(int queue, const struct kevent *changes, int change_count, struct kevent *events,
           int capacity, const struct timespec *timeout)
{
    (void)queue;
    for (int i = 0; i < change_count; i++) {
        int error = apply(&changes[i]);
        if (error && capacity == 0)
            return fail_with(error);
        if (error) {
            *events =
                (struct kevent){.filter = changes[i].filter, .flags = EV_ERROR, .data = error};
            return 1;
        }
    }
    if (capacity == 0)
        return 0;
    CHECK(!timeout || (timeout->tv_sec == 0 && timeout->tv_nsec == 0)); /* it would be delayed */
    if (!timeout && !triggered && !block())
        return fail_with(EINTR);

    int count = 0;
    if (triggered)
        events[count++] = (struct kevent){.filter = EVFILT_USER};
    triggered = false;
    if (timer_due >= 0 && timer_due <= xnu.awake) {
        events[count++] = (struct kevent){.filter = EVFILT_TIMER, .data = 1};
        timer_due = -1;
    }
    return count;
}
