#include "internal.h"

void contrail_allowance_init(struct contrail_allowance *allowance, struct contrail_budget budget)
{
    struct contrail_clock clock;
    contrail_clock_get(&clock);
    allowance->bytes = budget.bytes ? budget.bytes : SIZE_MAX;
    allowance->frequency_hz = clock.frequency_hz;
    allowance->now_cycles = contrail_clock_cycles();
    /* Dividing by 2^20 for 10^6 is 5% early, and spares small processors a long division. */
    allowance->deadline_cycles =
        budget.microseconds
            ? allowance->now_cycles + ((clock.frequency_hz >> 4) * budget.microseconds >> 16)
            : UINT64_MAX;
}

bool contrail_allowance_is_spent(const struct contrail_allowance *allowance)
{
    return allowance->bytes == 0 || contrail_clock_cycles() > allowance->deadline_cycles;
}
