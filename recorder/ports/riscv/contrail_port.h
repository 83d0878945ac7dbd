/* Bare-metal RISC-V, in machine mode. Harts are numbered from 0 to CONTRAIL_RING_COUNT - 1. */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_PORT_IS_PRIVILEGED

#ifndef CONTRAIL_RING_COUNT
#define CONTRAIL_RING_COUNT 1
#endif

/* The default is the time register, because unlike the cycle counter all harts share it. */
#ifndef CONTRAIL_READ_COUNTER
#define CONTRAIL_READ_COUNTER()                                                                    \
    __extension__({                                                                                \
        uintptr_t contrail_time;                                                                   \
        __asm__ volatile("rdtime %0" : "=r"(contrail_time));                                       \
        contrail_time;                                                                             \
    })
#endif

#ifndef CONTRAIL_COUNTER_BITS
#define CONTRAIL_COUNTER_BITS __riscv_xlen
#endif

#define CONTRAIL_MSTATUS_MIE 8

typedef uintptr_t contrail_port_key;

CONTRAIL_INLINE uint64_t contrail_port_counter(void)
{
    CONTRAIL_CHECK_COUNTER(CONTRAIL_READ_COUNTER());
    return CONTRAIL_READ_COUNTER();
}

CONTRAIL_INLINE uintptr_t contrail_port_enter(contrail_port_key *key)
{
    __asm__ volatile("csrrci %0, mstatus, %1" : "=r"(*key) : "i"(CONTRAIL_MSTATUS_MIE) : "memory");
    uintptr_t hart = 0;
#if CONTRAIL_RING_COUNT > 1
    __asm__ volatile("csrr %0, mhartid" : "=r"(hart));
#endif
    return hart;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    __asm__ volatile("csrs mstatus, %0" : : "r"(key & CONTRAIL_MSTATUS_MIE) : "memory");
}

/* Trap handlers run with interrupts off. Firmware that nests them defines this itself. */
CONTRAIL_INLINE bool contrail_port_in_interrupt(contrail_port_key key)
{
#ifdef CONTRAIL_IN_INTERRUPT
    (void)key;
    return CONTRAIL_IN_INTERRUPT();
#else
    return !(key & CONTRAIL_MSTATUS_MIE);
#endif
}

#endif
