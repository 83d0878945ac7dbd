#include "read/stream.h"

#include "base/error.h"
#include "read/resync.h"

#include <inttypes.h>
#include <stdatomic.h>

/* Some tracers, old LTTng among them, stamp a packet's last events after its end. */
#define GRACE_S 1
#define STRETCH_BITS (8 * 1024 * 1024)

struct stream *stream_create(const struct stream_origin *origin, struct burst_store *store,
                             struct report *report)
{
    struct stream *stream = g_new0(struct stream, 1);
    stream->decoder = decoder_create();
    stream->head = HEAD_NONE;
    stream->time_ns = INT64_MIN;
    stream->cpu = CPU_UNKNOWN;
    stream->begin_ns = INT64_MAX;
    stream->end_ns = stream->last_event_ns = INT64_MIN;
    stream->origin = *origin;
    stream->report = report;
    stream->skip_before_ns = INT64_MIN;
    stream->store = store;
    return stream;
}

void stream_prepare(struct stream *stream, size_t burst_length)
{
    stream->burst_length = burst_length;
    /* The merge looks one past the last. */
    stream->events = g_new0(struct placed_event, burst_length + 1);
}

struct stream *stream_create_cursor(const struct stream *stream, struct burst_store *store,
                                    struct report *report)
{
    struct stream *cursor = stream_create(&stream->origin, store, report);
    cursor->origin.name = g_strdup(stream->origin.name);
    cursor->progress = stream->progress;
    cursor->supply = stream->supply;
    cursor->context = stream->context;
    cursor->was_stopped = stream->was_stopped;
    cursor->read_step = STREAM_MAX_READ_STEP;
    stream_prepare(cursor, STREAM_MAX_BURST_LENGTH);
    return cursor;
}

static void end_burst(struct stream *stream)
{
    if (stream->burst)
        burst_retire(stream->store, g_steal_pointer(&stream->burst));
    stream->at = stream->last = stream->events;
}

void stream_close(struct stream *stream)
{
    g_clear_pointer(&stream->events, g_free);
    end_burst(stream);
    stream->head = HEAD_NONE;
    g_clear_pointer(&stream->decoder, decoder_destroy);
    g_clear_pointer(&stream->lookahead, lookahead_destroy);
    g_clear_pointer(&stream->previous, packet_release);
    g_clear_pointer(&stream->part.data, stream_data_release);
}

void stream_destroy(struct stream *stream)
{
    stream_close(stream);
    g_free(stream->origin.name);
    g_free(stream);
}

static bool begin_at(struct decoder *decoder, const struct stream_part *part, size_t offset,
                     GError **error)
{
    return decoder_begin_packet(decoder, part->trace, part->data, offset, error);
}

static const struct type *find_magic(const struct trace_plan *trace)
{
    const struct field *header = trace->packet_header;
    const struct type *first = header && header->child_count > 0 ? header->children->type : NULL;
    return first && first->roles & ROLE_MAGIC && first->size_bits == 32 ? first : NULL;
}

bool stream_find_packet(struct decoder *decoder, const struct stream_part *part, size_t *offset)
{
    size_t size = part->data->size;
    const struct type *magic = find_magic(part->trace);
    if (!magic)
        return *offset < size && begin_at(decoder, part, *offset, NULL);

    const char *wanted = magic->is_big_endian ? "\xc1\xfc\x1f\xc1" : "\xc1\x1f\xfc\xc1";
    window_attach(&decoder->window, part->data);
    for (; (*offset = window_find(&decoder->window, *offset, wanted, 4)) < size; ++*offset) {
        if (begin_at(decoder, part, *offset, NULL))
            return true;
    }
    return false;
}

/* The offset of the next packet after damage, or the size of the part. */
static size_t find_resumption(const struct stream *stream, size_t damaged, size_t from)
{
    AUTO(decoder) probe = decoder_create();
    size_t size = stream->part.data->size;
    if (find_magic(stream->part.trace))
        return stream_find_packet(probe, &stream->part, &from) ? from : size;

    /* With no magic number to look for, the best guess is that all packets have one size. */
    const struct packet *previous = stream->previous;
    if (!previous || !(previous->roles & ROLE_PACKET_SIZE) || previous->size_bits / 8 > size)
        return size;
    for (size_t at = damaged + previous->size_bits / 8; at < size; at += previous->size_bits / 8) {
        if (begin_at(probe, &stream->part, at, NULL) &&
            probe->packet->size_bits == previous->size_bits)
            return at;
    }
    return size;
}

