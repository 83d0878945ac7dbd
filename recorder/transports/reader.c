/* The reader's side of the ring protocol. It can read an open packet without the writer's help. */
#include "internal.h"

#define HEADER_SIZE ((uint32_t)sizeof(struct contrail_packet))

static void skip_to(struct contrail_reader *reader, uint32_t number)
{
    reader->offset = 0;
    reader->taken = 0;
    /* Pairs with claim_slot() in ring.c. */
    CONTRAIL_STORE(reader->consumed, number, RELEASE);
}

void contrail_ring_pin(struct contrail_ring *ring)
{
    uint32_t packet_count = contrail_recorder.anchor.packet_count;
    /* Both pair with claim_slot() in ring.c. */
    CONTRAIL_STORE(ring->reader.is_pinned, 1, SEQ_CST);
    uint32_t claimed = CONTRAIL_LOAD(ring->counts.claimed, SEQ_CST);
    if (claimed - ring->reader.consumed > packet_count)
        skip_to(&ring->reader, claimed - packet_count);
}

void contrail_ring_unpin(struct contrail_ring *ring)
{
    CONTRAIL_STORE(ring->reader.is_pinned, 0, RELEASE);
}

/* The loads pair with the stores in ring.c and ring.h. */
bool contrail_ring_look(struct contrail_ring *ring, uint32_t number,
                        struct contrail_pending *pending)
{
    if (number == CONTRAIL_LOAD(ring->counts.opened, ACQUIRE))
        return false;
    const struct contrail_packet *packet = contrail_ring_slot(ring, number);
    /* In this order: if the packet is still open afterwards, the cursor was within it. */
    uintptr_t end = CONTRAIL_LOAD(ring->cursor, ACQUIRE);
    pending->is_closed = CONTRAIL_LOAD(ring->counts.closed, ACQUIRE) != number;
    if (pending->is_closed)
        end = (uintptr_t)packet + CONTRAIL_ALIGN(packet->content_bits / 8);
    uintptr_t start =
        (uintptr_t)(packet + 1) + (number == ring->reader.consumed ? ring->reader.offset : 0);
    pending->packet = packet;
    pending->first = (const struct contrail_record *)start;
    pending->size = (uint32_t)(end - start);
    return true;
}

bool contrail_ring_find_pending(struct contrail_ring *ring, struct contrail_pending *pending)
{
    struct contrail_reader *reader = &ring->reader;
    while (contrail_ring_look(ring, reader->consumed, pending)) {
        if (pending->size > 0 || !pending->is_closed)
            return pending->size > 0;
        skip_to(reader, reader->consumed + 1);
    }
    return false;
}

static uint64_t first_cycles(const struct contrail_pending *pending)
{
    return contrail_record_cycles(pending->packet->begin_cycles, pending->first->cycles);
}

static struct contrail_ring *choose_ring(uint64_t flush_cycles)
{
    struct contrail_ring *oldest = NULL;
    uint64_t oldest_cycles = UINT64_MAX;
    bool has_closed_packet = false;
    for (uint32_t i = CONTRAIL_LOAD(contrail_recorder.rings_in_use, ACQUIRE); i-- > 0;) {
        struct contrail_ring *ring = &contrail_rings[i];
        struct contrail_pending pending;
        contrail_ring_pin(ring);
        if (contrail_ring_find_pending(ring, &pending)) {
            has_closed_packet |= pending.is_closed;
            if (first_cycles(&pending) <= oldest_cycles) {
                oldest = ring;
                oldest_cycles = first_cycles(&pending);
            }
        }
        contrail_ring_unpin(ring);
    }
    return has_closed_packet || oldest_cycles <= flush_cycles ? oldest : NULL;
}

static void begin_chunk(struct contrail_chunk *chunk, struct contrail_ring *ring, uint64_t cycles)
{
    chunk->ring = ring;
    chunk->header.magic = CONTRAIL_PACKET_MAGIC;
    chunk->header.ring = (uint32_t)(ring - contrail_rings);
    chunk->header.begin_cycles = cycles;
    chunk->header.events_lost = ring->reader.dropped + ring->reader.overwritten;
    chunk->header.events_before = ring->reader.delivered;
}

