#include "import/recorder/order/boot.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/merge.h"
#include "import/recorder/translate/interpreter.h"

#include <inttypes.h>

enum {
    /* A writer that is preempted between its time stamp and its commit arrives late. */
    PATIENCE_PER_S = 10,
    /* A ring that has records sends them within this. */
    GAP_PATIENCE_PER_S = 4,
    PATIENCE_BYTES = 4 * 1024 * 1024,
    /* Past this, packets stop waiting for descriptions and for one another. */
    HELD_LIMIT = 128 * 1024 * 1024,
    FLUSH_BYTES = 128 * 1024,
    FLUSH_BYTES_PER_RING = 16 * 1024,
    FIRST_FLUSH_BYTES = 8 * 1024 * 1024,
    STALL_BYTES = 1024 * 1024,
};

enum held_kind {
    HELD_RECORDS,
    /* These have only a ring and a time. Between them, packets of the ring may be missing. */
    HELD_GAP_BEGIN,
    HELD_GAP_END,
};

struct held_packet {
    enum held_kind kind;
    uint64_t
        due_cycles; /* Until this horizon, the next packet may yet show that there is no gap. */
    struct contrail_packet header;
    uint64_t lost; /* Since the ring's packet before. */
    bool has_begun;
    size_t size;
    struct record_run run;
    uint8_t records[];
};

struct packet_ring {
    GQueue packets;
    bool has_packets;
    bool has_begun; /* To be translated. */
    bool is_in_gap; /* After what it holds. */
    uint64_t last_begin_cycles;
    uint64_t events_lost; /* The target's totals, after the last packet. */
    uint64_t events_sent;
    uint64_t new_loss;
};

struct boot_import {
    struct import_context *context;
    const char *name;
    struct boot_facts facts;
    bool has_identity;
    bool is_announced;
    bool has_late_date;
    GPtrArray *descriptions;
    GArray *names; /* Until there is an interpreter. */
    struct journal journal;
    int64_t told_unix_offset_ns;
    struct interpreter *interpreter;

    GArray *rings;
    struct merge merge; /* Of the rings, by the cycles of what they hold first. */
    struct contrail_clock last_clock;
    struct contrail_clock mark_clock;
    uint64_t mark_cycles; /* Or the beginning of the first packet, if that is later. */
    bool has_ended;
    bool has_early_miss; /* Before it could be known when that was, or what rings there are. */
    uint64_t horizon_cycles;
    uint32_t heard_ring_count;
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
        .facts = {.id = id, .is_big_endian = big_endian, .marks_end = true},
        .forecast = forecast,
        .descriptions = g_ptr_array_new_with_free_func(unref_description),
        .names = g_array_new(false, false, sizeof(struct contrail_name)),
        .rings = g_array_new(false, true, sizeof(struct packet_ring)),
    };
    merge_resize(&boot->merge, 1);
    journal_init(&boot->journal);
    return boot;
}

static struct packet_ring *ring_at(const struct boot_import *boot, size_t index)
{
    return &g_array_index(boot->rings, struct packet_ring, index);
}

