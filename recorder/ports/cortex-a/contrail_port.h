/*
 * Bare-metal Cortex-A and Cortex-R, in a privileged 32-bit mode. CPUs are numbered by the lowest
 * affinity level of MPIDR. FIQ handlers must not record.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#if defined(CONTRAIL_RING_COUNT) && CONTRAIL_RING_COUNT > 1 && !defined(CONTRAIL_READ_COUNTER)
#error "each CPU has its own cycle counter: define CONTRAIL_READ_COUNTER() as one that they share"
#endif

#define CONTRAIL_PORT_COUNTER_BITS 32
#define CONTRAIL_CPSR_I 0x80

typedef uintptr_t contrail_port_key;

/* Starts PMCCNTR. */
static inline void contrail_enable_cycle_counter(void)
{
    __asm__ volatile("mcr p15, 0, %0, c9, c12, 0" : : "r"(1));        /* PMCR.E */
    __asm__ volatile("mcr p15, 0, %0, c9, c12, 1" : : "r"(1u << 31)); /* PMCNTENSET.C */
}

/* PMCCNTR. */
CONTRAIL_INLINE uintptr_t contrail_port_own_counter(void)
{
    uintptr_t cycles;
    __asm__ volatile("mrc p15, 0, %0, c9, c13, 0" : "=r"(cycles));
    return cycles;
}

CONTRAIL_INLINE uintptr_t contrail_port_cpu(void)
{
    uintptr_t id;
    __asm__ volatile("mrc p15, 0, %0, c0, c0, 5" : "=r"(id));
    return id & 0xff;
}

CONTRAIL_INLINE contrail_port_key contrail_port_mask(void)
{
    contrail_port_key key;
    __asm__ volatile("mrs %0, cpsr\n\tcpsid i" : "=r"(key) : : "memory");
    return key;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    __asm__ volatile("msr cpsr_c, %0" : : "r"(key) : "memory");
}

/* Handlers run with interrupts masked. */
CONTRAIL_INLINE bool contrail_port_is_handler(contrail_port_key key)
{
    return key & CONTRAIL_CPSR_I;
}

#include <contrail/bare_port.h>

#endif
