#include "read/stream.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <sys/mman.h>

/* A multiple of every page size. */
#define RELEASE_UNIT ((size_t)64 * 1024)
/* Batches read behind the cursor, which maps pages again, so each release reaches back. */
#define RELEASE_REACH ((size_t)8 * 1024 * 1024)
/* Some LTTng versions stamp a packet's last events slightly after its end. */
#define SEEK_MARGIN_NS 1000000
#define STRETCH_BITS (8 * 1024 * 1024)

struct stream *stream_create(const struct stream_origin *origin, struct report *report)
{
    struct stream *stream = g_new0(struct stream, 1);
    stream->decoder = decoder_create();
    stream->head = HEAD_NONE;
    stream->time_ns = INT64_MIN;
    stream->origin = *origin;
    stream->report = report;
    stream->skip_before_ns = INT64_MIN;
    stream->release_step = RELEASE_UNIT;
    return stream;
}

struct stream *stream_create_twin(const struct stream *stream, struct report *report)
{
    struct stream *twin = stream_create(&stream->origin, report);
    twin->origin.name = g_strdup(stream->origin.name);
    twin->progress = stream->progress;
    twin->supply = stream->supply;
    twin->context = stream->context;
    twin->release_step = stream->release_step;
    return twin;
}

void stream_close(struct stream *stream)
{
    stream->head = HEAD_NONE;
    g_clear_pointer(&stream->decoder, decoder_destroy);
    g_clear_pointer(&stream->previous, packet_release);
    g_clear_pointer(&stream->part.bytes, g_bytes_unref);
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
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(part->bytes, &size);
    return decoder_begin_packet(decoder, part->trace, bytes + offset, size - offset, error);
}

static void release_pages(const struct stream_part *part, size_t offset)
{
    size_t end = offset / RELEASE_UNIT * RELEASE_UNIT;
    size_t start = end > RELEASE_REACH ? end - RELEASE_REACH : 0;
    if (part->is_mapped)
        madvise((char *)g_bytes_get_data(part->bytes, NULL) + start, end - start, MADV_DONTNEED);
}

static const struct type *find_magic(const struct trace_plan *trace)
{
    const struct field *header = trace->packet_header;
    const struct type *first = header && header->child_count > 0 ? header->children->type : NULL;
    return first && first->roles & ROLE_MAGIC && first->size_bits == 32 ? first : NULL;
}

bool stream_find_packet(struct decoder *decoder, const struct stream_part *part, size_t *offset)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(part->bytes, &size);
    const struct type *magic = find_magic(part->trace);
    if (!magic)
        return *offset < size && begin_at(decoder, part, *offset, NULL);

    const char *wanted = magic->is_big_endian ? "\xc1\xfc\x1f\xc1" : "\xc1\x1f\xfc\xc1";
    while (*offset < size) {
        size_t window = MIN(size - *offset, RELEASE_REACH / 2);
        const uint8_t *found = memmem(bytes + *offset, MIN(size - *offset, window + 3), wanted, 4);
        *offset = found ? (size_t)(found - bytes) : *offset + window;
        if (!found)
            release_pages(part, *offset);
        else if (begin_at(decoder, part, *offset, NULL))
            return true;
        else
            ++*offset;
    }
    return false;
}

/* The offset of the next packet after damage, or the size of the part. */
static size_t find_resumption(const struct stream *stream, size_t damaged, size_t from)
{
    AUTO(decoder) probe = decoder_create();
    size_t size = g_bytes_get_size(stream->part.bytes);
    if (find_magic(stream->part.trace))
        return stream_find_packet(probe, &stream->part, &from) ? from : size;

    /* With no magic number to look for, the best guess is that all packets have one size. */
    const struct packet *previous = stream->previous;
    if (!previous || !(previous->roles & ROLE_PACKET_SIZE) || previous->size_bits / 8 > size)
        return size;
    for (size_t at = damaged + previous->size_bits / 8; at < size; at += previous->size_bits / 8) {
        release_pages(&stream->part, at);
        if (begin_at(probe, &stream->part, at, NULL) &&
            probe->packet->size_bits == previous->size_bits)
            return at;
    }
    return size;
}

