/* Finds the C++ runtime of a MinGW program, if it has one. */
#include "platform/system_windows.h"

typedef lull__exceptions *globals_fn(void);

/* A static runtime supplies this. A weak reference does not reach into a DLL. */
extern globals_fn __cxa_get_globals __attribute__((weak));

lull__exceptions *lull__thread_exceptions(void)
{
    if (__cxa_get_globals) /* gcc 12 forgets that it is weak unless it is called by name */
        return __cxa_get_globals();
    globals_fn *globals =
        (globals_fn *)lull__find_function(L"libstdc++-6.dll", "__cxa_get_globals");
    if (!globals)
        globals = (globals_fn *)lull__find_function(L"libc++.dll", "__cxa_get_globals");
    return globals ? globals() : NULL;
}
