/* platform/socket_system.h for Winsock. */
#ifndef LULL_PLATFORM_SOCKET_WINDOWS_H
#define LULL_PLATFORM_SOCKET_WINDOWS_H

#include <winsock2.h>

#include <afunix.h>
#include <ws2tcpip.h>

#include <iphlpapi.h>

typedef SOCKET lull__bsd;
typedef int lull__bsd_size;

#define LULL__BSD_NONE INVALID_SOCKET

enum {
    LULL__BSD_UNSUPPORTED = WSAEOPNOTSUPP,
    LULL__BSD_QUIET = 0,
    LULL__BSD_END_WRITING = SD_SEND,
    LULL__BSD_MOST_BYTES =
        1 << 20 /* given any room, a send copies all of its bytes to the kernel */
};

#endif
