/*
 * A CTF directory: a file of packets for each ring, and metadata that only grows. The announcements
 * go into the metadata as comments, for what TSDL cannot say: formats, kinds and names.
 */
#include "internal.h"

#define NS_PER_S 1000000000u

static void write_metadata(struct contrail_directory *directory)
{
    struct contrail_announcer *announcer = &directory->announcer;
    struct contrail_frame *frame = &directory->frame;
    for (uint32_t told = announcer->told_events; contrail_announce(announcer, frame);
         told = announcer->told_events) {
        struct contrail_sink *sink = directory->file(directory, CONTRAIL_METADATA_FILE);
        directory->has_failed |= !sink;
        if (sink && announcer->told_events != told)
            directory->has_failed |= !contrail_write_event_class(sink, told + 1, frame->body);
        while (!directory->has_failed && !contrail_frame_is_sent(frame))
            directory->has_failed = contrail_frame_send_text(frame, sink, SIZE_MAX) == 0;
    }
}

void contrail_directory_init(struct contrail_directory *directory,
                             struct contrail_sink *(*file)(struct contrail_directory *, uint32_t))
{
    directory->file = file;
    directory->flush_cycles = directory->packets_size = 0;
    for (size_t i = 0; i < CONTRAIL_RING_COUNT; i++)
        ((volatile bool *)directory->has_packets)[i] = false;
    contrail_announcer_init(&directory->announcer);
    contrail_clock_get(&directory->clock);
    struct contrail_sink *sink = file(directory, CONTRAIL_METADATA_FILE);
    directory->has_failed =
        CONTRAIL_DESCRIPTIONS_IN_ELF || !sink || !contrail_write_preamble(sink, &directory->clock);
    write_metadata(directory);
}

/* CTF has one clock for the whole trace, so times taken by another are put into its cycles. */
static uint64_t convert(const struct contrail_directory *directory,
                        const struct contrail_clock *clock, uint64_t cycles)
{
    int64_t signed_ns = contrail_clock_ns(clock, cycles) - directory->clock.offset_ns;
    uint64_t ns = signed_ns < 0 ? 0 : (uint64_t)signed_ns;
    uint64_t hz = directory->clock.frequency_hz;
    return ns / NS_PER_S * hz + (ns % NS_PER_S * hz + NS_PER_S / 2) / NS_PER_S;
}

static uint64_t convert_record(const struct contrail_directory *directory,
                               const struct contrail_chunk *chunk, uint32_t offset)
{
    uint32_t low_bits = contrail_chunk_record(chunk, offset)->cycles;
    return convert(directory, &chunk->header.clock,
                   contrail_record_cycles(chunk->header.begin_cycles, low_bits));
}

/* Leaves the records for later that 32 bits of converted time would not reach. */
static void convert_header(const struct contrail_directory *directory, struct contrail_chunk *chunk,
                           struct contrail_packet *header)
{
    uint64_t begin = convert(directory, &chunk->header.clock, chunk->header.begin_cycles);
    uint32_t size = 0;
    while (size < chunk->size && convert_record(directory, chunk, size) - begin <= UINT32_MAX)
        size += CONTRAIL_ALIGN(contrail_chunk_record(chunk, size)->size);
    contrail_chunk_shorten(chunk, size);
    contrail_copy(header, &chunk->header, sizeof *header);
    header->begin_cycles = begin;
    header->end_cycles = convert(directory, &chunk->header.clock, chunk->header.end_cycles);
    header->clock.frequency_hz = directory->clock.frequency_hz;
    header->clock.offset_ns = directory->clock.offset_ns;
}

static bool write_converted(const struct contrail_directory *directory, struct contrail_sink *sink,
                            const struct contrail_chunk *chunk)
{
    for (uint32_t offset = 0, size; offset < chunk->size; offset += size) {
        const struct contrail_record *original = contrail_chunk_record(chunk, offset);
        struct contrail_record record = {original->id, original->size,
                                         (uint32_t)convert_record(directory, chunk, offset)};
        size = CONTRAIL_ALIGN(record.size);
        if (!contrail_write_all(sink, &record, sizeof record) ||
            !contrail_write_all(sink, original + 1, size - sizeof record))
            return false;
    }
    return true;
}