static void note_damage(struct stream *stream, size_t offset, const char *cause)
{
    size_t size = g_bytes_get_size(stream->part.bytes);
    g_autofree char *outcome = stream->next_offset < size
                                   ? g_strdup_printf("going on at byte %zu", stream->next_offset)
                                   : g_strdup_printf("the data ends at byte %zu", size);
    report_add(stream->report, REPORT_DAMAGE, "%s: byte %zu: %s; %s", stream->part.name, offset,
               cause, outcome);

    const struct packet *previous = stream->previous;
    stream->loss = (struct loss){
        .origin = &stream->origin,
        .cpu = previous ? previous->cpu : CPU_UNKNOWN,
        .is_damage = true,
        .has_time = previous && previous->plan->class->clock && stream->time_ns != INT64_MIN,
        .clock_offset_ns = previous ? previous->plan->clock_offset_ns : 0,
        .begin_ns = stream->time_ns,
        .resume_ns = stream->time_ns,
        .end_ns = stream->time_ns,
    };
    stream->head = HEAD_LOSS;
    stream->in_packet = false;
}

void stream_abandon_packet(struct stream *stream)
{
    g_autoptr(GError) cause = decoder_take_error(stream->decoder);
    stream->decoder->machine.cycles = stream->last_cycles;
    if (stream->decoder->machine.end < stream->decoder->packet->content_bits)
        g_prefix_error(&cause, "the packet is cut short: ");
    /* Any packet that a wrong size has swallowed lies after the last good event. */
    size_t offset = stream->packet_offset + stream->decoder->event_start / 8;
    if (find_magic(stream->part.trace))
        stream->next_offset =
            MIN(stream->next_offset,
                find_resumption(stream, offset, MAX(offset, stream->packet_offset + 1)));
    stream->searched_offset = stream->next_offset;
    note_damage(stream, offset, cause->message);
}

static void skip_bad_header(struct stream *stream, const GError *cause)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(stream->part.bytes, &size);
    size_t offset = stream->next_offset;
    static const uint8_t zeros[16];
    bool is_zeros = memcmp(bytes + offset, zeros, MIN(size - offset, sizeof zeros)) == 0;
    g_autofree char *text = g_strdup_printf(
        "%s: %s", is_zeros ? "zeros instead of a packet" : "no packet starts here", cause->message);

    /* The fault may be the size of the packet before, so the search starts within that one. */
    stream->next_offset = find_resumption(stream, offset, stream->searched_offset);
    stream->searched_offset = stream->next_offset;
    stream->follows_damage = true;
    note_damage(stream, offset, text);
}

/* Snapshots of one session overlap. Returns how much of `next` repeats the end of `last`. */
static size_t measure_repeat(const struct stream *stream, const struct stream_part *next)
{
    AUTO(decoder) probe = decoder_create();
    if (!stream->previous || !next->is_mapped || !begin_at(probe, next, 0, NULL) ||
        probe->packet->begin_cycles > stream->previous->begin_cycles)
        return 0;
    size_t last_size;
    size_t next_size;
    const uint8_t *last_bytes = g_bytes_get_data(stream->part.bytes, &last_size);
    const uint8_t *next_bytes = g_bytes_get_data(next->bytes, &next_size);
    const uint8_t *start = memmem(last_bytes, last_size, next_bytes, probe->machine.position / 8);
    size_t overlap = start ? MIN(last_size - (size_t)(start - last_bytes), next_size) : 0;

    size_t repeat = 0;
    while (repeat < overlap && begin_at(probe, next, repeat, NULL)) {
        uint64_t size = probe->packet->size_bits / 8;
        if (size > overlap - repeat || memcmp(start + repeat, next_bytes + repeat, size) != 0)
            break;
        repeat += size;
    }
    return repeat;
}

static bool take_part(struct stream *stream)
{
    struct stream_part next;
    if (!stream->supply(stream, &next))
        return false;
    size_t repeat = measure_repeat(stream, &next);
    if (repeat == g_bytes_get_size(next.bytes)) {
        g_bytes_unref(next.bytes);
        return true;
    }
    g_bytes_unref(stream->part.bytes);
    stream->part = next;
    stream->next_offset = stream->searched_offset = stream->released_offset = repeat;
    return true;
}

