/*
 * The hot path: what CONTRAIL_EVENT expands to, and what generated code may call. Applications
 * need nothing from here. tests/recorder/ring.pml models the protocol between writer and reader.
 */
#ifndef CONTRAIL_RING_H
#define CONTRAIL_RING_H

#include <contrail/platform.h>

#if CONTRAIL_SMP
#define CONTRAIL_OWN_CACHE_LINE __attribute__((aligned(64)))
#else
#define CONTRAIL_OWN_CACHE_LINE
#endif

/* Packet n lies in slot n modulo the packet count. A ring has one writer at a time. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the reader has its own cache line. */
struct contrail_ring {
    uintptr_t cursor; /* Where the next record goes. Storing it publishes the one before. */
    uintptr_t limit;  /* The end of the open packet, or 0 to send writers down the slow path. */
    uint8_t *packets;
    struct contrail_ring_counts counts;
    uint32_t era;         /* The open packet's, so that 32 bits of time are enough within it. */
    uintptr_t ragged_end; /* Of the last record that needed padding. */

    struct contrail_packet *packet; /* The open one, or NULL. */
    uint64_t events_before;
    uint32_t is_stale;     /* Something that the open packet relies on has changed. */
    uint32_t is_watched;   /* The watcher sees every event of this ring. */
    uint32_t piece_count;  /* Of the event that the watcher is looking at. */
    uint32_t muted_thread; /* Plus one, so that 0 is CONTRAIL_NO_THREAD. */
    uint32_t is_reporting; /* See CONTRAIL_REPORT(). */

    struct contrail_reader {
        uint32_t consumed;  /* Packets that the writer may reuse. */
        uint32_t is_pinned; /* The writer must not overwrite now. */
        uint32_t offset;    /* Bytes of records taken from the next packet, */
        uint32_t taken;     /* and how many records those were. */
        uint64_t delivered;
        uint64_t overwritten;
        uint64_t dropped; /* As last reported. */
        uint64_t skipped; /* On purpose: history that no trigger wanted. */
    } reader CONTRAIL_OWN_CACHE_LINE;
};

CONTRAIL_EXTERN struct contrail_ring contrail_rings[CONTRAIL_RING_COUNT];

struct contrail_event {
    /*
     * 0 while the event is off, and otherwise the first word of its records. A watched event has
     * a size here that fits in no packet, so the test for room doubles as the test for triggers.
     */
    uint32_t *gate;
    const void *description;
    uint16_t size; /* Of a record, without its strings and byte arrays. */
    uint16_t kind;
};

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define CONTRAIL_GATE(id, size) ((uint32_t)(id) << 16 | (uint32_t)(size))
#define CONTRAIL_GATE_ID(gate) ((gate) >> 16)
#define CONTRAIL_GATE_SIZE(gate) ((gate)&0xffffu)
#else
#define CONTRAIL_GATE(id, size) ((uint32_t)(size) << 16 | (uint32_t)(id))
#define CONTRAIL_GATE_ID(gate) ((gate)&0xffffu)
#define CONTRAIL_GATE_SIZE(gate) ((gate) >> 16)
#endif

enum contrail_piece_kind {
    CONTRAIL_PIECE_VALUE,
    CONTRAIL_PIECE_STRING, /* `size` is the most characters to take. */
    CONTRAIL_PIECE_BYTES,
};

/* One field of an event. A null string or byte array is recorded as an empty one. */
struct contrail_piece {
    const void *data;
    uint16_t size;
    uint16_t kind;
};

/* The slow path, which can record any event. Interrupt handlers may call it. */
CONTRAIL_EXTERN void contrail_emit(const struct contrail_event *event,
                                   const struct contrail_piece *pieces, size_t count);

#if CONTRAIL_COUNTER_BITS < 32
/* A recent reading, widened to 32 bits. contrail_clock_poll() keeps it so. */
CONTRAIL_EXTERN uint32_t contrail_recent_cycles;
#endif

CONTRAIL_INLINE uint32_t contrail_low_cycles(void)
{
#if CONTRAIL_COUNTER_BITS < 32
    /* Pairs with contrail_clock_poll(): the counter must be read after this. */
    uint32_t recent = CONTRAIL_LOAD(contrail_recent_cycles, ACQUIRE);
    return recent +
           (((uint32_t)contrail_port_counter() - recent) & ((1u << CONTRAIL_COUNTER_BITS) - 1));
#else
    return (uint32_t)contrail_port_counter();
#endif
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be in parentheses. */
/* Stores at any alignment, in one instruction where the compiler can see that it is aligned. */
#define CONTRAIL_PUT(writer, type, value)                                                          \
    do {                                                                                           \
        struct __attribute__((packed, may_alias)) contrail_field {                                 \
            type content;                                                                          \
        };                                                                                         \
        ((CONTRAIL_FIELD_QUALIFIER struct contrail_field *)(writer)->next)->content = (value);     \
        (writer)->next += sizeof(type);                                                            \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

struct contrail_writer {
    struct contrail_ring *ring;
    contrail_port_key key;
    uintptr_t end;
    uint8_t *next;
};

/*
 * Starts a record of fixed size, given the event's gate. CONTRAIL_PUT() each field and call
 * contrail_writer_end(). If it returns false, call contrail_emit() instead.
 */
CONTRAIL_INLINE bool contrail_writer_begin(struct contrail_writer *writer, uint32_t gate)
{
#if CONTRAIL_RING_PER_THREAD
    struct contrail_ring *ring = contrail_port_enter(&writer->key);
#elif defined(CONTRAIL_PORT_ENTER_RING) /* The port has the address at hand. */
    struct contrail_ring *ring = CONTRAIL_PORT_ENTER_RING(&writer->key);
#else
    struct contrail_ring *ring = &contrail_rings[contrail_port_enter(&writer->key)];
#endif
    uintptr_t cursor = ring->cursor;
    writer->ring = ring;
    writer->end = cursor + CONTRAIL_GATE_SIZE(gate);
    if (__builtin_expect(writer->end <= CONTRAIL_LOAD(ring->limit, RELAXED), 1)) {
#if CONTRAIL_COUNTER_BITS == 64
        uint64_t cycles = contrail_port_counter();
        bool is_in_era = (uint32_t)(cycles >> 32) == ring->era;
#else
        uint32_t cycles = contrail_low_cycles();
        bool is_in_era = true; /* Or contrail_clock_poll() would have cleared the limit. */
#endif
        if (__builtin_expect(is_in_era, 1)) {
            writer->next = (uint8_t *)__builtin_assume_aligned((void *)cursor, 8);
            CONTRAIL_PUT(writer, uint32_t, gate);
            CONTRAIL_PUT(writer, uint32_t, (uint32_t)cycles);
            return true;
        }
    }
    contrail_port_leave(writer->key);
    return false;
}

CONTRAIL_INLINE void contrail_ring_commit(struct contrail_ring *ring, uintptr_t end, size_t size)
{
    if (size % 8 != 0)
        ring->ragged_end = end;
    ring->counts.events++;
    /* Pairs with the load of the cursor in reader.c. */
    CONTRAIL_STORE(ring->cursor, end + (0 - size) % 8, RELEASE);
}

/* `size` is the record's, as a constant. */
CONTRAIL_INLINE void contrail_writer_end(struct contrail_writer *writer, size_t size)
{
    contrail_ring_commit(writer->ring, writer->end, size);
    contrail_port_leave(writer->key);
}

#endif
