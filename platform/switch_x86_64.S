/* The switch for x86-64 System V, on ELF and Mach-O.
 *
 * A context points at r15, r14, r13, r12, rbx, rbp and the address to resume at, in that order.
 *
 * This file has no note that claims support for shadow stacks, which a switch would violate. The
 * linker therefore drops that claim from any program that contains it.
 */
#include "platform/assembly.inc"

#ifdef __x86_64__

.macro save register
    pushq \register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
.endm

.macro load register
    popq \register
    .cfi_adjust_cfa_offset -8
    .cfi_restore \register
.endm

/* int lull__switch(void **save, void *context, int value) */
begin_function lull__switch
    movq (%rsp), %rcx
    movl %edx, %eax
    save %rbp
    save %rbx
    save %r12
    save %r13
    save %r14
    save %r15
    movq %rsp, (%rdi)
    movq %rsi, %rsp
    load %r15
    load %r14
    load %r13
    load %r12
    load %rbx
    load %rbp
    /* The processor expects a return to go back to the call just made. Where the other context
     * stopped at another call, a jump is predicted and a return would not be. */
    cmpq (%rsp), %rcx
    jne 1f
    ret
1:  popq %rcx
    .cfi_adjust_cfa_offset -8
    .cfi_register %rip, %rcx
    jmp *%rcx
end_function lull__switch

/* void *lull__context_frame(lull__stack *stack, size_t skip, void (*entry)(void *), void *arg) */
begin_function lull__context_frame
    movl STACK_SIZE(%rdi), %eax
    addq STACK_LOW(%rdi), %rax
    subq %rsi, %rax
    subq $(7 * 8 + 16), %rax /* the 16 keep the stack pointer inside the stack */
    movq %rcx, 24(%rax)      /* r12 */
    movq %rdx, 32(%rax)      /* rbx */
    movq $0, 40(%rax)        /* rbp ends the chain of frames */
    leaq 1f(%rip), %rdx
    movq %rdx, 48(%rax)
    ret
end_function lull__context_frame

/* Where a new context resumes. An unwinder stops here; it looks one byte before the address. */
begin_function lull__context_start
    .cfi_undefined %rip
    nop
1:
    movq %r12, %rdi
    call *%rbx
    ud2
end_function lull__context_start

#endif
