/* What the parts of the recorder share. Ports and transports may use it; applications do not. */
#ifndef CONTRAIL_CORE_H
#define CONTRAIL_CORE_H

#include <contrail/watch.h>

struct contrail_chunk;

/* Where the maps step in, once they are in use. */
struct contrail_hooks {
    /* Whether the watcher must see an event, be it on or off. */
    bool (*needs)(const struct contrail_event *event);
    /* In place of contrail_chunk_take_oldest(). */
    bool (*take)(struct contrail_chunk *chunk, uint64_t flush_cycles);
    /* Records after this time are being held back. */
    uint64_t (*held_after)(void);
    void (*finish)(void);
    void (*judge_thread)(uint32_t thread); /* It is new, or has another name or priority. */
};

/* Reasons to overwrite, as bits. */
enum {
    CONTRAIL_OVERWRITES_ALWAYS = 1,
    CONTRAIL_OVERWRITES_HISTORY = 2,
};

struct contrail_recorder {
    struct contrail_anchor anchor;
    struct contrail_journal journal;
    union contrail_change_words {
        struct contrail_change change;
        uint32_t words[sizeof(struct contrail_change) / 4];
    } changes[CONTRAIL_MAX_CHANGES];
    struct contrail_packed_history history;

    struct contrail_table linked; /* The first of the list. */
    struct contrail_name_slot *names;
    contrail_watcher *watcher;
    const struct contrail_hooks *hooks;
    uint32_t rings_in_use;
    uint32_t overwrites;
    uint32_t pause_cause; /* An enum contrail_change_kind. */
    uint32_t has_ended;
    uint64_t end_cycles;
    uint32_t has_new_names;
    uint32_t boot_id;
    uint32_t frame_sequence;

    /* Readers use the copy that the revision picks, so they never wait for a change. */
    uint32_t clock_revision;
    union contrail_clock_words {
        struct contrail_clock clock;
        uint32_t words[sizeof(struct contrail_clock) / 4];
    } clocks[2];
    uint32_t half_wraps; /* Of the low 32 bits, at the last poll. */

#ifdef CONTRAIL_NOINIT
    uint32_t recoveries;
    uint32_t was_cut_off; /* By a reset, so that nobody knows when it ended. */
    uint32_t has_switched_events;
#endif
};

extern struct contrail_recorder contrail_recorder;

/*
 * The blocks that have been packed, in a stream's buffer or in the history. There is one queue, so
 * that a dump finds what a stream has taken from the rings and not sent. Block n lies in place n
 * modulo the count, and each store leaves the queue fit for a dump to read.
 */
struct contrail_queue {
    uint32_t *words;
    uint32_t block_words;
    uint32_t block_count;
    uint32_t opened;
    uint32_t closed;
    uint32_t sent;
    uint64_t due_cycles; /* A mark of this time or later must wait for the open block. */
};

extern struct contrail_queue contrail_queue;

#ifdef CONTRAIL_NOINIT

#define CONTRAIL_KEPT_OVER_RESET CONTRAIL_NOINIT

/* Of this boot. Until it has moved on, the variables above hold what the last boot left. */
extern enum contrail_boot_stage {
    CONTRAIL_HAS_BOOTED,
    CONTRAIL_HAS_RECOVERED,
    CONTRAIL_HAS_STARTED,
} contrail_boot_stage;

#define contrail_has_started() (contrail_boot_stage == CONTRAIL_HAS_STARTED)
#define contrail_has_recovered() (contrail_boot_stage == CONTRAIL_HAS_RECOVERED)
#define contrail_was_cut_off() (contrail_recorder.was_cut_off != 0)

/* Whether the anchor is whole, and is what this firmware would write. */
bool contrail_anchor_fits(const struct contrail_config *config);
/* Clears what the start-up code has not. */
void contrail_forget(const struct contrail_config *config);

#else

#define CONTRAIL_KEPT_OVER_RESET
#define contrail_has_started() (contrail_recorder.anchor.version != 0)
#define contrail_has_recovered() false
#define contrail_was_cut_off() false

#endif

/* An era is short enough that a packet which began in it can use 32-bit times until it is told. */
#define CONTRAIL_ERA(cycles) ((uint32_t)((cycles) >> (CONTRAIL_COUNTER_BITS == 64 ? 32 : 31)))

/* A loop that the compiler cannot turn into a call, because there may be no C library. */
void contrail_copy(void *to, const void *from, size_t size);

/* The one copy of contrail_crc() and its table. */
uint32_t contrail_core_crc(uint32_t crc, const void *data, size_t size);

int64_t contrail_clock_ns(const struct contrail_clock *clock, uint64_t cycles);

/* Makes each ring start a new packet at its next event. */
void contrail_retire_packets(void);

void contrail_note_change(enum contrail_change_kind kind, uint32_t id, bool is_off,
                          uint64_t cycles);

/*
 * CONTRAIL_CHANGE_NONE resumes, and a pause keeps its first cause. Interrupts must be masked. The
 * fast paths are left open.
 */
void contrail_set_pause(enum contrail_change_kind cause, uint64_t cycles);

