/* The shim for RISC-V: see x86_64.S. It changes only t1, as a linker's stub may. */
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

/* Those of the result come first. */
#ifdef __riscv_32e
#define INTEGERS a0, a1, a2, a3, a4, a5, t0, t2
#else
#define INTEGERS a0, a1, a2, a3, a4, a5, a6, a7, t0, t2, t3, t4, t5, t6
#endif
#define FLOATS fa0, fa1, fa2, fa3, fa4, fa5, fa6, fa7, \
               ft0, ft1, ft2, ft3, ft4, ft5, ft6, ft7, ft8, ft9, ft10, ft11

#ifdef __riscv_flen
#define FRAME (16 * WORD + 160)
#else
#define FRAME (16 * WORD)
#endif

#ifndef CONTRAIL_UNWINDS
.cfi_sections .debug_frame
#endif

.macro contrail_each operation, offset, step, skipped, registers:vararg
    .set .Lindex, 0
    .irp register, \registers
    .if .Lindex >= \skipped
    \operation \register, (\offset + \step * .Lindex)(sp)
    .endif
    .set .Lindex, .Lindex + 1
    .endr
.endm

.macro contrail_shim name, real, body, gates, stack_bytes, integer_results, float_results, entry_only
    .section .text.\name, "ax", @progbits
    .globl \name
    .hidden \name
    .type \name, @function
    .balign 4
\name:
    .cfi_startproc
    lw t1, \gates
    bnez t1, 1f
    lw t1, \gates + 4
    bnez t1, 1f
    tail \real

1:  addi sp, sp, -FRAME
    .cfi_def_cfa_offset FRAME
    STORE ra, 0(sp)
    STORE s0, WORD(sp)
    .cfi_offset ra, -FRAME
    .cfi_offset s0, WORD - FRAME
    contrail_each STORE, 2*WORD, WORD, 0, INTEGERS
#ifdef __riscv_flen
    contrail_each FLOAT_STORE, 16*WORD, 8, 0, FLOATS
#endif
    mv s0, sp
    .cfi_def_cfa_register s0
    addi t1, sp, -\stack_bytes
    andi sp, t1, -16

    .set .Loffset, 0
    .rept \stack_bytes / WORD
    LOAD t1, (FRAME + .Loffset)(s0)
    STORE t1, .Loffset(sp)
    .set .Loffset, .Loffset + WORD
    .endr
    call \body

    mv sp, s0
    .cfi_def_cfa_register sp
    contrail_each LOAD, 2*WORD, WORD, \integer_results, INTEGERS
#ifdef __riscv_flen
    contrail_each FLOAT_LOAD, 16*WORD, 8, \float_results, FLOATS
#endif
    LOAD ra, 0(sp)
    LOAD s0, WORD(sp)
    .cfi_restore ra
    .cfi_restore s0
    addi sp, sp, FRAME
    .cfi_def_cfa_offset 0
    .if \entry_only
    tail \real
    .else
    ret
    .endif
    .cfi_endproc
    .size \name, . - \name
.endm

#ifdef __linux__
.section .note.GNU-stack, "", @progbits
#endif
