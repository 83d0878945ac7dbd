#ifndef CONTRAIL_CTF_DECODE_CLOCK_H
#define CONTRAIL_CTF_DECODE_CLOCK_H

#include "base/clock.h"
#include "ctf/schema/schema.h"

/* From the clock's origin to its zero. */
static inline int64_t clock_offset_ns(const struct clock_class *clock)
{
    uint64_t seconds = (uint64_t)clock->offset_s + clock->offset_cycles / clock->frequency_hz;
    uint64_t rest = clock->offset_cycles % clock->frequency_hz;
    return (int64_t)(seconds * NS_PER_S + cycles_to_ns_as_babeltrace(rest, clock->frequency_hz));
}

#endif
