/* LTTng-UST reads this header several times, so its guard is of LTTng's kind. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER demo
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "probes.h"

#if !defined(UST_PROBES_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define UST_PROBES_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(demo, sample, LTTNG_UST_TP_ARGS(uint32_t, channel, uint32_t, value),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint32_t, channel, channel)
        lttng_ust_field_integer(uint32_t, value, value)))

LTTNG_UST_TRACEPOINT_EVENT(demo, message, LTTNG_UST_TP_ARGS(const char *, text, int64_t, code),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_string(text, text)
        lttng_ust_field_integer(int64_t, code, code)
        lttng_ust_field_integer_hex(int16_t, flags, code)))

LTTNG_UST_TRACEPOINT_ENUM(demo, mode, LTTNG_UST_TP_ENUM_VALUES(
    lttng_ust_field_enum_value("off", 0)
    lttng_ust_field_enum_range("low", 1, 4)
    lttng_ust_field_enum_range("busy", 3, 5)))

LTTNG_UST_TRACEPOINT_EVENT(demo, kinds,
    LTTNG_UST_TP_ARGS(double, real, const int16_t *, numbers, unsigned, count),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_float(double, wide, real)
        lttng_ust_field_float(float, narrow, (float)real)
        lttng_ust_field_enum(demo, mode, int, mode, count)
        lttng_ust_field_array(int16_t, pair, numbers, 2)
        lttng_ust_field_sequence(int16_t, some, numbers, unsigned, count)
        lttng_ust_field_sequence_text(char, word, "sequence", unsigned, count + 1)
        lttng_ust_field_integer_network(uint32_t, port, count)))

LTTNG_UST_TRACEPOINT_EVENT(demo, place, LTTNG_UST_TP_ARGS(uintptr_t, address),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer_hex(uintptr_t, address, address)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
