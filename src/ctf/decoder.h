/*
 * The one decoder: a schema's plan and the bytes of packets in, events out.
 *
 *     AUTO(planner) planner = planner_create(NULL, NULL);
 *     struct trace_plan *trace = planner_add(planner, schema, &error);
 *     AUTO(decoder) decoder = decoder_create();
 *     if (decoder_begin_packet(decoder, trace, bytes, size, &error))
 *         while (decoder_next(decoder, &event, &error) == DECODE_EVENT)
 *             ...
 *
 * A decoder follows one stream, because narrow time stamps build on the packet before.
 */
#ifndef CONTRAIL_CTF_DECODER_H
#define CONTRAIL_CTF_DECODER_H

#include "ctf/machine.h"

enum decode_status {
    DECODE_EVENT,
    DECODE_END,
    DECODE_DAMAGED, /* The rest of the packet is unreadable. */
};

struct decoder {
    struct packet *packet;            /* The current one. */
    const struct stream_plan *stream; /* Its plan, one load nearer. */

    /* Of the event whose header was read last. */
    const struct event_plan *plan;
    uint64_t event_start;
    bool has_header_values;

    uint64_t quick_end; /* An event that starts before this needs no closer look. */
    struct value_pool header_pool;
    struct value_pool event_pool;
    struct machine machine;
};

struct decoder *decoder_create(void);
void decoder_destroy(struct decoder *decoder);
DEFINE_AUTO(decoder)

/*
 * Reads a packet's header and context. The bytes are borrowed, may go on past the packet, and must
 * be followed by PACKET_BLOCK_SLACK readable ones. If the packet claims more than `size`, its
 * events are read as far as they go and then it counts as damaged.
 */
bool decoder_begin_packet(struct decoder *decoder, struct trace_plan *trace, const uint8_t *bytes,
                          size_t size, GError **error);

/* The event is borrowed until the next call. */
enum decode_status decoder_next(struct decoder *decoder, struct event *event, GError **error);

/*
 * The two halves of decoder_next(), for a merge, which needs an event's time before its fields.
 * After a failure, decoder_take_error() says why.
 */
static inline enum decode_status decoder_read_header(struct decoder *decoder);
static inline bool decoder_read_fields(struct decoder *decoder, struct value_pool *pool,
                                       struct event *event);
/* In place of decoder_read_fields(), for a class whose values nobody needs. */
static inline bool decoder_skip_fields(struct decoder *decoder);
GError *decoder_take_error(struct decoder *decoder);

/* What follows is their inside. */

enum decode_status decoder_interpret_header(struct decoder *decoder);
bool decoder_recall_header(struct decoder *decoder);
bool decoder_blame_event(struct decoder *decoder);

static inline const struct header_shape *match_shape(const struct header_shapes *shapes,
                                                     const uint8_t *bytes, bool big_endian)
{
    uint64_t selector = bit_span_read(&shapes->selector, bytes, big_endian);
    for (const struct header_shape *shape = shapes->shapes; shape < shapes->shapes + shapes->count;
         shape++) {
        if (selector >= shape->selected_by.lower && selector <= shape->selected_by.upper)
            return shape;
    }
    return NULL;
}

__attribute__((always_inline)) static inline bool read_shaped_header(struct decoder *decoder,
                                                                     bool big_endian)
{
    struct machine *machine = &decoder->machine;
    const struct stream_plan *stream = decoder->stream;
    const struct header_shapes *shapes = &stream->header_shapes;
    uint64_t start = (machine->position + shapes->alignment_mask) & ~shapes->alignment_mask;
    if (G_UNLIKELY(start >= decoder->quick_end || start % 8 != 0))
        return false;
    const uint8_t *bytes = machine->bytes + start / 8;
    const struct header_shape *shape = match_shape(shapes, bytes, big_endian);
    if (G_UNLIKELY(!shape || start + shape->size_bits > machine->end))
        return false;
    uint64_t id = bit_span_read(&shape->id, bytes, big_endian);
    if (G_UNLIKELY(id >= stream->small_id_count))
        return false;
    decoder->plan = __atomic_load_n(&stream->by_small_id[id], __ATOMIC_ACQUIRE);
    if (G_UNLIKELY(!decoder->plan))
        return false;

    uint64_t timestamp = bit_span_read(&shape->timestamp, bytes, big_endian);
    machine->cycles = clock_advance(machine->cycles, timestamp, shape->timestamp.mask);
    decoder->event_start = machine->position;
    decoder->has_header_values = false;
    machine->position = start + shape->size_bits;
    return true;
}

__attribute__((always_inline)) static inline enum decode_status
decoder_read_header(struct decoder *decoder)
{
    bool done = decoder->stream->header_shapes.is_big_endian ? read_shaped_header(decoder, true)
                                                             : read_shaped_header(decoder, false);
    return G_LIKELY(done) ? DECODE_EVENT : decoder_interpret_header(decoder);
}

/* Leaves the event's `time_ns` to the caller, who has needed it already. */
__attribute__((always_inline)) static inline bool
decoder_read_fields(struct decoder *decoder, struct value_pool *pool, struct event *event)
{
    struct machine *machine = &decoder->machine;
    const struct program *program = &decoder->plan->program;
    if (G_UNLIKELY(program->reads_event_header) && !decoder_recall_header(decoder))
        return false;
    struct value *frame = value_pool_take(pool, program->slot_count);
    event->plan = decoder->plan;
    event->packet = decoder->packet;
    event->values = frame;
    event->cycles = machine->cycles;
    machine->pool = pool;
    machine->element_count = 0;
    machine->frames[FRAME_EVENT] = frame;
    return (machine_run_inline(machine, program->ops, frame) &&
            machine->position > decoder->event_start) ||
           decoder_blame_event(decoder);
}

static inline bool decoder_skip_fields(struct decoder *decoder)
{
    struct machine *machine = &decoder->machine;
    const struct program *program = &decoder->plan->program;
    uint64_t end = ((machine->position + program->alignment_mask) & ~program->alignment_mask) +
                   program->fixed_bits;
    if (G_LIKELY(end <= machine->end && end > decoder->event_start)) {
        machine->position = end;
        return true;
    }
    struct event unused;
    value_pool_clear(&decoder->event_pool);
    return decoder_read_fields(decoder, &decoder->event_pool, &unused);
}

#endif
