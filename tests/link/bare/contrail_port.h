/* For bare-metal compilers' programs under QEMU's Linux emulation: one thread, and a fake clock. */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_RING_COUNT 1
#define CONTRAIL_COUNTER_BITS 32

typedef int contrail_port_key;

CONTRAIL_EXTERN uint32_t bare_cycles;

CONTRAIL_INLINE uint32_t contrail_port_counter(void)
{
    return bare_cycles++;
}

CONTRAIL_INLINE unsigned contrail_port_enter(contrail_port_key *key)
{
    *key = 0;
    return 0;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    (void)key;
}

CONTRAIL_INLINE bool contrail_port_in_interrupt(contrail_port_key key)
{
    (void)key;
    return false;
}

#endif