static bool has_credible_end(const struct packet *packet)
{
    return packet->roles & ROLE_PACKET_END_TIMESTAMP && packet->end_cycles != 0 &&
           packet->end_cycles >= packet->begin_cycles && packet->end_cycles < INT64_MAX;
}

static int64_t end_time_ns(const struct packet *packet)
{
    return stream_plan_time_ns(packet->plan, has_credible_end(packet) ? packet->end_cycles
                                                                      : packet->begin_cycles);
}

static bool ends_before(const struct packet *packet, int64_t time_ns)
{
    return packet->has_full_time && has_credible_end(packet) && end_time_ns(packet) < time_ns;
}

static bool is_cut_short(const struct stream *stream)
{
    const struct decoder *decoder = stream->decoder;
    return decoder->packet->size_bits / 8 != stream->next_offset - decoder->packet_offset;
}

static void note_damage(struct stream *stream, size_t offset, size_t resumption, const char *cause)
{
    const struct packet *previous = stream->previous;
    /* Such a packet is read only for any event that is stamped late. A cut may have taken more. */
    bool is_unwanted = stream->in_packet && !is_cut_short(stream) &&
                       ends_before(previous, stream->skip_before_ns) &&
                       stream->time_ns < stream->skip_before_ns;
    size_t size = stream->part.data->size;
    is_unwanted |=
        stream->was_stopped && resumption >= size &&
        (size - offset <= RESYNC_CUT_BYTES || (stream->in_packet && is_cut_short(stream)));
    g_autofree char *outcome = resumption < size
                                   ? g_strdup_printf("going on at byte %zu", resumption)
                                   : g_strdup_printf("the data ends at byte %zu", size);
    if (!stream->part.data->failure && !is_unwanted)
        report_add(stream->report, REPORT_DAMAGE, "%s: byte %zu: %s; %s", stream->part.name, offset,
                   cause, outcome);

    stream->loss = (struct loss){
        .origin = &stream->origin,
        .cpu = previous ? previous->cpu : CPU_UNKNOWN,
        .is_damage = !is_unwanted,
        .has_time = previous && previous->plan->class->clock && stream->time_ns != INT64_MIN,
        .clock_offset_ns = previous ? previous->plan->clock_offset_ns : 0,
        .begin_ns = stream->time_ns,
        .resume_ns = stream->time_ns,
        .end_ns = stream->time_ns,
    };
    stream->head = HEAD_LOSS;
    stream->end_ns = INT64_MIN;
    stream->in_packet = false;
}

void stream_abandon_packet(struct stream *stream)
{
    g_autoptr(GError) cause = decoder_take_error(stream->decoder);
    stream->decoder->machine.cycles = stream->last_cycles;
    if (stream->decoder->machine.end < stream->decoder->packet->content_bits)
        g_prefix_error(&cause, "the packet is cut short: ");
    /* Any packet that a wrong size has swallowed lies after the last good event. */
    size_t offset = stream->decoder->packet_offset + stream->decoder->event_start / 8;
    if (find_magic(stream->part.trace))
        stream->next_offset =
            MIN(stream->next_offset,
                find_resumption(stream, offset, MAX(offset, stream->decoder->packet_offset + 1)));
    stream->searched_offset = stream->next_offset;
    note_damage(stream, offset, stream->next_offset, cause->message);
}

static void skip_bad_header(struct stream *stream, const GError *cause)
{
    size_t offset = stream->next_offset;
    bool is_zeros =
        window_is_zero(&stream->decoder->window, offset, MIN(offset + 16, stream->part.data->size));
    g_autofree char *text = g_strdup_printf(
        "%s: %s", is_zeros ? "zeros instead of a packet" : "no packet starts here", cause->message);

    /* The fault may be the size of the packet before, so the search starts within that one. */
    stream->next_offset = find_resumption(stream, offset, stream->searched_offset);
    stream->searched_offset = stream->next_offset;
    stream->follows_damage = true;
    note_damage(stream, offset, stream->next_offset, text);
}

