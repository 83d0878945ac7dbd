/* RISC-V: see common.S. It changes t1. */
#include "common.S"

#if __riscv_xlen == 64
#define WORD 8
#define LOAD ld
#define STORE sd
#else
#define WORD 4
#define LOAD lw
#define STORE sw
#endif

#if __riscv_flen >= 64
#define FLOAT_LOAD fld
#define FLOAT_STORE fsd
#elif __riscv_flen == 32
#define FLOAT_LOAD flw
#define FLOAT_STORE fsw
#endif

#ifdef __riscv_32e
#define INTEGERS a0, a1, a2, a3, a4, a5, t2
#else
#define INTEGERS a0, a1, a2, a3, a4, a5, a6, a7, t2, t3, t4, t5, t6
#endif
#define FLOATS fa0, fa1, fa2, fa3, fa4, fa5, fa6, fa7, \
               ft0, ft1, ft2, ft3, ft4, ft5, ft6, ft7, ft8, ft9, ft10, ft11

#define T0_AT (13 * WORD)
#define RA_AT (14 * WORD)
#define REAL_AT (15 * WORD)
#define FRAME (16 * WORD)

.macro contrail_each operation, base, step, registers:vararg
    .set .Loffset, 0
    .irp register, \registers
    \operation \register, .Loffset(\base)
    .set .Loffset, .Loffset + \step
    .endr
.endm

.macro contrail_wrapper name, real, function, gates, is_imported
    contrail_section \name
    .balign 4
    contrail_global \name
    .cfi_startproc
    LOAD t1, \gates
    bnez t1, 1f
#if __riscv_xlen == 32
    lw t1, \gates + 4
    bnez t1, 1f
#endif
    tail \real
1:  addi sp, sp, -FRAME
    .cfi_def_cfa_offset FRAME
    STORE t0, T0_AT(sp)
    lla t0, \function
    tail contrail_entry
    .cfi_endproc
    .size \name, . - \name
.endm

.macro contrail_push
    contrail_each STORE, sp, WORD, INTEGERS
    STORE ra, RA_AT(sp)
    .cfi_rel_offset ra, RA_AT
    mv a1, sp
    addi a2, sp, FRAME
.endm

.macro contrail_pop
    contrail_each LOAD, sp, WORD, INTEGERS
    LOAD t0, T0_AT(sp)
    LOAD ra, RA_AT(sp)
    addi sp, sp, FRAME
    .cfi_def_cfa_offset 0
    .cfi_restore ra
.endm

    .section .text.contrail_entry, "ax", %progbits
    .balign 4
    contrail_local contrail_entry
    .cfi_startproc
    .cfi_def_cfa_offset FRAME
    contrail_push
    mv a0, t0
    LOAD t0, 0(t0)
    STORE t0, REAL_AT(sp)
    addi a3, sp, RA_AT
    call contrail_enter
    LOAD t1, REAL_AT(sp)
    contrail_pop
    jr t1
    .cfi_endproc
    .size contrail_entry, . - contrail_entry

    contrail_local contrail_exit
    .cfi_startproc
    addi sp, sp, -FRAME
    .cfi_def_cfa_offset FRAME
    STORE t0, T0_AT(sp)
    contrail_push
    mv a0, ra
    call contrail_leave
    STORE a0, RA_AT(sp)
    contrail_pop
    ret
    .cfi_endproc
    .size contrail_exit, . - contrail_exit

    contrail_global contrail_save_floats
#ifdef __riscv_flen
    contrail_each FLOAT_STORE, a0, 8, FLOATS
    li a0, 1
#else
    li a0, 0
#endif
    ret

    contrail_global contrail_restore_floats
#ifdef __riscv_flen
    contrail_each FLOAT_LOAD, a0, 8, FLOATS
#endif
    ret

.macro contrail_stub
    jal .Lexit
    .word contrail_sites + .Lsite - .
.endm

    /* The linker must not shorten any of this. */
    .section .text.contrail_returns, "ax", %progbits
    .option norelax
    .option norvc
    .balign 8
    contrail_begin_stubs
    .cfi_def_cfa sp, 4
    contrail_stub_rules 2, 1, 1, 0, 4
.Lexit:
    tail contrail_exit
    contrail_global contrail_returns
    contrail_stubs
    .cfi_endproc
