#include "ctf/encode/packet_writer.h"

#include "ctf/directory/manifest.h"

#define CTF_MAGIC 0xC1FC1FC1U

enum {
    PREAMBLE_SIZE = 48, /* The packet header and context. */
    TIMES_SIZE = 16,
    FRAMED_PREAMBLE_SIZE = 52, /* Before the class's own fields. */
    EXTENDED_HEADER_SIZE = 11,
    PACKET_SIZE = 64 * 1024, /* Readers seek by packet. */
    LARGEST_GROWN_PACKET = 256 * 1024 * 1024,
    PAGE_SIZE = 4096,
    SMALLEST_USEFUL_PACKET = 256,
    /* Large writes are cheaper, but many CPUs must not need much memory. */
    ALL_BLOCKS_SIZE = 8 * 1024 * 1024,
    SMALLEST_BLOCK = 8 * 1024,
    LARGEST_BLOCK = 512 * 1024,
};

static struct type *new_role(struct schema *schema, uint32_t size_bits, enum role role)
{
    struct type *type = schema_new_integer(schema, size_bits, false);
    type->roles = role;
    return type;
}

static struct range_set new_range(struct schema *schema, uint64_t lower, uint64_t upper)
{
    struct range *range = schema_allocate(schema, sizeof *range);
    *range = (struct range){lower, upper};
    return (struct range_set){range, 1};
}

#define NEW_STRUCT(schema, members) schema_new_struct(schema, members, G_N_ELEMENTS(members))

/* With no clock, the same bytes are there but mean nothing. */
static struct member new_time(struct schema *schema, uint32_t size_bits, bool has_time)
{
    return (struct member){.name = has_time ? "timestamp" : "unused",
                           .type = new_role(schema, size_bits, has_time ? ROLE_TIMESTAMP : 0)};
}

static struct type *new_event_header(struct schema *schema, bool has_time)
{
    static const char *id_path[] = {"id"};
    struct range_set compact_ids = new_range(schema, 0, PACKET_EXTENDED_ID - 1);
    struct range_set extended_id = new_range(schema, PACKET_EXTENDED_ID, PACKET_EXTENDED_ID);

    struct type *id = new_role(schema, 8, ROLE_EVENT_CLASS_ID);
    id->mapping_count = 2;
    id->mappings = schema_allocate(schema, 2 * sizeof *id->mappings);
    id->mappings[0] = (struct mapping){.label = "compact", .values = compact_ids};
    id->mappings[1] = (struct mapping){.label = "extended", .values = extended_id};

    const struct member compact[] = {new_time(schema, PACKET_COMPACT_TIME_BITS, has_time)};
    const struct member extended[] = {
        {.name = "id", .type = new_role(schema, 16, ROLE_EVENT_CLASS_ID)},
        new_time(schema, 64, has_time),
    };
    const struct member options[] = {
        {.name = "compact", .type = NEW_STRUCT(schema, compact), .selected_by = compact_ids},
        {.name = "extended", .type = NEW_STRUCT(schema, extended), .selected_by = extended_id},
    };
    struct type *variant = NEW_STRUCT(schema, options);
    variant->kind = TYPE_VARIANT;
    variant->location = (struct location){.scope = SCOPE_EVENT_HEADER, .path = id_path, .depth = 1};

    const struct member header[] = {{.name = "id", .type = id}, {.name = "v", .type = variant}};
    return NEW_STRUCT(schema, header);
}

static struct type *new_packet_header(struct schema *schema)
{
    const struct member header[] = {
        {.name = "magic", .type = new_role(schema, 32, ROLE_MAGIC)},
        {.name = "stream_id", .type = new_role(schema, 32, ROLE_STREAM_CLASS_ID)},
        {.name = "stream_instance_id", .type = new_role(schema, 32, ROLE_STREAM_ID)},
    };
    return NEW_STRUCT(schema, header);
}