/* Snapshots of one session overlap. Returns how much of `next` repeats the end of `last`. */
static size_t measure_repeat(const struct stream *stream, const struct stream_part *next)
{
    AUTO(decoder) probe = decoder_create();
    if (!stream->previous || !next->may_repeat || !begin_at(probe, next, 0, NULL) ||
        probe->packet->begin_cycles > stream->previous->begin_cycles)
        return 0;
    AUTO_WINDOW last = {0};
    window_attach(&last, stream->part.data);
    size_t start =
        window_find(&last, 0, machine_at(&probe->machine, 0), probe->machine.position / 8);
    size_t overlap = MIN(last.data->size - start, next->data->size);

    size_t repeat = 0;
    while (repeat < overlap && begin_at(probe, next, repeat, NULL)) {
        uint64_t size = probe->packet->size_bits / 8;
        if (size > overlap - repeat ||
            !windows_match(&last, start + repeat, &probe->window, repeat, size))
            break;
        repeat += size;
    }
    return repeat;
}

static bool has_failed(const struct stream *stream)
{
    return stream->part.data && stream->part.data->failure;
}

static bool take_part(struct stream *stream)
{
    struct stream_part next;
    if (has_failed(stream) || !stream->supply(stream, &next))
        return false;
    size_t repeat = measure_repeat(stream, &next);
    if (repeat == next.data->size && !next.data->failure) {
        stream_data_release(next.data);
        return true;
    }
    g_clear_pointer(&stream->part.data, stream_data_release);
    stream->part = next;
    stream->next_offset = stream->searched_offset = repeat;
    return true;
}

static uint64_t rise(struct counter now, struct counter before)
{
    uint64_t difference = (now.value - before.value) & now.mask;
    return difference > now.mask / 2 && now.mask > UINT16_MAX ? 0 : difference;
}

/*
 * LTTng-UST now and then writes 0 in mid-stream, and then goes on from the true count. If it goes
 * on from a lower one, the count has really begun again.
 */
static void mend_discarded(struct stream *stream, struct packet *packet)
{
    const struct packet *previous = stream->previous;
    stream->counted_discards = previous->discarded.value;
    bool is_numbered = packet->roles & ROLE_PACKET_SEQUENCE;
    bool follows = is_numbered ? rise(packet->sequence, previous->sequence) > 0
                               : packet->begin_cycles >= previous->begin_cycles;
    bool has_fallen = follows && rise(packet->discarded, previous->discarded) == 0 &&
                      packet->discarded.value != previous->discarded.value;
    bool was_reset = stream->has_reset_count;
    stream->has_reset_count = has_fallen && packet->discarded.value == 0;
    if (stream->has_reset_count || (has_fallen && is_numbered && !was_reset))
        packet->discarded.value = previous->discarded.value;
    else if (has_fallen && was_reset)
        stream->counted_discards = 0;
}

static bool find_loss(struct stream *stream, const struct packet *packet)
{
    const struct packet *previous = stream->previous;
    struct loss loss = {
        .origin = &stream->origin,
        .packet = packet,
        .cpu = packet->cpu,
        .has_time = packet->plan->class->clock && packet->roles & ROLE_TIMESTAMP,
        .clock_offset_ns = packet->plan->clock_offset_ns,
        .resume_ns = stream_plan_time_ns(packet->plan, packet->begin_cycles),
        .end_ns = end_time_ns(packet),
    };
    if (previous) {
        loss.events = rise(packet->discarded, (struct counter){.value = stream->counted_discards});
        uint64_t step = rise(packet->sequence, previous->sequence);
        loss.packets = step > 1 && !stream->follows_damage ? step - 1 : 0;
    } else if (packet->sequence.value == 0) {
        /* In a later packet, the count would include loss from before this trace began. */
        loss.events = packet->discarded.value;
    }
    if (loss.events == 0 && loss.packets == 0)
        return false;

    if (loss.has_time) {
        loss.begin_ns = previous ? MIN(end_time_ns(previous), loss.resume_ns) : loss.resume_ns;
        loss.begin_cycles =
            previous ? MIN(MAX(previous->begin_cycles, previous->end_cycles), packet->begin_cycles)
                     : packet->begin_cycles;
        stream->time_ns = MAX(stream->time_ns, loss.begin_ns);
    }
    stream->loss = loss;
    return true;
}

