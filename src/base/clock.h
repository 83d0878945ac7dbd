/* From the cycles of a clock to nanoseconds, and back. */
#ifndef CONTRAIL_BASE_CLOCK_H
#define CONTRAIL_BASE_CLOCK_H

#include <stdint.h>

#define NS_PER_S 1000000000

/* Rounded down, like the next. */
static inline uint64_t cycles_to_ns(uint64_t cycles, uint64_t frequency_hz)
{
    return (uint64_t)((unsigned __int128)cycles * NS_PER_S / frequency_hz);
}

static inline uint64_t ns_to_cycles(uint64_t ns, uint64_t frequency_hz)
{
    return (uint64_t)((unsigned __int128)ns * frequency_hz / NS_PER_S);
}

/* For reading CTF, where other rates than 1 GHz must pass through a double to round alike. */
static inline uint64_t cycles_to_ns_as_babeltrace(uint64_t cycles, uint64_t frequency_hz)
{
    if (frequency_hz == NS_PER_S)
        return cycles;
    double ns = 1e9 * (double)cycles / (double)frequency_hz;
    return ns < 0x1p63 ? (uint64_t)(int64_t)ns : INT64_MAX;
}

/* cycles_to_ns() with no division for each event. Fractions are of 2^64. */
struct clock_scale {
    uint64_t base;
    uint64_t base_fraction;
    uint64_t step;
    uint64_t step_fraction;
};

/* Rounded up, so that a whole number of nanoseconds does not come out one short. */
static inline uint64_t clock_fraction(uint64_t numerator, uint64_t denominator)
{
    return (uint64_t)((((unsigned __int128)numerator << 64) + denominator - 1) / denominator);
}

/* For cycles that count from `base_cycles`. An offset goes into `base`. */
static inline struct clock_scale clock_scale_from(uint64_t base_cycles, uint64_t frequency_hz)
{
    uint64_t rest = (uint64_t)((unsigned __int128)base_cycles * NS_PER_S % frequency_hz);
    return (struct clock_scale){
        .base = cycles_to_ns(base_cycles, frequency_hz),
        .base_fraction = clock_fraction(rest, frequency_hz),
        .step = NS_PER_S / frequency_hz,
        .step_fraction = clock_fraction(NS_PER_S % frequency_hz, frequency_hz),
    };
}

static inline uint64_t clock_scale_apply(const struct clock_scale *scale, uint32_t cycles)
{
    unsigned __int128 fraction =
        (unsigned __int128)cycles * scale->step_fraction + scale->base_fraction;
    return scale->base + cycles * scale->step + (uint64_t)(fraction >> 64);
}

#endif