static struct stream_class *declare_stream_class(struct schema *schema, uint32_t id,
                                                 struct clock_class *clock,
                                                 struct member first_field,
                                                 const struct member *fields, size_t count)
{
    const struct member usual[] = {
        {.name = "timestamp_begin", .type = new_role(schema, 64, ROLE_TIMESTAMP)},
        {.name = "timestamp_end", .type = new_role(schema, 64, ROLE_PACKET_END_TIMESTAMP)},
        {.name = "content_size", .type = new_role(schema, 32, ROLE_CONTENT_SIZE)},
        {.name = "packet_size", .type = new_role(schema, 32, ROLE_PACKET_SIZE)},
        {.name = "events_discarded", .type = new_role(schema, 64, ROLE_DISCARDED_COUNT)},
        first_field,
    };
    guint skipped = clock ? 0 : 2;
    g_autoptr(GArray) context = g_array_new(false, false, sizeof(struct member));
    g_array_append_vals(context, usual + skipped, G_N_ELEMENTS(usual) - skipped);
    g_array_append_vals(context, fields, (guint)count);

    struct stream_class *stream_class = schema_add_stream_class(schema, id);
    stream_class->clock = clock;
    stream_class->packet_context =
        schema_new_struct(schema, (struct member *)context->data, context->len);
    stream_class->event_header = new_event_header(schema, clock);
    return stream_class;
}

void packet_writer_add_streams(struct packet_writer *writer, unsigned cpu_count)
{
    if (cpu_count <= writer->stream_count)
        return;
    writer->streams = g_renew(struct packet_stream, writer->streams, cpu_count);
    for (unsigned cpu = writer->stream_count; cpu < cpu_count; cpu++)
        writer->streams[cpu] = (struct packet_stream){.writer = writer, .cpu = cpu};
    writer->stream_count = cpu_count;
    writer->block_capacity = CLAMP(ALL_BLOCKS_SIZE / cpu_count, SMALLEST_BLOCK, LARGEST_BLOCK);
}

struct packet_writer *packet_writer_create_bare(struct packet_sink *sink, unsigned recording,
                                                const char *name, unsigned stream_count)
{
    struct packet_writer *writer = g_new0(struct packet_writer, 1);
    writer->schema = schema_create();
    writer->schema->packet_header = new_packet_header(writer->schema);
    writer->block_capacity = CLAMP(ALL_BLOCKS_SIZE / stream_count, SMALLEST_BLOCK, LARGEST_BLOCK);
    writer->sink = sink;
    writer->sizes = g_array_new(false, true, sizeof(uint64_t));
    writer->trace =
        sink->begin_trace(sink, &(struct trace_description){.recording = recording,
                                                            .name = name,
                                                            .schema = writer->schema,
                                                            .stream_count = stream_count});
    return writer;
}

struct packet_writer *packet_writer_create(struct packet_sink *sink, unsigned recording,
                                           const char *name, unsigned cpu_count)
{
    struct packet_writer *writer = packet_writer_create_bare(sink, recording, name, cpu_count);
    struct schema *schema = writer->schema;
    struct member cpu_id = {.name = "cpu_id", .type = schema_new_integer(schema, 32, false)};
    writer->stream_class = declare_stream_class(
        schema, 0, schema_add_clock(schema, "monotonic", 1000000000), cpu_id, NULL, 0);
    packet_writer_add_streams(writer, cpu_count);
    return writer;
}

static void close_packet(struct packet_stream *stream);

void packet_writer_destroy(struct packet_writer *writer)
{
    /* Before the last blocks, so that a short trace's metadata is written once. */
    for (unsigned cpu = 0; cpu < writer->stream_count; cpu++)
        close_packet(&writer->streams[cpu]);
    if (writer->sink->writes_files && writer->sizes->len > 0)
        manifest_add(writer->schema, writer->sizes);
    packet_writer_flush(writer);
    g_array_unref(writer->sizes);
    writer->sink->end_trace(writer->sink, writer->trace);
    schema_destroy(writer->schema);
    g_free(writer->streams);
    g_free(writer);
}

struct stream_class *packet_writer_add_stream_class(struct packet_writer *writer, uint32_t id,
                                                    struct clock_class *clock,
                                                    const struct member *fields, size_t count)
{
    struct member sequence = {.name = "packet_seq_num",
                              .type = new_role(writer->schema, 64, ROLE_PACKET_SEQUENCE)};
    return declare_stream_class(writer->schema, id, clock, sequence, fields, count);
}