static void place_packet(struct stream *stream, struct packet *packet)
{
    size_t size = stream->part.data->size;
    size_t offset = stream->next_offset;
    struct machine *machine = &stream->decoder->machine;
    if (packet->size_bits / 8 <= size - offset) {
        stream->next_offset = offset + packet->size_bits / 8;
    } else {
        /* Either the data is cut short, or the size is wrong and other packets follow. */
        stream->next_offset = find_resumption(stream, offset, offset + machine->position / 8);
        decoder_cut_packet(stream->decoder, 8 * (uint64_t)(stream->next_offset - offset));
    }
    stream->searched_offset = offset + MAX(machine->end / 8, 1);
    packet->origin = &stream->origin;
    packet->number = ++stream->packet_count;
    stream->cpu = packet->cpu;
    if (packet->number == 1 && packet->plan->class->clock && packet->roles & ROLE_TIMESTAMP)
        stream->begin_ns = stream_plan_time_ns(packet->plan, packet->begin_cycles);
    stream->end_ns = has_credible_end(packet) ? end_time_ns(packet) : INT64_MIN;
    stream->class_id = packet->plan->class->id;
    stamp_history_attach(&stream->stamps, packet->plan);
    if (packet->roles & ROLE_STREAM_ID)
        stream->id = packet->stream_id;
    stream->latest_cycles = has_credible_end(packet)
                                ? packet->end_cycles + GRACE_S * packet->plan->frequency_hz
                                : UINT64_MAX;
}

static bool is_before_seek(const struct stream *stream, const struct packet *packet)
{
    const int64_t grace_ns = GRACE_S * (int64_t)NS_PER_S;
    return stream->skip_before_ns > INT64_MIN + grace_ns &&
           ends_before(packet, stream->skip_before_ns - grace_ns);
}

/* Every cursor divides the stream alike, at packets whose time does not depend on earlier ones. */
static bool claim(struct stream *stream, const struct packet *packet)
{
    if (!stream->claimed_packet)
        return true;
    if (packet->number == 1 || (packet->has_full_time && stream->stretch_bits >= STRETCH_BITS)) {
        uint64_t claimed = *stream->claimed_packet;
        stream->owns_stretch =
            claimed < packet->number &&
            atomic_compare_exchange_strong(stream->claimed_packet, &claimed, packet->number);
        stream->stretch_bits = 0;
    }
    stream->stretch_bits += packet->size_bits;
    return stream->owns_stretch;
}

/* A batch keeps the bytes of its events in memory, and whatever lies between them. */
static void charge_batch(const struct stream *stream, uint64_t size_bits)
{
    if (stream->store->newest_batch)
        stream->store->newest_batch->size_bits += size_bits;
}

static bool states_size(const struct packet *packet)
{
    return packet->roles & (ROLE_PACKET_SIZE | ROLE_CONTENT_SIZE);
}

/* Each look goes over the bytes from `offset` again, so looks get rarer as those get more. */
static bool await_more(struct stream *stream, size_t offset)
{
    size_t size = stream->part.data->size;
    stream->awaited_size = size + (size - offset > STREAM_MAX_READ_STEP ? (size - offset) / 8 : 1);
    stream->head = HEAD_NONE;
    return false;
}

/* In data that grows, a packet must be whole, and damage must be over. */
static bool has_packet_arrived(const struct stream *stream)
{
    AUTO(decoder) probe = decoder_create();
    size_t offset = stream->next_offset;
    size_t size = stream->part.data->size;
    if (!begin_at(probe, &stream->part, offset, NULL))
        return size - offset > STREAM_DATA_PEEK &&
               find_resumption(stream, offset, stream->searched_offset) < size;
    return probe->packet->size_bits / 8 <= size - offset;
}

/* Returns false if it has set the head instead of reaching events. */
static bool open_packet(struct stream *stream)
{
    while (!stream->part.data || stream->next_offset >= stream->part.data->size) {
        if (!take_part(stream)) {
            stream->head = HEAD_NONE;
            return false;
        }
    }
    if (stream->part.data->is_growing && !has_packet_arrived(stream))
        return await_more(stream, stream->next_offset);
    g_autoptr(GError) cause = NULL;
    if (!begin_at(stream->decoder, &stream->part, stream->next_offset, &cause)) {
        skip_bad_header(stream, cause);
        return false;
    }

    struct packet *packet = stream->decoder->packet;
    const struct machine *machine = &stream->decoder->machine;
    place_packet(stream, packet);
    if (packet->has_other_uuid && !stream->has_other_uuid && !has_failed(stream))
        report_add(stream->report, REPORT_WARNING,
                   "%s: byte %zu: the packet's UUID is not that of the metadata, which may be "
                   "another trace's",
                   stream->part.name, stream->decoder->packet_offset);
    stream->has_other_uuid |= packet->has_other_uuid;
    if (stream->previous)
        mend_discarded(stream, packet);
    bool is_ours = claim(stream, packet);
    size_t size = stream->next_offset - stream->decoder->packet_offset;
    if (is_ours)
        progress_add(stream->progress, size);
    else if (has_credible_end(packet))
        stream->last_cycles = packet->end_cycles; /* So that a step back is still seen. */
    bool has_loss = is_ours && find_loss(stream, packet);
    stream->follows_damage = false;
    g_clear_pointer(&stream->previous, packet_release);
    stream->previous = g_rc_box_acquire(packet);
    stream->in_packet = is_ours && (!is_before_seek(stream, packet) || is_cut_short(stream));
    if (stream->in_packet)
        charge_batch(stream, 8 * (uint64_t)size - (machine->end - machine->position));
    g_clear_pointer(&stream->lookahead, lookahead_destroy);
    if (stream->in_packet && lookahead_applies(packet)) {
        stream->lookahead = lookahead_create(stream->part.trace, stream->part.data);
        decoder_cut_packet(stream->decoder, 0);
    }
    stream->head = HEAD_LOSS;
    return !has_loss;
}