void boot_import_destroy(struct boot_import *boot)
{
    g_clear_pointer(&boot->interpreter, interpreter_destroy);
    for (guint i = 0; i < boot->rings->len; i++)
        g_queue_clear_full(&ring_at(boot, i)->packets, g_free);
    g_array_unref(boot->rings);
    merge_deinit(&boot->merge);
    journal_deinit(&boot->journal);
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
    boot->facts.identity = *identity;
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

struct journal *boot_journal(struct boot_import *boot)
{
    return &boot->journal;
}

void boot_add_date(struct boot_import *boot, int64_t unix_offset_ns)
{
    boot->told_unix_offset_ns = unix_offset_ns;
}

void boot_end_announcements(struct boot_import *boot)
{
    /* Without the identity, which goes first, we have heard only part of them. */
    boot->is_announced |= boot->has_identity;
}

/* ---- Translating ---- */

static inline void enter_in_merge(struct boot_import *boot, size_t index)
{
    const GList *head = ring_at(boot, index)->packets.head;
    const struct held_packet *packet = head ? head->data : NULL;
    uint64_t cycles = packet ? packet->header.begin_cycles : 0;
    if (packet && packet->kind == HELD_RECORDS)
        cycles = contrail_record_cycles(
            cycles, wire_read_record(packet->run.at, boot->facts.is_big_endian).cycles);
    merge_set(&boot->merge, index, packet ? (int64_t)MIN(cycles, MERGE_NEVER - 1) : MERGE_NEVER);
}

static void drop_first_packet(struct boot_import *boot, struct packet_ring *ring)
{
    g_autofree struct held_packet *packet = g_queue_pop_head(&ring->packets);
    boot->held_bytes -= packet->size;
    boot->unflushed_bytes += packet->size;
}

static void begin_packet(struct boot_import *boot, struct packet_ring *ring,
                         struct held_packet *packet)
{
    interpreter_begin_packet(boot->interpreter, &packet->run, &packet->header, packet->lost);
    boot->begun_ring_count += !ring->has_begun;
    packet->has_begun = ring->has_begun = true;
}

/* Returns false if it must wait. */
static bool translate_gap(struct boot_import *boot, const struct held_packet *gap, bool may_wait)
{
    if (may_wait && boot->horizon_cycles < gap->due_cycles)
        return false;
    if (gap->kind == HELD_GAP_BEGIN)
        interpreter_begin_gap(boot->interpreter, &gap->header);
    else
        interpreter_end_gap(boot->interpreter, &gap->header, gap->lost);
    return true;
}

/* Translates the earliest ring until another is earlier. Returns false if it must wait. */
static bool translate_earliest(struct boot_import *boot, uint64_t until_cycles, bool may_wait)
{
    size_t index = merge_first(&boot->merge);
    struct packet_ring *ring = ring_at(boot, index);
    struct held_packet *packet = ring->packets.head->data;
    uint64_t other_cycles = (uint64_t)merge_second_time(&boot->merge);
    if (other_cycles < MERGE_NEVER - 1)
        until_cycles = MIN(until_cycles, other_cycles);
    bool has_gone_on = true;
    if (G_UNLIKELY(index >= boot->facts.identity.ring_count)) {
        boot->interpreter->unreadable_count += packet->run.count;
        packet->run.count = 0;
    } else if (G_UNLIKELY(packet->kind != HELD_RECORDS)) {
        if (!translate_gap(boot, packet, may_wait))
            return false;
    } else {
        if (G_UNLIKELY(!packet->has_begun))
            begin_packet(boot, ring, packet);
        has_gone_on = interpreter_run(boot->interpreter, &packet->run, until_cycles, may_wait);
    }
    if (packet->run.count == 0)
        drop_first_packet(boot, ring);
    enter_in_merge(boot, index);
    return has_gone_on;
}

static void create_interpreter(struct boot_import *boot)
{
    if (boot->facts.clock.unix_offset_ns == 0)
        boot->facts.clock.unix_offset_ns = boot->told_unix_offset_ns;
    boot->interpreter =
        interpreter_create(boot->context, &boot->facts, boot->descriptions, &boot->journal);
    for (guint i = 0; i < boot->names->len; i++)
        interpreter_add_name(boot->interpreter,
                             &g_array_index(boot->names, struct contrail_name, i));
}

static uint64_t safe_cycles(const struct boot_import *boot)
{
    if (boot->facts.identity.ring_count == 1)
        return UINT64_MAX;
    uint64_t patience =
        boot->held_bytes > PATIENCE_BYTES ? 0 : boot->facts.clock.frequency_hz / PATIENCE_PER_S;
    return boot->horizon_cycles - MIN(boot->horizon_cycles, patience);
}

static size_t flush_bytes(const struct boot_import *boot)
{
    /* Readers must know from the start of a CPU whose ring has wrapped, and so begins late. */
    if (!boot->has_flushed && boot->begun_ring_count < boot->facts.identity.ring_count &&
        !(boot->facts.identity.flags & CONTRAIL_RINGS_ARE_THREADS))
        return FIRST_FLUSH_BYTES;
    /* A flush ends a packet on every ring, so many rings need fewer. */
    return CLAMP((size_t)boot->rings->len * FLUSH_BYTES_PER_RING, FLUSH_BYTES, PATIENCE_BYTES);
}

/* Goes on until a packet is finished, which may change what is safe. Returns false to wait. */
static bool translate_until(struct boot_import *boot, uint64_t until_cycles, bool may_wait)
{
    for (size_t held_bytes = boot->held_bytes; boot->held_bytes == held_bytes;) {
        if ((uint64_t)merge_first_time(&boot->merge) > until_cycles)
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
    while (boot->has_identity && merge_first_time(&boot->merge) != MERGE_NEVER) {
        bool must_go_on = is_last || boot->held_bytes > HELD_LIMIT;
        if (must_go_on)
            journal_give_up(&boot->journal);
        if ((!boot->is_announced && !must_go_on) || boot->journal.is_in_doubt ||
            !translate_until(boot, must_go_on ? UINT64_MAX : safe_cycles(boot), !must_go_on))
            return;
        if (boot->context->sink->wants_marks && boot->unflushed_bytes >= flush_bytes(boot))
            boot_flush(boot);
    }
}

static bool waits_for_losses(const struct boot_import *boot)
{
    return boot->context->options->waits_for_losses && !source_is_live(boot->context->source);
}

/* Whether a loss may lie between the ring's last event and its next. */
static bool may_be_losing(const struct boot_import *boot, size_t index)
{
    const struct packet_ring *ring =
        index < boot->rings->len ? ring_at(boot, index) : &(struct packet_ring){0};
    bool waits = waits_for_losses(boot);
    const struct held_packet *next = ring->packets.head ? ring->packets.head->data : NULL;
    if (next)
        return next->kind == HELD_GAP_BEGIN ||
               (!next->has_begun && next->lost > 0 && (ring->has_begun || waits));
    return waits && (ring->new_loss > 0 ||
                     forecast_expects_loss(boot->forecast, index, ring->last_begin_cycles));
}

static const struct contrail_clock *clock_of_mark(const struct boot_import *boot)
{
    return boot->mark_clock.frequency_hz ? &boot->mark_clock : &boot->facts.clock;
}

static uint64_t mark_time(const struct boot_import *boot)
{
    return interpreter_time(boot->interpreter, clock_of_mark(boot), boot->mark_cycles);
}

/* A loss is written with the event after it, but readers must meet it where it begins. */
static uint64_t earliest_loss_time(const struct boot_import *boot)
{
    bool may_break = waits_for_losses(boot) && forecast_expects_break(boot->forecast);
    uint64_t time =
        may_break ? interpreter_vouched_time(boot->interpreter, mark_time(boot)) : UINT64_MAX;
    for (size_t i = 0; i < boot->facts.identity.ring_count; i++) {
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

uint64_t boot_held_count(const struct boot_import *boot)
{
    uint64_t count = 0;
    for (guint i = 0; i < boot->rings->len; i++) {
        for (const GList *link = ring_at(boot, i)->packets.head; link; link = link->next)
            count += ((const struct held_packet *)link->data)->run.count;
    }
    return count;
}

static void advance_horizon(struct boot_import *boot, uint64_t cycles)
{
    boot->horizon_cycles = MAX(boot->horizon_cycles, cycles);
    translate(boot, false);
}

static void vouch(struct boot_import *boot, uint64_t cycles)
{
    if (cycles > boot->mark_cycles && cycles <= INT64_MAX) {
        boot->mark_cycles = cycles;
        boot->mark_clock = boot->last_clock;
    }
}

void boot_add_mark(struct boot_import *boot, uint64_t cycles)
{
    if (!boot->has_ended) /* A drain may go on when nothing is recorded any more. */
        vouch(boot, cycles);
    advance_horizon(boot, cycles);
}

/* The target may resume and dump again, and those packets must wait for one another too. */
void boot_add_end(struct boot_import *boot, uint64_t cycles)
{
    if (!boot->has_ended)
        vouch(boot, cycles);
    boot->has_ended = true;
    uint64_t horizon_cycles = boot->horizon_cycles;
    advance_horizon(boot, UINT64_MAX);
    boot->horizon_cycles = horizon_cycles;
}

void boot_expect_no_end(struct boot_import *boot)
{
    boot->facts.marks_end = false;
}

/* ---- Gaps ---- */

static struct packet_ring *add_ring(struct boot_import *boot, size_t index)
{
    if (index >= boot->rings->len) {
        g_array_set_size(boot->rings, (guint)index + 1);
        merge_resize(&boot->merge, index + 1);
    }
    return ring_at(boot, index);
}

static void enqueue(struct boot_import *boot, struct held_packet *held)
{
    GQueue *packets = &ring_at(boot, held->header.ring)->packets;
    boot->held_bytes += held->size;
    g_queue_push_tail(packets, held);
    if (packets->length == 1)
        enter_in_merge(boot, held->header.ring);
}

static void enqueue_gap(struct boot_import *boot, struct held_packet gap)
{
    gap.size = sizeof gap;
    ring_at(boot, gap.header.ring)->is_in_gap = gap.kind == HELD_GAP_BEGIN;
    enqueue(boot, heap_copy(&gap, sizeof gap));
}

/* What is missing may have told of a loss, so it may reach back as far as the last mark. */
void boot_miss_packet_of(struct boot_import *boot, uint32_t ring)
{
    const struct contrail_clock *clock = clock_of_mark(boot);
    if (clock->frequency_hz == 0)
        boot->has_early_miss = true;
    else if (ring < boot->facts.identity.ring_count && !add_ring(boot, ring)->is_in_gap)
        enqueue_gap(
            boot,
            (struct held_packet){
                .kind = HELD_GAP_BEGIN,
                .due_cycles = boot->horizon_cycles + clock->frequency_hz / GAP_PATIENCE_PER_S,
                .header = {.clock = *clock, .ring = ring, .begin_cycles = boot->mark_cycles}});
}

static void miss_packet_of_any(struct boot_import *boot)
{
    const struct contrail_identity *identity = &boot->facts.identity;
    boot->has_early_miss = !boot->has_identity;
    /* One more ring stands for all the threads that have not been heard from. */
    uint32_t count = identity->flags & CONTRAIL_RINGS_ARE_THREADS
                         ? MIN(identity->ring_count, boot->heard_ring_count + 1)
                         : identity->ring_count;
    for (uint32_t ring = 0; ring < count; ring++)
        boot_miss_packet_of(boot, ring);
}

void boot_miss_packet(struct boot_import *boot)
{
    boot->has_ended = false;
    journal_doubt(&boot->journal);
    miss_packet_of_any(boot);
}

/* The ring's next packet has come, and its count shows whether the ring was the one. */
static void end_gap(struct boot_import *boot, struct packet_ring *ring,
                    const struct contrail_packet *header, bool has_missed)
{
    if (!has_missed && ring->packets.length > 0) {
        g_autofree struct held_packet *gap = g_queue_pop_tail(&ring->packets);
        boot->held_bytes -= gap->size;
        ring->is_in_gap = false;
        enter_in_merge(boot, header->ring);
        return;
    }
    enqueue_gap(boot, (struct held_packet){
                          .kind = HELD_GAP_END, .header = *header, .lost = ring->new_loss});
    ring->new_loss = 0;
}

/* ---- Taking packets in ---- */

bool boot_is_contradicted_by(const struct boot_import *boot, const struct wire_packet *packet)
{
    const struct contrail_packet *header = &packet->header;
    if (header->ring >= boot->rings->len || header->event_count == 0)
        return false;
    const struct packet_ring *ring = ring_at(boot, header->ring);
    return header->begin_cycles < ring->last_begin_cycles &&
           header->events_before != ring->events_sent;
}

/* Returns how many of the packet's records have come before: a dump may repeat a stream's last. */
static uint64_t count_losses(struct boot_import *boot, struct packet_ring *ring,
                             const struct wire_packet *packet)
{
    const struct contrail_packet *header = &packet->header;
    uint64_t on_target = header->events_lost - MIN(header->events_lost, ring->events_lost);
    uint64_t missed = header->events_before - MIN(header->events_before, ring->events_sent);
    uint64_t repeated = ring->events_sent - MIN(ring->events_sent, header->events_before);
    boot->lost_on_target += on_target;
    if (packet->is_of_history && !ring->is_in_gap)
        boot->lost_on_target += missed;
    else
        *(ring->has_packets ? &boot->lost_on_link : &boot->missed_at_start) += missed;
    ring->new_loss += on_target + missed;
    ring->events_lost += on_target;
    ring->events_sent = MAX(ring->events_sent, header->events_before + header->event_count);
    ring->has_packets = true;
    return repeated;
}

static void note_clock(struct boot_import *boot, const struct wire_packet *packet)
{
    const struct contrail_clock *clock = &packet->header.clock;
    boot->last_clock = *clock;
    if (boot->facts.clock.frequency_hz == 0) {
        boot->facts.clock = *clock;
        boot->facts.first_packet_crc =
            contrail_crc((uint32_t)packet->header.begin_cycles, packet->records, packet->size);
        if (packet->header.event_count > 0)
            vouch(boot, packet->header.begin_cycles);
    }
    if (boot->facts.clock.unix_offset_ns != 0 || clock->unix_offset_ns == 0)
        return;
    boot->facts.clock.unix_offset_ns = clock->unix_offset_ns;
    boot->has_late_date = boot->interpreter != NULL;
}

static void hold(struct boot_import *boot, struct packet_ring *ring,
                 const struct wire_packet *packet, uint64_t repeated)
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
    if (repeated > 0) /* A switch among those may have made it wrong. */
        held->header.thread = CONTRAIL_NO_THREAD;
    for (struct record_run *run = &held->run; repeated > 0; repeated--, run->count--) {
        size_t step = CONTRAIL_ALIGN(wire_read_record(run->at, boot->facts.is_big_endian).size);
        run->at += MIN(step, (size_t)(run->end - run->at));
    }

    ring->new_loss = 0;
    ring->last_begin_cycles = packet->header.begin_cycles;
    enqueue(boot, held);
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
    note_clock(boot, packet);
    if (boot->has_early_miss)
        miss_packet_of_any(boot);
    boot->heard_ring_count = MAX(boot->heard_ring_count, header->ring + 1);
    struct packet_ring *ring = add_ring(boot, header->ring);
    bool has_missed =
        header->events_before > ring->events_sent || header->events_lost > ring->events_lost;
    uint64_t repeated = count_losses(boot, ring, packet);
    if (ring->is_in_gap && repeated <= header->event_count)
        end_gap(boot, ring, header, has_missed);
    if (repeated < header->event_count) {
        boot->has_ended = false;
        hold(boot, ring, packet, repeated);
        advance_horizon(boot, header->begin_cycles);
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
    bool is_process = boot->facts.identity.flags & CONTRAIL_RINGS_ARE_THREADS;
    unsigned count = is_process ? boot->facts.identity.process : boot->facts.identity.ring_count;
    report_add(boot->context->report, REPORT_SUMMARY,
               "%s: Contrail %s, %u-bit %s-endian, %s%u%s, %" PRIu64 " records", boot->name, kind,
               boot->facts.identity.pointer_size * 8, boot->facts.is_big_endian ? "big" : "little",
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
                   boot->name, boot->facts.clock.unix_offset_ns);
}

static void report_cut(const struct boot_import *boot, uint64_t time)
{
    if (boot->interpreter->cycles_per_s)
        time = cycles_to_ns(time, boot->interpreter->cycles_per_s);
    time += (uint64_t)MAX(boot->has_late_date ? 0 : boot->facts.clock.unix_offset_ns, 0);
    report_add(boot->context->report,
               boot->context->options->has_chosen_end ? REPORT_WARNING : REPORT_DAMAGE,
               "%s: the recording is cut short: the target's end mark is missing; --end %" PRIu64
               ".%09" PRIu64 " takes what is whole",
               boot->name, time / NS_PER_S, time % NS_PER_S);
}

void boot_finish(struct boot_import *boot, const char *kind, enum ending ending)
{
    if (!boot->has_identity) {
        if (boot->heard_ring_count > 0)
            report_add(boot->context->report, REPORT_DAMAGE,
                       "%s: packets are left out, because the target's description of itself is "
                       "missing: a stream repeats it within seconds, so capture for longer",
                       boot->name);
        return;
    }
    enum end_reason reason = boot->has_ended            ? END_FINISHED
                             : ending == ENDING_STOPPED ? END_INTERRUPTED
                                                        : END_CUT;
    boot->context->lacks_end_mark |= reason == END_INTERRUPTED;
    bool is_cut = reason == END_CUT && boot->facts.marks_end;
    if (boot->facts.clock.frequency_hz == 0) { /* With no packet, a mark's cycles mean nothing. */
        boot->facts.clock.frequency_hz = 1;
        boot->mark_cycles = 0;
    }
    /* A process has one end, so the threads that may lack their last packets get gaps. */
    if (boot->has_early_miss || (is_cut && boot->facts.identity.flags & CONTRAIL_RINGS_ARE_THREADS))
        miss_packet_of_any(boot);
    translate(boot, true);
    if (!boot->interpreter)
        create_interpreter(boot);
    for (guint i = 0; i < MIN(boot->rings->len, boot->facts.identity.ring_count); i++)
        interpreter_add_last_loss(boot->interpreter, i, ring_at(boot, i)->new_loss);
    journal_give_up(&boot->journal);
    interpreter_add_last_changes(boot->interpreter, clock_of_mark(boot), boot->mark_cycles);
    report(boot, kind);
    if (is_cut)
        report_cut(boot, interpreter_vouched_time(boot->interpreter, mark_time(boot)));
    interpreter_finish(boot->interpreter, reason, mark_time(boot));
    g_clear_pointer(&boot->interpreter, interpreter_destroy);
}
