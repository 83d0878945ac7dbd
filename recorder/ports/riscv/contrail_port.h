/* Bare-metal RISC-V, in machine mode. Harts are numbered from 0 to CONTRAIL_RING_COUNT - 1. */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_PORT_COUNTER_BITS __riscv_xlen
#define CONTRAIL_MSTATUS_MIE 8

typedef uintptr_t contrail_port_key;

CONTRAIL_INLINE uintptr_t contrail_port_cpu(void)
{
    uintptr_t id;
    __asm__ volatile("csrr %0, mhartid" : "=r"(id));
    return id;
}

CONTRAIL_INLINE contrail_port_key contrail_port_mask(void)
{
    contrail_port_key key;
    __asm__ volatile("csrrci %0, mstatus, %1" : "=r"(key) : "i"(CONTRAIL_MSTATUS_MIE) : "memory");
    return key;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    __asm__ volatile("csrs mstatus, %0" : : "r"(key & CONTRAIL_MSTATUS_MIE) : "memory");
}

/* Handlers run with interrupts masked. */
CONTRAIL_INLINE bool contrail_port_is_handler(contrail_port_key key)
{
    return !(key & CONTRAIL_MSTATUS_MIE);
}

#ifndef CONTRAIL_READ_COUNTER

CONTRAIL_EXTERN bool contrail_has_time_register;
__attribute__((weak)) bool contrail_has_time_register;

/*
 * The time register, because unlike the cycle counter all harts share it. Where there is none the
 * time stands still, which the host reports: no other counter is known to have its frequency.
 */
CONTRAIL_INLINE uintptr_t contrail_port_own_counter(void)
{
    uintptr_t cycles = 0;
    if (__builtin_expect(contrail_has_time_register, 1))
        __asm__ volatile("rdtime %0" : "=r"(cycles));
    return cycles;
}

/* Tries the register under a trap vector of its own, which some cores want aligned to 256. */
CONTRAIL_INLINE bool contrail_port_start(void)
{
    uintptr_t status, vector, pc, cause, has_time;
    __asm__ volatile(
        ".option push\n\t.option norelax\n\t"
        "csrrci %0, mstatus, 8\n\tcsrr %2, mepc\n\tcsrr %3, mcause\n\t"
        "lla %1, 1f\n\tcsrrw %1, mtvec, %1\n\t"
        "li %4, 0\n\trdtime %4\n\tli %4, 1\n\tj 1f\n\t.balign 256\n"
        "1:\tcsrw mtvec, %1\n\tcsrw mepc, %2\n\tcsrw mcause, %3\n\tcsrw mstatus, %0\n\t"
        ".option pop"
        : "=r"(status), "=r"(vector), "=r"(pc), "=r"(cause), "=r"(has_time)
        :
        : "memory");
    contrail_has_time_register = has_time;
    return true;
}
#define CONTRAIL_PORT_START() contrail_port_start()
#define CONTRAIL_PORT_COUNTER_HAS_STOPPED(cycles) (!contrail_has_time_register)

#endif

#include <contrail/bare_port.h>

#endif
