/* From the cycles of a clock to nanoseconds. */
#ifndef CONTRAIL_CTF_DECODE_CLOCK_H
#define CONTRAIL_CTF_DECODE_CLOCK_H

#include "ctf/schema/schema.h"

#define NS_PER_S 1000000000

/* Other rates than 1 GHz pass through a double, so as to round as Babeltrace does. */
static inline uint64_t clock_cycles_to_ns(uint64_t cycles, uint64_t frequency_hz)
{
    if (frequency_hz == NS_PER_S)
        return cycles;
    double ns = 1e9 * (double)cycles / (double)frequency_hz;
    return ns < 0x1p63 ? (uint64_t)(int64_t)ns : INT64_MAX;
}

/* From the clock's origin to its zero. */
static inline int64_t clock_offset_ns(const struct clock_class *clock)
{
    uint64_t seconds = (uint64_t)clock->offset_s + clock->offset_cycles / clock->frequency_hz;
    uint64_t rest = clock->offset_cycles % clock->frequency_hz;
    return (int64_t)(seconds * NS_PER_S + clock_cycles_to_ns(rest, clock->frequency_hz));
}

#endif
