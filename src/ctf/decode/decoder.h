/*
 * The one decoder: a schema's plan and the bytes of packets in, events out.
 *
 *     AUTO(planner) planner = planner_create(NULL, NULL);
 *     struct trace_plan *trace = planner_add(planner, schema, &error);
 *     AUTO(decoder) decoder = decoder_create();
 *     if (decoder_begin_packet(decoder, trace, data, 0, &error))
 *         while (decoder_expects_events(decoder) && decoder_read_header(decoder) &&
 *                decoder_read_fields(decoder, &pool, &event))
 *             ...
 *
 * A decoder follows one stream, because narrow time stamps build on the packet before. An event's
 * strings lie in the `storage` that the window has once the event is read.
 */
#ifndef CONTRAIL_CTF_DECODE_DECODER_H
#define CONTRAIL_CTF_DECODE_DECODER_H

#include "ctf/decode/machine.h"
#include "ctf/decode/stream_data.h"

struct placed_event {
    struct event event;
    const uint8_t *place; /* Of its bytes. Only for prefetching. */
};

struct decoder {
    struct packet *packet; /* The current one. */
    size_t packet_offset;
    struct window window;

    /* Of the event that decoder_read_header() last began. */
    const struct event_plan *plan;
    uint64_t event_start;
    struct value_pool header_pool;

    struct machine machine;
};

struct decoder *decoder_create(void);
void decoder_destroy(struct decoder *decoder);
DEFINE_AUTO(decoder)

/*
 * Reads the header and context of a packet. If it claims more than the data has, its events are
 * read as far as they go and then it counts as damaged.
 */
bool decoder_begin_packet(struct decoder *decoder, struct trace_plan *trace,
                          struct stream_data *data, size_t offset, GError **error);

/* Takes the packet to end at this position, if it would go on past it. */
void decoder_cut_packet(struct decoder *decoder, uint64_t end_bits);

/* Goes on from another place in the packet, and reads no further than `end_bits`. */
void decoder_move(struct decoder *decoder, uint64_t position, uint64_t end_bits);

static inline bool decoder_expects_events(const struct decoder *decoder)
{
    return decoder->machine.position < decoder->packet->content_bits;
}

/*
 * Any event, in two halves. The pool is cleared. After a failure the rest of the packet is
 * unreadable, and decoder_take_error() says why.
 */
bool decoder_read_header(struct decoder *decoder);
bool decoder_read_fields(struct decoder *decoder, struct value_pool *pool,
                         struct placed_event *placed);
GError *decoder_take_error(struct decoder *decoder);

/*
 * Reads up to `count` events, much faster, and returns how many. It stops before any that is out of
 * the ordinary, such as one whose cycles go down or leave the range. It never moves the window.
 */
size_t decoder_read_ordinary(struct decoder *decoder, struct value_pool *pool, struct range cycles,
                             struct placed_event *events, size_t count);

#endif
