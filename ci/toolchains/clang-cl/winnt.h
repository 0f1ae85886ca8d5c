/* Wine's header defines a function that clang's intrin.h has built in. */
#define _InterlockedCompareExchange128 wine_compare_exchange_128
#include_next <winnt.h>
#undef _InterlockedCompareExchange128
