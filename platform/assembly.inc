/* What differs between ELF and Mach-O in an assembly file. */

#ifdef __APPLE__

#define SYMBOL(name) _##name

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

#define SYMBOL(name) name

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
