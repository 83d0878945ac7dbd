/*
 * Bare-metal 32-bit PowerPC, in supervisor mode. Several CPUs are numbered by Book E's PIR.
 * Handlers of critical interrupts and machine checks must not record.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_PORT_IS_PRIVILEGED

#ifndef CONTRAIL_RING_COUNT
#define CONTRAIL_RING_COUNT 1
#endif

/* The default is the low half of the time base. */
#ifndef CONTRAIL_READ_COUNTER
#define CONTRAIL_READ_COUNTER()                                                                    \
    __extension__({                                                                                \
        uintptr_t contrail_time;                                                                   \
        __asm__ volatile("mfspr %0, 268" : "=r"(contrail_time));                                   \
        contrail_time;                                                                             \
    })
#endif

#ifndef CONTRAIL_COUNTER_BITS
#define CONTRAIL_COUNTER_BITS 32
#endif

#define CONTRAIL_MSR_EE 0x8000u

typedef uintptr_t contrail_port_key;

CONTRAIL_INLINE uintptr_t contrail_port_counter(void)
{
    return CONTRAIL_READ_COUNTER();
}

CONTRAIL_INLINE uintptr_t contrail_port_enter(contrail_port_key *key)
{
    __asm__ volatile("mfmsr %0" : "=r"(*key));
    __asm__ volatile("mtmsr %0" : : "r"(*key & ~CONTRAIL_MSR_EE) : "memory");
    uintptr_t cpu = 0;
#if CONTRAIL_RING_COUNT > 1
    __asm__ volatile("mfspr %0, 286" : "=r"(cpu));
#endif
    return cpu;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    __asm__ volatile("mtmsr %0" : : "r"(key) : "memory");
}

/* Handlers run with interrupts masked. Firmware that nests them defines this itself. */
CONTRAIL_INLINE bool contrail_port_in_interrupt(contrail_port_key key)
{
#ifdef CONTRAIL_IN_INTERRUPT
    (void)key;
    return CONTRAIL_IN_INTERRUPT();
#else
    return !(key & CONTRAIL_MSR_EE);
#endif
}

#endif
