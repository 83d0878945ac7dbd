#include "rewrite/slice.h"

#include "base/error.h"
#include "ctf/decode/clock.h"
#include "ctf/encode/packet_writer.h"
#include "rewrite/transcribe.h"
#include "symbols/load_map.h"
#include "vocab/events.h"

#include <inttypes.h>

/* A packet states its size in 32 bits. */
#define MAX_EVENT_BITS ((uint64_t)1 << 31)
#define MAX_BLANK_BITS (1 << 16)

struct slice_class {
    struct stream_class *class;
    GArray *event_ids; /* One more than our id, by the index of the reader's event plan. */
    struct event_class *loss_event; /* NULL until one is needed. */
};

struct slice_trace {
    struct packet_writer *writer;
    GHashTable *classes; /* By the reader's stream plans. */
    GHashTable *clocks;  /* Ours, by name. */
    unsigned stream_count;
};

struct slice_stream {
    struct slice_trace *trace;
    struct packet_stream packets;
    struct packet_framing framing; /* Has no class until the first packet is known. */
    struct slice_class *class;
    uint64_t packet_number; /* Of the source's packet that the context came from. */
    struct bit_buffer context;
    uint64_t source_class_id;
    struct loss loss;     /* The latest that a packet counted. That packet is gone. */
    uint64_t loss_cycles; /* A loss may lie anywhere up to the end of that packet. */
};

struct slice {
    struct reader *reader;
    struct filter *filter;
    const char *root;
    struct packet_sink *sink;
    GHashTable *traces; /* Of the current recording, by name. */
    GPtrArray *streams; /* Likewise, by the index of their origin. */
    struct bit_buffer scratch;
    struct slice_totals totals;
    struct load_map *load_map; /* Knows its events when it sees them. NULL if there are none. */
    uint64_t map_event_count;  /* Those that are kept although the filter hides them. */
    GError *error;
};

void slice_totals_add_loss(struct slice_totals *totals, const struct loss *loss)
{
    totals->lost_events += loss->events;
    totals->lost_packets += loss->packets;
}

void slice_totals_report(const struct slice_totals *totals, struct report *report)
{
    report_add(report, REPORT_SUMMARY, "wrote %" PRIu64 " event%s", totals->events,
               totals->events == 1 ? "" : "s");
    if (totals->lost_events || totals->lost_packets)
        report_add(report, REPORT_WARNING,
                   "the trace counts %" PRIu64 " discarded events and %" PRIu64 " lost packets",
                   totals->lost_events, totals->lost_packets);
}

static void slice_class_destroy(void *data)
{
    g_array_unref(((struct slice_class *)data)->event_ids);
    g_free(data);
}

static void slice_trace_destroy(void *data)
{
    struct slice_trace *trace = data;
    packet_writer_destroy(trace->writer);
    g_hash_table_unref(trace->classes);
    g_hash_table_unref(trace->clocks);
    g_free(trace);
}

static void slice_stream_destroy(void *data)
{
    struct slice_stream *stream = data;
    if (!stream)
        return;
    if (stream->class)
        packet_stream_end(&stream->packets, stream->loss_cycles);
    packet_stream_flush(&stream->packets);
    g_free(stream->context.bytes);
    g_free(stream);
}

static void copy_description(struct schema *to, const struct schema *from)
{
    to->has_uuid = from->has_uuid;
    memcpy(to->uuid, from->uuid, sizeof to->uuid);
    to->attributes = from->attributes;
    /* An import's schema grows, so this takes only what is new. */
    for (guint i = to->env->len; i < from->env->len; i++) {
        g_ptr_array_add(to->env, from->env->pdata[i]);
        to->revision++;
    }
}

