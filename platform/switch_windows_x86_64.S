/* The context switch for Windows on x86-64, for gcc and clang. The .asm beside it is the same for
 * MASM. frame_windows_x86_64.c shows the shape of a suspended context.
 *
 * Every context has that shape, so the unwind data holds on both sides of the change of stack.
 */
    .text

/* int lull__switch(void **save: rcx, void *context: rdx, int value: r8d) */
    .globl lull__switch
    .def lull__switch; .scl 2; .type 32; .endef
    .p2align 4
    .seh_proc lull__switch
lull__switch:
    .irp register, rbp, rbx, rdi, rsi, r12, r13, r14, r15
    push %\register
    .seh_pushreg %\register
    .endr
    sub $216, %rsp
    .seh_stackalloc 216
    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps %xmm\number, (16 * \number - 48)(%rsp)
    .seh_savexmm %xmm\number, (16 * \number - 48)
    .endr
    .seh_endprologue

    /* StackLimit is read after the lowest write, which may have grown the stack. */
    mov %gs:0x30, %r10
    mov 0x08(%r10), %rax
    mov %rax, 0(%rsp)
    mov 0x10(%r10), %r9
    mov %r9, 8(%rsp)
    test $0xfff, %eax
    jz 1f
    mov %r9, (%rax) /* the record of a task's stack (stack_windows.h) */
1:  mov 0x1478(%r10), %rax
    mov %rax, 16(%rsp)
    mov (%r10), %rax
    mov %rax, 24(%rsp)
    mov 0x1748(%r10), %eax
    mov %eax, 32(%rsp)

    mov %rsp, (%rcx)
    mov 280(%rsp), %rcx /* for `resume` */
    mov %rdx, %rsp

    mov 0(%rsp), %rax
    mov %rax, 0x08(%r10)
    mov 8(%rsp), %rax
    mov %rax, 0x10(%r10)
    mov 16(%rsp), %rax
    mov %rax, 0x1478(%r10)
    mov 24(%rsp), %rax
    mov %rax, (%r10)
    mov 32(%rsp), %eax
    mov %eax, 0x1748(%r10)
    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movaps (16 * \number - 48)(%rsp), %xmm\number
    .endr
    mov %r8d, %eax
    add $216, %rsp
    .irp register, r15, r14, r13, r12, rsi, rdi, rbx, rbp
    pop %\register
    .endr
    jmp resume
    .seh_endproc

/* The processor expects a return to go back to the call just made, whose address is in %rcx. Where
 * the other context stopped at another call, a jump is predicted and a return would not be. This is
 * a function of its own because the unwinder allows an epilogue no such branch. */
resume:
    cmp (%rsp), %rcx
    jne 1f
    ret
1:  pop %rcx
    jmp *%rcx

/* A new context resumes here. The null return address ends a backtrace. */
    .globl lull__context_enter
    .def lull__context_enter; .scl 2; .type 32; .endef
lull__context_enter:
    push $0
    jmp start

/* Calls entry(arg) as if in __try, with lull__context_filter as the filter. */
    .p2align 4
    .seh_proc start
start:
    sub $40, %rsp
    .seh_stackalloc 40
    .seh_endprologue
    mov %r13, %rcx
    call *%r12
    nop
.Lnever:
    ud2
    .seh_handler __C_specific_handler, @except
    .seh_handlerdata
    .long 1
    .rva start, .Lnever, lull__context_filter, .Lnever
    .text
    .seh_endproc
