/* Wine 8 lacks this header. */
#pragma once

struct sockaddr_un {
    unsigned short sun_family;
    char sun_path[108];
};
