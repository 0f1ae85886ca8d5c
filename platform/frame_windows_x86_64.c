/* A suspended context of switch_windows_x86_64.S and .asm. */
#include "platform/context_windows.h"

typedef struct frame {
    lull__stack_fields fields;
    _Alignas(16) unsigned char xmm6_to_xmm15[10][16];
    uint64_t padding, r15, r14;
    void *r13;
    void (*r12)(void *);
    uint64_t rsi, rdi, rbx, rbp;
    void (*resume)(void);
} frame;

_Static_assert(sizeof(frame) == 288, "the switch has the same offsets");

enum { HOME_SPACE = 32 }; /* a function owns this much above its return address */

lull__stack_fields *lull__context_registers(char *top, void (*entry)(void *), void *arg)
{
    frame *context = (frame *)(top - HOME_SPACE) - 1;
    context->r13 = arg;
    context->r12 = entry;
    context->rbp = 0;
    context->resume = lull__context_enter;
    return &context->fields;
}
