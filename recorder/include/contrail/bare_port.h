/*
 * What the bare-metal ports share. A port includes it after defining contrail_port_key and these:
 *
 *     CONTRAIL_PORT_COUNTER_BITS         Of its own counter.
 *     contrail_port_own_counter()        Reads that.
 *     contrail_port_cpu()                The processor's own number for this CPU.
 *     contrail_port_mask()               Masks interrupts, and returns the key.
 *     contrail_port_is_handler(key)      Its best guess.
 *
 * A board's contrail_config.h overrides them with the settings below. See docs/porting.md.
 */
#ifndef CONTRAIL_BARE_PORT_H
#define CONTRAIL_BARE_PORT_H

#define CONTRAIL_PORT_IS_PRIVILEGED

#ifndef CONTRAIL_RING_COUNT
#define CONTRAIL_RING_COUNT 1
#endif

#ifndef CONTRAIL_READ_COUNTER
#define CONTRAIL_READ_COUNTER() contrail_port_own_counter()
#endif

#ifndef CONTRAIL_COUNTER_BITS
#define CONTRAIL_COUNTER_BITS CONTRAIL_PORT_COUNTER_BITS
#endif

#ifndef CONTRAIL_CURRENT_CPU
#define CONTRAIL_CURRENT_CPU() contrail_port_cpu()
#endif

CONTRAIL_INLINE uint64_t contrail_port_counter(void)
{
    CONTRAIL_CHECK_COUNTER(CONTRAIL_READ_COUNTER());
    return CONTRAIL_READ_COUNTER();
}

CONTRAIL_INLINE uintptr_t contrail_port_enter(contrail_port_key *key)
{
    *key = contrail_port_mask();
    return CONTRAIL_RING_COUNT > 1 ? CONTRAIL_CURRENT_CPU() : 0;
}

CONTRAIL_INLINE bool contrail_port_in_interrupt(contrail_port_key key)
{
#ifdef CONTRAIL_IN_INTERRUPT
    (void)key;
    return CONTRAIL_IN_INTERRUPT();
#else
    return contrail_port_is_handler(key);
#endif
}

#endif
