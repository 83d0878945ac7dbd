/*
 * SPARC V8: see common.S. It changes %g1 and the condition codes, and takes no register window, so
 * it suits -mflat too.
 */
#include "common.S"

#define INTEGERS_AT 96
#define GLOBALS_AT 120
#define O7_AT 136
#define REAL_AT 140
#define FRAME 144

/*
 * With one register to spare, position-independent code leaves the gates to contrail_enter(). So
 * does a shared library's function, which can be reached only through its address in the table.
 */
.macro contrail_wrapper name, real, function, gates, is_imported
    contrail_section \name
    .balign 4
    contrail_global \name
    .cfi_startproc
#ifdef CONTRAIL_PIC
    mov %o7, %g1
    .cfi_register %o7, %g1
    call contrail_entry
     nop
    .word \function - .
#else
    .ifeq \is_imported
    sethi %hi(\gates), %g1
    ld [%g1 + %lo(\gates)], %g1
    cmp %g0, %g1
    sethi %hi(\gates + 4), %g1
    ld [%g1 + %lo(\gates + 4)], %g1
    addxcc %g1, 0, %g0
    be \real
    .endif
     sethi %hi(\function), %g1
    ba contrail_entry
     or %g1, %lo(\function), %g1
#endif
    .cfi_endproc
    .size \name, . - \name
.endm

.macro contrail_push return_address
    add %sp, -FRAME, %sp
    .cfi_def_cfa_offset FRAME
    .irp n, 0, 2, 4
    std %o\n, [%sp + INTEGERS_AT + 4 * \n]
    .endr
    std %g2, [%sp + GLOBALS_AT]
    st %g4, [%sp + GLOBALS_AT + 8]
    st \return_address, [%sp + O7_AT]
    .cfi_rel_offset %o7, O7_AT
    add %sp, INTEGERS_AT, %o1
    add %sp, FRAME, %o2
.endm

/* It goes on at %g1. */
.macro contrail_pop
    .irp n, 0, 2, 4
    ldd [%sp + INTEGERS_AT + 4 * \n], %o\n
    .endr
    ldd [%sp + GLOBALS_AT], %g2
    ld [%sp + GLOBALS_AT + 8], %g4
    jmp %g1
     add %sp, FRAME, %sp
.endm

    .section .text.contrail_entry, "ax", %progbits
    .balign 4
    contrail_local contrail_entry
    .cfi_startproc
#ifdef CONTRAIL_PIC
    .cfi_register %o7, %g1
    contrail_push %g1
    ld [%o7 + 8], %g1
    add %g1, %o7, %g1
    add %g1, 8, %g1
#else
    contrail_push %o7
#endif
    mov %g1, %o0
    ld [%g1], %g1
    st %g1, [%sp + REAL_AT]
    call contrail_enter
     add %sp, O7_AT, %o3
    ld [%sp + O7_AT], %o7
    ld [%sp + REAL_AT], %g1
    contrail_pop
    .cfi_endproc
    .size contrail_entry, . - contrail_entry

    /* A caller that expects a struct has an UNIMP after its call, for the return to skip. */
    contrail_local contrail_exit
    .cfi_startproc
    contrail_push %o7
    call contrail_leave
     ld [%sp + O7_AT], %o0
    mov %o0, %o7
    ld [%o0 + 8], %o1
    srl %o1, 22, %o1
    tst %o1
    bne 1f
     add %o0, 8, %g1
    add %o0, 12, %g1
1:  contrail_pop
    .cfi_endproc
    .size contrail_exit, . - contrail_exit

/* A function that returns a struct skips the first instruction. */
.macro contrail_stub
    nop
    call contrail_exit
     nop
    .word contrail_sites + .Lsite - .
.endm

    .balign 16
    contrail_begin_stubs
    .cfi_def_cfa %sp, 4
    contrail_stub_rules 14, 15, 15, 8, 12
    .skip 16 /* Unwinders look up the bytes before a return address. */
    contrail_global contrail_returns
    contrail_stubs
    .cfi_endproc

    /* Only results are in these registers. */
    contrail_global contrail_save_floats
#ifndef _SOFT_FLOAT
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    st %f\n, [%o0 + 4 * \n]
    .endr
    retl
     mov 1, %o0
#else
    retl
     mov 0, %o0
#endif

    contrail_global contrail_restore_floats
#ifndef _SOFT_FLOAT
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    ld [%o0 + 4 * \n], %f\n
    .endr
#endif
    retl
     nop
