/* AArch64: see common.S. It changes x16 and the flags. */
#include "common.S"

#define FRAME 160

.macro contrail_wrapper name, real, function, gates, is_imported
    contrail_section \name
    .balign 4
    contrail_global \name
    .cfi_startproc
    adrp x16, \gates
    ldr x16, [x16, :lo12:\gates]
    cbnz x16, 1f
    b \real
1:  adrp x16, \function
    add x16, x16, :lo12:\function
    b contrail_entry
    .cfi_endproc
    .size \name, . - \name
.endm

.macro contrail_integers operation
    \operation x0, x1, [sp]
    \operation x2, x3, [sp, 16]
    \operation x4, x5, [sp, 32]
    \operation x6, x7, [sp, 48]
    \operation x8, x9, [sp, 64]
    \operation x10, x11, [sp, 80]
    \operation x12, x13, [sp, 96]
    \operation x14, x15, [sp, 112]
    \operation x18, x30, [sp, 128]
.endm

.macro contrail_push
    sub sp, sp, FRAME
    .cfi_def_cfa_offset FRAME
    contrail_integers stp
    .cfi_rel_offset x30, 136
    mov x1, sp
    add x2, sp, FRAME
.endm

.macro contrail_pop
    contrail_integers ldp
    add sp, sp, FRAME
    .cfi_def_cfa_offset 0
    .cfi_restore x30
.endm

    .section .text.contrail_entry, "ax", %progbits
    .balign 4
    contrail_local contrail_entry
    .cfi_startproc
    contrail_push
    mov x0, x16
    ldr x16, [x16]
    str x16, [sp, 144]
    add x3, sp, 136
    bl contrail_enter
    ldr x16, [sp, 144]
    contrail_pop
    br x16
    .cfi_endproc
    .size contrail_entry, . - contrail_entry

    contrail_local contrail_exit
    .cfi_startproc
    contrail_push
    mov x0, x30
    bl contrail_leave
    str x0, [sp, 136]
    contrail_pop
    ret
    .cfi_endproc
    .size contrail_exit, . - contrail_exit

.macro contrail_stub
    bl contrail_exit
    .word contrail_sites + .Lsite - .
.endm

    .balign 8
    contrail_begin_stubs
    .cfi_def_cfa sp, 4
    contrail_stub_rules 31, 30, 30, 0, 4, 0, 16
    nop /* Unwinders look up the byte before a return address. */
    nop
    contrail_global contrail_returns
    contrail_stubs
    .cfi_endproc

.macro contrail_floats operation
#ifdef __ARM_FP
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \operation q\n, [x0, 16 * \n]
    .endr
    mov x0, 1
#else
    mov x0, 0
#endif
    ret
.endm

    contrail_global contrail_save_floats
    contrail_floats str
    contrail_global contrail_restore_floats
    contrail_floats ldr
