/*
 * The shim for ARM and Thumb: see x86_64.S. It keeps to the instructions of ARMv6-M, and changes
 * only what a linker's veneer may: ip and the flags.
 */
.syntax unified
#ifdef __thumb__
.thumb
#define PC_AHEAD 4
#else
#define PC_AHEAD 8
#endif

#if !defined(__ARM_FP)
#define FLOAT_BYTES 0
#elif defined(__ARM_NEON) || defined(CONTRAIL_32_DOUBLE_REGISTERS)
#define FLOAT_BYTES 192
#else
#define FLOAT_BYTES 64
#endif

/* Unwinding tables would draw the unwinder into a program that has no exceptions. */
#ifdef CONTRAIL_UNWINDS
#define UNWIND(...) __VA_ARGS__
#else
#define UNWIND(...)
#endif

.macro contrail_jump target
#if defined(__thumb__) && !defined(__thumb2__)
    push {r0}
    ldr r0, =\target
    mov ip, r0
    pop {r0}
    bx ip
#else
    b \target
#endif
.endm

.macro contrail_shim name, real, body, gates, stack_bytes, integer_results, float_results, entry_only
    .section .text.\name, "ax", %progbits
    .globl \name
    .hidden \name
    .type \name, %function
    .balign 4
\name:
    UNWIND(.fnstart)
    push {r0, r1}
#if defined(__thumb__) && !defined(__thumb2__)
    ldr r0, =\real
    mov ip, r0
    ldr r0, =\gates
    ldm r0, {r0, r1}
    orrs r0, r1
    pop {r0, r1}
    bne 2f
    bx ip
#else
    ldr r0, 4f
1:  add r0, pc
    ldm r0, {r0, r1}
    orrs r0, r1
    pop {r0, r1}
    bne 2f
    b \real
    .balign 4
4:  .word \gates - (1b + PC_AHEAD)
#endif

2:  push {r0-r4, r7, lr}
    UNWIND(.save {r0-r4, r7, lr})
#if FLOAT_BYTES > 64
    vpush {d16-d31}
#endif
#if FLOAT_BYTES
    vpush {s0-s15}
#ifdef CONTRAIL_UNWINDS
    .pad #FLOAT_BYTES
#endif
#endif
    mov r7, sp
    UNWIND(.setfp r7, sp)
    ldr r0, =\stack_bytes
    subs r4, r7, r0
    lsrs r4, r4, 3
    lsls r4, r4, 3
    mov sp, r4

    .if \stack_bytes
    movs r1, FLOAT_BYTES + 28
    adds r1, r7
3:  subs r0, 4
    ldr r2, [r1, r0]
    str r2, [r4, r0]
    bne 3b
    .endif
    movs r4, FLOAT_BYTES
    adds r4, r7
    ldm r4!, {r0-r2}
    bl \body

    /* The result takes the place of what was saved. */
    mov sp, r7
    .irp n, 0, 1
    .if \n < \integer_results
    str r\n, [sp, FLOAT_BYTES + 4 * \n]
    .endif
    .endr
#if FLOAT_BYTES
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    .if \n < \float_results
    vstr s\n, [sp, 4 * \n]
    .endif
    .endr
    vpop {s0-s15}
#endif
#if FLOAT_BYTES > 64
    vpop {d16-d31}
#endif
    ldr r0, [sp, 24]
    mov lr, r0
    pop {r0-r4, r7}
    add sp, 4
    .if \entry_only
    contrail_jump \real
    .else
    bx lr
    .endif
    .ltorg
    UNWIND(.fnend)
    .size \name, . - \name
.endm

#ifdef __linux__
.section .note.GNU-stack, "", %progbits
#endif
