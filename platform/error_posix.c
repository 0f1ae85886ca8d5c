/* The status of each errno value. */
#include "platform/platform.h"

#include <errno.h>

static LULL_THREAD_LOCAL int last_code;

static const struct {
    int code, status;
} statuses[] = {
    {ENOMEM, LULL_NO_MEMORY},
    {ENOBUFS, LULL_NO_MEMORY},
    {EMFILE, LULL_NO_DESCRIPTORS},
    {ENFILE, LULL_NO_DESCRIPTORS},
    {EINVAL, LULL_INVALID},
    {EBADF, LULL_INVALID},
    {ENOTSOCK, LULL_INVALID},
    {EISCONN, LULL_INVALID},
    {EDESTADDRREQ, LULL_INVALID},
    {ENOSYS, LULL_UNSUPPORTED},
    {EOPNOTSUPP, LULL_UNSUPPORTED},
    {EAFNOSUPPORT, LULL_UNSUPPORTED},
    {EPROTONOSUPPORT, LULL_UNSUPPORTED},
    {ENOPROTOOPT, LULL_UNSUPPORTED},
    {ECONNREFUSED, LULL_REFUSED},
    {ECONNRESET, LULL_RESET},
    {ECONNABORTED, LULL_RESET},
    {ENETRESET, LULL_RESET},
    {ENOTCONN, LULL_RESET},
    {EPIPE, LULL_RESET},
    {EPROTOTYPE, LULL_RESET}, /* macOS, for a write that races with the close of the peer */
    {ETIMEDOUT, LULL_UNREACHABLE},
    {ENETDOWN, LULL_UNREACHABLE},
    {ENETUNREACH, LULL_UNREACHABLE},
    {EHOSTDOWN, LULL_UNREACHABLE},
    {EHOSTUNREACH, LULL_UNREACHABLE},
    {EADDRINUSE, LULL_ADDRESS_IN_USE},
    {EADDRNOTAVAIL, LULL_ADDRESS_UNAVAILABLE},
    {EACCES, LULL_DENIED},
    {EPERM, LULL_DENIED},
    {EMSGSIZE, LULL_TOO_LARGE},
};

int lull__system_failure(int code)
{
    last_code = code;
    for (size_t i = 0; i < sizeof statuses / sizeof statuses[0]; i++)
        if (statuses[i].code == code)
            return statuses[i].status;
    return LULL_SYSTEM_ERROR;
}

int lull__system_code(void)
{
    return last_code;
}