/* Readers give no number for a loss that a stream's first packet reports. */
static bool write_lossless_start(struct contrail_sink *sink, const struct contrail_packet *first)
{
    struct contrail_packet header;
    contrail_copy(&header, first, sizeof header);
    header.content_bits = header.packet_bits = sizeof header * 8;
    header.end_cycles = header.begin_cycles;
    header.events_lost = 0;
    header.event_count = 0;
    return contrail_write_all(sink, &header, sizeof header);
}

static bool write_chunk(struct contrail_directory *directory, struct contrail_chunk *chunk)
{
    /* It ends the packet at its last record: the time of closing may be by the next clock. */
    contrail_chunk_shorten(chunk, chunk->size);
    struct contrail_packet header;
    contrail_copy(&header, &chunk->header, sizeof header);
    bool is_converted = header.clock.frequency_hz != directory->clock.frequency_hz ||
                        header.clock.offset_ns != directory->clock.offset_ns;
    if (is_converted)
        convert_header(directory, chunk, &header);

    struct contrail_sink *sink = directory->file(directory, header.ring);
    bool is_first = !directory->has_packets[header.ring];
    directory->has_packets[header.ring] = true;
    bool starts_with_loss = is_first && header.events_lost > 0;
    directory->packets_size += (starts_with_loss ? 2 : 1) * sizeof header + chunk->size;
    if (!sink || (starts_with_loss && !write_lossless_start(sink, &header)))
        return false;
    return contrail_write_all(sink, &header, sizeof header) &&
           (is_converted ? write_converted(directory, sink, chunk)
                         : contrail_write_all(sink, chunk->records, chunk->size));
}

/* Returns the bytes written. */
static size_t write_and_release(struct contrail_directory *directory, struct contrail_chunk *chunk)
{
    write_metadata(directory);
    directory->has_failed = directory->has_failed || !write_chunk(directory, chunk);
    contrail_chunk_release(chunk);
    return chunk->header.packet_bits / 8;
}

bool contrail_directory_drain(struct contrail_directory *directory, struct contrail_budget budget)
{
    struct contrail_allowance allowance;
    contrail_allowance_init(&allowance, budget);
    if ((allowance.now_cycles - directory->flush_cycles) * CONTRAIL_FLUSHES_PER_SECOND >=
        allowance.clock.frequency_hz)
        directory->flush_cycles = allowance.now_cycles;

    struct contrail_ring *muted = contrail_mute();
    struct contrail_chunk chunk;
    bool has_more = false;
    while (!has_more && !directory->has_failed &&
           contrail_chunk_take(&chunk, directory->flush_cycles)) {
        size_t size = write_and_release(directory, &chunk);
        allowance.bytes -= size < allowance.bytes ? size : allowance.bytes;
        has_more = contrail_allowance_is_spent(&allowance);
    }
    contrail_unmute(muted);
    return has_more;
}

bool contrail_directory_flush(struct contrail_directory *directory)
{
    const struct contrail_anchor *anchor = &contrail_recorder.anchor;
    directory->flush_cycles = contrail_clock_cycles();
    /* The rings cannot have held more than this, and busy writers must not keep us here. */
    uint64_t bytes = 2ull * CONTRAIL_RING_COUNT * anchor->packet_count * anchor->packet_size;
    contrail_directory_drain(directory, (struct contrail_budget){bytes <= SIZE_MAX ? bytes : 0, 0});
    write_metadata(directory);
    return !directory->has_failed;
}

bool contrail_directory_finish(struct contrail_directory *directory)
{
    contrail_end_recording();
    contrail_directory_flush(directory);
    struct contrail_chunk chunk;
    while (!directory->has_failed && contrail_chunk_take_losses(&chunk))
        write_and_release(directory, &chunk);
    struct contrail_clock clock;
    contrail_clock_get(&clock);
    struct contrail_sink *sink =
        directory->has_failed ? NULL : directory->file(directory, CONTRAIL_METADATA_FILE);
    directory->has_failed =
        !sink || !contrail_write_end(sink, convert(directory, &clock, contrail_recorder.end_cycles),
                                     directory->packets_size);
    return !directory->has_failed;
}
