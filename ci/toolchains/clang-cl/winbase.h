/* Wine's header, and the documented functions that Wine 8 exports without declaring. */
#include_next <winbase.h>

WINBASEAPI void WINAPI GetCurrentThreadStackLimits(ULONG_PTR *low, ULONG_PTR *high);
WINBASEAPI BOOL WINAPI QueryUnbiasedInterruptTime(ULONGLONG *time);
WINBASEAPI void WINAPI RaiseFailFastException(EXCEPTION_RECORD *record, CONTEXT *context,
                                              DWORD flags);
WINBASEAPI BOOL WINAPI GetProcessHandleCount(HANDLE process, DWORD *count);
NTSYSAPI USHORT WINAPI RtlCaptureStackBackTrace(ULONG skip, ULONG count, void **frames,
                                                ULONG *hash);

#define InterlockedExchange64 _InterlockedExchange64
__int64 _InterlockedExchange64(volatile __int64 *place, __int64 value);
