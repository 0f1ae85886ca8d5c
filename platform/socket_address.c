/* Between lull_address, the system's socket addresses and text. */
#include "platform/socket_system.h"

#include <stdlib.h>
#include <string.h>

enum { IPV4_SIZE = 4, IPV6_SIZE = 16 };

/* How an IPv6 socket writes an IPv4 address: this, then its four bytes. */
static const uint8_t mapped_prefix[IPV6_SIZE - IPV4_SIZE] = {[10] = 0xFF, [11] = 0xFF};

static void from_ipv6(lull__sockaddr *raw, const lull_address *address)
{
    uint8_t *ip = raw->as.ipv6.sin6_addr.s6_addr;
    raw->size = sizeof raw->as.ipv6;
    raw->as.ipv6.sin6_family = AF_INET6;
    raw->as.ipv6.sin6_port = htons(address->port);
    if (address->family == LULL_IPV4) {
        memcpy(ip, mapped_prefix, sizeof mapped_prefix);
        memcpy(ip + sizeof mapped_prefix, address->ip, IPV4_SIZE);
    } else {
        memcpy(ip, address->ip, IPV6_SIZE);
        raw->as.ipv6.sin6_scope_id = address->scope;
    }
}

lull__sockaddr lull__sockaddr_from(const lull_address *address, lull_family family)
{
    lull__sockaddr raw = lull__sockaddr_empty();
    _Static_assert(sizeof address->path <= sizeof raw.as.local.sun_path, "every path fits");
    if (address->family == LULL_UNIX) {
        raw.size = sizeof raw.as.local;
        raw.as.local.sun_family = AF_UNIX;
        memcpy(raw.as.local.sun_path, address->path, strlen(address->path) + 1);
    } else if (address->family == LULL_IPV6 || family == LULL_IPV6) {
        from_ipv6(&raw, address);
    } else {
        raw.size = sizeof raw.as.ipv4;
        raw.as.ipv4.sin_family = AF_INET;
        raw.as.ipv4.sin_port = htons(address->port);
        memcpy(&raw.as.ipv4.sin_addr, address->ip, IPV4_SIZE);
    }
    return raw;
}

static void to_ipv6(const struct sockaddr_in6 *raw, lull_address *address)
{
    const uint8_t *ip = raw->sin6_addr.s6_addr;
    address->port = ntohs(raw->sin6_port);
    if (memcmp(ip, mapped_prefix, sizeof mapped_prefix) == 0) {
        address->family = LULL_IPV4;
        memcpy(address->ip, ip + sizeof mapped_prefix, IPV4_SIZE);
    } else {
        address->family = LULL_IPV6;
        address->scope = raw->sin6_scope_id;
        memcpy(address->ip, ip, IPV6_SIZE);
    }
}

/* A socket without a name in the file system gets the empty path. */
static int to_unix(const struct sockaddr_un *raw, lull_address *address)
{
    const char *end = memchr(raw->sun_path, 0, sizeof address->path);
    if (!end)
        return lull__system_failure(LULL__BSD_UNSUPPORTED);
    address->family = LULL_UNIX;
    memcpy(address->path, raw->sun_path, (size_t)(end - raw->sun_path));
    return LULL_OK;
}

int lull__sockaddr_to(const lull__sockaddr *raw, lull_address *address)
{
    memset(address, 0, sizeof *address);
    switch (raw->as.any.sa_family) {
    case AF_INET:
        address->family = LULL_IPV4;
        address->port = ntohs(raw->as.ipv4.sin_port);
        memcpy(address->ip, &raw->as.ipv4.sin_addr, IPV4_SIZE);
        return LULL_OK;
    case AF_INET6:
        to_ipv6(&raw->as.ipv6, address);
        return LULL_OK;
    case AF_UNIX:
        return to_unix(&raw->as.local, address);
    default:
        return lull__system_failure(LULL__BSD_UNSUPPORTED);
    }
}

/* An interface by its number or its name; 0 if it is neither. */
static uint32_t parse_scope(const char *text)
{
    if (text[strspn(text, "0123456789")] != '\0')
        return if_nametoindex(text);
    unsigned long long number = strtoull(text, NULL, 10);
    return number <= UINT32_MAX ? (uint32_t)number : 0;
}

int lull__ip_parse(lull_address *address, const char *host)
{
    char ip[LULL__IP_TEXT_SIZE] = "";
    size_t length = strcspn(host, "%");
    if (length >= sizeof ip)
        return LULL_BAD_ADDRESS;
    memcpy(ip, host, length);
    address->family = strchr(ip, ':') ? LULL_IPV6 : LULL_IPV4;
    if (inet_pton(address->family == LULL_IPV6 ? AF_INET6 : AF_INET, ip, address->ip) != 1)
        return LULL_BAD_ADDRESS;
    if (host[length] == '\0')
        return LULL_OK;
    if (address->family == LULL_IPV6)
        address->scope = parse_scope(host + length + 1);
    return address->scope ? LULL_OK : LULL_BAD_ADDRESS;
}

void lull__ip_format(const lull_address *address, char text[LULL__IP_TEXT_SIZE])
{
    int domain = address->family == LULL_IPV6 ? AF_INET6 : AF_INET;
    (void)inet_ntop(domain, address->ip, text, LULL__IP_TEXT_SIZE);
}
