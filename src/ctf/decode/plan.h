/*
 * A schema, compiled for decoding. Each class is compiled once, when it is first met, so a schema
 * may grow between packets. Threads may share the plans of a schema that does not grow.
 */
#ifndef CONTRAIL_CTF_DECODE_PLAN_H
#define CONTRAIL_CTF_DECODE_PLAN_H

#include "ctf/decode/clock.h"
#include "ctf/decode/header_shape.h"
#include "ctf/decode/program.h"

struct event_plan {
    /* Counts from 0 within a planner: the key for what a consumer works out once for each class. */
    unsigned index;
    const char *name; /* Never NULL. */
    const struct event_class *class;
    const struct stream_plan *stream;
    const struct field *scopes[SCOPE_COUNT]; /* Each a struct, or NULL. */

    struct program program;
};

struct stream_plan {
    const struct stream_class *class;
    struct trace_plan *trace;
    const struct field *scopes[SCOPE_COUNT]; /* Up to the event header. */
    const struct field *cpu;                 /* In the packet context, or NULL. */
    int64_t clock_offset_ns;
    uint64_t frequency_hz;

    struct program context;
    struct program header;
    struct header_shapes header_shapes;
    struct event_plan *
        *by_small_id; /* Those that can follow a header that was read by its shape. */
    size_t small_id_count;
    GHashTable *by_id;
    unsigned known_class_count;
};

struct trace_plan {
    const struct schema *schema;
    struct planner *planner;
    const struct field *packet_header;

    struct program header;
    GHashTable *streams;
};

/*
 * Says whether a consumer reads the values of a class. If not, the decoder only steps over them,
 * which is faster, and they are undefined.
 */
typedef bool plan_needs_values(void *context, const struct event_plan *plan);

/* Owns the plans of any number of schemas. With no `needs_values`, all values are decoded. */
struct planner *planner_create(plan_needs_values *needs_values, void *context);
void planner_destroy(struct planner *planner);
DEFINE_AUTO(planner)

/* For the classes that have not been met yet. */
void planner_keep_all_values(struct planner *planner);

/* The schema must outlive every use of the plan. */
struct trace_plan *planner_add(struct planner *planner, const struct schema *schema,
                               GError **error);

/* `id` is NULL if the packet or the event names no class. */
struct stream_plan *trace_plan_stream(struct trace_plan *trace, const uint64_t *id, GError **error);
const struct event_plan *stream_plan_event(struct stream_plan *stream, const uint64_t *id,
                                           GError **error);

/* Looks in the payload, then in the event's contexts, then in the packet's. May return NULL. */
const struct field *event_plan_find(const struct event_plan *plan, const char *path);

/* Nanoseconds from the clock's origin. */
static inline int64_t stream_plan_time_ns(const struct stream_plan *stream, uint64_t cycles)
{
    uint64_t ns = cycles_to_ns_as_babeltrace(cycles, stream->frequency_hz);
    return (int64_t)((uint64_t)stream->clock_offset_ns + ns);
}

#endif
