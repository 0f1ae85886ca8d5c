/* How the tests for Windows watch and replace the system. The library has no seam for them. */
#ifndef LULL_TESTS_WINDOWS_PROBES_H
#define LULL_TESTS_WINDOWS_PROBES_H

#include "harness.h"
#include "platform/system_windows.h"

/* Sends this program's calls of a system function to `fn`, and returns where they went before. Make
 * the calls from another function than this one's caller, which may have read the old address. */
lull__any_fn *replace_import(const char *name, lull__any_fn *fn);

#define REPLACE(name, fn) replace_import(#name, (lull__any_fn *)(fn))

/* The process's open handles, counted in a way that works on Wine too. */
int count_handles(void);

#endif
