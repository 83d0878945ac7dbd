/* The events of an RTEMS record stream. Their numbers depend on its version. */
#ifndef CONTRAIL_IMPORT_RTEMS_FRAME_EVENTS_H
#define CONTRAIL_IMPORT_RTEMS_FRAME_EVENTS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RTEMS_OLDEST_VERSION = 9,
    RTEMS_NEWEST_VERSION = 10,
    RTEMS_EVENT_BITS = 10,
    RTEMS_TIME_BITS = 22,
    RTEMS_EVENT_COUNT = 1 << RTEMS_EVENT_BITS,
    RTEMS_FIRST_USER_EVENT = 512,
    RTEMS_EVENT_NAME_SIZE = 40,
};

/* What an event means to us. */
enum rtems_meaning {
    RTEMS_PLAIN,
    RTEMS_UNASSIGNED, /* No RTEMS makes it, so it hints at damage. */
    RTEMS_CODE,
    RTEMS_INTERRUPT_ENTRY,
    RTEMS_INTERRUPT_EXIT,
    RTEMS_FUNCTION_ENTRY,
    RTEMS_FUNCTION_EXIT,
    RTEMS_SWITCH_OUT,
    RTEMS_STACK_CURRENT,
    RTEMS_SWITCH_IN,
    RTEMS_THREAD_CREATE,
    RTEMS_THREAD_BEGIN,
    RTEMS_THREAD_TERMINATE,
    RTEMS_THREAD_DELETE,
    RTEMS_FATAL_SOURCE,
    RTEMS_FATAL_CODE,
    RTEMS_UPTIME_LOW,
    RTEMS_UPTIME_HIGH,

    /* From here on, an item's time cannot be relied on. */
    RTEMS_UNTIMED,
    RTEMS_THREAD_ID,
    RTEMS_THREAD_NAME,
    /* These open a chunk. */
    RTEMS_PROCESSOR,
    RTEMS_RING_TAIL,
    RTEMS_RING_HEAD,
    RTEMS_OVERFLOW,
    /* These belong in the head of the stream. */
    RTEMS_VERSION,
    RTEMS_PROCESSOR_MAXIMUM,
    RTEMS_RING_SIZE,
    RTEMS_FREQUENCY,
    RTEMS_ARCH,
    RTEMS_MULTILIB,
    RTEMS_BSP,
    RTEMS_VERSION_CONTROL_KEY,
    RTEMS_TOOLS,
};

struct rtems_events {
    uint8_t meanings[RTEMS_EVENT_COUNT];
    char names[RTEMS_EVENT_COUNT][RTEMS_EVENT_NAME_SIZE];
};

/* Free with g_free(). */
struct rtems_events *rtems_events_create(unsigned version);

/* The number of the first event with this meaning, which there must be. */
unsigned rtems_events_find(const struct rtems_events *events, enum rtems_meaning meaning);

/* Of an item's first word, or of anything else with the event in its low bits. */
static inline unsigned rtems_event_number(uint64_t word)
{
    return word & (RTEMS_EVENT_COUNT - 1);
}

static inline enum rtems_meaning rtems_meaning(const struct rtems_events *events, uint64_t word)
{
    return events->meanings[rtems_event_number(word)];
}

/* Idle threads are the only ones of the internal API. */
static inline bool rtems_is_idle_thread(uint64_t id)
{
    return (id >> 24 & 7) == 1;
}

#endif
