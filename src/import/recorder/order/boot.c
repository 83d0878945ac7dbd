#include "import/recorder/order/boot.h"

#include "base/error.h"
#include "import/recorder/translate/interpreter.h"

#include <inttypes.h>

enum {
    /* A writer that is preempted between its time stamp and its commit arrives late. */
    PATIENCE_PER_S = 10,
    PATIENCE_BYTES = 4 * 1024 * 1024,
    /* Past this, packets stop waiting for descriptions and for one another. */
    HELD_LIMIT = 128 * 1024 * 1024,
    FLUSH_BYTES = 128 * 1024,
    FLUSH_BYTES_PER_RING = 16 * 1024,
    FIRST_FLUSH_BYTES = 8 * 1024 * 1024,
    STALL_BYTES = 1024 * 1024,
};

struct held_packet {
    struct contrail_packet header;
    uint64_t lost; /* Since the ring's packet before. */
    bool has_begun;
    size_t size;
    struct record_run run;
    uint8_t records[];
};

struct ring {
    GQueue packets;
    bool has_packets;
    bool has_begun; /* To be translated. */
    uint64_t last_begin_cycles;
    uint64_t events_lost; /* The target's totals, after the last packet. */
    uint64_t events_sent;
    uint64_t new_loss;
};

struct waiting_ring {
    uint64_t cycles; /* Of the first record that it holds. */
    size_t index;
};

struct boot_import {
    struct import_context *context;
    const char *name;
    uint32_t id;
    bool is_big_endian;
    bool has_identity;
    bool is_announced;
    struct contrail_identity identity;
    struct contrail_clock clock; /* The first, with the first date that came in time. */
    bool has_late_date;
    GPtrArray *descriptions;
    GArray *names; /* Until there is a interpreter. */
    struct interpreter *interpreter;

    GArray *rings;
    GArray *waiting; /* The rings that hold packets, as a heap by time. */
    uint64_t horizon_cycles;
    size_t begun_ring_count;
    size_t held_bytes;
    size_t unflushed_bytes;
    bool has_flushed;
    struct forecast *forecast;
    uint64_t loss_time;   /* The earliest that one could begin, as of the last flush. */
    size_t stalled_bytes; /* Flushed since that last moved. */

    uint64_t lost_on_target;
    uint64_t lost_on_link;
    uint64_t missed_at_start;
};

static void unref_description(void *bytes)
{
    if (bytes)
        g_bytes_unref(bytes);
}

struct boot_import *boot_import_create(struct import_context *context, const char *name,
                                       uint32_t id, bool big_endian, struct forecast *forecast)
{
    struct boot_import *boot = g_new(struct boot_import, 1);
    *boot = (struct boot_import){
        .context = context,
        .name = name,
        .id = id,
        .forecast = forecast,
        .is_big_endian = big_endian,
        .descriptions = g_ptr_array_new_with_free_func(unref_description),
        .names = g_array_new(false, false, sizeof(struct contrail_name)),
        .rings = g_array_new(false, true, sizeof(struct ring)),
        .waiting = g_array_new(false, false, sizeof(struct waiting_ring)),
    };
    return boot;
}

static struct ring *ring_at(const struct boot_import *boot, size_t index)
{
    return &g_array_index(boot->rings, struct ring, index);
}

void boot_import_destroy(struct boot_import *boot)
{
    g_clear_pointer(&boot->interpreter, interpreter_destroy);
    for (guint i = 0; i < boot->rings->len; i++)
        g_queue_clear_full(&ring_at(boot, i)->packets, g_free);
    g_array_unref(boot->rings);
    g_array_unref(boot->waiting);
    g_array_unref(boot->names);
    g_ptr_array_unref(boot->descriptions);
    g_free(boot);
}

bool boot_add_identity(struct boot_import *boot, const struct contrail_identity *identity,
                       GError **error)
{
    if (boot->has_identity)
        return true;
    if (identity->ring_count == 0 || identity->ring_count > RING_LIMIT ||
        (identity->pointer_size != 4 && identity->pointer_size != 8) ||
        identity->build_id_size > sizeof identity->build_id)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s: the target has %u rings and %u-byte pointers; expected 1 to %d "
                         "rings, and 4 or 8 bytes",
                         boot->name, identity->ring_count, identity->pointer_size, RING_LIMIT);
    boot->identity = *identity;
    boot->has_identity = true;
    return true;
}

