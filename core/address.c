/* Addresses, to and from text. */
#include "core/address.h"

#include "platform/socket.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int lull__address_check(const lull_address *address)
{
    if (!address)
        return LULL_INVALID;
    if (address->family == LULL_UNIX)
        return memchr(address->path, 0, sizeof address->path) ? LULL_OK : LULL_BAD_ADDRESS;
    bool known = address->family == LULL_IPV4 || address->family == LULL_IPV6;
    return known ? LULL_OK : LULL_BAD_ADDRESS;
}

/* An IPv6 address as a URL has it. */
static int parse_bracketed(lull_address *address, const char *host)
{
    char inner[LULL_ADDRESS_TEXT_SIZE] = "";
    size_t length = strlen(host);
    if (length > sizeof inner || host[length - 1] != ']' || !strchr(host, ':'))
        return LULL_BAD_ADDRESS;
    memcpy(inner, host + 1, length - 2);
    return lull__ip_parse(address, inner);
}

int lull_address_parse(lull_address *address, const char *host, int port)
{
    if (!address || !host)
        return LULL_INVALID;
    memset(address, 0, sizeof *address);
    if (port < 0 || port > UINT16_MAX)
        return LULL_BAD_PORT;
    int status = host[0] == '[' ? parse_bracketed(address, host) : lull__ip_parse(address, host);
    if (status == LULL_OK)
        address->port = (uint16_t)port;
    else
        memset(address, 0, sizeof *address);
    return status;
}

int lull_address_unix(lull_address *address, const char *path)
{
    if (!address || !path)
        return LULL_INVALID;
    memset(address, 0, sizeof *address);
    size_t length = strlen(path);
    if (length == 0)
        return LULL_BAD_ADDRESS;
    if (length >= sizeof address->path)
        return LULL_TOO_LARGE;
    address->family = LULL_UNIX;
    memcpy(address->path, path, length + 1);
    return LULL_OK;
}

static int print(const lull_address *address, char *text, size_t size)
{
    if (address->family == LULL_UNIX)
        return snprintf(text, size, "%s", address->path);
    char ip[LULL__IP_TEXT_SIZE] = "";
    lull__ip_format(address, ip);
    if (address->family == LULL_IPV4)
        return snprintf(text, size, "%s:%d", ip, address->port);
    if (address->scope)
        return snprintf(text, size, "[%s%%%" PRIu32 "]:%d", ip, address->scope, address->port);
    return snprintf(text, size, "[%s]:%d", ip, address->port);
}

int lull_address_format(const lull_address *address, char *text, size_t size)
{
    if (!text)
        return LULL_INVALID;
    if (size > 0)
        text[0] = '\0';
    int status = lull__address_check(address);
    if (status != LULL_OK)
        return status;
    return (size_t)print(address, text, size) < size ? LULL_OK : LULL_TOO_LARGE;
}
