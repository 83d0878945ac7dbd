/* What keeps a drain from starving the application, or from tracing itself. */
#include "internal.h"

void contrail_allowance_init(struct contrail_allowance *allowance, struct contrail_budget budget)
{
    contrail_clock_get(&allowance->clock);
    allowance->bytes = budget.bytes ? budget.bytes : SIZE_MAX;
    allowance->now_cycles = contrail_clock_cycles();
    /* Dividing by 2^20 for 10^6 is 5% early, and spares small processors a long division. */
    allowance->deadline_cycles =
        budget.microseconds ? allowance->now_cycles +
                                  ((allowance->clock.frequency_hz >> 4) * budget.microseconds >> 16)
                            : UINT64_MAX;
}

bool contrail_allowance_is_spent(const struct contrail_allowance *allowance)
{
    return allowance->bytes == 0 || contrail_clock_cycles() > allowance->deadline_cycles;
}

#if !CONTRAIL_RING_PER_THREAD

struct contrail_ring *contrail_mute(void)
{
    contrail_port_key key;
    struct contrail_ring *ring = &contrail_rings[contrail_port_enter(&key)];
    uint32_t muted = contrail_port_in_interrupt(key) ? 0 : CONTRAIL_CURRENT_THREAD() + 1;
    CONTRAIL_STORE(ring->muted_thread, muted, RELAXED);
    if (muted)
        CONTRAIL_STORE(ring->limit, 0, RELAXED); /* The slow path tests for muting. */
    contrail_port_leave(key);
    return ring;
}

void contrail_unmute(struct contrail_ring *ring)
{
    CONTRAIL_STORE(ring->muted_thread, 0, RELAXED);
}

#endif
