/*
 * Bare-metal AArch64, at EL1 or above. CPUs are numbered by the lowest affinity level of MPIDR_EL1.
 * FIQ handlers must not record.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_PORT_COUNTER_BITS 64
#define CONTRAIL_DAIF_I 0x80

typedef uintptr_t contrail_port_key;

/* The generic timer, which all CPUs share. CNTFRQ_EL0 has its frequency. */
CONTRAIL_INLINE uintptr_t contrail_port_own_counter(void)
{
    uintptr_t cycles;
    __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}

CONTRAIL_INLINE uintptr_t contrail_port_cpu(void)
{
    uintptr_t id;
    __asm__ volatile("mrs %0, mpidr_el1" : "=r"(id));
    return id >> (id >> 24 & 1) * 8 & 0xff; /* With MPIDR.MT, that level is of threads. */
}

CONTRAIL_INLINE contrail_port_key contrail_port_mask(void)
{
    contrail_port_key key;
    __asm__ volatile("mrs %0, daif\n\tmsr daifset, 2" : "=r"(key) : : "memory");
    return key;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    __asm__ volatile("msr daif, %0" : : "r"(key) : "memory");
}

/* Handlers run with interrupts masked. */
CONTRAIL_INLINE bool contrail_port_is_handler(contrail_port_key key)
{
    return key & CONTRAIL_DAIF_I;
}

#include <contrail/bare_port.h>

#endif
