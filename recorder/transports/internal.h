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

/* ---- budget.c ---- */

struct contrail_allowance {
    size_t bytes;
    uint64_t now_cycles;
    uint64_t deadline_cycles;
    uint64_t frequency_hz;
};

void contrail_allowance_init(struct contrail_allowance *allowance, struct contrail_budget budget);
bool contrail_allowance_is_spent(const struct contrail_allowance *allowance);

/* ---- frame.c ---- */

void contrail_frame_clear(struct contrail_frame *frame);

/* Copies the head, of at most a packet header's size, and borrows the body. */
void contrail_frame_begin(struct contrail_frame *frame, enum contrail_frame_type type,
                          const void *head, size_t head_size, const void *body, size_t body_size);

static inline bool contrail_frame_is_sent(const struct contrail_frame *frame)
{
    return frame->taken == frame->size && frame->line_sent == frame->line_size;
}

/* Makes one write of at most `limit` bytes, and returns what the sink took. */
size_t contrail_frame_send(struct contrail_frame *frame, struct contrail_sink *sink, bool as_text,
                           size_t limit);

/* ---- announce.c ---- */

void contrail_announcer_init(struct contrail_announcer *announcer);

/* Tells it all again, except that the present state stands for the changes that led to it. */
void contrail_announcer_restart(struct contrail_announcer *announcer);

/* Begins a frame with the next change that has not been told. Returns false if there is none. */
bool contrail_announce_change(struct contrail_announcer *announcer, struct contrail_frame *frame);

/* Begins a frame with the next thing that has not been told. Returns false if there is none. */
bool contrail_announce(struct contrail_announcer *announcer, struct contrail_frame *frame);

/* ---- pack.c ---- */

/* Shortens the chunk to what fits. Returns the packed size, or 0 if not even one record fits. */
size_t contrail_pack(struct contrail_chunk *chunk, uint8_t *buffer, size_t capacity);

/* ---- metadata.c ---- */

/* These return false if the sink did not take it all. */
bool contrail_write_all(struct contrail_sink *sink, const void *bytes, size_t size);
bool contrail_write_preamble(struct contrail_sink *sink, const struct contrail_clock *clock);
bool contrail_write_end(struct contrail_sink *sink, uint64_t cycles, uint64_t packets_size);
bool contrail_write_event_class(struct contrail_sink *sink, uint32_t id, const void *description);

#endif