/* Returns false if it has set the head. */
static bool close_packet(struct stream *stream)
{
    if (!stream->in_packet)
        return true;
    stream->in_packet = false;
    if (!is_cut_short(stream))
        return true;
    uint64_t size = stream->decoder->packet->size_bits / 8;
    g_autofree char *cause =
        g_strdup_printf("the packet is cut short of the %" PRIu64 " bytes that it states", size);
    note_damage(stream, stream->decoder->packet_offset, stream->next_offset, cause);
    return false;
}

static void follow_step(struct stream *stream)
{
    struct stamp_history *stamps = &stream->stamps;
    uint64_t *cycles = &stream->decoder->machine.cycles;
    uint64_t step = *cycles - stream->last_cycles;
    /* An interrupt came between an event's stamp and its writing, so the stamp has not wrapped. */
    if (stamp_history_usual_step(stamps) > stamps->mask - step && *cycles > stamps->mask)
        *cycles -= stamps->mask + 1;
    else if (*cycles > stream->last_cycles)
        stamps->longest_step = MAX(stamps->longest_step, step);
}

/* Fails as the decoder does. */
static bool check_time(struct stream *stream)
{
    struct decoder *decoder = stream->decoder;
    if (stamp_history_is_telling(&stream->stamps) && stream->stamps.has_stamp)
        follow_step(stream);
    uint64_t cycles = decoder->machine.cycles;
    if (cycles > stream->latest_cycles)
        return error_set(&decoder->machine.error, ERROR_INVALID,
                         "an event's time, %" PRIu64 ", is long after the packet's end, %" PRIu64,
                         cycles, decoder->packet->end_cycles);
    if (cycles < stream->last_cycles && !stream->has_gone_backwards && !has_failed(stream)) {
        report_add(stream->report, REPORT_WARNING,
                   "%s: byte %" PRIu64 ": time goes backwards, so events are out of order",
                   stream->part.name, decoder->packet_offset + decoder->event_start / 8);
        stream->has_gone_backwards = stream->report->has_step_back = true;
    }
    stream->last_cycles = cycles;
    return true;
}

/* Adds to a burst that has `count` events, and returns how many it has then. */
static size_t add_ordinary_events(struct stream *stream, size_t count)
{
    struct range credible = {stream->last_cycles, stream->latest_cycles};
    if (stamp_history_is_telling(&stream->stamps)) {
        uint64_t usual = stamp_history_usual_step(&stream->stamps);
        if (credible.lower < credible.upper && credible.upper - credible.lower > usual)
            credible.upper = credible.lower + usual;
    }
    return count + decoder_read_ordinary(stream->decoder, &stream->burst->values, credible,
                                         stream->events + count, stream->burst_length - count);
}

/*
 * Only a burst's first event may be out of the ordinary, so that each message comes in its turn.
 * Returns how many events it has. With none, it has set the head.
 */
static size_t read_events(struct stream *stream)
{
    size_t count = add_ordinary_events(stream, 0);
    if (count > 0)
        return count;
    if (!decoder_read_header(stream->decoder) || !check_time(stream)) {
        stream_abandon_packet(stream);
        return 0;
    }
    if (decoder_read_fields(stream->decoder, &stream->burst->values, stream->events))
        return add_ordinary_events(stream, 1);
    stream->head = HEAD_BROKEN_EVENT;
    stream->time_ns = stream->events->event.time_ns;
    return 0;
}

