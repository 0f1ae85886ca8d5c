/* The libevent backend's doorbell on POSIX: a pipe. */
#include "backends/libevent_system.h"
#include "platform/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* libevent 2.1 ends the process if a new base finds no descriptors for its signal pipe. */
static int check_room_for_base(int any)
{
    int spare[4]; /* the queue, its timer and that pipe */
    int count = 0;
    for (; count < 4; count++) {
        spare[count] = fcntl(any, F_DUPFD_CLOEXEC, 0);
        if (spare[count] < 0)
            break;
    }
    int status = count == 4 ? LULL_OK : lull__system_failure(errno);
    while (count > 0)
        close(spare[--count]);
    return status;
}

int lull__doorbell_open(lull__doorbell *doorbell)
{
    int ends[2];
    if (pipe(ends) != 0)
        return lull__system_failure(errno);
    *doorbell = (lull__doorbell){.inside = ends[0], .outside = ends[1]};
    for (int i = 0; i < 2; i++) {
        fcntl(ends[i], F_SETFD, FD_CLOEXEC);
        fcntl(ends[i], F_SETFL, O_NONBLOCK);
    }
    int status = check_room_for_base(ends[0]);
    if (status != LULL_OK)
        lull__doorbell_close(doorbell);
    return status;
}

void lull__doorbell_close(const lull__doorbell *doorbell)
{
    close((int)doorbell->outside);
    close((int)doorbell->inside);
}

/* It fails only if the pipe is full, and then the bell is ringing anyway. */
void lull__doorbell_ring(const lull__doorbell *doorbell)
{
    ssize_t ignored = write((int)doorbell->outside, "", 1);
    (void)ignored;
}

void lull__doorbell_answer(const lull__doorbell *doorbell)
{
    char rings[256];
    while (read((int)doorbell->inside, rings, sizeof rings) == (ssize_t)sizeof rings)
        continue;
}
