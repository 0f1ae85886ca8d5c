/* uint64_t switch_with_pattern(void **save, void *context, uint64_t pattern)
 *
 * Fills every callee-saved register from `pattern`, switches, and returns 0 if each holds the same
 * on resuming. Otherwise it returns a bit for each one that does not.
 *
 * uintptr_t stack_pointer_at_call(void)
 *
 * Returns the caller's stack pointer, which both ABIs align to 16 bytes.
 */
#include "platform/assembly.inc"

#ifdef __APPLE__
#define SWITCH _lull__switch
#else
#define SWITCH lull__switch
#endif

#ifdef __x86_64__

begin_function switch_with_pattern
    .cfi_undefined %rip
.irp register, rbx, rbp, r12, r13, r14, r15
    pushq %\register
.endr
    pushq %rdx
.irp register, rbx, rbp, r12, r13, r14, r15
    incq %rdx
    movq %rdx, %\register
.endr
    call SWITCH
    popq %rdx
    xorl %eax, %eax
.irp register, rbx, rbp, r12, r13, r14, r15
    addl %eax, %eax
    incq %rdx
    cmpq %rdx, %\register
    setne %cl
    orb %cl, %al
.endr
.irp register, r15, r14, r13, r12, rbp, rbx
    popq %\register
.endr
    ret
end_function switch_with_pattern

begin_function stack_pointer_at_call
    leaq 8(%rsp), %rax
    ret
end_function stack_pointer_at_call

#else

.macro each_register action
.irp register, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29
    \action mov, \register
.endr
.irp register, d8, d9, d10, d11, d12, d13, d14, d15
    \action fmov, \register
.endr
.endm

.macro keep_and_fill move, register
    str \register, [x9], #8
    add x2, x2, #1
    \move \register, x2
.endm

.macro check_and_restore move, register
    \move x3, \register
    add x2, x2, #1
    cmp x3, x2
    lsl x0, x0, #1
    cinc x0, x0, ne
    ldr \register, [x9], #8
.endm

begin_function switch_with_pattern
    .cfi_undefined x30
    sub sp, sp, #176
    stp x2, x30, [sp]
    add x9, sp, #16
    each_register keep_and_fill
    bl SWITCH
    ldp x2, x30, [sp]
    add x9, sp, #16
    mov x0, #0
    each_register check_and_restore
    add sp, sp, #176
    ret
end_function switch_with_pattern

begin_function stack_pointer_at_call
    mov x0, sp
    ret
end_function stack_pointer_at_call

#endif
