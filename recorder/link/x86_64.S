/*
 * The shim for x86-64. GCC lets a caller rely on the registers that a function of the same file
 * happens to leave alone, and on its not needing an aligned stack. A shim keeps both promises.
 *
 * While both gates are 0 it jumps to `real`. Otherwise it calls `body` with a copy of the stack
 * arguments, and restores every register but those of the result. With `entry_only` it then jumps
 * to `real`, which finds everything as the caller left it.
 */
.macro contrail_shim name, real, body, gates, stack_bytes, integer_results, float_results, entry_only
    .section .text.\name, "ax", @progbits
    .globl \name
    .hidden \name
    .type \name, @function
    .balign 16
\name:
    .cfi_startproc
#ifdef __CET__
    endbr64
#endif
    cmpq $0, \gates(%rip)
    je \real@PLT
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, rax, rdx, rcx, rsi, rdi, r8, r9, r10, r11
    push %\register
    .endr
    sub $(8 + 256 + \stack_bytes), %rsp
    and $-16, %rsp
#ifdef __SSE__
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups %xmm\n, -96 - 16 * \n(%rbp)
    .endr
#endif

    .if \stack_bytes
    mov $(\stack_bytes), %r10d
1:  mov 8(%rbp, %r10), %r11
    mov %r11, -8(%rsp, %r10)
    sub $8, %r10
    jnz 1b
    .endif
    call \body

#ifdef __SSE__
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .if \n >= \float_results
    movups -96 - 16 * \n(%rbp), %xmm\n
    .endif
    .endr
#endif
    lea -72(%rbp), %rsp
    .irp register, r11, r10, r9, r8, rdi, rsi, rcx
    pop %\register
    .endr
    .if \integer_results < 2
    mov -16(%rbp), %rdx
    .endif
    .if \integer_results < 1
    mov -8(%rbp), %rax
    .endif
    leave
    .cfi_def_cfa %rsp, 8
    .if \entry_only
    jmp \real@PLT
    .else
    ret
    .endif
    .cfi_endproc
    .size \name, . - \name
.endm

#ifdef __linux__
.section .note.GNU-stack, "", @progbits
#endif
