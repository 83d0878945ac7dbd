/* The writer's slow path: changing packets, counting losses, and fields of any length. */
#include "core.h"

struct contrail_ring contrail_rings[CONTRAIL_RING_COUNT] CONTRAIL_KEPT_OVER_RESET;

void contrail_copy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}

/* Call it after setting a reason that reopen_fast_path() tests. */
static void close_fast_path(struct contrail_ring *ring)
{
    CONTRAIL_STORE(ring->limit, 0, SEQ_CST);
}

static bool needs_slow_path(struct contrail_ring *ring)
{
    return CONTRAIL_LOAD(ring->is_stale, SEQ_CST) || CONTRAIL_LOAD(ring->is_watched, SEQ_CST) ||
           CONTRAIL_LOAD(ring->muted_thread, RELAXED) ||
           CONTRAIL_LOAD(contrail_recorder.pause_cause, SEQ_CST);
}

static void reopen_fast_path(struct contrail_ring *ring)
{
    if (CONTRAIL_LOAD(ring->limit, RELAXED) || needs_slow_path(ring))
        return;
    CONTRAIL_STORE(ring->limit, (uintptr_t)ring->packet + contrail_recorder.anchor.packet_size,
                   SEQ_CST);
    /* That may have undone another CPU's close_fast_path(), whose reason then shows here. */
    if (CONTRAIL_SMP && needs_slow_path(ring))
        close_fast_path(ring);
}

void contrail_retire_packets(void)
{
    for (uint32_t i = CONTRAIL_LOAD(contrail_recorder.rings_in_use, SEQ_CST); i-- > 0;) {
        CONTRAIL_STORE(contrail_rings[i].is_stale, 1, SEQ_CST);
        close_fast_path(&contrail_rings[i]);
    }
}

void contrail_watch_ring(struct contrail_ring *ring, bool is_watched)
{
    CONTRAIL_STORE(ring->is_watched, is_watched, SEQ_CST);
    close_fast_path(ring);
}

void contrail_ring_close(struct contrail_ring *ring, uint64_t cycles)
{
    struct contrail_packet *packet = ring->packet;
    if (!packet)
        return;
    uintptr_t end =
        CONTRAIL_ALIGN(ring->ragged_end) == ring->cursor ? ring->ragged_end : ring->cursor;
    packet->content_bits = (uint32_t)(end - (uintptr_t)packet) * 8;
    packet->end_cycles = cycles;
    packet->event_count = ring->counts.events;
    ring->events_before += ring->counts.events;
    ring->packet = NULL;
    CONTRAIL_STORE(ring->limit, 0, RELAXED);
    /* Pairs with the load in reader.c. */
    CONTRAIL_STORE(ring->counts.closed, ring->counts.opened, RELEASE);
#ifdef CONTRAIL_PORT_PACKET_CLOSED
    CONTRAIL_PORT_PACKET_CLOSED(ring);
#endif
}

static bool claim_slot(struct contrail_ring *ring)
{
    uint32_t number = ring->counts.opened;
    /* Pairs with the reader's store once it has finished with a packet. */
    bool is_full = number - CONTRAIL_LOAD(ring->reader.consumed, ACQUIRE) >=
                   contrail_recorder.anchor.packet_count;
    if (is_full && !CONTRAIL_LOAD(contrail_recorder.overwrites, RELAXED))
        return false;
    /* The reader pins and then looks at the claim, so at least one of us sees the other. */
    CONTRAIL_STORE(ring->counts.claimed, number + 1, SEQ_CST);
    return !CONTRAIL_LOAD(ring->reader.is_pinned, SEQ_CST) || !is_full;
}

