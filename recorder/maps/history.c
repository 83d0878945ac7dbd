/*
 * What comes before a trigger. While one waits, the rings overwrite and the drainer leaves them
 * alone. Once it has fired, the drainer skips what is older than the trigger wants.
 */
#include <contrail/scheduler.h>

#include "maps.h"

/* The records in (after_cycles, until_cycles). */
struct history {
    uint64_t after_cycles;
    uint64_t until_cycles;
    uint64_t keep; /* Events, or else cycles. */
    uint32_t may_overwrite;
    bool keeps_events;
    bool is_reached; /* The drainer has sent all that came before it. */
};

/* A queue from recording.c to the drainer. Each store of a count pairs with the loads of it. */
static struct history histories[CONTRAIL_MAX_HISTORIES];
static uint32_t opened;
static uint32_t closed;
static uint32_t trimmed;

/* Plus one: who was running at the first record that a ring has left, if that is mid-packet. */
static uint32_t threads_after_skip[CONTRAIL_RING_COUNT];

static struct history *history_at(uint32_t number)
{
    return &histories[number % CONTRAIL_MAX_HISTORIES];
}

static void set_amount(struct history *history, const struct contrail_amount *keep)
{
    history->keeps_events = keep->unit == CONTRAIL_UNIT_EVENTS;
    history->keep = keep->unit == CONTRAIL_UNIT_NS ? contrail_ns_to_cycles(keep->value)
                    : history->keeps_events        ? keep->value
                                                   : UINT64_MAX;
}

bool contrail_history_open(uint64_t after_cycles, const struct contrail_amount *keep,
                           bool overwrites_at_once)
{
    if (opened - CONTRAIL_LOAD(trimmed, ACQUIRE) == CONTRAIL_MAX_HISTORIES)
        return false;
    struct history *history = history_at(opened);
    history->after_cycles = after_cycles;
    history->may_overwrite = overwrites_at_once;
    history->is_reached = false;
    set_amount(history, keep);
    CONTRAIL_STORE(opened, opened + 1, RELEASE);
    return true;
}

void contrail_history_close(uint64_t cycles, const struct contrail_amount *keep)
{
    if (!contrail_history_is_open())
        return;
    struct history *history = history_at(closed);
    history->until_cycles = cycles;
    if (keep && keep->unit != CONTRAIL_UNIT_NONE)
        set_amount(history, keep);
    CONTRAIL_STORE(closed, opened, RELEASE);
}

bool contrail_history_is_open(void)
{
    return CONTRAIL_LOAD(opened, RELAXED) != CONTRAIL_LOAD(closed, RELAXED);
}

/* The rings are full when a trigger fires, so this goes on until the drainer has made room. */
bool contrail_history_may_overwrite(void)
{
    return opened - CONTRAIL_LOAD(trimmed, ACQUIRE) == 1 &&
           CONTRAIL_LOAD(history_at(opened - 1)->may_overwrite, RELAXED);
}

static struct history *oldest_history(void)
{
    return trimmed == CONTRAIL_LOAD(opened, ACQUIRE) ? NULL : history_at(trimmed);
}

uint64_t contrail_history_held_after(void)
{
    const struct history *history = oldest_history();
    return history ? history->after_cycles : UINT64_MAX;
}

/* A run of records from the start of some. */
struct run {
    uint32_t size;
    uint32_t count;
    const struct contrail_record *last_switch;
};

static void measure_before(struct run *run, const void *records, uint32_t size,
                           uint64_t begin_cycles, uint64_t cycles)
{
    uint32_t switch_id = contrail_event_id(&contrail_event_thread_switch);
    run->last_switch = NULL;
    for (run->size = run->count = 0; run->size < size; run->count++) {
        const struct contrail_record *record = (const void *)((const uint8_t *)records + run->size);
        if (!contrail_record_is_within(record, size - run->size) ||
            contrail_record_cycles(begin_cycles, record->cycles) >= cycles)
            return;
        if (record->id == switch_id)
            run->last_switch = record;
        run->size += CONTRAIL_ALIGN(record->size);
    }
}

static uint32_t count_before(const struct contrail_pending *pending, uint64_t cycles)
{
    struct run run;
    measure_before(&run, pending->first, pending->size, pending->packet->begin_cycles, cycles);
    return run.count;
}

static uint64_t count_in_ring(struct contrail_ring *ring, uint64_t from, uint64_t until)
{
    uint64_t count = 0;
    struct contrail_pending pending;
    contrail_ring_pin(ring);
    for (uint32_t number = ring->reader.consumed;
         contrail_ring_look(ring, number, &pending) && pending.packet->begin_cycles < until;
         number++) {
        const struct contrail_packet *packet = pending.packet;
        if (pending.is_closed && packet->end_cycles < from)
            continue;
        if (pending.is_closed && packet->begin_cycles >= from && packet->end_cycles < until &&
            number != ring->reader.consumed)
            count += packet->event_count;
        else
            count += count_before(&pending, until) - count_before(&pending, from);
    }
    contrail_ring_unpin(ring);
    return count;
}

