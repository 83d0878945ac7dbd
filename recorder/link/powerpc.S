/* 32-bit PowerPC: see common.S. It changes r0, r12, ctr and the first field of cr. */
#include "common.S"

#define CR_AT 44
#define LR_AT 48
#define REAL_AT 52
#define FRAME 64

/* Leaves in r12 the address of `symbol`, less what `operation` adds. */
.macro contrail_address operation, symbol
#ifdef CONTRAIL_PIC
    mflr 0
    .cfi_register 65, 0
    bcl 20, 31, 9f
9:  mflr 12
    mtlr 0
    .cfi_restore 65
    addis 12, 12, \symbol - 9b@ha
    \operation \symbol - 9b@l(12)
#else
    lis 12, \symbol@ha
    \operation \symbol@l(12)
#endif
.endm

/* A shared library's function can be reached only through its address in the table. */
.macro contrail_wrapper name, real, function, gates, is_imported
    contrail_section \name
    .balign 4
    contrail_global \name
    .cfi_startproc
    .ifeq \is_imported
    contrail_address "lwzu 0,", \gates
    lwz 12, 4(12)
    or. 0, 0, 12
    bne 1f
    b \real
    .endif
1:  contrail_address "la 12,", \function
    b contrail_entry
    .cfi_endproc
    .size \name, . - \name
.endm

.macro contrail_integers operation
    .irp n, 3, 4, 5, 6, 7, 8, 9, 10, 11
    \operation \n, 4 * \n - 4(1)
    .endr
.endm

.macro contrail_push
    stwu 1, -FRAME(1)
    .cfi_def_cfa_offset FRAME
    contrail_integers stw
    mfcr 0
    stw 0, CR_AT(1)
    mflr 3
    stw 3, LR_AT(1)
    .cfi_rel_offset 65, LR_AT
    addi 4, 1, 8
    addi 5, 1, FRAME
.endm

.macro contrail_pop
    lwz 0, CR_AT(1)
    mtcr 0
    contrail_integers lwz
    addi 1, 1, FRAME
    .cfi_def_cfa_offset 0
    .cfi_restore 65
.endm

    .section .text.contrail_entry, "ax", %progbits
    .balign 4
    contrail_local contrail_entry
    .cfi_startproc
    contrail_push
    mr 3, 12
    lwz 0, 0(12)
    stw 0, REAL_AT(1)
    addi 6, 1, LR_AT
    bl contrail_enter
    lwz 0, REAL_AT(1)
    mtctr 0
    lwz 0, LR_AT(1)
    mtlr 0
    contrail_pop
    bctr
    .cfi_endproc
    .size contrail_entry, . - contrail_entry

    contrail_local contrail_exit
    .cfi_startproc
    contrail_push
    bl contrail_leave
    mtlr 3
    contrail_pop
    blr
    .cfi_endproc
    .size contrail_exit, . - contrail_exit

.macro contrail_stub
    bl contrail_exit
    .long contrail_sites + .Lsite - .
.endm

    .balign 8
    contrail_begin_stubs
    .cfi_def_cfa 1, 4
    contrail_stub_rules 1, 65, 65, 0, 4
    nop /* Unwinders look up the byte before a return address. */
    nop
    contrail_global contrail_returns
    contrail_stubs
    .cfi_endproc

.macro contrail_floats operation
#if !defined(_SOFT_FLOAT) && !defined(__NO_FPRS__)
    .irp n, 1, 2, 3, 4, 5, 6, 7, 8
    \operation \n, 8 * \n - 8(3)
    .endr
    li 3, 1
#else
    li 3, 0
#endif
    blr
.endm

    contrail_global contrail_save_floats
    contrail_floats stfd
    contrail_global contrail_restore_floats
    contrail_floats lfd
