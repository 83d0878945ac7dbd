/*
 * Bare-metal Cortex-A and Cortex-R, in a privileged 32-bit mode. CPUs are numbered by the lowest
 * affinity level of MPIDR. FIQ handlers must not record.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_PORT_IS_PRIVILEGED

#ifndef CONTRAIL_RING_COUNT
#define CONTRAIL_RING_COUNT 1
#endif

#if CONTRAIL_RING_COUNT > 1 && !defined(CONTRAIL_READ_COUNTER)
#error "each CPU has its own cycle counter: define CONTRAIL_READ_COUNTER() as one that they share"
#endif

/* The default is the cycle counter, PMCCNTR. */
#ifndef CONTRAIL_READ_COUNTER
#define CONTRAIL_READ_COUNTER()                                                                    \
    __extension__({                                                                                \
        uintptr_t contrail_time;                                                                   \
        __asm__ volatile("mrc p15, 0, %0, c9, c13, 0" : "=r"(contrail_time));                      \
        contrail_time;                                                                             \
    })
#endif

/* Starts PMCCNTR. */
static inline void contrail_enable_cycle_counter(void)
{
    __asm__ volatile("mcr p15, 0, %0, c9, c12, 0" : : "r"(1));        /* PMCR.E */
    __asm__ volatile("mcr p15, 0, %0, c9, c12, 1" : : "r"(1u << 31)); /* PMCNTENSET.C */
}

#ifndef CONTRAIL_COUNTER_BITS
#define CONTRAIL_COUNTER_BITS 32
#endif

#define CONTRAIL_CPSR_I 0x80

typedef uintptr_t contrail_port_key;

CONTRAIL_INLINE uintptr_t contrail_port_counter(void)
{
    return CONTRAIL_READ_COUNTER();
}

CONTRAIL_INLINE uintptr_t contrail_port_enter(contrail_port_key *key)
{
    __asm__ volatile("mrs %0, cpsr\n\tcpsid i" : "=r"(*key) : : "memory");
    uintptr_t cpu = 0;
#if CONTRAIL_RING_COUNT > 1
    __asm__ volatile("mrc p15, 0, %0, c0, c0, 5" : "=r"(cpu));
#endif
    return cpu & 0xff;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    __asm__ volatile("msr cpsr_c, %0" : : "r"(key) : "memory");
}

/* Handlers run with interrupts masked. Firmware that nests them defines this itself. */
CONTRAIL_INLINE bool contrail_port_in_interrupt(contrail_port_key key)
{
#ifdef CONTRAIL_IN_INTERRUPT
    (void)key;
    return CONTRAIL_IN_INTERRUPT();
#else
    return key & CONTRAIL_CPSR_I;
#endif
}

#endif
