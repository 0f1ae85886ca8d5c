/* What the Windows switches share with C. */
#ifndef LULL_PLATFORM_CONTEXT_WINDOWS_H
#define LULL_PLATFORM_CONTEXT_WINDOWS_H

#include "platform/system_windows.h"

/* The fields of the thread's information block that describe its stack. */
typedef struct lull__stack_fields {
    char *base;         /* StackBase, at 0x08 */
    char *limit;        /* StackLimit, at 0x10 */
    char *deallocation; /* DeallocationStack, at 0x1478 */
    intptr_t handlers;  /* ExceptionList, at 0, which only Wine uses; -1 is the empty list */
    ULONG guarantee;    /* GuaranteedStackBytes, at 0x1748 */
} lull__stack_fields;

/* In assembly: where a new context resumes. It calls the entry, under lull__context_filter. */
void lull__context_enter(void);

/* For each CPU. Builds, below `top`, a suspended context that will call `entry(arg)`, and returns
 * it. The context begins with its lull__stack_fields, which are left to the caller. */
lull__stack_fields *lull__context_registers(char *top, void (*entry)(void *), void *arg);

/* The filter of every task's outermost frame. */
LONG WINAPI lull__context_filter(EXCEPTION_POINTERS *exception);

#endif
