/* What Microsoft's static runtime would supply: the entry point and the thread-locals' directory.
 */
#include <stdlib.h>
#include <windows.h>

int _fltused;
ULONG _tls_index;

/* The linker sorts every thread-local between these. */
__attribute__((section(".tls"))) char _tls_start;
__attribute__((section(".tls$ZZZ"))) char _tls_end;

const IMAGE_TLS_DIRECTORY64 _tls_used = {.StartAddressOfRawData = (ULONGLONG)&_tls_start,
                                         .EndAddressOfRawData = (ULONGLONG)&_tls_end,
                                         .AddressOfIndex = (ULONGLONG)&_tls_index};

int _configure_narrow_argv(int mode);
int main(int argc, char **argv);

void mainCRTStartup(void)
{
    enum { NO_WILDCARDS = 1 };
    _configure_narrow_argv(NO_WILDCARDS);
    exit(main(__argc, __argv));
}
