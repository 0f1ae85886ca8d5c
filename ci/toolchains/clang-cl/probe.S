/* The stack probe that Microsoft's static runtime would supply; Wine's does nothing. It touches each
 * page of a new frame of %rax bytes, from the top down, and keeps every register. */
    .text
    .globl __chkstk
__chkstk:
    push %rax
    push %rcx
    lea 24(%rsp), %rcx
1:  sub $4096, %rax
    jb 2f
    sub $4096, %rcx
    test %al, (%rcx)
    jmp 1b
2:  sub %rax, %rcx
    test %al, -4096(%rcx)
    pop %rcx
    pop %rax
    ret
