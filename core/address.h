#ifndef LULL_CORE_ADDRESS_H
#define LULL_CORE_ADDRESS_H

#include "lull.h"

/* LULL_OK for an address, perhaps filled in by the user, that the platform may be given. */
int lull__address_check(const lull_address *address);

#endif
