/* The parts of the iocp backend. Everything that ends a wait arrives as a packet on one port. */
#ifndef LULL_BACKENDS_IOCP_H
#define LULL_BACKENDS_IOCP_H

#include "backends/backend.h"
#include "platform/system_windows.h"

/* The completion key says who sent a packet. */
enum { LULL__KEY_WAKE, LULL__KEY_TIMER, LULL__KEY_POLL };

/* Posting fails only while the kernel is out of memory, and a lost packet would hang the thread. */
static inline void lull__port_post(HANDLE port, ULONG_PTR key)
{
    while (!PostQueuedCompletionStatus(port, 0, key, NULL))
        Sleep(1);
}

/* ---- iocp_timer.c ---- */

typedef LONG NTAPI lull__associate_fn(HANDLE packet, HANDLE port, HANDLE object, void *key,
                                      void *overlapped, LONG status, ULONG_PTR count,
                                      BOOLEAN *already_signalled);
typedef LONG NTAPI lull__dissociate_fn(HANDLE packet, BOOLEAN even_if_queued);

typedef struct lull__port_timer {
    HANDLE port, handle;
    HANDLE packet; /* NULL if the system has no wait completion packets */
    lull__associate_fn *associate;
    lull__dissociate_fn *dissociate;
    PTP_WAIT pool_wait; /* in place of the packet; made at its first use, since it starts threads */
    int64_t armed;      /* a packet will come by this time; 0 if none is promised */
} lull__port_timer;

int lull__port_timer_open(lull__port_timer *timer, HANDLE port);
void lull__port_timer_close(lull__port_timer *timer);

/* Returns whether a packet will come by `deadline`. One for an earlier deadline may come too. */
bool lull__port_timer_arm(lull__port_timer *timer, int64_t deadline);

/* Follows each LULL__KEY_TIMER packet. */
static inline void lull__port_timer_fired(lull__port_timer *timer)
{
    timer->armed = 0;
}

/* ---- iocp_poll.c ---- */

/* A handle to the driver behind Winsock, through which some of the sockets are polled. */
typedef struct lull__poller {
    HANDLE handle; /* NULL until it is needed */
    size_t watches;
} lull__poller;

enum { LULL__POLLERS = 64 };

void lull__pollers_close(lull__backend *backend);

/* Follows each LULL__KEY_POLL packet. */
void lull__poll_completed(OVERLAPPED *overlapped, lull__finished *finished);

/* ---- iocp.c ---- */

struct lull__backend {
    HANDLE port;
    lull__atomic woken; /* 1 while a LULL__KEY_WAKE packet is on its way; any thread sets it */
    lull__port_timer timer;
    lull__poller pollers[LULL__POLLERS];
};

#endif
