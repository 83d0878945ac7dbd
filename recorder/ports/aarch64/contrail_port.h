/*
 * Bare-metal AArch64, at EL1 or above. CPUs are numbered by the lowest affinity level of MPIDR_EL1.
 * FIQ handlers must not record.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_PORT_IS_PRIVILEGED

#ifndef CONTRAIL_RING_COUNT
#define CONTRAIL_RING_COUNT 1
#endif

/* The default is the generic timer, which all CPUs share. CNTFRQ_EL0 has its frequency. */
#ifndef CONTRAIL_READ_COUNTER
#define CONTRAIL_READ_COUNTER()                                                                    \
    __extension__({                                                                                \
        uintptr_t contrail_time;                                                                   \
        __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(contrail_time));                       \
        contrail_time;                                                                             \
    })
#endif

#ifndef CONTRAIL_COUNTER_BITS
#define CONTRAIL_COUNTER_BITS 64
#endif

#define CONTRAIL_DAIF_I 0x80

typedef uintptr_t contrail_port_key;

CONTRAIL_INLINE uintptr_t contrail_port_counter(void)
{
    return CONTRAIL_READ_COUNTER();
}

CONTRAIL_INLINE uintptr_t contrail_port_enter(contrail_port_key *key)
{
    __asm__ volatile("mrs %0, daif\n\tmsr daifset, 2" : "=r"(*key) : : "memory");
    uintptr_t cpu = 0;
#if CONTRAIL_RING_COUNT > 1
    __asm__ volatile("mrs %0, mpidr_el1" : "=r"(cpu));
#endif
    return cpu >> (cpu >> 24 & 1) * 8 & 0xff; /* With MPIDR.MT, that level is of threads. */
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    __asm__ volatile("msr daif, %0" : : "r"(key) : "memory");
}

/* Handlers run with interrupts masked. Firmware that nests them defines this itself. */
CONTRAIL_INLINE bool contrail_port_in_interrupt(contrail_port_key key)
{
#ifdef CONTRAIL_IN_INTERRUPT
    (void)key;
    return CONTRAIL_IN_INTERRUPT();
#else
    return key & CONTRAIL_DAIF_I;
#endif
}

#endif
