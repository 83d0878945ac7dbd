/*
 * Bare-metal Cortex-M, in privileged mode. NMI and fault handlers must not record, because
 * PRIMASK does not hold them off; they may dump.
 */
#ifndef CONTRAIL_PORT_H
#define CONTRAIL_PORT_H

#define CONTRAIL_PORT_IS_PRIVILEGED
#define CONTRAIL_RING_COUNT 1

/* Any counter that counts up. The default is DWT_CYCCNT, which the Cortex-M0 lacks. */
#ifndef CONTRAIL_READ_COUNTER
#define CONTRAIL_READ_COUNTER() (*(volatile uint32_t *)0xe0001004)
#endif

/* Starts DWT_CYCCNT. */
static inline void contrail_enable_cycle_counter(void)
{
    *(volatile uint32_t *)0xe000edfc |= 1u << 24;  /* DEMCR.TRCENA */
    *(volatile uint32_t *)0xe0001fb0 = 0xc5acce55; /* DWT_LAR: the Cortex-M7 starts locked. */
    *(volatile uint32_t *)0xe0001000 |= 1;         /* DWT_CTRL.CYCCNTENA */
}

#ifndef CONTRAIL_COUNTER_BITS
#define CONTRAIL_COUNTER_BITS 32
#endif

typedef uint32_t contrail_port_key;

CONTRAIL_INLINE uint64_t contrail_port_counter(void)
{
    CONTRAIL_CHECK_COUNTER(CONTRAIL_READ_COUNTER());
    return CONTRAIL_READ_COUNTER();
}

CONTRAIL_INLINE unsigned contrail_port_enter(contrail_port_key *key)
{
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(*key) : : "memory");
    return 0;
}

CONTRAIL_INLINE void contrail_port_leave(contrail_port_key key)
{
    __asm__ volatile("msr primask, %0" : : "r"(key) : "memory");
}

CONTRAIL_INLINE bool contrail_port_in_interrupt(contrail_port_key key)
{
    (void)key;
    uint32_t exception;
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception));
    return exception != 0;
}

#endif
