/*
 * Bare-metal 32-bit PowerPC, in supervisor mode. Several CPUs are numbered by Book E's PIR.
 * Handlers of critical interrupts and machine checks must not record.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_PORT_COUNTER_BITS 32
#define CONTRAIL_MSR_EE 0x8000u

typedef uintptr_t contrail_port_key;

/* The low half of the time base. */
CONTRAIL_INLINE uintptr_t contrail_port_own_counter(void)
{
    uintptr_t cycles;
    __asm__ volatile("mfspr %0, 268" : "=r"(cycles));
    return cycles;
}

CONTRAIL_INLINE uintptr_t contrail_port_cpu(void)
{
    uintptr_t id;
    __asm__ volatile("mfspr %0, 286" : "=r"(id));
    return id;
}

CONTRAIL_INLINE contrail_port_key contrail_port_mask(void)
{
    contrail_port_key key;
    __asm__ volatile("mfmsr %0" : "=r"(key));
    __asm__ volatile("mtmsr %0" : : "r"(key & ~CONTRAIL_MSR_EE) : "memory");
    return key;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    __asm__ volatile("mtmsr %0" : : "r"(key) : "memory");
}

/* Handlers run with interrupts masked. */
CONTRAIL_INLINE bool contrail_port_is_handler(contrail_port_key key)
{
    return !(key & CONTRAIL_MSR_EE);
}

#include <contrail/bare_port.h>

#endif
