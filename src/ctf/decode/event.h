/* A decoded event, and the packet that it came from. */
#ifndef CONTRAIL_CTF_DECODE_EVENT_H
#define CONTRAIL_CTF_DECODE_EVENT_H

#include "ctf/decode/plan.h"
#include "ctf/decode/value_pool.h"

#define CPU_UNKNOWN (-1)

/* A value that wraps around at the size of its field. */
struct counter {
    uint64_t value;
    uint64_t mask;
};

/* One boot of one machine, to which CPUs, threads and addresses belong. */
struct boot {
    unsigned index;      /* Counts from 0 within a reader. */
    const char *machine; /* Its host name, or NULL. */
    unsigned number;     /* Counts from 1 among the boots with that name, or with none. */
    const char *input;
};

/* A stream, as a reader knows it. */
struct stream_origin {
    unsigned index;     /* Counts from 0 within a reader. */
    unsigned recording; /* Counts from 1. */
    char *name;         /* Its first file, or "kernel/0" for imported input. */
    const char *trace_name;
    const struct schema *schema;
    const struct boot *boot; /* The boots of one recording may interleave. */
};

/* Counted with g_rc_box_acquire() and packet_release(). */
struct packet {
    struct stream_plan *plan;
    const struct value *values; /* The frame of the header and the context. */
    int64_t cpu;                /* Or CPU_UNKNOWN. */

    uint32_t roles; /* Which of the following the packet states. */
    uint64_t stream_id;
    uint64_t size_bits; /* If it states neither size, it takes all the bytes. */
    uint64_t content_bits;
    uint64_t begin_cycles;
    uint64_t end_cycles;
    struct counter discarded;
    struct counter sequence;
    bool has_other_uuid;
    bool has_full_time; /* Its events' times do not depend on earlier packets. */

    /* For a reader to fill in. */
    const struct stream_origin *origin;
    uint64_t number; /* Counts from 1 within its stream. */

    GBytes *storage; /* That its own values point into. */
    struct value_pool pool;
};

void packet_release(struct packet *packet);

struct event {
    const struct event_plan *plan;
    const struct packet *packet;
    const struct value *values; /* The frame of the event's contexts and payload. */
    uint64_t cycles;            /* The raw value of the clock. */
    int64_t time_ns;            /* From the clock's origin. 0 in a stream with no clock. */
};

static inline bool event_has_time(const struct event *event)
{
    return event->plan->stream->class->clock != NULL;
}

static inline const struct value *event_frame(const struct event *event, enum scope scope)
{
    return scope <= SCOPE_PACKET_CONTEXT ? event->packet->values : event->values;
}

/* For a field that event_plan_find() gave for this event's plan. */
static inline const struct value *event_value(const struct event *event, const struct field *field)
{
    return &event_frame(event, field->scope)[field->slot];
}

#endif
