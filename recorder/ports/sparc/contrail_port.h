/*
 * Bare-metal SPARC V8, in supervisor mode. Several CPUs are numbered by a LEON's %asr17. The
 * handler of level 15 must not record, because nothing holds it off.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_PORT_IS_PRIVILEGED

#ifndef CONTRAIL_RING_COUNT
#define CONTRAIL_RING_COUNT 1
#endif

/* The default is the up-counter of newer LEONs. Others need one of their timers. */
#ifndef CONTRAIL_READ_COUNTER
#define CONTRAIL_READ_COUNTER()                                                                    \
    __extension__({                                                                                \
        uintptr_t contrail_time;                                                                   \
        __asm__ volatile("rd %%asr23, %0" : "=r"(contrail_time));                                  \
        contrail_time;                                                                             \
    })
#endif

#ifndef CONTRAIL_COUNTER_BITS
#define CONTRAIL_COUNTER_BITS 32
#endif

#define CONTRAIL_PSR_PIL 0xf00u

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

typedef uintptr_t contrail_port_key;

CONTRAIL_INLINE uintptr_t contrail_port_counter(void)
{
    return CONTRAIL_READ_COUNTER();
}

CONTRAIL_INLINE uintptr_t contrail_port_enter(contrail_port_key *key)
{
    *key = contrail_set_interrupt_level(CONTRAIL_PSR_PIL);
    uintptr_t cpu = 0;
#if CONTRAIL_RING_COUNT > 1
    __asm__ volatile("rd %%asr17, %0" : "=r"(cpu));
#endif
    return cpu >> 28;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    contrail_set_interrupt_level(key);
}

/* Handlers run with interrupts masked. Firmware that nests them defines this itself. */
CONTRAIL_INLINE bool contrail_port_in_interrupt(contrail_port_key key)
{
#ifdef CONTRAIL_IN_INTERRUPT
    (void)key;
    return CONTRAIL_IN_INTERRUPT();
#else
    return key != 0;
#endif
}

#endif