/* A packet that states no size takes all the data, however much has come. */
static void extend_packet(struct stream *stream)
{
    struct decoder *decoder = stream->decoder;
    stream->next_offset = stream->part.data->size;
    decoder->packet->size_bits = decoder->packet->content_bits =
        8 * (uint64_t)(stream->next_offset - decoder->packet_offset);
    if (!stream->lookahead)
        decoder_move(decoder, decoder->machine.position, decoder->packet->size_bits);
}

static bool has_event_arrived(struct decoder *decoder)
{
    struct machine *machine = &decoder->machine;
    struct bookmark start = machine_mark(machine);
    struct value_pool pool = {0};
    struct placed_event event;
    bool is_whole = decoder_read_header(decoder) && decoder_read_fields(decoder, &pool, &event);
    value_pool_deinit(&pool);
    g_clear_error(&machine->error);
    machine_go_back(machine, start);
    decoder_move(decoder, start.position, machine->end);
    return is_whole;
}

enum progress_in_packet {
    AT_EVENT,
    AT_PACKET_END,
    AT_OTHER_HEAD, /* It has been set. */
};

/* The decoder's end is as far as the lookahead has vouched. */
static enum progress_in_packet follow_lookahead(struct stream *stream)
{
    struct decoder *decoder = stream->decoder;
    if (decoder->machine.position < decoder->machine.end)
        return AT_EVENT;
    struct lookahead_finding finding = lookahead_next(stream->lookahead, stream->was_stopped);
    if (finding.kind == FINDING_EVENTS) {
        decoder_move(decoder, decoder->machine.position, finding.end);
        return AT_EVENT;
    }
    if (finding.kind == FINDING_END)
        return AT_PACKET_END;
    if (finding.kind == FINDING_STARVED) {
        stream->head = HEAD_NONE;
        return AT_OTHER_HEAD;
    }
    note_damage(stream, finding.damage_offset, finding.end / 8, finding.cause);
    stream->in_packet = finding.end / 8 < stream->part.data->size;
    stream->loss.may_hide_wraps = stream->in_packet && stream->stamps.mask < UINT64_MAX;
    stream->stamps.has_stamp = false;
    decoder_move(decoder, finding.end, finding.end);
    return AT_OTHER_HEAD;
}

static enum progress_in_packet go_on_in_packet(struct stream *stream)
{
    struct decoder *decoder = stream->decoder;
    if (!stream->in_packet)
        return AT_PACKET_END;
    bool is_open_ended = stream->part.data->spool && !states_size(decoder->packet);
    if (is_open_ended)
        extend_packet(stream);
    if (stream->lookahead)
        return follow_lookahead(stream);
    if (is_open_ended && stream->part.data->is_growing && !has_event_arrived(decoder)) {
        await_more(stream, decoder->packet_offset + decoder->machine.position / 8);
        return AT_OTHER_HEAD;
    }
    return decoder_expects_events(decoder) ? AT_EVENT : AT_PACKET_END;
}

/* Returns false if it has set the head instead. */
static bool reach_event(struct stream *stream)
{
    const struct stream_data *data = stream->part.data;
    if (stream->awaited_size > 0 && data->is_growing && data->size < stream->awaited_size) {
        stream->head = HEAD_NONE;
        return false;
    }
    stream->awaited_size = 0;
    enum progress_in_packet progress;
    while ((progress = go_on_in_packet(stream)) == AT_PACKET_END) {
        if (!close_packet(stream) || !open_packet(stream))
            return false;
    }
    return progress == AT_EVENT;
}

static void find_head(struct stream *stream)
{
    struct decoder *decoder = stream->decoder;
    if (!reach_event(stream))
        return;
    uint64_t start = decoder->machine.position;
    stream->burst = burst_take(stream->store);
    size_t count = read_events(stream);
    stream->burst->storage = g_bytes_ref(decoder->window.storage);
    if (count == 0)
        return;
    stream->head = HEAD_EVENT;
    stream->last += count - 1;
    stream->time_ns = stream->last->event.time_ns;
    stream->last_cycles = stream->last->event.cycles;
    stream->stamps.has_stamp = true;
    stream->burst->packet = g_rc_box_acquire(decoder->packet);
    charge_batch(stream, decoder->machine.position - start);
}

void stream_read_burst(struct stream *stream)
{
    end_burst(stream);
    find_head(stream);
    if (has_failed(stream)) {
        stream->head = HEAD_FAILURE;
        stream->last = stream->at;
        stream->time_ns = INT64_MIN;
    }
}
