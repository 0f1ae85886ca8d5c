/* Ctrl-C and Ctrl-Break, turned into a datagram that each watch's socket sends to itself. */
#include "platform/interrupt.h"
#include "platform/socket_system.h"

static SRWLOCK lock = SRWLOCK_INIT;
static lull__interrupt_watch *watches;

/* Windows calls this on a thread of its own. */
static BOOL WINAPI on_console_event(DWORD event)
{
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT)
        return FALSE;
    AcquireSRWLockExclusive(&lock);
    BOOL handled = watches != NULL;
    for (lull__interrupt_watch *watch = watches; watch; watch = watch->next) {
        watch->requested = true;
        (void)send((lull__bsd)watch->descriptor, "!", 1, 0);
    }
    ReleaseSRWLockExclusive(&lock);
    return handled;
}

/* Being connected, it hears from nobody else. */
static int connect_to_itself(const lull__native *native)
{
    lull__bsd socket = (lull__bsd)native->descriptor;
    lull__sockaddr own = lull__sockaddr_empty();
    if (getsockname(socket, &own.as.any, &own.size) != 0)
        return lull__bsd_failure();
    return lull__bsd_connect(socket, &own);
}

/* Each watch adds the handler once. That is done outside `lock`, because Windows holds a lock of
 * its own both here and around the handler. */
int lull__interrupt_watch_begin(lull__interrupt_watch *watch)
{
    const lull_address loopback = {.family = LULL_IPV4, .ip = {127, 0, 0, 1}};
    const lull_socket_options defaults = {0};
    lull__native native = {.role = LULL__ROLE_DATAGRAM};
    int status = lull__native_open(&native, &defaults, &loopback);
    if (status != LULL_OK)
        return status;
    status = connect_to_itself(&native);
    if (status == LULL_OK && !SetConsoleCtrlHandler(on_console_event, TRUE))
        status = lull__system_failure((int)GetLastError());
    if (status != LULL_OK) {
        lull__native_close(native.descriptor);
        return status;
    }
    AcquireSRWLockExclusive(&lock);
    *watch = (lull__interrupt_watch){.descriptor = native.descriptor, .next = watches};
    watches = watch;
    ReleaseSRWLockExclusive(&lock);
    return LULL_OK;
}

void lull__interrupt_watch_end(lull__interrupt_watch *watch)
{
    AcquireSRWLockExclusive(&lock);
    lull__interrupt_unlink(&watches, watch);
    ReleaseSRWLockExclusive(&lock);
    (void)SetConsoleCtrlHandler(on_console_event, FALSE);
}
