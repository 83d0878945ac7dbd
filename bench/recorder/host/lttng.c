#include "loop.h"

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_provider.h"

void record(uint32_t channel, uint32_t value)
{
    lttng_ust_tracepoint(bench, sample, channel, value);
}
