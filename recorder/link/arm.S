/*
 * ARM and Thumb: see common.S. It keeps to the instructions of ARMv6-M, and changes only the flags,
 * since ip carries the static chain of a nested function.
 */
#undef CONTRAIL_UNWINDS /* ARM has tables of its own, so the rules here are for debuggers. */
#include "common.S"

.syntax unified
#ifdef __thumb__
.thumb
#define PC_AHEAD 4
#else
#define PC_AHEAD 8
#endif

/* The word pushed after r3 becomes the address to go on at. */
.macro contrail_wrapper name, real, function, gates, is_imported
    contrail_section \name
    .balign 4
    contrail_global \name
#if defined(__thumb__) && !defined(__thumb2__)
    push {r0-r4}
    ldr r0, =\gates
    ldm r0, {r0, r1}
    orrs r0, r1
    bne 1f
    ldr r0, =\real
    str r0, [sp, 16]
    pop {r0-r3, pc}
1:  ldr r0, =\function
    ldr r1, =contrail_entry
    bx r1
    .ltorg
#else
    push {r0, r1}
    ldr r0, 4f
1:  add r0, pc
    ldm r0, {r0, r1}
    orrs r0, r1
    pop {r0, r1}
    bne 2f
    b \real
2:  push {r0-r4}
    ldr r0, 5f
3:  add r0, pc
    b contrail_entry
    .balign 4
4:  .word \gates - (1b + PC_AHEAD)
5:  .word \function - (3b + PC_AHEAD)
#endif
    .size \name, . - \name
.endm

.macro contrail_push
    .cfi_def_cfa_offset 20
    mov r2, ip
    mov r3, lr
    push {r2-r4}
    .cfi_def_cfa_offset 32
    .cfi_rel_offset lr, 4
    .cfi_rel_offset r4, 8
    mov r4, sp
    .cfi_def_cfa_register r4
    add r1, sp, 12
    add r2, sp, 32
    lsrs r3, r4, 3
    lsls r3, r3, 3
    mov sp, r3
.endm

.macro contrail_pop
    mov sp, r4
    pop {r2-r4}
    .cfi_def_cfa sp, 20
    .cfi_restore r4
    mov ip, r2
    mov lr, r3
    .cfi_restore lr
    pop {r0-r3, pc}
.endm

    .section .text.contrail_entry, "ax", %progbits
    .balign 4
    contrail_local contrail_entry
    .cfi_startproc
    ldr r1, [r0]
    str r1, [sp, 16]
    contrail_push
    adds r3, r4, 4
    bl contrail_enter
    contrail_pop
    .cfi_endproc
    .size contrail_entry, . - contrail_entry

    contrail_local contrail_exit
    .cfi_startproc
    push {r0-r4}
    mov r0, lr
    contrail_push
    bl contrail_leave
    str r0, [r4, 28]
    contrail_pop
    .cfi_endproc
    .size contrail_exit, . - contrail_exit

.macro contrail_stub
    bl contrail_exit
    .word contrail_sites + .Lsite - .
.endm

    .balign 8
#ifdef CONTRAIL_PERSONALITY
    .fnstart
    .personality contrail_unwind
#endif
    .cfi_startproc simple
    .cfi_def_cfa sp, 4
    contrail_stub_rules 13, 14, 15, 0, 4
    nop /* Unwinders look up the byte before a return address. */
    .balign 8
    contrail_global contrail_returns
    contrail_stubs
    .cfi_endproc
#ifdef CONTRAIL_PERSONALITY
    .fnend
    .fnstart
    .cantunwind
#endif

    contrail_global contrail_save_floats
#ifdef __ARM_FP
    vstm r0!, {d0-d7}
#if defined(__ARM_NEON) || defined(CONTRAIL_32_DOUBLE_REGISTERS)
    vstm r0, {d16-d31}
#endif
    movs r0, 1
#else
    movs r0, 0
#endif
    bx lr

    contrail_global contrail_restore_floats
#ifdef __ARM_FP
    vldm r0!, {d0-d7}
#if defined(__ARM_NEON) || defined(CONTRAIL_32_DOUBLE_REGISTERS)
    vldm r0, {d16-d31}
#endif
#endif
    bx lr
#ifdef CONTRAIL_PERSONALITY
    .fnend
#endif