static struct slice_trace *find_trace(struct slice *slice, const struct stream_origin *origin)
{
    struct slice_trace *trace = g_hash_table_lookup(slice->traces, origin->trace_name);
    if (trace)
        return trace;
    trace = g_new(struct slice_trace, 1);
    *trace = (struct slice_trace){
        .writer = packet_writer_create_bare(
            slice->sink, slice->root ? 1 : origin->recording,
            slice->root ? path_below(origin->trace_name, slice->root) : origin->trace_name,
            reader_origins(slice->reader)->len),
        .classes = g_hash_table_new_full(NULL, NULL, NULL, slice_class_destroy),
        .clocks = g_hash_table_new(g_str_hash, g_str_equal),
    };
    copy_description(trace->writer->schema, origin->schema);
    g_hash_table_insert(slice->traces, (void *)origin->trace_name, trace);
    return trace;
}

static struct slice_stream *find_stream(struct slice *slice, const struct stream_origin *origin)
{
    if (origin->index >= slice->streams->len)
        g_ptr_array_set_size(slice->streams, (gint)origin->index + 1);
    struct slice_stream *stream = slice->streams->pdata[origin->index];
    if (G_LIKELY(stream))
        return stream;
    stream = slice->streams->pdata[origin->index] = g_new0(struct slice_stream, 1);
    stream->trace = find_trace(slice, origin);
    stream->packets = (struct packet_stream){
        .writer = stream->trace->writer,
        .cpu = stream->trace->stream_count++,
        .framing = &stream->framing,
    };
    return stream;
}

static struct type *copy_scope(struct slice *slice, struct slice_trace *trace,
                               const struct field *scope)
{
    const struct field *problem = NULL;
    struct type *type = transcribe_type(trace->writer->schema, scope, &problem);
    if (problem && !slice->error)
        error_set(&slice->error, ERROR_UNSUPPORTED,
                  "cannot make new packets: the field `%s` ties the events to the headers of the "
                  "old ones",
                  problem->name ? problem->name : "[]");
    return type;
}

static struct clock_class *copy_clock(struct slice_trace *trace, const struct clock_class *source)
{
    struct clock_class *clock = source ? g_hash_table_lookup(trace->clocks, source->name) : NULL;
    if (source && !clock) {
        clock = schema_add_clock(trace->writer->schema, NULL, 0);
        *clock = *source;
        g_hash_table_insert(trace->clocks, (void *)clock->name, clock);
    }
    return clock;
}

/* Keeping the id keeps the order of simultaneous events. */
static uint32_t choose_class_id(const struct schema *schema, uint64_t wanted)
{
    uint32_t largest = 0;
    bool is_taken = false;
    for (guint i = 0; i < schema->stream_classes->len; i++) {
        const struct stream_class *class = schema->stream_classes->pdata[i];
        largest = MAX(largest, (uint32_t) class->id);
        is_taken |= class->id == wanted;
    }
    return is_taken || wanted > INT32_MAX ? largest + 1 : (uint32_t)wanted;
}

static struct slice_class *find_class(struct slice *slice, struct slice_trace *trace,
                                      const struct stream_plan *plan)
{
    struct slice_class *found = g_hash_table_lookup(trace->classes, plan);
    if (found)
        return found;
    uint32_t id = choose_class_id(trace->writer->schema, plan->class->id);
    const struct type *context = copy_scope(slice, trace, plan->scopes[SCOPE_PACKET_CONTEXT]);
    struct stream_class *class = packet_writer_add_stream_class(
        trace->writer, id, copy_clock(trace, plan->class->clock), context ? context->members : NULL,
        context ? context->member_count : 0);
    if (context)
        class->packet_context->hints = context->hints;
    class->attributes = plan->class->attributes;
    found = g_new(struct slice_class, 1);
    *found = (struct slice_class){class, g_array_new(false, true, sizeof(uint32_t)), NULL};
    g_hash_table_insert(trace->classes, (void *)plan, found);
    return found;
}

