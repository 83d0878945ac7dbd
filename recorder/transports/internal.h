/* What the transports are made of. */
#ifndef CONTRAIL_TRANSPORTS_INTERNAL_H
#define CONTRAIL_TRANSPORTS_INTERNAL_H

#include <contrail/transport.h>

#include "../core/core.h"

#define CONTRAIL_FLUSHES_PER_SECOND 5

/* ---- reader.c ---- */

/* The part of a packet that has not been taken. */
struct contrail_pending {
    const struct contrail_packet *packet;
    const struct contrail_record *first;
    uint32_t size;
    bool is_closed;
};

/* While a ring is pinned, nothing in it is overwritten. */
void contrail_ring_pin(struct contrail_ring *ring);
void contrail_ring_unpin(struct contrail_ring *ring);

/* In a pinned ring: a packet from the next one on, if it has been opened; the next records. */
bool contrail_ring_look(struct contrail_ring *ring, uint32_t number,
                        struct contrail_pending *pending);
bool contrail_ring_find_pending(struct contrail_ring *ring, struct contrail_pending *pending);

/*
 * Takes the oldest records of any ring, so that chunks come in the order of their first records.
 * It leaves them if no packet is finished and they are later than `flush_cycles`.
 */
bool contrail_chunk_take_oldest(struct contrail_chunk *chunk, uint64_t flush_cycles);

/* The same, except for history that a trigger holds back. */
static inline bool contrail_chunk_take(struct contrail_chunk *chunk, uint64_t flush_cycles)
{
    const struct contrail_hooks *hooks = contrail_hooks();
    return (hooks ? hooks->take : contrail_chunk_take_oldest)(chunk, flush_cycles);
}

/* Takes a chunk of no records, for losses that no packet has followed yet. */
bool contrail_chunk_take_losses(struct contrail_chunk *chunk);

/* Keeps the records that lie within `size` bytes, and leaves the rest for later. */
void contrail_chunk_shorten(struct contrail_chunk *chunk, uint32_t size);

/* The ring may now reuse the chunk's memory. */
void contrail_chunk_release(struct contrail_chunk *chunk);

static inline const struct contrail_record *
contrail_chunk_record(const struct contrail_chunk *chunk, uint32_t offset)
{
    return (const struct contrail_record *)(const void *)(chunk->records + offset);
}

/* After a crash the ring may have been scribbled on. */
static inline bool contrail_record_is_within(const struct contrail_record *record, uint32_t size)
{
    return record->size >= sizeof *record && record->size <= size;
}

/* ---- budget.c ---- */

void contrail_allowance_init(struct contrail_allowance *allowance, struct contrail_budget budget);
bool contrail_allowance_is_spent(const struct contrail_allowance *allowance);

/* ---- frame.c ---- */

void contrail_frame_clear(struct contrail_frame *frame);

/* The content is so much of the frame's head, and then the body, which is borrowed. */
void contrail_frame_seal(struct contrail_frame *frame, enum contrail_frame_type type,
                         size_t head_size);

/* The same with no body. */
void contrail_frame_begin(struct contrail_frame *frame, enum contrail_frame_type type,
                          size_t head_size);

static inline void contrail_frame_begin_with(struct contrail_frame *frame,
                                             enum contrail_frame_type type, size_t head_size,
                                             const void *body, size_t body_size)
{
    frame->body = body;
    frame->body_size = body_size;
    contrail_frame_seal(frame, type, head_size);
}

static inline bool contrail_frame_is_sent(const struct contrail_frame *frame)
{
    return frame->taken == frame->size && frame->line_sent == frame->line_size;
}

/* The two senders make one write of at most `limit` bytes, and return what the sink took. */

/* ---- announce.c ---- */

void contrail_announcer_init(struct contrail_announcer *announcer);

/* Tells it all again, except that the present state stands for the changes that led to it. */
void contrail_announcer_restart(struct contrail_announcer *announcer);

/* Begins a frame with the next change that has not been told. Returns false if there is none. */
bool contrail_announce_change(struct contrail_announcer *announcer, struct contrail_frame *frame);

/* Begins a frame with the next thing that has not been told. Returns false if there is none. */
bool contrail_announce(struct contrail_announcer *announcer, struct contrail_frame *frame);

/* ---- pack.c ---- */

/*
 * Larger blocks pack better, but damage and overwriting take a whole one. A stream doubles this if
 * its buffer still holds two.
 */
#define CONTRAIL_BLOCK_WORDS 256

/* The queue must be empty. Its blocks get at least so many words, if one can. */
void contrail_queue_use(void *memory, size_t size, uint32_t block_words);

static inline bool contrail_has_history(void)
{
    return contrail_recorder.history.block_count > 0;
}

static inline uint32_t *contrail_queue_block(uint32_t number)
{
    const struct contrail_queue *queue = &contrail_queue;
    return queue->words + (size_t)(number % queue->block_count) * queue->block_words;
}

static inline void contrail_queue_close(void)
{
    CONTRAIL_STORE(contrail_queue.closed, contrail_queue.opened, RELEASE);
}

/* Whether packing would overwrite a block that has not been sent. */
static inline bool contrail_queue_is_full(void)
{
    uint32_t count = contrail_queue.closed - contrail_queue.sent;
    return count > 0 && count == contrail_queue.block_count;
}

/*
 * contrail_pack() moves as much of a chunk to the queue as the open block holds, and releases the
 * chunk. An empty queue first moves to the stream's buffer, unless it is the history. Returns
 * false, with the chunk as it was, if no block could hold the first record.
 */

/* ---- stream.c ---- */

/* As contrail_stream_init_with(), but the stream first sends whatever the queue holds. */
void contrail_stream_start(struct contrail_stream *stream,
                           const struct contrail_stream_config *config, contrail_packer *pack,
                           contrail_sender *send);

/* ---- metadata.c ---- */

/* These return false if the sink did not take it all. */
bool contrail_write_all(struct contrail_sink *sink, const void *bytes, size_t size);
bool contrail_write_preamble(struct contrail_sink *sink, const struct contrail_clock *clock);
bool contrail_write_end(struct contrail_sink *sink, uint64_t cycles, uint64_t packets_size);
bool contrail_write_event_class(struct contrail_sink *sink, uint32_t id, const void *description);

#endif
