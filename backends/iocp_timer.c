/* Ties a waitable timer to the port, whose own timeout follows the system tick of up to 16 ms.
 *
 * A wait completion packet has the kernel do it. Where there are none, a thread of the system's
 * pool waits for the timer and posts. Either tie delivers once, and must then be made again.
 */
#include "backends/iocp.h"

typedef LONG NTAPI create_packet_fn(HANDLE *packet, ACCESS_MASK access, void *attributes);

static void open_packet(lull__port_timer *timer)
{
    const wchar_t *module = L"ntdll.dll";
    create_packet_fn *create =
        (create_packet_fn *)lull__find_function(module, "NtCreateWaitCompletionPacket");
    timer->associate =
        (lull__associate_fn *)lull__find_function(module, "NtAssociateWaitCompletionPacket");
    timer->dissociate =
        (lull__dissociate_fn *)lull__find_function(module, "NtCancelWaitCompletionPacket");
    HANDLE packet;
    if (create && timer->associate && timer->dissociate && create(&packet, GENERIC_ALL, NULL) >= 0)
        timer->packet = packet;
}

int lull__port_timer_open(lull__port_timer *timer, HANDLE port)
{
    timer->port = port;
    timer->handle = lull__waitable_timer();
    if (!timer->handle)
        return lull__last_failure();
    open_packet(timer);
    return LULL_OK;
}

void lull__port_timer_close(lull__port_timer *timer)
{
    if (timer->packet) {
        timer->dissociate(timer->packet, TRUE);
        CloseHandle(timer->packet);
    }
    if (timer->pool_wait) {
        SetThreadpoolWait(timer->pool_wait, NULL, NULL);
        WaitForThreadpoolWaitCallbacks(timer->pool_wait, TRUE);
        CloseThreadpoolWait(timer->pool_wait);
    }
    CloseHandle(timer->handle);
}

static bool arm_by_packet(lull__port_timer *timer, int64_t deadline)
{
    /* A packet that is being delivered at this moment can be neither withdrawn nor used again. */
    if (timer->dissociate(timer->packet, TRUE) == (LONG)STATUS_PENDING)
        return false;
    return lull__waitable_timer_set(timer->handle, deadline) &&
           timer->associate(timer->packet, timer->port, timer->handle, (void *)LULL__KEY_TIMER,
                            NULL, 0, 0, NULL) >= 0;
}

static void CALLBACK on_timer(PTP_CALLBACK_INSTANCE instance, void *port, PTP_WAIT wait,
                              TP_WAIT_RESULT result)
{
    (void)instance;
    (void)wait;
    (void)result;
    lull__port_post(port, LULL__KEY_TIMER);
}

static bool arm_by_pool(lull__port_timer *timer, int64_t deadline)
{
    if (!timer->pool_wait)
        timer->pool_wait = CreateThreadpoolWait(on_timer, timer->port, NULL);
    if (!timer->pool_wait || !lull__waitable_timer_set(timer->handle, deadline))
        return false;
    SetThreadpoolWait(timer->pool_wait, timer->handle, NULL);
    return true;
}

bool lull__port_timer_arm(lull__port_timer *timer, int64_t deadline)
{
    if (timer->armed == deadline)
        return true;
    bool armed = timer->packet ? arm_by_packet(timer, deadline) : arm_by_pool(timer, deadline);
    timer->armed = armed ? deadline : 0;
    return armed;
}
