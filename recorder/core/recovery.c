/* Going on after a fault or a reset, either of which may have cut into a write. */
#include "core.h"

#if !CONTRAIL_RING_PER_THREAD

/* Closes the open packet after its last whole record. Returns the time of the ring's last. */
static uint64_t mend_ring(struct contrail_ring *ring)
{
    ring->limit = 0;
    ring->packet = NULL;
    ring->muted_thread = ring->is_watched = ring->reader.is_pinned = 0;
    if (ring->counts.opened == 0)
        return 0;
    struct contrail_packet *packet = contrail_ring_slot(ring, ring->counts.opened - 1);
    if (ring->counts.closed == ring->counts.opened)
        return packet->end_cycles;

    uint64_t cycles = packet->begin_cycles;
    uintptr_t at = (uintptr_t)(packet + 1);
    uintptr_t end = ring->cursor - (uintptr_t)packet <= contrail_recorder.anchor.packet_size
                        ? ring->cursor
                        : at;
    for (ring->counts.events = 0; at < end; ring->counts.events++) {
        const struct contrail_record *record = (const struct contrail_record *)at;
        if (record->size < sizeof *record || record->size > end - at)
            break;
        cycles = contrail_record_cycles(packet->begin_cycles, record->cycles);
        ring->ragged_end = at + record->size;
        at += CONTRAIL_ALIGN(record->size);
    }
    ring->cursor = at;
    ring->packet = packet;
    ring->events_before = packet->events_before;
    contrail_ring_close(ring, cycles);
    return cycles;
}

contrail_port_key contrail_begin_last_events(void);
void contrail_end_last_events(contrail_port_key key);

contrail_port_key contrail_begin_last_events(void)
{
    contrail_port_key key;
    struct contrail_ring *ring = &contrail_rings[contrail_port_enter(&key)];
    if (contrail_has_started()) {
        mend_ring(ring);
        contrail_end_recording();
        ring->is_reporting = true;
    }
    return key;
}

void contrail_end_last_events(contrail_port_key key)
{
    contrail_port_key inner;
    contrail_rings[contrail_port_enter(&inner)].is_reporting = false;
    contrail_port_leave(key);
}

#endif

#ifdef CONTRAIL_NOINIT

/* If sending it crashes the firmware, that must not happen at every boot. */
#define MAX_RECOVERIES 3

/* The gates were cleared. What the journal no longer tells of is taken to have been off. */
static void restore_gates(void)
{
    struct contrail_recorder *recorder = &contrail_recorder;
    uint32_t count = recorder->journal.count;
    uint32_t first = count > CONTRAIL_MAX_CHANGES ? count - CONTRAIL_MAX_CHANGES : 0;
    for (uint32_t id = 1; id <= recorder->linked.count; id++) {
        bool is_on = first == 0 || !recorder->has_switched_events;
        for (uint32_t number = first; number++ != count;) {
            const struct contrail_change *change =
                &recorder->changes[number % CONTRAIL_MAX_CHANGES].change;
            if (change->kind == CONTRAIL_CHANGE_EVENT && change->id == id)
                is_on = !change->is_off;
        }
        const struct contrail_event *event = contrail_event_by_id(id);
        *event->gate = is_on ? CONTRAIL_GATE(id, event->size) : 0;
    }
}

bool contrail_recover(const struct contrail_config *config)
{
    struct contrail_recorder *recorder = &contrail_recorder;
    if (contrail_has_started())
        return false;
    if (!contrail_anchor_fits(config) || recorder->recoveries++ >= MAX_RECOVERIES) {
        contrail_forget(config);
        return false;
    }
    /* These led into memory that has been cleared. */
    recorder->watcher = NULL;
    recorder->hooks = NULL;
    recorder->linked.next = NULL;
    if (recorder->history.block_count == 0)
        contrail_queue.sent = contrail_queue.closed = contrail_queue.opened;

    for (size_t i = 0; i < CONTRAIL_RING_COUNT; i++) {
        uint64_t cycles = mend_ring(&contrail_rings[i]);
        contrail_rings[i].is_reporting = false;
        if (!recorder->has_ended || (recorder->was_cut_off && cycles > recorder->end_cycles))
            recorder->end_cycles = cycles;
        recorder->was_cut_off |= !recorder->has_ended;
        recorder->has_ended = true;
    }
    if (recorder->pause_cause == CONTRAIL_CHANGE_NONE)
        recorder->pause_cause = CONTRAIL_CHANGE_PAUSED;
    contrail_boot_stage = CONTRAIL_HAS_RECOVERED;
    restore_gates();
    return true;
}

#endif
