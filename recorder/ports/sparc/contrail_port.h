/*
 * Bare-metal SPARC V8, in supervisor mode. Several CPUs are numbered by a LEON's %asr17. The
 * handler of level 15 must not record, because nothing holds it off.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_PORT_COUNTER_BITS 32
#define CONTRAIL_PSR_PIL 0xf00u

typedef uintptr_t contrail_port_key;

/* The up-counter of newer LEONs. Others need one of their timers. */
CONTRAIL_INLINE uintptr_t contrail_port_own_counter(void)
{
    uintptr_t cycles;
    __asm__ volatile("rd %%asr23, %0" : "=r"(cycles));
    return cycles;
}

CONTRAIL_INLINE uintptr_t contrail_port_cpu(void)
{
    uintptr_t id;
    __asm__ volatile("rd %%asr17, %0" : "=r"(id));
    return id >> 28;
}

/* Returns the level before. It is one statement, so that the window cannot change in between. */
CONTRAIL_INLINE uintptr_t contrail_set_interrupt_level(uintptr_t level)
{
    uintptr_t before, others;
    __asm__ volatile("rd %%psr, %0\n\tandn %0, %3, %1\n\twr %1, %2, %%psr\n\tnop\n\tnop\n\tnop"
                     : "=&r"(before), "=&r"(others)
                     : "r"(level), "i"(CONTRAIL_PSR_PIL)
                     : "memory", "cc");
    return before & CONTRAIL_PSR_PIL;
}

CONTRAIL_INLINE contrail_port_key contrail_port_mask(void)
{
    return contrail_set_interrupt_level(CONTRAIL_PSR_PIL);
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    contrail_set_interrupt_level(key);
}

/* Handlers run with interrupts masked. */
CONTRAIL_INLINE bool contrail_port_is_handler(contrail_port_key key)
{
    return key != 0;
}

#include <contrail/bare_port.h>

#endif
