/* Every hart starts here. The first runs main(), and the others wait for it. */
    .section .text.start, "ax"
    .global start
start:
    la t0, trap
    csrw mtvec, t0
    csrr t0, mhartid
    slli t1, t0, 12
    la sp, stack_top
    sub sp, sp, t1
    beqz t0, 1f
    tail board_join
1:  la t0, bss_start
    la t1, bss_end
2:  sd zero, (t0)
    addi t0, t0, 8
    bltu t0, t1, 2b
    tail main

.macro each_register operation
    .irp n, 1, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \operation x\n, 8 * \n(sp)
    .endr
.endm

    .balign 4
trap:
    addi sp, sp, -256
    each_register sd
    csrr t0, mepc
    sd t0, (sp)
    mv a0, sp
    csrr a1, mcause
    call board_trap
    mv sp, a0
    ld t0, (sp)
    csrw mepc, t0
    each_register ld
    addi sp, sp, 256
    mret