/* Of all rings' records in [from, until). */
static uint64_t count_between(uint64_t from, uint64_t until)
{
    uint64_t count = 0;
    for (uint32_t i = CONTRAIL_LOAD(contrail_recorder.rings_in_use, ACQUIRE); i-- > 0;)
        count += count_in_ring(&contrail_rings[i], from, until);
    return count;
}

/* The latest time from which on there is as much as the history keeps. */
static uint64_t find_start(const struct history *history)
{
    uint64_t early = history->after_cycles + 1;
    uint64_t late = history->until_cycles;
    if (!history->keeps_events)
        return early < late && history->keep < late - early ? late - history->keep : early;
    while (early < late) {
        uint64_t middle = late - (late - early) / 2;
        if (count_between(middle, history->until_cycles) >= history->keep)
            early = middle;
        else
            late = middle - 1;
    }
    return early;
}

static void follow_thread(struct contrail_ring *ring, const struct contrail_packet *packet,
                          const struct run *skipped)
{
    uint32_t *thread = &threads_after_skip[ring - contrail_rings];
    if (skipped->last_switch)
        *thread = ((const uint32_t *)(skipped->last_switch + 1))[1] + 1;
    else if (ring->reader.taken == 0)
        *thread = packet->thread + 1;
}

/*
 * What was overwritten is no loss either, unless that went on past the trigger. Returns the time
 * from which on the ring is whole, or 0 if it has skipped nothing.
 */
static uint64_t skip_before(struct contrail_ring *ring, uint64_t cycles, uint64_t until_cycles)
{
    struct contrail_reader *reader = &ring->reader;
    uint64_t whole_cycles = 0;
    struct contrail_pending pending;
    contrail_ring_pin(ring);
    while (contrail_ring_find_pending(ring, &pending) &&
           pending.packet->begin_cycles <= until_cycles) {
        const struct contrail_packet *packet = pending.packet;
        struct run run;
        measure_before(&run, pending.first, pending.size, packet->begin_cycles, cycles);
        follow_thread(ring, packet, &run);
        uint64_t gone =
            packet->events_before + reader->taken - reader->delivered - reader->overwritten;
        if (gone + run.count > reader->skipped)
            whole_cycles = run.count > 0 ? cycles : packet->begin_cycles;
        reader->offset += run.size;
        reader->taken += run.count;
        reader->skipped = gone + run.count;
        if (run.size < pending.size)
            break;
    }
    contrail_ring_unpin(ring);
    return whole_cycles;
}

static void trim(const struct history *history)
{
    uint64_t start = find_start(history);
    uint64_t whole_cycles = 0;
    for (uint32_t i = CONTRAIL_LOAD(contrail_recorder.rings_in_use, ACQUIRE); i-- > 0;) {
        uint64_t cycles = skip_before(&contrail_rings[i], start, history->until_cycles);
        whole_cycles = cycles > whole_cycles ? cycles : whole_cycles;
    }
    if (whole_cycles == 0)
        return;
    contrail_note_change(CONTRAIL_CHANGE_NOT_KEPT, 0, true, history->after_cycles);
    contrail_note_change(CONTRAIL_CHANGE_NOT_KEPT, 0, false, whole_cycles);
}

static void settle(void)
{
    contrail_port_key key = contrail_mask();
    contrail_recording_settle();
    contrail_unmask(key);
}

static bool has_records_until(uint64_t cycles)
{
    bool has_some = false;
    for (uint32_t i = CONTRAIL_LOAD(contrail_recorder.rings_in_use, ACQUIRE); i-- > 0;) {
        struct contrail_pending pending;
        contrail_ring_pin(&contrail_rings[i]);
        has_some |=
            contrail_ring_find_pending(&contrail_rings[i], &pending) &&
            contrail_record_cycles(pending.packet->begin_cycles, pending.first->cycles) <= cycles;
        contrail_ring_unpin(&contrail_rings[i]);
    }
    return has_some;
}

/* Returns false if the drainer has come up to a history that is still open. */
static bool trim_what_is_reached(void)
{
    for (struct history *history; (history = oldest_history());) {
        if (!history->is_reached && has_records_until(history->after_cycles))
            break;
        history->is_reached = true;
        if (CONTRAIL_LOAD(closed, ACQUIRE) == trimmed) {
            CONTRAIL_STORE(history->may_overwrite, 1, RELAXED);
            settle();
            return false;
        }
        trim(history);
        CONTRAIL_STORE(trimmed, trimmed + 1, RELEASE);
        settle();
    }
    return true;
}

bool contrail_history_take(struct contrail_chunk *chunk, uint64_t flush_cycles)
{
    if (!trim_what_is_reached() ||
        !contrail_chunk_take_oldest(chunk, oldest_history() ? UINT64_MAX : flush_cycles))
        return false;
    const struct history *history = oldest_history();
    if (history) {
        struct run run;
        measure_before(&run, chunk->records, chunk->size, chunk->header.begin_cycles,
                       history->after_cycles + 1);
        contrail_chunk_shorten(chunk, run.size);
    }
    if (chunk->size == 0) {
        contrail_chunk_release(chunk);
        return false;
    }
    uint32_t *thread = &threads_after_skip[chunk->header.ring];
    if (chunk->header.thread == CONTRAIL_NO_THREAD)
        chunk->header.thread = *thread - 1;
    *thread = 0;
    return true;
}
