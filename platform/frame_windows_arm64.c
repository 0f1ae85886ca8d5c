/* A suspended context of switch_windows_arm64.S. */
#include "platform/context_windows.h"

typedef struct frame {
    lull__stack_fields fields;
    _Alignas(16) uint64_t d8_to_d15[8];
    void (*x19)(void *);
    void *x20;
    uint64_t x21_to_x28[8], x29;
    void (*resume)(void);
} frame;

_Static_assert(sizeof(frame) == 208, "the switch has the same offsets");

lull__stack_fields *lull__context_registers(char *top, void (*entry)(void *), void *arg)
{
    frame *context = (frame *)top - 1;
    context->x19 = entry;
    context->x20 = arg;
    context->x29 = 0;
    context->resume = lull__context_enter;
    return &context->fields;
}
