/* The socket calls of Winsock that POSIX does otherwise. */
#include "platform/socket_system.h"

#include <string.h>

/* Control codes from mstcpip.h and mswsock.h, which not every toolchain's copies have. */
#define SET_INITIAL_RETRANSMISSION _WSAIOW(IOC_VENDOR, 17)
#define SET_UDP_REPORTS_RESET _WSAIOW(IOC_VENDOR, 12)

static BOOL CALLBACK start_winsock(INIT_ONCE *once, void *code, void **context)
{
    (void)once;
    (void)context;
    WSADATA about;
    *(int *)code = WSAStartup(MAKEWORD(2, 2), &about);
    return *(int *)code == 0;
}

int lull__bsd_start(void)
{
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    int code = 0;
    return InitOnceExecuteOnce(&once, start_winsock, &code, NULL) ? LULL_OK
                                                                  : lull__system_failure(code);
}

int lull__bsd_status(int code)
{
    return code == WSAEWOULDBLOCK ? LULL_PENDING : lull__system_failure(code);
}

int lull__bsd_failure(void)
{
    return lull__bsd_status(WSAGetLastError());
}

int lull__bsd_lookup_status(int result)
{
    (void)lull__system_failure(result);
    return result == WSA_NOT_ENOUGH_MEMORY ? LULL_NO_MEMORY : LULL_UNKNOWN_NAME;
}

int lull__bsd_prepare(lull__bsd socket)
{
    u_long on = 1;
    /* A layered provider's socket is no kernel handle, and refuses this. */
    (void)SetHandleInformation((HANDLE)socket, HANDLE_FLAG_INHERIT, 0);
    return ioctlsocket(socket, (long)FIONBIO, &on);
}

static lull__bsd prepared(lull__bsd socket)
{
    if (socket == LULL__BSD_NONE || lull__bsd_prepare(socket) == 0)
        return socket;
    int code = WSAGetLastError();
    (void)closesocket(socket);
    WSASetLastError(code);
    return LULL__BSD_NONE;
}

lull__bsd lull__bsd_socket(int domain, int type)
{
    return prepared(
        WSASocketW(domain, type, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
}

lull__bsd lull__bsd_accept(lull__bsd listener, lull__sockaddr *peer)
{
    return prepared(accept(listener, &peer->as.any, &peer->size));
}

bool lull__bsd_accept_again(void)
{
    return WSAGetLastError() == WSAECONNRESET;
}

static int control(const lull__native *native, DWORD code, void *value, DWORD size)
{
    DWORD returned = 0;
    return WSAIoctl((lull__bsd)native->descriptor, code, value, size, NULL, 0, &returned, NULL,
                    NULL);
}

static bool is_loopback(const lull_address *address)
{
    static const uint8_t ipv6_loopback[sizeof address->ip] = {[15] = 1};
    if (address->family == LULL_IPV4)
        return address->ip[0] == 127;
    return address->family == LULL_IPV6 &&
           memcmp(address->ip, ipv6_loopback, sizeof ipv6_loopback) == 0;
}

/* SO_REUSEADDR is left off: here it would let another program take the port. */
int lull__bsd_tune(const lull__native *native, const lull_socket_options *options,
                   const lull_address *address)
{
    if (options->reuse_port)
        return lull__system_failure(LULL__BSD_UNSUPPORTED);
    if (native->role == LULL__ROLE_DATAGRAM) {
        /* Otherwise a datagram sent to a closed port fails the next receive. */
        BOOL off = FALSE;
        return control(native, SET_UDP_REPORTS_RESET, &off, sizeof off) == 0 ? LULL_OK
                                                                             : lull__bsd_failure();
    }
    if (native->role == LULL__ROLE_STREAM && is_loopback(address)) {
        /* Otherwise a refusal is retried for two seconds. Without this it is only slower. */
        struct {
            USHORT round_trip;
            UCHAR retransmissions;
        } never = {.round_trip = 0xFFFF, .retransmissions = 0xFE};
        (void)control(native, SET_INITIAL_RETRANSMISSION, &never, sizeof never);
    }
    return LULL_OK;
}

int lull__bsd_connect(lull__bsd socket, const lull__sockaddr *peer)
{
    int status = connect(socket, &peer->as.any, peer->size) == 0 ? LULL_OK : lull__bsd_failure();
    return status == LULL_PENDING ? LULL_OK : status;
}

int lull__bsd_receive(lull__bsd socket, void *buffer, size_t size, size_t *count,
                      lull__sockaddr *peer)
{
    int result = recvfrom(socket, buffer, (int)size, 0, &peer->as.any, &peer->size);
    int status = result < 0 ? lull__bsd_failure() : LULL_OK;
    if (status == LULL_OK || status == LULL_TOO_LARGE)
        *count = status == LULL_OK ? (size_t)result : size;
    return status;
}

int lull__native_borrow(const lull__native *native)
{
    int type = 0;
    int size = sizeof type;
    int status = lull__bsd_start();
    if (status == LULL_OK &&
        getsockopt((lull__bsd)native->descriptor, SOL_SOCKET, SO_TYPE, (char *)&type, &size) != 0)
        return lull__bsd_failure();
    return status;
}

void lull__native_close(lull_descriptor descriptor)
{
    (void)closesocket((lull__bsd)descriptor);
}

/* Before Windows 10 2004, WSAPoll did not report a connection that failed; select does. */
int lull__native_poll(lull_descriptor descriptor, int wanted, int *ready)
{
    fd_set readable = {(wanted & LULL_READABLE) != 0, {(lull__bsd)descriptor}};
    fd_set writable = {(wanted & LULL_WRITABLE) != 0, {(lull__bsd)descriptor}};
    fd_set failed = {1, {(lull__bsd)descriptor}};
    struct timeval at_once = {0, 0};
    if (select(0, &readable, &writable, &failed, &at_once) < 0)
        return lull__bsd_failure();
    *ready = (readable.fd_count ? LULL_READABLE : 0) | (writable.fd_count ? LULL_WRITABLE : 0) |
             (failed.fd_count ? wanted : 0);
    return *ready ? LULL_OK : LULL_PENDING;
}
