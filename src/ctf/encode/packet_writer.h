/*
 * The encoder: frames events into packets and pushes them to a sink. Everything is little endian
 * and byte aligned, and time is in nanoseconds.
 *
 * An event header is four bytes, an 8-bit id and 24 bits of time, unless either does not fit.
 * Ids are handed out in order of first use, so that nearly all do.
 */
#ifndef CONTRAIL_CTF_ENCODE_PACKET_WRITER_H
#define CONTRAIL_CTF_ENCODE_PACKET_WRITER_H

#include "base/bytes.h"
#include "ctf/packet_sink.h"

enum {
    PACKET_EXTENDED_ID = 255,
    PACKET_COMPACT_TIME_BITS = 24,
    PACKET_EVENT_CLASS_LIMIT = 1 << 16,
};

/* The part of a stream that each event touches. A hot loop can keep a copy in registers. */
struct packet_cursor {
    uint8_t *at;
    uintptr_t limit;  /* Of payloads. 0 sends the next event the long way. */
    uint64_t time_ns; /* Of the last event. */
};

/* What the packets of a stream that is taken from another trace say, in place of a CPU number. */
struct packet_framing {
    const struct stream_class *class; /* From packet_writer_add_stream_class(). */
    uint32_t stream_id;
    const uint8_t *context; /* The class's own fields, encoded. Read when a packet opens. */
    uint64_t context_bits;
    unsigned unused_bits; /* In the last byte of the last event. */
    uint64_t sequence;
    uint64_t newly_lost_packets;
    bool is_whole; /* The open packet grows when it is full, because its end means something. */
};

struct packet_stream {
    struct packet_cursor cursor;
    struct packet_writer *writer;
    unsigned cpu;                   /* With a framing, only the number of its file. */
    struct packet_framing *framing; /* Or NULL. */
    struct packet_block *block;
    uint8_t *packet; /* The open one, which has an event. Or NULL. */
    uint64_t packet_begin_ns;
    uint64_t size;       /* Of the closed packets. */
    uint64_t lost;       /* As of the open packet. */
    uint64_t newly_lost; /* Since the last event. */
};

struct packet_writer {
    struct schema *schema; /* The owner adds the env entries and the clock's identity. */
    struct stream_class *stream_class;
    struct packet_stream *streams;
    unsigned stream_count;
    struct packet_sink *sink;
    void *trace;
    size_t block_capacity;
    GArray *sizes; /* Of each stream's closed packets. */
};

/* Begins a trace with one stream a CPU. */
struct packet_writer *packet_writer_create(struct packet_sink *sink, unsigned recording,
                                           const char *name, unsigned cpu_count);
/*
 * Begins a trace with no stream class and no streams. The caller makes about `stream_count` of
 * them, each with a framing, and ends them before the trace.
 */
struct packet_writer *packet_writer_create_bare(struct packet_sink *sink, unsigned recording,
                                                const char *name, unsigned stream_count);
/* Flushes and ends the trace. */
void packet_writer_destroy(struct packet_writer *writer);

/* Makes sure of this many streams, which may move them. */
void packet_writer_add_streams(struct packet_writer *writer, unsigned cpu_count);

/*
 * For a bare trace. Time is in the cycles of the clock, which may be NULL. The fields go at the end
 * of the packet context, and may be aligned to 8 bits at most.
 */
struct stream_class *packet_writer_add_stream_class(struct packet_writer *writer, uint32_t id,
                                                    struct clock_class *clock,
                                                    const struct member *fields, size_t count);

/* The caller gives the class its fields before the first such event. */
struct event_class *packet_writer_add_event_class(struct packet_writer *writer, const char *name);

/* Pushes every event so far to the sink. */
void packet_writer_flush(struct packet_writer *writer);

/* Notes a loss between the stream's last event and its next. Without a next, it is not written. */
void packet_stream_add_loss(struct packet_stream *stream, uint64_t count);

/* Counts any loss that no event has followed, in an empty packet. */
void packet_stream_end(struct packet_stream *stream, uint64_t time_ns);

/* Makes the last packet end at this time: the earliest that a loss after it can begin. */
void packet_stream_reach(struct packet_stream *stream, uint64_t time_ns);

/* The same after the stream's last event, and so with an empty packet if need be. */
void packet_stream_vouch(struct packet_stream *stream, uint64_t time_ns);

/* If the stream has no packet yet, gives it an empty one: the earliest that a loss can begin. */
void packet_stream_start(struct packet_stream *stream, uint64_t time_ns);

void packet_stream_flush(struct packet_stream *stream);

uint8_t *packet_stream_begin_any_event(struct packet_stream *stream, uint32_t id, uint64_t time_ns,
                                       size_t size_bound);

static inline bool packet_stream_has_begun(const struct packet_stream *stream)
{
    return stream->size > 0 || stream->packet;
}

/* Whether an event can go right here with a compact header, if its id allows. */
static inline bool packet_cursor_fits(const struct packet_cursor *cursor, uint64_t time_ns,
                                      size_t size_bound)
{
    return (uintptr_t)cursor->at + size_bound < cursor->limit &&
           time_ns - cursor->time_ns < 1 << PACKET_COMPACT_TIME_BITS;
}

static inline uint8_t *packet_cursor_begin_compact(struct packet_cursor *cursor, uint32_t id,
                                                   uint64_t time_ns)
{
    cursor->time_ns = time_ns;
    return store_le32(cursor->at, id | (uint32_t)time_ns << 8);
}

/*
 * Writes an event header and returns where the fields go. There is room for `size_bound` bytes,
 * and PACKET_BLOCK_SLACK more may be scribbled on. Time must not decrease within a stream.
 */
static inline uint8_t *packet_stream_begin_event(struct packet_stream *stream, uint32_t id,
                                                 uint64_t time_ns, size_t size_bound)
{
    if (G_LIKELY(id < PACKET_EXTENDED_ID &&
                 packet_cursor_fits(&stream->cursor, time_ns, size_bound)))
        return packet_cursor_begin_compact(&stream->cursor, id, time_ns);
    return packet_stream_begin_any_event(stream, id, time_ns, size_bound);
}

static inline void packet_stream_end_event(struct packet_stream *stream, uint8_t *end)
{
    stream->cursor.at = end;
}

#endif