static uint64_t rise(struct counter now, struct counter before)
{
    uint64_t difference = (now.value - before.value) & now.mask;
    return difference > now.mask / 2 && now.mask > UINT16_MAX ? 0 : difference;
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
        loss.events = rise(packet->discarded, previous->discarded);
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

static void plan_release(struct stream *stream)
{
    size_t offset = stream->packet_offset + stream->decoder->machine.position / 8;
    if (offset >= stream->released_offset + stream->release_step) {
        release_pages(&stream->part, offset);
        stream->released_offset = offset;
    }
    stream->release_position =
        8 * (uint64_t)(stream->released_offset + stream->release_step - stream->packet_offset);
}

static void place_packet(struct stream *stream, struct packet *packet)
{
    size_t size = g_bytes_get_size(stream->part.bytes);
    size_t offset = stream->packet_offset = stream->next_offset;
    struct machine *machine = &stream->decoder->machine;
    if (packet->size_bits / 8 <= size - offset) {
        stream->next_offset = offset + packet->size_bits / 8;
    } else {
        /* Either the data is cut short, or the size is wrong and other packets follow. */
        stream->next_offset = find_resumption(stream, offset, offset + machine->position / 8);
        machine->end = MIN(machine->end, 8 * (uint64_t)(stream->next_offset - offset));
    }
    stream->searched_offset = offset + MAX(machine->end / 8, 1);
    packet->origin = &stream->origin;
    packet->number = ++stream->packet_count;
    packet->storage = g_bytes_ref(stream->part.bytes);
    stream->class_id = packet->plan->class->id;
    if (packet->roles & ROLE_STREAM_ID)
        stream->id = packet->stream_id;
    /* A second's grace, for tracers that are careless about the end of a packet. */
    stream->latest_cycles =
        has_credible_end(packet) ? packet->end_cycles + packet->plan->frequency_hz : UINT64_MAX;
    plan_release(stream);
}

static bool is_before_seek(const struct stream *stream, const struct packet *packet)
{
    return packet->has_full_time && has_credible_end(packet) &&
           stream->skip_before_ns > INT64_MIN + SEEK_MARGIN_NS &&
           end_time_ns(packet) < stream->skip_before_ns - SEEK_MARGIN_NS;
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

/* Returns false if it has set the head instead of reaching events. */
static bool open_packet(struct stream *stream)
{
    while (!stream->part.bytes || stream->next_offset >= g_bytes_get_size(stream->part.bytes)) {
        if (!take_part(stream)) {
            stream->head = HEAD_NONE;
            return false;
        }
    }
    g_autoptr(GError) cause = NULL;
    if (!begin_at(stream->decoder, &stream->part, stream->next_offset, &cause)) {
        skip_bad_header(stream, cause);
        return false;
    }

    struct packet *packet = stream->decoder->packet;
    place_packet(stream, packet);
    if (packet->has_other_uuid && !stream->has_other_uuid)
        report_add(stream->report, REPORT_WARNING,
                   "%s: byte %zu: the packet's UUID is not that of the metadata, which may be "
                   "another trace's",
                   stream->part.name, stream->packet_offset);
    stream->has_other_uuid |= packet->has_other_uuid;
    bool is_ours = claim(stream, packet);
    if (is_ours)
        progress_add(stream->progress, stream->next_offset - stream->packet_offset);
    bool has_loss = is_ours && find_loss(stream, packet);
    stream->follows_damage = false;
    g_clear_pointer(&stream->previous, packet_release);
    stream->previous = g_rc_box_acquire(packet);
    stream->in_packet = is_ours && !is_before_seek(stream, packet);
    stream->head = HEAD_LOSS;
    return !has_loss;
}

/* Returns false if it has set the head. */
static bool close_packet(struct stream *stream)
{
    if (!stream->in_packet)
        return true;
    stream->in_packet = false;
    uint64_t size = stream->decoder->packet->size_bits / 8;
    if (size == stream->next_offset - stream->packet_offset)
        return true;
    g_autofree char *cause =
        g_strdup_printf("the packet is cut short of the %" PRIu64 " bytes that it states", size);
    note_damage(stream, stream->packet_offset, cause);
    return false;
}

static void accept_event(struct stream *stream)
{
    struct decoder *decoder = stream->decoder;
    uint64_t cycles = decoder->machine.cycles;
    if (cycles > stream->latest_cycles) {
        error_set(&decoder->machine.error, ERROR_INVALID,
                  "an event's time, %" PRIu64 ", is long after the packet's end, %" PRIu64, cycles,
                  decoder->packet->end_cycles);
        stream_abandon_packet(stream);
        return;
    }
    if (cycles < stream->last_cycles && !stream->has_gone_backwards) {
        report_add(stream->report, REPORT_WARNING,
                   "%s: byte %" PRIu64 ": time goes backwards, so events are out of order",
                   stream->part.name, stream->packet_offset + decoder->event_start / 8);
        stream->has_gone_backwards = true;
    }
    plan_release(stream);
    stream->head = HEAD_EVENT;
    stream->last_cycles = cycles;
    stream->time_ns = stream_plan_time_ns(decoder->packet->plan, cycles);
}

void stream_settle(struct stream *stream, enum decode_status status)
{
    while (status == DECODE_END) {
        if (!close_packet(stream) || !open_packet(stream))
            return;
        if (stream->in_packet)
            status = decoder_read_header(stream->decoder);
    }
    if (status == DECODE_DAMAGED)
        stream_abandon_packet(stream);
    else
        accept_event(stream);
}
