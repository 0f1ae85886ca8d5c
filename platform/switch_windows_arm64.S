/* The context switch for Windows on arm64, where x18 points to the thread's information block and
 * is never changed. frame_windows_arm64.c shows the shape of a suspended context.
 *
 * Every context has that shape, so the unwind data holds on both sides of the change of stack.
 */
    .text

/* Applies `operation`, stp or ldp, to every register that a callee keeps. */
    .macro registers operation
    \operation d8, d9, [sp, #48]
    .seh_save_fregp d8, 48
    \operation d10, d11, [sp, #64]
    .seh_save_fregp d10, 64
    \operation d12, d13, [sp, #80]
    .seh_save_fregp d12, 80
    \operation d14, d15, [sp, #96]
    .seh_save_fregp d14, 96
    \operation x19, x20, [sp, #112]
    .seh_save_regp x19, 112
    \operation x21, x22, [sp, #128]
    .seh_save_regp x21, 128
    \operation x23, x24, [sp, #144]
    .seh_save_regp x23, 144
    \operation x25, x26, [sp, #160]
    .seh_save_regp x25, 160
    \operation x27, x28, [sp, #176]
    .seh_save_regp x27, 176
    \operation x29, x30, [sp, #192]
    .seh_save_fplr 192
    .endm

/* int lull__switch(void **save: x0, void *context: x1, int value: w2) */
    .globl lull__switch
    .def lull__switch
    .scl 2
    .type 32
    .endef
    .p2align 4
    .seh_proc lull__switch
lull__switch:
    sub sp, sp, #208
    .seh_stackalloc 208
    registers stp
    .seh_endprologue

    /* StackLimit is read after the lowest write, which may have grown the stack. */
    ldr x9, [x18, #0x08]
    str x9, [sp]
    ldr x10, [x18, #0x10]
    str x10, [sp, #8]
    tst x9, #0xfff
    b.eq 1f
    str x10, [x9] /* the record of a task's stack (stack_windows.h) */
1:  ldr x9, [x18, #0x1478]
    ldr x10, [x18]
    stp x9, x10, [sp, #16]
    ldr w9, [x18, #0x1748]
    str w9, [sp, #32]

    mov x9, sp
    str x9, [x0]
    mov sp, x1
    mov w0, w2

    ldp x9, x10, [sp]
    stp x9, x10, [x18, #0x08]
    ldp x9, x10, [sp, #16]
    str x9, [x18, #0x1478]
    str x10, [x18]
    ldr w9, [sp, #32]
    str w9, [x18, #0x1748]

    .seh_startepilogue
    registers ldp
    add sp, sp, #208
    .seh_stackalloc 208
    .seh_endepilogue
    ret
    .seh_endproc

/* A new context resumes here. The null return address ends a backtrace. */
    .globl lull__context_enter
    .def lull__context_enter
    .scl 2
    .type 32
    .endef
lull__context_enter:
    mov x30, xzr
    b start

/* Calls entry(arg) as if in __try, with lull__context_filter as the filter. */
    .p2align 4
    .seh_proc start
start:
    stp x29, x30, [sp, #-16]!
    .seh_save_fplr_x 16
    mov x29, sp
    .seh_set_fp
    .seh_endprologue
    mov x0, x20
    blr x19
    nop
.Lnever:
    brk #1
    .seh_endfunclet
    .seh_handler __C_specific_handler, @except
    .seh_handlerdata
    .long 1
    .rva start, .Lnever, lull__context_filter, .Lnever
    .text
    .seh_endproc
