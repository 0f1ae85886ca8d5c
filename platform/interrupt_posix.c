/* SIGINT and SIGTERM, turned into the end of a stream for each watch. */
#include "platform/interrupt.h"
#include "platform/socket_system.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* The process that holds the lock, or 0. The handler takes it too, so it spins, and is only held
 * with both signals blocked. It guards the rest. */
static lull__atomic holder;
static lull__interrupt_watch *watches;
static pid_t watcher; /* the process that `watches` belongs to */
static struct sigaction before_interrupt, before_terminate;

static sigset_t both_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

static void restore_handlers(void)
{
    (void)sigaction(SIGINT, &before_interrupt, NULL);
    (void)sigaction(SIGTERM, &before_terminate, NULL);
}

/* A child of fork owes nothing to its parent: it takes the lock over and forgets the watches. */
static void lock(void)
{
    pid_t self = getpid();
    while (lull__exchange(&holder, self) == self)
        lull__pause();
    if (watches && watcher != self) {
        watches = NULL;
        restore_handlers();
    }
    watcher = self;
}

static void on_signal(int number)
{
    int code = errno;
    lock();
    for (lull__interrupt_watch *watch = watches; watch; watch = watch->next) {
        watch->requested = true;
        (void)shutdown((int)watch->sender, SHUT_WR);
    }
    /* With nobody to tell, it belongs to the handler that has been restored. */
    if (!watches)
        (void)raise(number);
    lull__store(&holder, 0);
    errno = code;
}

static sigset_t enter(void)
{
    sigset_t signals = both_signals();
    sigset_t mask;
    (void)pthread_sigmask(SIG_BLOCK, &signals, &mask);
    lock();
    return mask;
}

static void leave(const sigset_t *mask)
{
    lull__store(&holder, 0);
    (void)pthread_sigmask(SIG_SETMASK, mask, NULL);
}

int lull__interrupt_watch_begin(lull__interrupt_watch *watch)
{
    lull__bsd pair[2];
    if (lull__bsd_pair(pair) != 0)
        return lull__bsd_failure();
    sigset_t mask = enter();
    if (!watches) {
        struct sigaction action = {.sa_mask = both_signals(), .sa_flags = SA_RESTART | SA_ONSTACK};
        action.sa_handler = on_signal;
        (void)sigaction(SIGINT, &action, &before_interrupt);
        (void)sigaction(SIGTERM, &action, &before_terminate);
    }
    *watch = (lull__interrupt_watch){.descriptor = pair[0], .sender = pair[1], .next = watches};
    watches = watch;
    leave(&mask);
    return LULL_OK;
}

void lull__interrupt_watch_end(lull__interrupt_watch *watch)
{
    sigset_t mask = enter();
    lull__interrupt_unlink(&watches, watch);
    if (!watches)
        restore_handlers();
    leave(&mask);
    lull__native_close(watch->sender);
}
