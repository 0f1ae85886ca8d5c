/* Strict numbers, for arguments and requests. */
#ifndef LULL_EXAMPLES_NUMBER_H
#define LULL_EXAMPLES_NUMBER_H

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The value of a text that is all digits and fits an int, or else -1. */
static inline int parse_number(const char *text)
{
    if (text[0] == '\0' || text[strspn(text, "0123456789")] != '\0')
        return -1;
    long long value = strtoll(text, NULL, 10);
    return value <= INT_MAX ? (int)value : -1;
}

#endif