static bool open_packet(struct contrail_ring *ring, uint64_t cycles)
{
    if (!claim_slot(ring))
        return false;
    CONTRAIL_STORE(ring->is_stale, 0, SEQ_CST);
    struct contrail_packet *packet = contrail_ring_slot(ring, ring->counts.opened);
    packet->magic = CONTRAIL_PACKET_MAGIC;
    packet->ring = (uint32_t)(ring - contrail_rings);
    packet->packet_bits = contrail_recorder.anchor.packet_size * 8;
    packet->begin_cycles = cycles;
    packet->events_lost = (uint64_t)ring->counts.dropped_high << 32 | ring->counts.dropped_low;
    packet->events_before = ring->events_before;
    packet->thread = CONTRAIL_CURRENT_THREAD();
    contrail_clock_get(&packet->clock);

    ring->packet = packet;
    ring->era = CONTRAIL_ERA(cycles);
    ring->ragged_end = 0;
    ring->counts.events = 0;
    /* Both pair with the loads in reader.c. */
    CONTRAIL_STORE(ring->cursor, (uintptr_t)(packet + 1), RELEASE);
    CONTRAIL_STORE(ring->counts.opened, ring->counts.opened + 1, RELEASE);
    return true;
}

/* Every loss falls between two packets, because the open one is closed first. */
static bool make_room(struct contrail_ring *ring, size_t size, uint64_t cycles)
{
    uint32_t packet_size = contrail_recorder.anchor.packet_size;
    if (ring->packet && ring->cursor - (uintptr_t)ring->packet + size <= packet_size &&
        ring->era == CONTRAIL_ERA(cycles) && !CONTRAIL_LOAD(ring->is_stale, ACQUIRE))
        return true;
    contrail_ring_close(ring, cycles);
    if (sizeof(struct contrail_packet) + size <= packet_size && open_packet(ring, cycles))
        return true;
    /* Pairs with the load in reader.c. */
    CONTRAIL_STORE(ring->counts.dropped_low, ring->counts.dropped_low + 1, RELEASE);
    ring->counts.dropped_high += ring->counts.dropped_low == 0;
    return false;
}

static size_t string_length(const struct contrail_piece *piece)
{
    size_t length = 0;
    while (piece->data && length < piece->size && ((const volatile char *)piece->data)[length])
        length++;
    return length;
}

/* `slack` is the room for the characters of strings, which may have changed since measuring. */
static void put_piece(struct contrail_writer *writer, const struct contrail_piece *piece,
                      size_t *slack)
{
    if (piece->kind == CONTRAIL_PIECE_VALUE && piece->size == sizeof(uint32_t)) {
        typedef uint32_t __attribute__((aligned(1), may_alias)) any_word;
        CONTRAIL_PUT(writer, uint32_t, *(const any_word *)piece->data);
        return;
    }
    uint16_t size = piece->data ? piece->size : 0;
    if (piece->kind == CONTRAIL_PIECE_STRING) {
        const volatile uint8_t *text = piece->data;
        for (; size > 0 && *slack > 0 && (*writer->next = *text++) != 0; size--, --*slack)
            writer->next++;
        *writer->next++ = 0;
        return;
    }
    if (piece->kind == CONTRAIL_PIECE_BYTES)
        CONTRAIL_PUT(writer, uint16_t, size);
    contrail_copy(writer->next, piece->data, size);
    writer->next += size;
}

size_t contrail_measure_pieces(const struct contrail_piece *pieces, size_t count, size_t *slack)
{
    size_t size = 0;
    *slack = 0;
    for (const struct contrail_piece *piece = pieces; piece != pieces + count; piece++) {
        if (piece->kind == CONTRAIL_PIECE_VALUE) {
            size += piece->size;
        } else if (piece->kind == CONTRAIL_PIECE_BYTES) {
            size += sizeof(uint16_t) + (piece->data ? piece->size : 0);
        } else {
            *slack += string_length(piece);
            size++;
        }
    }
    return size;
}