struct event_class *packet_writer_add_event_class(struct packet_writer *writer, const char *name)
{
    unsigned id = writer->stream_class->event_classes->len;
    g_assert(id < PACKET_EVENT_CLASS_LIMIT);
    return schema_add_event_class(writer->schema, writer->stream_class, id, name);
}

static size_t room_in_page(uint64_t offset)
{
    return PAGE_SIZE - offset % PAGE_SIZE;
}

static size_t preamble_size(const struct packet_framing *framing)
{
    if (!framing)
        return PREAMBLE_SIZE;
    return FRAMED_PREAMBLE_SIZE - (framing->class->clock ? 0 : TIMES_SIZE) +
           (framing->context_bits + 7) / 8;
}

static void write_preamble(struct packet_stream *stream, size_t content_size, size_t packet_size)
{
    struct packet_framing *framing = stream->framing;
    uint8_t *at = store_le32(stream->packet, CTF_MAGIC);
    at = store_le32(at, framing ? (uint32_t)framing->class->id : 0);
    at = store_le32(at, framing ? framing->stream_id : stream->cpu);
    if (!framing || framing->class->clock)
        at = store_le64(store_le64(at, stream->packet_begin_ns), stream->cursor.time_ns);
    at = store_le32(at, (uint32_t)(content_size * 8 - (framing ? framing->unused_bits : 0)));
    at = store_le32(at, (uint32_t)(packet_size * 8));
    at = store_le64(at, stream->lost);
    if (framing)
        store_le64(at, framing->sequence++);
    else
        store_le32(at, stream->cpu);
}

static void close_packet(struct packet_stream *stream)
{
    if (!stream->packet)
        return;
    size_t content_size = (size_t)(stream->cursor.at - stream->packet);
    size_t padding = room_in_page(stream->size + content_size);
    if (!stream->writer->sink->wants_whole_pages || padding >= SMALLEST_USEFUL_PACKET)
        padding = 0;
    memset(stream->cursor.at, 0, padding);
    write_preamble(stream, content_size, content_size + padding);

    stream->block->size += content_size + padding;
    stream->size += content_size + padding;
    GArray *sizes = stream->writer->sizes;
    if (stream->cpu >= sizes->len)
        g_array_set_size(sizes, stream->cpu + 1);
    g_array_index(sizes, uint64_t, stream->cpu) = stream->size;
    stream->packet = NULL;
    stream->cursor.limit = 0;
}

static void push_block(struct packet_stream *stream)
{
    struct packet_writer *writer = stream->writer;
    if (stream->block)
        writer->sink->push_block(writer->sink, writer->trace, stream->cpu,
                                 g_steal_pointer(&stream->block));
}

static void open_packet(struct packet_stream *stream, uint64_t time_ns, size_t size_bound)
{
    struct packet_writer *writer = stream->writer;
    struct packet_framing *framing = stream->framing;
    size_t needed = preamble_size(framing) + EXTENDED_HEADER_SIZE + size_bound;
    size_t with_padding = needed + SMALLEST_USEFUL_PACKET;
    if (stream->block && stream->block->capacity - stream->block->size < with_padding)
        push_block(stream);
    if (!stream->block)
        stream->block =
            writer->sink->take_block(writer->sink, MAX(writer->block_capacity, with_padding));

    size_t room = stream->block->capacity - stream->block->size - SMALLEST_USEFUL_PACKET;
    size_t wanted = writer->sink->wants_whole_pages ? room_in_page(stream->size) : PACKET_SIZE;
    stream->packet = stream->block->data + stream->block->size;
    stream->packet_begin_ns = time_ns;
    stream->cursor = (struct packet_cursor){
        .at = stream->packet + preamble_size(framing),
        .limit = (uintptr_t)stream->packet + MAX(needed, MIN(wanted, room)) - EXTENDED_HEADER_SIZE,
        .time_ns = time_ns,
    };
    if (framing && framing->context_bits > 0) {
        size_t size = (framing->context_bits + 7) / 8;
        memcpy(stream->cursor.at - size, framing->context, size);
    }
    if (framing)
        framing->unused_bits = -framing->context_bits % 8;
}

void packet_stream_flush(struct packet_stream *stream)
{
    close_packet(stream);
    push_block(stream);
}

void packet_writer_flush(struct packet_writer *writer)
{
    for (unsigned cpu = 0; cpu < writer->stream_count; cpu++)
        packet_stream_flush(&writer->streams[cpu]);
}

