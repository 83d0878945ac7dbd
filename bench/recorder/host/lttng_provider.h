#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "lttng_provider.h"

#if !defined(LTTNG_PROVIDER_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define LTTNG_PROVIDER_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(bench, sample, LTTNG_UST_TP_ARGS(uint32_t, channel, uint32_t, value),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint32_t, channel, channel)
                                                   lttng_ust_field_integer(uint32_t, value, value)))

#endif

#include <lttng/tracepoint-event.h>
