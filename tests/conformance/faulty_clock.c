/* Stands in for lull_sleep_until in a second build of play.c, to show that the runner tells an
 * early wake-up from a stalled machine. LULL_FAULT lists what goes wrong on the real clock:
 *
 *     early   every sleep ends at once
 *     stall   the first sleep ends 50 ms late, and is spared the other fault
 */
#include "lull.h"

#include <stdlib.h>
#include <string.h>

int faulty_sleep_until(lull_time deadline);

static bool has_fault(const char *name)
{
    const char *faults = getenv("LULL_FAULT");
    return faults && strstr(faults, name);
}

int faulty_sleep_until(lull_time deadline)
{
    static bool stalled;
    /* The rehearsal is spared: its clock starts at 0, and the scenarios are short. */
    if (lull_now().ns < LULL_SECONDS(5))
        return lull_sleep_until(deadline);
    if (has_fault("stall") && !stalled) {
        stalled = true;
        return lull_sleep_until(lull_time_add(deadline, LULL_MS(50)));
    }
    if (has_fault("early"))
        return LULL_OK;
    return lull_sleep_until(deadline);
}