size_t contrail_put_pieces(uint8_t *to, const struct contrail_piece *pieces, size_t count,
                           size_t slack)
{
    struct contrail_writer writer;
    writer.next = to;
    for (const struct contrail_piece *piece = pieces; piece != pieces + count; piece++)
        put_piece(&writer, piece, &slack);
    return (size_t)(writer.next - to);
}

void contrail_ring_write(struct contrail_ring *ring, uint32_t id, uint64_t cycles,
                         const struct contrail_piece *pieces, size_t count)
{
    size_t slack;
    size_t size = sizeof(struct contrail_record) + contrail_measure_pieces(pieces, count, &slack);
    if (!make_room(ring, size + slack, cycles))
        return;

    struct contrail_record *record = (struct contrail_record *)ring->cursor;
    size = sizeof *record + contrail_put_pieces((uint8_t *)(record + 1), pieces, count, slack);
    record->id = (uint16_t)id;
    record->size = (uint16_t)size;
    record->cycles = (uint32_t)cycles;
    contrail_ring_commit(ring, (uintptr_t)record + size, size);
    reopen_fast_path(ring);
}

#if CONTRAIL_RING_PER_THREAD

#define enter_ring contrail_port_enter_slowly
#define contrail_port_in_interrupt(key) ((void)(key), false)
#define is_muted(ring, event, key) false /* The port gives a muted thread no ring. */

#else

static struct contrail_ring *enter_ring(contrail_port_key *key)
{
    return &contrail_rings[contrail_port_enter(key)];
}

static bool is_muted(struct contrail_ring *ring, const struct contrail_event *event,
                     contrail_port_key key)
{
    uint32_t muted = CONTRAIL_LOAD(ring->muted_thread, RELAXED);
    return muted && event->kind != CONTRAIL_KIND_SYSTEM && !contrail_port_in_interrupt(key) &&
           muted == CONTRAIL_CURRENT_THREAD() + 1;
}

#endif

static bool is_wanted(struct contrail_ring *ring, const struct contrail_event *event,
                      const struct contrail_piece *pieces, uint32_t gate, uint64_t cycles,
                      contrail_port_key key)
{
    bool was_paused = CONTRAIL_LOAD(contrail_recorder.pause_cause, RELAXED);
    /* Pairs with contrail_set_watcher(). */
    contrail_watcher *watcher = CONTRAIL_LOAD(contrail_recorder.watcher, ACQUIRE);
    if (!watcher ||
        (CONTRAIL_GATE_SIZE(gate) == event->size && !CONTRAIL_LOAD(ring->is_watched, RELAXED)))
        return !was_paused;
    if (watcher(ring, event, pieces, cycles, contrail_port_in_interrupt(key)))
        return !(was_paused && CONTRAIL_LOAD(contrail_recorder.pause_cause, RELAXED));
    /* The maps note what they leave out. Of another watcher nothing is known. */
    if (!contrail_hooks() &&
        !CONTRAIL_LOAD(contrail_recorder.journal.is_off[CONTRAIL_CHANGE_WATCHER], RELAXED))
        contrail_note_change(CONTRAIL_CHANGE_WATCHER, 0, true, cycles);
    return false;
}

void contrail_emit(const struct contrail_event *event, const struct contrail_piece *pieces,
                   size_t count)
{
    /* Pairs with contrail_event_set(), which follows the start of the recorder. */
    uint32_t gate = CONTRAIL_LOAD(*event->gate, ACQUIRE);
    contrail_port_key key;
    struct contrail_ring *ring = gate ? enter_ring(&key) : NULL;
    if (!ring)
        return;
    uint64_t cycles = contrail_clock_cycles();
    ring->piece_count = (uint32_t)count;
    if (ring->is_reporting)
        cycles = contrail_recorder.end_cycles;
    if (ring->is_reporting ||
        (!is_muted(ring, event, key) && is_wanted(ring, event, pieces, gate, cycles, key)))
        contrail_ring_write(ring, CONTRAIL_GATE_ID(gate), cycles, pieces, count);
    contrail_port_leave(key);
}
