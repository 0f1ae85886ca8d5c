/* What Microsoft's static runtime would supply: the entry point and the thread-locals' directory.
 */
#include <stdlib.h>
#include <windows.h>

#include <corecrt_startup.h>
#include <process.h>

int _fltused;
ULONG _tls_index;

#pragma section(".tls", read, write)
#pragma section(".tls$ZZZ", read, write)
__declspec(allocate(".tls")) char _tls_start = 0;
__declspec(allocate(".tls$ZZZ")) char _tls_end = 0;

const IMAGE_TLS_DIRECTORY64 _tls_used = {.StartAddressOfRawData = (ULONGLONG)&_tls_start,
                                         .EndAddressOfRawData = (ULONGLONG)&_tls_end,
                                         .AddressOfIndex = (ULONGLONG)&_tls_index};

int main(int argc, char **argv);

void mainCRTStartup(void)
{
    _configure_narrow_argv(_crt_argv_unexpanded_arguments);
    exit(main(*__p___argc(), *__p___argv()));
}
