/* Windows' own header, and what the files for Windows share. */
#ifndef LULL_PLATFORM_SYSTEM_WINDOWS_H
#define LULL_PLATFORM_SYSTEM_WINDOWS_H

#include "platform/platform.h"

/* It includes windows.h, and must come first so that the old winsock.h stays out. */
#include <winsock2.h>

/* The status of the call that has just failed on this thread. */
static inline int lull__last_failure(void)
{
    return lull__system_failure((int)GetLastError());
}

/* Compilers let this type be cast to any other type of function. */
typedef void lull__any_fn(void);

/* A function of a module that is already loaded, or NULL. */
static inline lull__any_fn *lull__find_function(const wchar_t *module, const char *name)
{
    HMODULE handle = GetModuleHandleW(module);
    return handle ? (lull__any_fn *)GetProcAddress(handle, name) : NULL;
}

/* The most punctual waitable timer that the system has, or NULL. */
HANDLE lull__waitable_timer(void);

/* Has the timer signal once, when lull__clock reaches `deadline`. */
bool lull__waitable_timer_set(HANDLE timer, int64_t deadline);

/* The timeout of a wait that is to end at `deadline`. It follows the system tick, so it is the last
 * resort: it may end 16 ms late, or a little early. */
DWORD lull__milliseconds_until(int64_t deadline);

#endif
