#include "text.h"

void use_binary_streams(void)
{
    /* POSIX has no text mode to leave. */
}
