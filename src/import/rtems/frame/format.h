/* How the items of a record stream lie in it, and what its head says. */
#ifndef CONTRAIL_IMPORT_RTEMS_FRAME_FORMAT_H
#define CONTRAIL_IMPORT_RTEMS_FRAME_FORMAT_H

#include "base/bytes.h"
#include "import/rtems/frame/events.h"

/* An item has the low 22 bits of its CPU's counter. */
#define RTEMS_WRAP_TICKS ((int64_t)1 << RTEMS_TIME_BITS)

struct rtems_format {
    size_t item_size; /* 8, or 12 on 64-bit targets. */
    bool is_big_endian;
    unsigned version;
    unsigned cpu_count;
    uint64_t ring_size;
    uint64_t frequency_hz;
    struct rtems_events *events;
};

static inline uint32_t rtems_item_word(const struct rtems_format *format, const uint8_t *item)
{
    return load_u32(item, format->is_big_endian);
}

static inline uint64_t rtems_item_data(const struct rtems_format *format, const uint8_t *item)
{
    return format->item_size == 8 ? load_u32(item + 4, format->is_big_endian)
                                  : load_u64(item + 4, format->is_big_endian);
}

static inline enum rtems_meaning rtems_item_meaning(const struct rtems_format *format,
                                                    const uint8_t *item)
{
    return rtems_meaning(format->events, rtems_item_word(format, item));
}

/* The ticks from one first word to another, if the counter did not go all the way round. */
static inline uint32_t rtems_ticks_between(uint32_t earlier, uint32_t later)
{
    return ((later >> RTEMS_EVENT_BITS) - (earlier >> RTEMS_EVENT_BITS)) & (RTEMS_WRAP_TICKS - 1);
}

/* Strings go on over consecutive items, low byte first in any byte order. */
static inline void rtems_append_text(char *text, size_t capacity, uint64_t data)
{
    size_t length = strlen(text);
    for (; (data & 0xff) != 0 && length + 1 < capacity; data >>= 8)
        text[length++] = (char)data;
    text[length] = '\0';
}

/* Evaluates CALL(item_size, is_big_endian) with constants, so that a loop is compiled for each. */
#define RTEMS_FOR_LAYOUT(format, CALL)                                                             \
    ((format)->item_size == 8 ? ((format)->is_big_endian ? CALL(8, true) : CALL(8, false))         \
                              : ((format)->is_big_endian ? CALL(12, true) : CALL(12, false)))

#endif
