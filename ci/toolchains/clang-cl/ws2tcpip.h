/* Wine's header leaves the const off inet_ntop's address. */
#include_next <ws2tcpip.h>

#define inet_ntop(family, address, text, size) inet_ntop(family, (void *)(address), text, size)