/* Within the chosen times, which are not known until the first event. */
static uint64_t shown_loss_cycles(const struct slice *slice, const struct slice_stream *stream)
{
    const struct loss *loss = &stream->loss;
    int64_t begin_ns;
    int64_t end_ns;
    filter_window(slice->filter, &begin_ns, &end_ns);
    if (!loss->has_time || loss->end_ns <= end_ns || loss->begin_ns > end_ns)
        return stream->loss_cycles;
    unsigned __int128 length = (uint64_t)end_ns - (uint64_t)loss->begin_ns;
    uint64_t frequency_hz = stream->class->class->clock->frequency_hz;
    return (uint64_t)MIN(stream->loss_cycles,
                         loss->begin_cycles + length * frequency_hz / NS_PER_S);
}

/* Ends the copy of a packet that counts a loss where that packet ends, however few it has kept. */
static void end_lossy_packet(const struct slice *slice, struct slice_stream *stream)
{
    if (!stream->framing.is_whole)
        return;
    stream->framing.is_whole = false;
    if (stream->packets.cursor.limit != 0)
        packet_stream_reach(&stream->packets, shown_loss_cycles(slice, stream));
    stream->packets.cursor.limit = 0;
}

/* A new packet is needed only where the context differs. */
static void follow_packet(struct slice *slice, struct slice_stream *stream,
                          const struct packet *packet)
{
    struct packet_framing *framing = &stream->framing;
    if (!stream->class) {
        stream->class = find_class(slice, stream->trace, packet->plan);
        framing->class = stream->class->class;
        framing->stream_id =
            (uint32_t)(packet->roles & ROLE_STREAM_ID ? packet->stream_id : packet->origin->index);
        stream->source_class_id = packet->plan->class->id;
    }
    if (packet->plan->class->id != stream->source_class_id && !slice->error)
        error_set(&slice->error, ERROR_UNSUPPORTED, "%s has packets of several stream classes",
                  packet->origin->name);
    stream->packet_number = packet->number;
    end_lossy_packet(slice, stream);
    struct bit_buffer *context = &slice->scratch;
    context->size_bits = 0;
    transcribe_values(context, packet->plan->scopes[SCOPE_PACKET_CONTEXT], packet->values);
    if (context->size_bits == framing->context_bits &&
        (context->size_bits == 0 ||
         memcmp(context->bytes, framing->context, (context->size_bits + 7) / 8) == 0))
        return;
    struct bit_buffer old = stream->context;
    stream->context = *context;
    *context = old;
    framing->context = stream->context.bytes;
    framing->context_bits = stream->context.size_bits;
    stream->packets.cursor.limit = 0;
}

static uint32_t declare_event(struct slice *slice, struct slice_stream *stream,
                              const struct event_plan *plan)
{
    struct slice_trace *trace = stream->trace;
    struct stream_class *class = stream->class->class;
    uint32_t id = class->event_classes->len;
    if (id == PACKET_EVENT_CLASS_LIMIT && !slice->error)
        error_set(&slice->error, ERROR_UNSUPPORTED, "a slice holds at most %d event classes",
                  PACKET_EVENT_CLASS_LIMIT);
    if (id == 0)
        class->common_context = copy_scope(slice, trace, plan->scopes[SCOPE_COMMON_CONTEXT]);
    struct event_class *event = schema_add_event_class(trace->writer->schema, class, id, NULL);
    *event = *plan->class;
    event->id = id;
    event->context = copy_scope(slice, trace, plan->scopes[SCOPE_SPECIFIC_CONTEXT]);
    event->payload = copy_scope(slice, trace, plan->scopes[SCOPE_PAYLOAD]);
    copy_description(trace->writer->schema, plan->stream->trace->schema);
    return id;
}

static uint32_t find_event_id(struct slice *slice, struct slice_stream *stream,
                              const struct event_plan *plan)
{
    GArray *ids = stream->class->event_ids;
    if (plan->index >= ids->len)
        g_array_set_size(ids, plan->index + 1);
    uint32_t *id = &g_array_index(ids, uint32_t, plan->index);
    if (G_UNLIKELY(*id == 0))
        *id = declare_event(slice, stream, plan) + 1;
    return *id - 1;
}