static void end_chunk(struct contrail_chunk *chunk, uint32_t content_size, uint32_t event_count,
                      uint64_t end_cycles)
{
    chunk->size = CONTRAIL_ALIGN(content_size);
    chunk->header.content_bits = (HEADER_SIZE + content_size) * 8;
    chunk->header.packet_bits = (HEADER_SIZE + chunk->size) * 8;
    chunk->header.event_count = event_count;
    chunk->header.end_cycles = end_cycles;
}

void contrail_chunk_shorten(struct contrail_chunk *chunk, uint32_t size)
{
    uint32_t content_size = 0;
    uint32_t count = 0;
    uint32_t cycles = (uint32_t)chunk->header.begin_cycles;
    for (uint32_t offset = 0; offset < size; offset = CONTRAIL_ALIGN(content_size), count++) {
        const struct contrail_record *record = contrail_chunk_record(chunk, offset);
        if (!contrail_record_is_within(record, size - offset))
            break;
        content_size = offset + record->size;
        cycles = record->cycles;
    }
    end_chunk(chunk, content_size, count,
              contrail_record_cycles(chunk->header.begin_cycles, cycles));
}

bool contrail_chunk_take_oldest(struct contrail_chunk *chunk, uint64_t flush_cycles)
{
    struct contrail_ring *ring = choose_ring(flush_cycles);
    if (!ring)
        return false;
    struct contrail_pending pending;
    contrail_ring_pin(ring);
    if (!contrail_ring_find_pending(ring, &pending)) {
        contrail_ring_unpin(ring);
        return false;
    }

    struct contrail_reader *reader = &ring->reader;
    const struct contrail_packet *packet = pending.packet;
    reader->dropped = packet->events_lost;
    reader->overwritten =
        packet->events_before + reader->taken - reader->delivered - reader->skipped;
    begin_chunk(chunk, ring, first_cycles(&pending));
    contrail_copy(&chunk->header.clock, &packet->clock, sizeof packet->clock);
    /* A switch among the records already taken would make it wrong. */
    chunk->header.thread =
        reader->taken == 0 || CONTRAIL_RING_PER_THREAD ? packet->thread : CONTRAIL_NO_THREAD;
    chunk->records = (const uint8_t *)pending.first;
    if (pending.is_closed)
        end_chunk(chunk, packet->content_bits / 8 - HEADER_SIZE - reader->offset,
                  packet->event_count - reader->taken, packet->end_cycles);
    else
        contrail_chunk_shorten(chunk, pending.size);
    if (chunk->size > 0 && chunk->size <= contrail_recorder.anchor.packet_size)
        return true;
    contrail_ring_unpin(ring);
    chunk->ring = NULL;
    return false;
}

bool contrail_chunk_take_losses(struct contrail_chunk *chunk)
{
    for (uint32_t i = CONTRAIL_LOAD(contrail_recorder.rings_in_use, ACQUIRE); i-- > 0;) {
        struct contrail_ring *ring = &contrail_rings[i];
        uint64_t cycles = contrail_clock_cycles();
        /* Pairs with make_room() in ring.c. If nothing is pending after it, no packet has it. */
        uint32_t fresh =
            CONTRAIL_LOAD(ring->counts.dropped_low, ACQUIRE) - (uint32_t)ring->reader.dropped;
        if (fresh == 0)
            continue;
        struct contrail_pending pending;
        contrail_ring_pin(ring);
        if (contrail_ring_find_pending(ring, &pending)) {
            contrail_ring_unpin(ring);
            continue;
        }
        ring->reader.dropped += fresh;
        begin_chunk(chunk, ring, cycles);
        contrail_clock_get(&chunk->header.clock);
        chunk->header.thread = CONTRAIL_NO_THREAD;
        chunk->records = NULL;
        end_chunk(chunk, 0, 0, cycles);
        return true;
    }
    return false;
}

void contrail_chunk_release(struct contrail_chunk *chunk)
{
    struct contrail_ring *ring = chunk->ring;
    ring->reader.offset += chunk->size;
    ring->reader.taken += chunk->header.event_count;
    ring->reader.delivered += chunk->header.event_count;
    /* Frees the slot now, if that was the last of it. */
    struct contrail_pending pending;
    contrail_ring_find_pending(ring, &pending);
    contrail_ring_unpin(ring);
    chunk->ring = NULL;
}
