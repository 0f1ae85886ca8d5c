/* Microsoft's header includes netioapi.h; Wine's does not. */
#include_next <iphlpapi.h>

#include <netioapi.h>