static void add_event(struct slice *slice, const struct event *event)
{
    struct slice_stream *stream = find_stream(slice, event->packet->origin);
    if (G_UNLIKELY(!stream->class || event->packet->number != stream->packet_number))
        follow_packet(slice, stream, event->packet);
    uint32_t id = find_event_id(slice, stream, event->plan);

    struct bit_buffer *bits = &slice->scratch;
    bits->size_bits = 0;
    for (enum scope scope = SCOPE_COMMON_CONTEXT; scope <= SCOPE_PAYLOAD; scope++)
        transcribe_values(bits, event->plan->scopes[scope], event->values);
    if (G_UNLIKELY(bits->size_bits > MAX_EVENT_BITS && !slice->error))
        error_set(&slice->error, ERROR_UNSUPPORTED, "an event `%s` is above 256 MiB",
                  event->plan->name);
    if (slice->error)
        return;

    uint64_t cycles = event_has_time(event) ? event->cycles : 0;
    if (G_UNLIKELY(cycles < stream->packets.cursor.time_ns))
        packet_stream_break(&stream->packets);
    size_t size = (bits->size_bits + 7) / 8;
    uint8_t *at = packet_stream_begin_event(&stream->packets, id, cycles, size);
    packet_stream_end_event(&stream->packets, size ? mempcpy(at, bits->bytes, size) : at);
    stream->framing.unused_bits = -bits->size_bits % 8;
    slice->totals.events++;
}

/* Damage held an unknown number of events, which is what a lost packet means. */
static void add_loss(struct slice *slice, const struct loss *loss)
{
    struct slice_stream *stream = find_stream(slice, loss->origin);
    end_lossy_packet(slice, stream);
    if (loss->packet) {
        follow_packet(slice, stream, loss->packet);
        packet_stream_start(&stream->packets, loss->begin_cycles);
        stream->framing.is_whole = true;
        stream->loss_cycles = MAX(loss->packet->begin_cycles, loss->packet->end_cycles);
        stream->loss = *loss;
    }
    packet_stream_add_loss(&stream->packets, loss->events);
    stream->framing.newly_lost_packets += loss->packets + loss->is_damage;
    slice_totals_add_loss(&slice->totals, loss);
}

static void flush(struct slice *slice)
{
    for (guint i = 0; i < slice->streams->len; i++) {
        struct slice_stream *stream = slice->streams->pdata[i];
        if (stream)
            packet_stream_flush(&stream->packets);
    }
    slice->sink->mark(slice->sink, 0);
}

static struct event_class *declare_loss_event(struct schema *schema, struct stream_class *class)
{
    struct member count = {.name = "count", .type = schema_new_integer(schema, 64, false)};
    struct event_class *event =
        schema_add_event_class(schema, class, class->event_classes->len, VOCAB_LOSS_NAME);
    event->payload = schema_new_struct(schema, &count, 1);
    return event;
}

/* For a loss that the filter has left with no event after it. */
static void add_loss_event(struct slice *slice, struct slice_stream *stream)
{
    struct slice_class *class = stream->class;
    struct packet_stream *packets = &stream->packets;
    uint64_t context_bits = transcribe_blank_bits(class->class->common_context, MAX_BLANK_BITS);
    if (context_bits > MAX_BLANK_BITS ||
        class->class->event_classes->len >= PACKET_EVENT_CLASS_LIMIT)
        return;
    if (!class->loss_event)
        class->loss_event = declare_loss_event(stream->trace->writer->schema, class->class);
    uint64_t count = packets->newly_lost;
    size_t context_size = (context_bits + 7) / 8;
    uint64_t cycles =
        class->class->clock ? MAX(shown_loss_cycles(slice, stream), packets->cursor.time_ns) : 0;
    uint8_t *at = packet_stream_begin_event(packets, (uint32_t) class->loss_event->id, cycles,
                                            context_size + sizeof count);
    memset(at, 0, context_size);
    packet_stream_end_event(packets, store_le64(at + context_size, count));
    stream->framing.unused_bits = 0;
    packet_stream_reach(packets, stream->loss_cycles);
    slice->totals.events++;
}

