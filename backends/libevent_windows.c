/* The libevent backend's doorbell on Windows, where libevent can wait only for sockets. */
#include "backends/libevent_system.h"
#include "platform/platform.h"

#include <winsock2.h>

#include <event2/util.h>

int lull__doorbell_open(lull__doorbell *doorbell)
{
    WSADATA version;
    int error = WSAStartup(MAKEWORD(2, 2), &version);
    if (error)
        return lull__system_failure(error);
    evutil_socket_t ends[2];
    if (evutil_socketpair(AF_INET, SOCK_STREAM, 0, ends) != 0) {
        int status = lull__system_failure(WSAGetLastError());
        WSACleanup();
        return status;
    }
    for (int i = 0; i < 2; i++) {
        evutil_make_socket_nonblocking(ends[i]);
        SetHandleInformation((HANDLE)ends[i], HANDLE_FLAG_INHERIT, 0);
    }
    /* Otherwise a ring could wait for the last one to be acknowledged. */
    BOOL on = TRUE;
    setsockopt((SOCKET)ends[1], IPPROTO_TCP, TCP_NODELAY, (const char *)&on, sizeof on);
    *doorbell = (lull__doorbell){.inside = ends[0], .outside = ends[1]};
    return LULL_OK;
}

void lull__doorbell_close(const lull__doorbell *doorbell)
{
    closesocket((SOCKET)doorbell->outside);
    closesocket((SOCKET)doorbell->inside);
    WSACleanup();
}

/* It fails only if the buffer is full, and then the bell is ringing anyway. */
void lull__doorbell_ring(const lull__doorbell *doorbell)
{
    send((SOCKET)doorbell->outside, "", 1, 0);
}

void lull__doorbell_answer(const lull__doorbell *doorbell)
{
    char rings[256];
    while (recv((SOCKET)doorbell->inside, rings, sizeof rings, 0) == (int)sizeof rings)
        continue;
}
