/* Microsoft's C++ runtime keeps an exception on the thrower's stack until its handler ends, so
 * there is no list for tasks to entangle. It has no documented record to exchange either: after a
 * wait inside a handler, `throw;` and std::current_exception may see another task's exception. */
#include "platform/platform.h"

lull__exceptions *lull__thread_exceptions(void)
{
    return NULL;
}
