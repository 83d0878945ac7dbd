/* A cursor over one stream's packets that steps over damage and notices loss. Private to read/. */
#ifndef CONTRAIL_READ_STREAM_H
#define CONTRAIL_READ_STREAM_H

#include "base/progress.h"
#include "base/report.h"
#include "ctf/decode/decoder.h"
#include "read/burst.h"
#include "read/lookahead.h"
#include "read/loss.h"
#include "read/stamp_history.h"

#define STREAM_MAX_BURST_LENGTH 128
#define STREAM_MAX_READ_STEP ((size_t)64 * 1024)

/* Whole packets: a file or an imported block. */
struct stream_part {
    struct stream_data *data;
    const char *name;
    struct trace_plan *trace;
    bool may_repeat; /* The end of the part before. */
};

enum stream_head {
    HEAD_EVENT,
    HEAD_BROKEN_EVENT, /* It has a class and a time. In its turn, the packet is to be abandoned. */
    HEAD_LOSS,
    HEAD_FAILURE, /* See the part's data. */
    HEAD_NONE,    /* The supply has nothing, for now or for good. */
};

/* A head that waits while an edge is told. */
struct held_head {
    bool is_held;
    enum stream_head head;
    const struct placed_event *last;
    int64_t time_ns;
    struct loss loss;
};

struct stream {
    /* The rest of the burst. They are equal unless the head is an event. */
    const struct placed_event *at;
    const struct placed_event *last;
    int64_t time_ns; /* Of the head, or of the last event. */
    enum stream_head head;

    /* Orders events of the same time. */
    unsigned trace_rank;
    uint64_t class_id;
    uint64_t id;

    struct decoder *decoder;
    bool in_packet;
    uint64_t last_cycles;
    uint64_t latest_cycles; /* A later event in this packet is not credible. */
    struct stamp_history stamps;
    struct lookahead *lookahead; /* Only in a stream with no packets. */
    struct placed_event *events;
    size_t burst_length;
    struct burst *burst;
    struct burst_store *store;

    struct stream_origin origin;
    struct loss loss;
    struct report *report;
    struct progress *progress;
    int64_t skip_before_ns;

    /* Hands over the next part, if there is one. */
    bool (*supply)(struct stream *stream, struct stream_part *part);
    void *context;
    unsigned part_count; /* For the supply, like the next. */
    size_t read_step;

    /* Optional: cursors that share this each take the stretches that they reach first. */
    _Atomic uint64_t *claimed_packet;
    uint64_t stretch_bits;
    bool owns_stretch;

    struct stream_part part;
    size_t next_offset;
    size_t searched_offset; /* No packet starts between the current one and this. */
    size_t awaited_size;    /* Data that grows is not looked at again until it has this. */
    struct packet *previous;
    uint64_t packet_count;
    uint64_t counted_discards; /* What the current packet's count has risen from. */
    bool was_stopped;          /* The user ended it, so it may end anywhere. */
    bool follows_damage;
    bool has_gone_backwards;
    bool has_other_uuid;
    bool has_reset_count; /* The last packet's count of discarded events fell to 0. */

    int64_t cpu;      /* Of the last packet, or as far as it is known beforehand. */
    int64_t begin_ns; /* What the first packet states, or INT64_MAX. */
    int64_t end_ns;   /* What the last states, if no damage has followed, or INT64_MIN. */
    int64_t last_event_ns;
    uint64_t given_cycles; /* Of the last event, as edges.c gave it out. */
    uint64_t shift_cycles; /* What that adds, since the counter fell back. */
    bool has_begun;
    bool has_ended;
    struct held_head held;
};

/* Takes over the origin's name. */
struct stream *stream_create(const struct stream_origin *origin, struct burst_store *store,
                             struct report *report);
void stream_destroy(struct stream *stream);

/* Another cursor at the start of a stream whose supply can be read again. */
struct stream *stream_create_cursor(const struct stream *stream, struct burst_store *store,
                                    struct report *report);

/* Drops the stream's buffers and leaves its origin. */
void stream_close(struct stream *stream);

/* Begins the first readable packet at or after `*offset`, and moves `*offset` to it. */
bool stream_find_packet(struct decoder *decoder, const struct stream_part *part, size_t *offset);

/* Gives up the packet after the decoder has failed. The head becomes a loss. */
void stream_abandon_packet(struct stream *stream);

/* Once, before the first burst. */
void stream_prepare(struct stream *stream, size_t burst_length);

/* Moves on from the burst's last event, or from a head that is no event. */
void stream_read_burst(struct stream *stream);

#endif
