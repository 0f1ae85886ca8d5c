; The context switch for Windows on x86-64, for MASM. The .S beside it is the same for gcc and
; clang. frame_windows_x86_64.c shows the shape of a suspended context.

EXTERN lull__context_start:PROC

.code

; int lull__switch(void **save: rcx, void *context: rdx, int value: r8d)
lull__switch PROC FRAME
    push rbp
    .pushreg rbp
    push rbx
    .pushreg rbx
    push rdi
    .pushreg rdi
    push rsi
    .pushreg rsi
    push r12
    .pushreg r12
    push r13
    .pushreg r13
    push r14
    .pushreg r14
    push r15
    .pushreg r15
    sub rsp, 216
    .allocstack 216
    movaps [rsp + 48], xmm6
    .savexmm128 xmm6, 48
    movaps [rsp + 64], xmm7
    .savexmm128 xmm7, 64
    movaps [rsp + 80], xmm8
    .savexmm128 xmm8, 80
    movaps [rsp + 96], xmm9
    .savexmm128 xmm9, 96
    movaps [rsp + 112], xmm10
    .savexmm128 xmm10, 112
    movaps [rsp + 128], xmm11
    .savexmm128 xmm11, 128
    movaps [rsp + 144], xmm12
    .savexmm128 xmm12, 144
    movaps [rsp + 160], xmm13
    .savexmm128 xmm13, 160
    movaps [rsp + 176], xmm14
    .savexmm128 xmm14, 176
    movaps [rsp + 192], xmm15
    .savexmm128 xmm15, 192
    .endprolog

    ; StackLimit is read after the lowest write, which may have grown the stack.
    mov r10, qword ptr gs:[30h]
    mov rax, [r10 + 08h]
    mov [rsp], rax
    mov r9, [r10 + 10h]
    mov [rsp + 8], r9
    test eax, 0fffh
    jz recorded
    mov [rax], r9 ; the record of a task's stack (stack_windows.h)
recorded:
    mov rax, [r10 + 1478h]
    mov [rsp + 16], rax
    mov rax, [r10]
    mov [rsp + 24], rax
    mov eax, [r10 + 1748h]
    mov [rsp + 32], eax

    mov [rcx], rsp
    mov rcx, [rsp + 280] ; for lull__switch_resume
    mov rsp, rdx

    mov rax, [rsp]
    mov [r10 + 08h], rax
    mov rax, [rsp + 8]
    mov [r10 + 10h], rax
    mov rax, [rsp + 16]
    mov [r10 + 1478h], rax
    mov rax, [rsp + 24]
    mov [r10], rax
    mov eax, [rsp + 32]
    mov [r10 + 1748h], eax
    movaps xmm6, [rsp + 48]
    movaps xmm7, [rsp + 64]
    movaps xmm8, [rsp + 80]
    movaps xmm9, [rsp + 96]
    movaps xmm10, [rsp + 112]
    movaps xmm11, [rsp + 128]
    movaps xmm12, [rsp + 144]
    movaps xmm13, [rsp + 160]
    movaps xmm14, [rsp + 176]
    movaps xmm15, [rsp + 192]
    mov eax, r8d
    add rsp, 216
    pop r15
    pop r14
    pop r13
    pop r12
    pop rsi
    pop rdi
    pop rbx
    pop rbp
    jmp lull__switch_resume
lull__switch ENDP

; Returns if that goes back to the call just made, whose address is in rcx. Otherwise jumps, which
; the processor predicts better.
lull__switch_resume PROC
    cmp rcx, [rsp]
    jne elsewhere
    ret
elsewhere:
    pop rcx
    jmp rcx
lull__switch_resume ENDP

; A new context resumes here. The null return address ends a backtrace.
lull__context_enter PROC
    mov rcx, r12
    mov rdx, r13
    push 0
    jmp lull__context_start
lull__context_enter ENDP

END
