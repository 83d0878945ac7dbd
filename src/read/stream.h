/* A cursor over one stream's packets that steps over damage and notices loss. Private to read/. */
#ifndef CONTRAIL_READ_STREAM_H
#define CONTRAIL_READ_STREAM_H

#include "base/progress.h"
#include "base/report.h"
#include "ctf/decoder.h"
#include "read/loss.h"

/* Whole packets: a mapped file or an imported block, with slack after it. */
struct stream_part {
    GBytes *bytes;
    const char *name;
    struct trace_plan *trace;
    bool is_mapped;
};

enum stream_head {
    HEAD_EVENT, /* Its header has been read. */
    HEAD_LOSS,
    HEAD_NONE, /* The supply has nothing, for now or for good. */
};

struct stream {
    struct decoder *decoder;
    enum stream_head head;
    int64_t time_ns; /* Of the head. */
    bool in_packet;
    uint64_t last_cycles;
    uint64_t latest_cycles;    /* A later event in this packet is not credible. */
    uint64_t release_position; /* In the packet, where pages are next given back. */

    /* Orders events of the same time. */
    unsigned trace_rank;
    uint64_t class_id;
    uint64_t id;

    struct stream_origin origin;
    struct loss loss;
    struct report *report;
    struct progress *progress;
    int64_t skip_before_ns;
    size_t release_step;

    /* Hands over the next part, if there is one. */
    bool (*supply)(struct stream *stream, struct stream_part *part);
    void *context;
    unsigned part_count; /* For the supply. */

    /* Optional: cursors that share this each take the stretches that they reach first. */
    _Atomic uint64_t *claimed_packet;
    uint64_t stretch_bits;
    bool owns_stretch;

    struct stream_part part;
    size_t packet_offset;
    size_t next_offset;
    size_t searched_offset; /* No packet starts between the current one and this. */
    size_t released_offset;
    struct packet *previous;
    uint64_t packet_count;
    bool follows_damage;
    bool has_gone_backwards;
    bool has_other_uuid;
};

/* Takes over the origin's name. */
struct stream *stream_create(const struct stream_origin *origin, struct report *report);
void stream_destroy(struct stream *stream);

/* Another cursor at the start of a stream whose supply can be read again. */
struct stream *stream_create_twin(const struct stream *stream, struct report *report);

/* Drops the stream's buffers and leaves its origin. */
void stream_close(struct stream *stream);

/* Begins the first readable packet at or after `*offset`, and moves `*offset` to it. */
bool stream_find_packet(struct decoder *decoder, const struct stream_part *part, size_t *offset);

/* Gives up the packet after the decoder has failed. The head becomes a loss. */
void stream_abandon_packet(struct stream *stream);

/* Goes on from what decoder_read_header() said, when that is out of the ordinary. */
void stream_settle(struct stream *stream, enum decode_status status);

__attribute__((always_inline)) static inline void stream_advance(struct stream *stream)
{
    struct decoder *decoder = stream->decoder;
    enum decode_status status = stream->in_packet ? decoder_read_header(decoder) : DECODE_END;
    uint64_t cycles = decoder->machine.cycles;
    if (G_UNLIKELY(status != DECODE_EVENT || cycles < stream->last_cycles ||
                   cycles > stream->latest_cycles ||
                   decoder->machine.position > stream->release_position)) {
        stream_settle(stream, status);
        return;
    }
    stream->head = HEAD_EVENT;
    stream->last_cycles = cycles;
    stream->time_ns = stream_plan_time_ns(decoder->stream, cycles);
}

#endif
