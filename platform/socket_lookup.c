/* The system's resolver. It has a file to itself, so that a test can link its own instead. */
#include "platform/socket_system.h"

#include <string.h>

/* A hosts file may give an address twice. */
static bool is_among(const lull_address *one, const lull_address *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (addresses[i].family == one->family && addresses[i].scope == one->scope &&
            memcmp(addresses[i].ip, one->ip, sizeof one->ip) == 0)
            return true;
    }
    return false;
}

int lull__name_lookup(const char *host, lull_address *addresses, size_t capacity, size_t *count)
{
    int status = lull__bsd_start();
    if (status != LULL_OK)
        return status;
    const struct addrinfo hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    struct addrinfo *list = NULL;
    int result = getaddrinfo(host, NULL, &hints, &list);
    if (result != 0)
        return lull__bsd_lookup_status(result);
    *count = 0;
    for (const struct addrinfo *entry = list; entry && *count < capacity; entry = entry->ai_next) {
        lull__sockaddr raw = lull__sockaddr_empty();
        lull_address *next = &addresses[*count];
        memcpy(&raw.as, entry->ai_addr, entry->ai_addrlen);
        if (lull__sockaddr_to(&raw, next) == LULL_OK && !is_among(next, addresses, *count))
            ++*count;
    }
    freeaddrinfo(list);
    return *count > 0 ? LULL_OK : LULL_UNKNOWN_NAME;
}
