/* What C11 leaves to the compiler: hints, bit scans, thread-locals and atomics.
 *
 * Atomic loads and read-modify-writes are sequentially consistent, and stores are releases. Where a
 * store must be ordered before a later load, use an exchange.
 */
#ifndef LULL_PLATFORM_COMPILER_H
#define LULL_PLATFORM_COMPILER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct lull__atomic {
    int32_t value;
} lull__atomic;

typedef struct lull__atomic64 {
    _Alignas(8) int64_t value;
} lull__atomic64;

#ifdef _MSC_VER
#include "platform/compiler_msvc.h"
#else
#include "platform/compiler_gnu.h"
#endif

#endif
