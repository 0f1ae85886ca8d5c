/* The switch for arm64, on ELF and Mach-O.
 *
 * A context points at x19 to x30 and then d8 to d15. x30 is the address to resume at, and is not
 * signed. x18 is the platform's and is never touched.
 *
 * The note claims landing pads, but not guarded control stacks, which a switch would violate.
 */
#include "platform/assembly.inc"

#if defined(__ARM_FEATURE_BTI_DEFAULT) && defined(__ELF__)
.section .note.gnu.property, "a"
    .p2align 3
    .word 4, 16, 5           /* the sizes of the name and the rest; NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .word 0xc0000000, 4, 1, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND; its size; BTI; padding */
#endif

#ifdef __aarch64__

#define CONTEXT_SIZE 160
#define LANDING_PAD hint #34 /* bti c, in the form that every assembler and processor takes */

.macro save_pair first, second, offset
    stp \first, \second, [sp, #\offset]
    .cfi_rel_offset \first, \offset
    .cfi_rel_offset \second, \offset + 8
.endm

.macro load_pair first, second, offset
    ldp \first, \second, [sp, #\offset]
    .cfi_restore \first
    .cfi_restore \second
.endm

.macro each_pair action
    \action x19, x20, 0
    \action x21, x22, 16
    \action x23, x24, 32
    \action x25, x26, 48
    \action x27, x28, 64
    \action x29, x30, 80
    \action d8, d9, 96
    \action d10, d11, 112
    \action d12, d13, 128
    \action d14, d15, 144
.endm

/* int lull__switch(void **save, void *context, int value) */
begin_function lull__switch
    LANDING_PAD
    sub sp, sp, #CONTEXT_SIZE
    .cfi_adjust_cfa_offset CONTEXT_SIZE
    each_pair save_pair
    mov x3, sp
    str x3, [x0]
    mov w0, w2
    mov sp, x1
    each_pair load_pair
    add sp, sp, #CONTEXT_SIZE
    .cfi_adjust_cfa_offset -CONTEXT_SIZE
    ret
end_function lull__switch

/* void *lull__context_frame(lull__stack *stack, size_t skip, void (*entry)(void *), void *arg) */
begin_function lull__context_frame
    LANDING_PAD
    ldr w4, [x0, #STACK_SIZE]
    ldr x0, [x0, #STACK_LOW]
    add x0, x0, x4
    sub x0, x0, x1
    sub x0, x0, #(CONTEXT_SIZE + 16) /* the 16 keep the stack pointer inside the stack */
    stp x2, x3, [x0]                 /* x19 and x20 */
    adr x4, 1f
    stp xzr, x4, [x0, #80]           /* x29 ends the chain of frames */
    ret
    /* A new context resumes here, and an unwinder stops. It looks just before the address. */
    .cfi_undefined x30
    nop
1:  mov x0, x20
    blr x19
    brk #1
end_function lull__context_frame

#endif
