/* What the assembly files share: the layout of a lull__stack, and ELF's and Mach-O's directives. */

#define STACK_LOW 0
#define STACK_SIZE 8

#ifdef __APPLE__

.macro begin_function name
    .text
    .globl _\name
    .private_extern _\name
    .p2align 5
_\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
.endm

#else

/* Without this note the linker would make the whole program's stack executable. */
.section .note.GNU-stack, "", %progbits

.macro begin_function name
    .text
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 5
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

#endif