/* Pauses the recorder, so that no trigger starts it again, and lets any history go. */
void contrail_end_recording(void);

#if !CONTRAIL_RING_PER_THREAD
/* Makes a call that records. If the recording has ended, that happens all the same, at its end. */
#define CONTRAIL_REPORT(call)                                                                      \
    do {                                                                                           \
        contrail_port_key contrail_key;                                                            \
        struct contrail_ring *contrail_own = &contrail_rings[contrail_port_enter(&contrail_key)];  \
        contrail_own->is_reporting = contrail_recorder.has_ended;                                  \
        call;                                                                                      \
        contrail_own->is_reporting = false;                                                        \
        contrail_port_leave(contrail_key);                                                         \
    } while (0)
#endif

/* Of the caller's own ring, with interrupts masked and no drain under way. */
void contrail_measure_cost(struct contrail_ring *ring);

/* The size of some fields is the result and up to `*slack` more, for the characters of strings. */
size_t contrail_measure_pieces(const struct contrail_piece *pieces, size_t count, size_t *slack);
size_t contrail_put_pieces(uint8_t *to, const struct contrail_piece *pieces, size_t count,
                           size_t slack);

/* Only the ring's writer may call these. */
void contrail_ring_write(struct contrail_ring *ring, uint32_t id, uint64_t cycles,
                         const struct contrail_piece *pieces, size_t count);
void contrail_ring_close(struct contrail_ring *ring, uint64_t cycles);

/*
 * Between these, the calling thread's own events are left out, except for the scheduler's. Without
 * CONTRAIL_CURRENT_THREAD() they cannot be told from others', and all are recorded.
 */
struct contrail_ring *contrail_mute(void);
void contrail_unmute(struct contrail_ring *ring);

/* A slot has one writer at a time. */
void contrail_name_store(struct contrail_name_slot *slot, const struct contrail_name *name);
void contrail_name_init(struct contrail_name *name, enum contrail_name_kind kind, uint32_t id,
                        const char *text);

/* On one CPU these rely on masked interrupts, so they need no atomic instructions. */
static inline bool contrail_swap(uint32_t *place, uint32_t expected, uint32_t desired)
{
#if CONTRAIL_SMP
    return __atomic_compare_exchange_n(place, &expected, desired, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
#else
    bool is_expected = *place == expected;
    if (is_expected)
        *place = desired;
    return is_expected;
#endif
}

/* Returns the sum. */
static inline uint32_t contrail_add(uint32_t *place, uint32_t amount)
{
#if CONTRAIL_SMP
    return __atomic_add_fetch(place, amount, __ATOMIC_SEQ_CST);
#else
    return *place += amount;
#endif
}

/* Masks interrupts, where there are any. */
static inline contrail_port_key contrail_mask(void)
{
    contrail_port_key key = {0};
#if !CONTRAIL_RING_PER_THREAD
    contrail_port_enter(&key);
#endif
    return key;
}

static inline void contrail_unmask(contrail_port_key key)
{
#if CONTRAIL_RING_PER_THREAD
    (void)key;
#else
    contrail_port_leave(key);
#endif
}

typedef uint32_t __attribute__((may_alias)) contrail_half;

/* Small processors have no atomic access to 64 bits, so the caller must see that they are whole. */
CONTRAIL_INLINE uint64_t contrail_load_pair(void *place)
{
    bool is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    uint64_t low = CONTRAIL_LOAD(((contrail_half *)place)[is_big_endian], ACQUIRE);
    return (uint64_t)CONTRAIL_LOAD(((contrail_half *)place)[!is_big_endian], ACQUIRE) << 32 | low;
}

CONTRAIL_INLINE void contrail_store_pair(void *place, uint64_t value)
{
    bool is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    CONTRAIL_STORE(((contrail_half *)place)[is_big_endian], (uint32_t)value, RELEASE);
    CONTRAIL_STORE(((contrail_half *)place)[!is_big_endian], (uint32_t)(value >> 32), RELEASE);
}

static inline const struct contrail_hooks *contrail_hooks(void)
{
    /* Pairs with contrail_triggers_install(). */
    return CONTRAIL_LOAD(contrail_recorder.hooks, ACQUIRE);
}

/* A watched event's gate has a size that fits in no packet, and that says whether it is on. */
static inline uint32_t contrail_watched_size(bool is_on)
{
    return contrail_recorder.anchor.packet_size + !is_on;
}

static inline struct contrail_packet *contrail_ring_slot(const struct contrail_ring *ring,
                                                         uint32_t number)
{
    const struct contrail_anchor *anchor = &contrail_recorder.anchor;
    size_t slot = number & (anchor->packet_count - 1);
    return (struct contrail_packet *)(void *)(ring->packets + slot * anchor->packet_size);
}

static inline uint32_t contrail_description_size(const struct contrail_event *event)
{
    return ((const uint32_t *)event->description)[CONTRAIL_DESCRIPTION_SIZES] & 0xffff;
}

/* Events that are registered later always bring their descriptions. */
static inline bool contrail_is_described(uint32_t id)
{
    return !CONTRAIL_DESCRIPTIONS_IN_ELF || id > contrail_recorder.linked.count;
}

#endif
