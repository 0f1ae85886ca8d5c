#include "text.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>

void use_binary_streams(void)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
}