static bool has_new_loss(const struct packet_stream *stream)
{
    return stream->newly_lost > 0 || (stream->framing && stream->framing->newly_lost_packets > 0);
}

void packet_stream_add_loss(struct packet_stream *stream, uint64_t count)
{
    stream->newly_lost += count;
    stream->cursor.limit = 0;
}

void packet_stream_start(struct packet_stream *stream, uint64_t time_ns)
{
    if (packet_stream_has_begun(stream))
        return;
    open_packet(stream, time_ns, 0);
    close_packet(stream);
}

void packet_stream_reach(struct packet_stream *stream, uint64_t time_ns)
{
    if (time_ns <= stream->cursor.time_ns)
        return;
    /* In a file, Trace Compass would read no further than an empty packet. */
    if (!stream->packet && stream->writer->sink->wants_marks)
        open_packet(stream, time_ns, 0);
    stream->cursor.time_ns = time_ns;
    close_packet(stream);
}

void packet_stream_vouch(struct packet_stream *stream, uint64_t time_ns)
{
    if (!stream->packet && time_ns > stream->cursor.time_ns)
        open_packet(stream, time_ns, 0);
    stream->cursor.time_ns = MAX(stream->cursor.time_ns, time_ns);
    close_packet(stream);
}

/*
 * Readers put a loss between the end of the packet before and the end of the packet that counts
 * it, so that packet gets the first event after the gap and no more. The owner of a framing
 * knows where the gap ends, and breaks there.
 */
static void open_packet_after_loss(struct packet_stream *stream, uint64_t time_ns,
                                   size_t size_bound)
{
    /* Babeltrace gives no number for a loss in the first packet. */
    packet_stream_start(stream, time_ns);
    stream->lost += stream->newly_lost;
    stream->newly_lost = 0;
    if (stream->framing) {
        stream->framing->sequence += stream->framing->newly_lost_packets;
        stream->framing->newly_lost_packets = 0;
    }
    open_packet(stream, time_ns, size_bound);
    if (!stream->framing)
        stream->cursor.limit = 0;
}

void packet_stream_end(struct packet_stream *stream, uint64_t time_ns)
{
    close_packet(stream);
    if (has_new_loss(stream))
        open_packet_after_loss(stream, MAX(time_ns, stream->cursor.time_ns), 0);
}

/* Returns false if the packet has to end instead. */
static bool grow_packet(struct packet_stream *stream, size_t size_bound)
{
    if (!stream->framing || !stream->framing->is_whole || stream->cursor.limit == 0 ||
        stream->writer->sink->wants_whole_pages)
        return false;
    size_t used = (size_t)(stream->cursor.at - stream->packet);
    size_t room = 2 * (used + size_bound);
    if (room > LARGEST_GROWN_PACKET)
        return false;
    size_t capacity = stream->block->size + room + EXTENDED_HEADER_SIZE;
    stream->block = g_realloc(stream->block, sizeof *stream->block + capacity + PACKET_BLOCK_SLACK);
    stream->block->capacity = capacity;
    stream->packet = stream->block->data + stream->block->size;
    stream->cursor.at = stream->packet + used;
    stream->cursor.limit = (uintptr_t)stream->packet + room;
    return true;
}

uint8_t *packet_stream_begin_any_event(struct packet_stream *stream, uint32_t id, uint64_t time_ns,
                                       size_t size_bound)
{
    struct packet_cursor *cursor = &stream->cursor;
    g_assert(time_ns >= cursor->time_ns);
    if ((uintptr_t)cursor->at + size_bound >= cursor->limit && !grow_packet(stream, size_bound)) {
        close_packet(stream);
        if (has_new_loss(stream))
            open_packet_after_loss(stream, time_ns, size_bound);
        else
            open_packet(stream, time_ns, size_bound);
    }
    if (id < PACKET_EXTENDED_ID && time_ns - cursor->time_ns < 1 << PACKET_COMPACT_TIME_BITS)
        return packet_cursor_begin_compact(cursor, id, time_ns);

    cursor->time_ns = time_ns;
    store_le32(cursor->at, PACKET_EXTENDED_ID | id << 8);
    return store_le64(cursor->at + 3, time_ns);
}