static void end_recording(struct slice *slice)
{
    for (guint i = 0; i < slice->streams->len; i++) {
        struct slice_stream *stream = slice->streams->pdata[i];
        if (!stream)
            continue;
        if (stream->packets.newly_lost > 0 && !filter_is_empty(slice->filter))
            add_loss_event(slice, stream);
        end_lossy_packet(slice, stream);
    }
    g_ptr_array_set_size(slice->streams, 0);
    g_hash_table_remove_all(slice->traces);
}

/* Addresses mean nothing without the loads and unloads before them, so no filter drops those. */
static bool keeps_event(struct slice *slice, const struct event *event)
{
    if (filter_steer(slice->filter, slice->reader, event, !slice->load_map))
        return true;
    if (!slice->load_map || !load_map_is_changed_by(slice->load_map, event))
        return false;
    int64_t begin_ns;
    int64_t end_ns;
    filter_window(slice->filter, &begin_ns, &end_ns);
    slice->map_event_count += event->time_ns <= end_ns;
    return event->time_ns <= end_ns;
}

static bool tells_of_objects(const GPtrArray *directories)
{
    for (guint i = 0; i < directories->len; i++) {
        if (load_map_is_declared_in(
                ((const struct trace_directory *)directories->pdata[i])->schema))
            return true;
    }
    return false;
}

static bool conclude(const struct slice *slice, struct report *report, GError **error)
{
    const struct slice_totals *totals = &slice->totals;
    if (totals->events + totals->lost_events + totals->lost_packets == slice->map_event_count)
        return error_set(error, ERROR_INVALID, "there are no events to write");
    slice_totals_report(totals, report);
    if (slice->map_event_count > 0)
        report_add(report, REPORT_SUMMARY,
                   "%" PRIu64 " of them lie outside the filters, and tell of loaded objects",
                   slice->map_event_count);
    return true;
}

static void read_all(struct slice *slice)
{
    struct event event;
    while (!slice->error && !slice->sink->error) {
        enum read_status status = reader_next(slice->reader, &event, &slice->error);
        if (status == READ_EVENT && keeps_event(slice, &event))
            add_event(slice, &event);
        else if (status == READ_LOSS &&
                 filter_accepts_loss(slice->filter, reader_loss(slice->reader)))
            add_loss(slice, reader_loss(slice->reader));
        else if (status == READ_RECORDING)
            end_recording(slice);
        else if (status == READ_IDLE)
            flush(slice);
        else if (status >= READ_END)
            return;
    }
}

bool slice_write(struct reader *reader, struct filter *filter, const char *root,
                 struct packet_sink *sink, struct report *report, GError **error)
{
    g_autoptr(GHashTable) traces =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, slice_trace_destroy);
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func(slice_stream_destroy);
    struct slice slice = {.reader = reader,
                          .filter = filter,
                          .root = root,
                          .sink = sink,
                          .traces = traces,
                          .streams = streams};
    AUTO(load_map) map = load_map_create(&(struct load_map_options){0}, report);
    slice.load_map = tells_of_objects(reader_directories(reader)) ? map : NULL;
    read_all(&slice);
    /* The sink must not write a schema that we could not complete. */
    if (slice.error && slice.error->code == ERROR_UNSUPPORTED && !sink->error)
        sink->error = g_error_copy(slice.error);
    end_recording(&slice);
    g_free(slice.scratch.bytes);
    if (slice.error) {
        g_propagate_error(error, slice.error);
        return false;
    }
    filter_conclude(filter, report);
    return sink->error || conclude(&slice, report, error);
}
