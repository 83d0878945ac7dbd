/*
 * x86-64: see common.S. GCC lets a caller rely on the registers that a function of the same file
 * happens to leave alone, and on its not needing an aligned stack, so all are kept.
 */
#include "common.S"

.macro contrail_wrapper name, real, function, gates, is_imported
    contrail_section \name
    .balign 16
    contrail_global \name
    .cfi_startproc
    cmpq $0, \gates(%rip)
    je \real@PLT
    push %r11
    .cfi_adjust_cfa_offset 8
    lea \function(%rip), %r11
    jmp contrail_entry
    .cfi_endproc
    .size \name, . - \name
.endm

/* Leaves the second argument pointing at them. */
.macro contrail_push
    .irp register, r10, rax, r9, r8, rcx, rdx, rsi, rdi
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov %rsp, %rsi
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
.endm

.macro contrail_pop
    leave
    .cfi_def_cfa %rsp, 80
    .cfi_restore %rbp
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r10
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
.endm

    .section .text.contrail_entry, "ax", %progbits
    .balign 16
    contrail_local contrail_entry
    .cfi_startproc
    .cfi_adjust_cfa_offset 8
    contrail_push
    push %r11
    and $-16, %rsp
    mov %r11, %rdi
    lea 80(%rsi), %rdx
    lea 72(%rsi), %rcx
    call contrail_enter
    test %al, %al
    mov -8(%rbp), %r11
    contrail_pop
    .cfi_remember_state
    jz 1f
    mov 8(%rsp), %r11
    sub $CONTRAIL_STUB_BIAS, %r11
    popq (%rsp)
    .cfi_adjust_cfa_offset -8
    .cfi_escape DW_CFA_val_expression, 16, 2, DW_OP_breg0 + 11, CONTRAIL_STUB_BIAS
    jmp *%r11
    .cfi_restore_state
1:  mov (%r11), %r11
    xchg %r11, (%rsp)
    ret
    .cfi_endproc
    .size contrail_entry, . - contrail_entry

    .balign 16
    contrail_local contrail_exit
    .cfi_startproc
    push %r11
    .cfi_adjust_cfa_offset 8
    contrail_push
    and $-16, %rsp
    mov 72(%rsi), %rdi
    lea 88(%rsi), %rdx
    call contrail_leave
    mov %rax, 88(%rbp)
    contrail_pop
    pop %r11
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc
    .size contrail_exit, . - contrail_exit

.macro contrail_stub
    pop %r11
    call *contrail_sites + .Lsite + 24(%rip)
    push %rax
    call contrail_exit
    ret
    int3
.endm

    .balign 16
    contrail_begin_stubs
    /* There is one more word on the stack before the pop and after the push. */
    .cfi_escape DW_CFA_def_cfa_expression, 7, DW_OP_breg0 + 7, 12, DW_OP_breg0 + 16, 7
    .cfi_escape DW_OP_lit0 + 8, DW_OP_and, DW_OP_minus
    contrail_stub_rules 7, 16, 16, 0, 4, 20
    contrail_global contrail_returns
    contrail_stubs
    .cfi_endproc

    contrail_global contrail_save_floats
    xor %eax, %eax
#ifdef __SSE__
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups %xmm\n, 16 * \n(%rdi)
    .endr
    inc %eax
#endif
    ret

    contrail_global contrail_restore_floats
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups 16 * \n(%rdi), %xmm\n
    .endr
    ret