void boot_add_description(struct boot_import *boot, uint16_t id, const uint8_t *bytes, size_t size)
{
    if (id >= boot->descriptions->len)
        g_ptr_array_set_size(boot->descriptions, id + 1);
    if (boot->descriptions->pdata[id])
        return;
    boot->descriptions->pdata[id] = g_bytes_new(bytes, size);
    if (boot->interpreter)
        interpreter_note_description(boot->interpreter, boot->descriptions->pdata[id]);
}

void boot_add_name(struct boot_import *boot, const struct contrail_name *name)
{
    if (boot->interpreter)
        interpreter_add_name(boot->interpreter, name);
    else
        g_array_append_vals(boot->names, name, 1);
}

void boot_end_announcements(struct boot_import *boot)
{
    /* Without the identity, which goes first, we have heard only part of them. */
    boot->is_announced |= boot->has_identity;
}

/* ---- The heap of rings ---- */

static inline struct waiting_ring *waiting_heap(const struct boot_import *boot)
{
    return (struct waiting_ring *)(void *)boot->waiting->data;
}

static void add_waiting(struct boot_import *boot, struct waiting_ring ring)
{
    size_t at = boot->waiting->len;
    g_array_append_val(boot->waiting, ring);
    struct waiting_ring *heap = waiting_heap(boot);
    for (; at > 0 && ring.cycles < heap[(at - 1) / 2].cycles; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = ring;
}

/* Of a place that has a child. */
static inline size_t earlier_child(const struct waiting_ring *heap, size_t size, size_t place)
{
    size_t child = 2 * place + 1;
    return child + (heap[MIN(child + 1, size - 1)].cycles < heap[child].cycles);
}

static inline void replace_first_waiting(struct boot_import *boot, struct waiting_ring ring)
{
    struct waiting_ring *heap = waiting_heap(boot);
    size_t size = boot->waiting->len;
    size_t at = 0;
    while (2 * at + 1 < size) {
        size_t child = earlier_child(heap, size, at);
        if (heap[child].cycles >= ring.cycles)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = ring;
}

static void remove_first_waiting(struct boot_import *boot)
{
    struct waiting_ring last = waiting_heap(boot)[boot->waiting->len - 1];
    g_array_set_size(boot->waiting, boot->waiting->len - 1);
    if (boot->waiting->len > 0)
        replace_first_waiting(boot, last);
}

/* ---- Translating ---- */

static inline uint64_t next_cycles(const struct boot_import *boot, const struct held_packet *packet)
{
    struct contrail_record record = wire_read_record(packet->run.at, boot->is_big_endian);
    return contrail_record_cycles(packet->header.begin_cycles, record.cycles);
}

static void drop_first_packet(struct boot_import *boot, struct ring *ring)
{
    g_autofree struct held_packet *packet = g_queue_pop_head(&ring->packets);
    boot->held_bytes -= packet->size;
    boot->unflushed_bytes += packet->size;
}

static void begin_packet(struct boot_import *boot, struct ring *ring, struct held_packet *packet)
{
    interpreter_begin_packet(boot->interpreter, &packet->run, &packet->header, packet->lost);
    boot->begun_ring_count += !ring->has_begun;
    packet->has_begun = ring->has_begun = true;
}

/* Translates the earliest ring until another is earlier. Returns false if it must wait. */
static bool translate_earliest(struct boot_import *boot, uint64_t until_cycles, bool may_wait)
{
    const struct waiting_ring *heap = waiting_heap(boot);
    size_t index = heap->index;
    struct ring *ring = ring_at(boot, index);
    struct held_packet *packet = ring->packets.head->data;
    if (boot->waiting->len > 1)
        until_cycles = MIN(until_cycles, heap[earlier_child(heap, boot->waiting->len, 0)].cycles);
    bool has_gone_on = true;
    if (packet->header.ring < boot->identity.ring_count) {
        if (G_UNLIKELY(!packet->has_begun))
            begin_packet(boot, ring, packet);
        has_gone_on = interpreter_run(boot->interpreter, &packet->run, until_cycles, may_wait);
    } else {
        boot->interpreter->unreadable_count += packet->run.count;
        packet->run.count = 0;
    }

    if (packet->run.count == 0)
        drop_first_packet(boot, ring);
    if (ring->packets.head)
        replace_first_waiting(
            boot, (struct waiting_ring){next_cycles(boot, ring->packets.head->data), index});
    else
        remove_first_waiting(boot);
    return has_gone_on;
}

static void create_interpreter(struct boot_import *boot)
{
    boot->interpreter = interpreter_create(boot->context, &boot->identity, boot->is_big_endian,
                                           &boot->clock, boot->descriptions, boot->id);
    for (guint i = 0; i < boot->names->len; i++)
        interpreter_add_name(boot->interpreter,
                             &g_array_index(boot->names, struct contrail_name, i));
}

static uint64_t safe_cycles(const struct boot_import *boot)
{
    if (boot->identity.ring_count == 1)
        return UINT64_MAX;
    uint64_t patience =
        boot->held_bytes > PATIENCE_BYTES ? 0 : boot->clock.frequency_hz / PATIENCE_PER_S;
    return boot->horizon_cycles - MIN(boot->horizon_cycles, patience);
}

static size_t flush_bytes(const struct boot_import *boot)
{
    /* Readers must know from the start of a CPU whose ring has wrapped, and so begins late. */
    if (!boot->has_flushed && boot->begun_ring_count < boot->identity.ring_count &&
        !(boot->identity.flags & CONTRAIL_RINGS_ARE_THREADS))
        return FIRST_FLUSH_BYTES;
    /* A flush ends a packet on every ring, so many rings need fewer. */
    return CLAMP((size_t)boot->rings->len * FLUSH_BYTES_PER_RING, FLUSH_BYTES, PATIENCE_BYTES);
}

/* Goes on until a packet is finished, which may change what is safe. Returns false to wait. */
static bool translate_until(struct boot_import *boot, uint64_t until_cycles, bool may_wait)
{
    for (size_t held_bytes = boot->held_bytes; boot->held_bytes == held_bytes;) {
        if (waiting_heap(boot)->cycles > until_cycles)
            return false;
        if (G_UNLIKELY(!boot->interpreter))
            create_interpreter(boot);
        if (!translate_earliest(boot, until_cycles, may_wait))
            return false;
    }
    return true;
}

static void translate(struct boot_import *boot, bool is_last)
{
    while (boot->has_identity && boot->waiting->len > 0) {
        bool must_go_on = is_last || boot->held_bytes > HELD_LIMIT;
        if ((!boot->is_announced && !must_go_on) ||
            !translate_until(boot, must_go_on ? UINT64_MAX : safe_cycles(boot), !must_go_on))
            return;
        if (boot->context->sink->wants_marks && boot->unflushed_bytes >= flush_bytes(boot))
            boot_flush(boot);
    }
}

/* Whether a loss may lie between the ring's last event and its next. */
static bool may_be_losing(const struct boot_import *boot, size_t index)
{
    const struct ring *ring = index < boot->rings->len ? ring_at(boot, index) : &(struct ring){0};
    bool waits = boot->context->options->waits_for_losses && !source_is_live(boot->context->source);
    const struct held_packet *next = ring->packets.head ? ring->packets.head->data : NULL;
    if (next)
        return !next->has_begun && next->lost > 0 && (ring->has_begun || waits);
    return waits && (ring->new_loss > 0 ||
                     forecast_expects_loss(boot->forecast, index, ring->last_begin_cycles));
}

/* A loss is written with the event after it, but readers must meet it where it begins. */
static uint64_t earliest_loss_time(const struct boot_import *boot)
{
    uint64_t time = UINT64_MAX;
    for (size_t i = 0; i < boot->identity.ring_count; i++) {
        if (may_be_losing(boot, i))
            time = MIN(time, boot->interpreter->rings[i].time);
    }
    return time;
}

void boot_flush(struct boot_import *boot)
{
    boot->stalled_bytes += boot->unflushed_bytes;
    boot->unflushed_bytes = 0;
    if (!boot->interpreter)
        return;
    boot->has_flushed = true;
    uint64_t limit = earliest_loss_time(boot);
    if (limit == UINT64_MAX || limit != boot->loss_time)
        boot->stalled_bytes = 0;
    else if (boot->stalled_bytes > STALL_BYTES && boot->context->options->waits_for_losses)
        forecast_read_file(boot->forecast);
    boot->loss_time = limit;
    interpreter_flush(boot->interpreter, limit);
}

void boot_add_mark(struct boot_import *boot, uint64_t cycles)
{
    boot->horizon_cycles = MAX(boot->horizon_cycles, cycles);
    translate(boot, false);
}

/* The target may resume and dump again, and those packets must wait for one another too. */
void boot_add_end(struct boot_import *boot)
{
    uint64_t horizon_cycles = boot->horizon_cycles;
    boot_add_mark(boot, UINT64_MAX);
    boot->horizon_cycles = horizon_cycles;
}

/* ---- Taking packets in ---- */

bool boot_is_contradicted_by(const struct boot_import *boot, const struct wire_packet *packet)
{
    const struct contrail_packet *header = &packet->header;
    if (header->ring >= boot->rings->len || header->event_count == 0)
        return false;
    const struct ring *ring = ring_at(boot, header->ring);
    return header->begin_cycles < ring->last_begin_cycles &&
           header->events_before != ring->events_sent;
}

/* Returns how many of the packet's records have come before: a dump may repeat a stream's last. */
static uint64_t count_losses(struct boot_import *boot, struct ring *ring,
                             const struct contrail_packet *header)
{
    uint64_t on_target = header->events_lost - MIN(header->events_lost, ring->events_lost);
    uint64_t missed = header->events_before - MIN(header->events_before, ring->events_sent);
    uint64_t repeated = ring->events_sent - MIN(ring->events_sent, header->events_before);
    boot->lost_on_target += on_target;
    *(ring->has_packets ? &boot->lost_on_link : &boot->missed_at_start) += missed;
    ring->new_loss += on_target + missed;
    ring->events_lost += on_target;
    ring->events_sent = MAX(ring->events_sent, header->events_before + header->event_count);
    ring->has_packets = true;
    return repeated;
}

static void note_clock(struct boot_import *boot, const struct contrail_clock *clock)
{
    if (boot->clock.frequency_hz == 0)
        boot->clock = *clock;
    if (boot->clock.unix_offset_ns != 0 || clock->unix_offset_ns == 0)
        return;
    boot->clock.unix_offset_ns = clock->unix_offset_ns;
    boot->has_late_date = boot->interpreter != NULL;
}

static void hold(struct boot_import *boot, struct ring *ring, const struct wire_packet *packet,
                 uint64_t repeated)
{
    size_t size = sizeof(struct held_packet) + packet->size + PACKET_BLOCK_SLACK;
    struct held_packet *held = g_malloc(size);
    *held = (struct held_packet){
        .header = packet->header,
        .lost = ring->new_loss,
        .size = size,
        .run = {.at = held->records,
                .end = held->records + packet->size,
                .count = packet->header.event_count,
                .ring = packet->header.ring,
                .begin_cycles = packet->header.begin_cycles},
    };
    memcpy(held->records, packet->records, packet->size);
    memset(held->records + packet->size, 0, PACKET_BLOCK_SLACK);
    for (struct record_run *run = &held->run; repeated > 0; repeated--, run->count--) {
        size_t step = CONTRAIL_ALIGN(wire_read_record(run->at, boot->is_big_endian).size);
        run->at += MIN(step, (size_t)(run->end - run->at));
    }

    ring->new_loss = 0;
    ring->last_begin_cycles = packet->header.begin_cycles;
    boot->held_bytes += size;
    g_queue_push_tail(&ring->packets, held);
    if (ring->packets.length == 1)
        add_waiting(boot, (struct waiting_ring){next_cycles(boot, held), packet->header.ring});
}

bool boot_add_packet(struct boot_import *boot, const struct wire_packet *packet)
{
    const struct contrail_packet *header = &packet->header;
    if (header->ring >= RING_LIMIT || header->clock.frequency_hz == 0 ||
        header->clock.frequency_hz > INT64_MAX || header->begin_cycles > INT64_MAX ||
        header->event_count > packet->size / sizeof(struct contrail_record))
        return false;
    /* Nothing can be read without the identity. The next packet that is held counts this one. */
    if (!boot->has_identity && boot->held_bytes > HELD_LIMIT)
        return true;
    if (header->ring >= boot->rings->len)
        g_array_set_size(boot->rings, header->ring + 1);
    struct ring *ring = ring_at(boot, header->ring);
    note_clock(boot, &header->clock);
    uint64_t repeated = count_losses(boot, ring, header);
    if (repeated < header->event_count) {
        hold(boot, ring, packet, repeated);
        boot_add_mark(boot, header->begin_cycles);
    }
    return true;
}

/* ---- The end ---- */

static void report_count(const struct boot_import *boot, enum report_level level, uint64_t count,
                         const char *what)
{
    if (count > 0)
        report_add(boot->context->report, level, "%s: %" PRIu64 " event%s %s", boot->name, count,
                   count == 1 ? "" : "s", what);
}

static void report(const struct boot_import *boot, const char *kind)
{
    const struct interpreter *interpreter = boot->interpreter;
    bool is_process = boot->identity.flags & CONTRAIL_RINGS_ARE_THREADS;
    unsigned count = is_process ? boot->identity.process : boot->identity.ring_count;
    report_add(boot->context->report, REPORT_SUMMARY,
               "%s: Contrail %s, %u-bit %s-endian, %s%u%s, %" PRIu64 " records", boot->name, kind,
               boot->identity.pointer_size * 8, boot->is_big_endian ? "big" : "little",
               is_process ? "process " : "", count,
               is_process   ? ""
               : count == 1 ? " CPU"
                            : " CPUs",
               interpreter->event_count);
    report_count(boot, REPORT_WARNING, boot->lost_on_target,
                 "lost on the target, for want of room in its buffers");
    report_count(boot, REPORT_WARNING, boot->missed_at_start,
                 "sent before the first intact packet of this capture");
    report_count(boot, REPORT_DAMAGE, boot->lost_on_link, "lost on the way from the target");
    report_count(boot, REPORT_DAMAGE, interpreter->unreadable_count,
                 "left out, having no description or not fitting it");
    report_count(boot, REPORT_WARNING, interpreter->out_of_order_count,
                 "moved later, because the target's time ran backwards: does it call "
                 "contrail_clock_poll() often enough?");
    if (interpreter_has_stuck_counter(interpreter))
        report_add(boot->context->report, REPORT_WARNING,
                   "%s: the target's counter never moves, so no time can be measured: is it "
                   "started, or does the board need its own CONTRAIL_READ_COUNTER()?",
                   boot->name);
    if (boot->has_late_date)
        report_add(boot->context->report, REPORT_WARNING,
                   "%s: times count from the boot, because the target learnt the date late: add "
                   "%" PRId64 " ns for Unix time",
                   boot->name, boot->clock.unix_offset_ns);
}

void boot_finish(struct boot_import *boot, const char *kind)
{
    if (!boot->has_identity) {
        if (boot->rings->len > 0)
            report_add(boot->context->report, REPORT_DAMAGE,
                       "%s: packets are left out, because the target's description of itself is "
                       "missing: a stream repeats it within seconds, so capture for longer",
                       boot->name);
        return;
    }
    translate(boot, true);
    if (boot->clock.frequency_hz == 0)
        boot->clock.frequency_hz = 1;
    if (!boot->interpreter)
        create_interpreter(boot);
    for (guint i = 0; i < MIN(boot->rings->len, boot->identity.ring_count); i++)
        interpreter_end_ring(boot->interpreter, i, ring_at(boot, i)->new_loss);
    interpreter_finish(boot->interpreter);
    report(boot, kind);
    g_clear_pointer(&boot->interpreter, interpreter_destroy);
}
