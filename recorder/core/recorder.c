/* Starting. */
#include "core.h"

struct contrail_recorder contrail_recorder CONTRAIL_KEPT_OVER_RESET;
struct contrail_queue contrail_queue CONTRAIL_KEPT_OVER_RESET;

uint32_t contrail_core_crc(uint32_t crc, const void *data, size_t size)
{
    return contrail_crc(crc, data, size);
}

static bool is_valid(const struct contrail_config *config)
{
    uint32_t size = config->packet_size;
    uint32_t count = config->packet_count;
    return (config->memory || CONTRAIL_RING_PER_THREAD) && config->frequency_hz > 0 &&
           size % 8 == 0 && size >= CONTRAIL_MIN_PACKET_SIZE && size <= CONTRAIL_MAX_PACKET_SIZE &&
           count >= 2 && (count & (count - 1)) == 0 &&
           (config->build_id_size > 0 || !CONTRAIL_DESCRIPTIONS_IN_ELF);
}

static void fill_identity(struct contrail_identity *identity, const struct contrail_config *config)
{
    const struct contrail_event *events = CONTRAIL_EVENTS_BEGIN;
    identity->events_address = (uintptr_t)events;
    identity->event_count = (uint16_t)(CONTRAIL_EVENTS_END - events);
    for (uint32_t i = 0; !CONTRAIL_DESCRIPTIONS_IN_ELF && i < identity->event_count; i++)
        identity->description_crc =
            contrail_core_crc(identity->description_crc, events[i].description,
                              contrail_description_size(&events[i]));
    identity->process = config->process;
    identity->ring_count = CONTRAIL_RING_COUNT;
    identity->pointer_size = sizeof(void *);
    identity->counter_bits = CONTRAIL_COUNTER_BITS;
    identity->flags = CONTRAIL_HAS_JOURNAL | CONTRAIL_RING_PER_THREAD * CONTRAIL_RINGS_ARE_THREADS |
                      CONTRAIL_DESCRIPTIONS_IN_ELF * CONTRAIL_DESCRIBED_IN_ELF;
    identity->build_id_size = config->build_id_size < sizeof identity->build_id
                                  ? (uint8_t)config->build_id_size
                                  : sizeof identity->build_id;
    contrail_copy(identity->build_id, config->build_id, identity->build_id_size);
    for (size_t i = 0; config->system && i < sizeof identity->system && config->system[i]; i++)
        identity->system[i] = config->system[i];
}

static void fill_anchor(struct contrail_anchor *anchor, const struct contrail_config *config)
{
    anchor->magic = CONTRAIL_ANCHOR_MAGIC;
    anchor->version = CONTRAIL_WIRE_VERSION;
    anchor->ring_stride = sizeof(struct contrail_ring);
    anchor->own_address = (uintptr_t)&contrail_recorder.anchor;
    anchor->rings_address = (uintptr_t)contrail_rings;
    anchor->names_address = (uintptr_t)config->names;
    anchor->tables_address = (uintptr_t)&contrail_recorder.linked;
    fill_identity(&anchor->identity, config);
    anchor->packet_size = config->packet_size;
    anchor->packet_count = config->packet_count;
    anchor->name_count = config->name_count;
    anchor->crc = contrail_core_crc(0, anchor, offsetof(struct contrail_anchor, crc));
}

#ifdef CONTRAIL_NOINIT

enum contrail_boot_stage contrail_boot_stage;

static void clear(void *memory, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)memory)[i] = 0;
}

bool contrail_anchor_fits(const struct contrail_config *config)
{
    const struct contrail_anchor *found = &contrail_recorder.anchor;
    struct contrail_anchor wanted;
    clear(&wanted, sizeof wanted);
    fill_anchor(&wanted, config);
    return found->crc == wanted.crc &&
           found->crc == contrail_core_crc(0, found, offsetof(struct contrail_anchor, crc)) &&
           contrail_rings->packets == (uint8_t *)config->memory &&
           contrail_recorder.linked.events == CONTRAIL_EVENTS_BEGIN;
}

void contrail_forget(const struct contrail_config *config)
{
    clear(&contrail_recorder, sizeof contrail_recorder);
    clear(&contrail_queue, sizeof contrail_queue);
    clear(contrail_rings, sizeof contrail_rings);
    clear(config->names, config->name_count * sizeof *config->names);
}

#endif

bool contrail_start(const struct contrail_config *config)
{
    struct contrail_recorder *recorder = &contrail_recorder;
    if (contrail_has_started() || !is_valid(config) || !CONTRAIL_PORT_START())
        return false;
#ifdef CONTRAIL_NOINIT
    for (const struct contrail_event *event = CONTRAIL_EVENTS_BEGIN; event != CONTRAIL_EVENTS_END;
         event++)
        *event->gate = 0;
    contrail_forget(config);
    contrail_boot_stage = CONTRAIL_HAS_STARTED;
#endif
    fill_anchor(&recorder->anchor, config);
    recorder->journal.abilities.flags = config->abilities;
    recorder->journal.abilities.resolution_ns = config->resolution_ns;
    recorder->journal.slot_count = CONTRAIL_MAX_CHANGES;
    recorder->names = config->names;
    recorder->overwrites = config->mode == CONTRAIL_FLIGHT_RECORDER;
    /* Other firmware is another boot, even on a target that cannot tell its boots apart. */
    recorder->boot_id = config->boot_id ^ recorder->anchor.crc;
    recorder->clocks[0].clock.frequency_hz = config->frequency_hz;
    contrail_clock_poll();

#if !CONTRAIL_RING_PER_THREAD
    for (size_t i = 0; i < CONTRAIL_RING_COUNT; i++)
        contrail_rings[i].packets =
            (uint8_t *)config->memory + i * config->packet_count * config->packet_size;
    CONTRAIL_STORE(recorder->rings_in_use, CONTRAIL_RING_COUNT, SEQ_CST);
    contrail_port_key key;
    contrail_measure_cost(&contrail_rings[contrail_port_enter(&key)]);
    contrail_port_leave(key);
#endif
    if (!contrail_register(&recorder->linked, CONTRAIL_EVENTS_BEGIN,
                           (size_t)(CONTRAIL_EVENTS_END - CONTRAIL_EVENTS_BEGIN)))
        return false;
#ifdef CONTRAIL_PORT_COUNTER_HAS_STOPPED
    contrail_clock_poll(); /* Now it can record what it finds. */
#endif
#ifndef CONTRAIL_PORT_CALLS_ON_START
    if (contrail_on_start)
        contrail_on_start();
#endif
    return true;
}

void contrail_set_watcher(contrail_watcher *watcher)
{
    /* Pairs with is_wanted() in ring.c. */
    CONTRAIL_STORE(contrail_recorder.watcher, watcher, RELEASE);
    if (CONTRAIL_LOAD(contrail_recorder.journal.is_off[CONTRAIL_CHANGE_WATCHER], RELAXED))
        contrail_note_change(CONTRAIL_CHANGE_WATCHER, 0, false, contrail_clock_cycles());
}
