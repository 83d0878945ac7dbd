#include "rewrite/copier.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/id_map.h"
#include "ctf/directory/manifest.h"
#include "ctf/encode/transcribe.h"
#include "vocab/writer.h"

/* A packet states its size in 32 bits. */
#define MAX_EVENT_BITS ((uint64_t)1 << 31)
#define MAX_BLANK_BITS (1 << 16)

struct copied_class {
    struct stream_class *class;
    GArray *event_ids; /* One more than our id, by the index of the reader's event plan. */
    struct event_class *added[VOCAB_EVENT_COUNT]; /* Each NULL until it is needed. */
};

struct copied_trace {
    struct packet_writer *writer;
    GHashTable *classes; /* By the reader's stream plans. */
    GHashTable *clocks;  /* Ours, by name. */
    unsigned stream_count;
    unsigned copied_env_count;
};

struct copied_stream {
    struct copied_trace *trace;
    struct packet_stream packets;
    struct packet_framing framing; /* Has no class until the first packet is known. */
    struct copied_class *class;
    uint64_t packet_number; /* Of the source's packet that the context came from. */
    struct bit_buffer context;
    uint64_t source_class_id;
    int64_t cpu;
    bool has_ended;
    uint64_t loss_cycles; /* A loss may lie anywhere up to the end of that packet. */
};

struct copier {
    struct reader *reader;
    const char *root;
    struct packet_sink *sink;
    GHashTable *traces; /* Of the current recording, by name. */
    GPtrArray *streams; /* Likewise, by the index of their origin. Then any that have none. */
    struct bit_buffer scratch;
    GError **error;
};

static void copied_class_destroy(void *data)
{
    g_array_unref(((struct copied_class *)data)->event_ids);
    g_free(data);
}

static void copied_trace_destroy(void *data)
{
    struct copied_trace *trace = data;
    packet_writer_destroy(trace->writer);
    g_hash_table_unref(trace->classes);
    g_hash_table_unref(trace->clocks);
    g_free(trace);
}

static void copied_stream_destroy(void *data)
{
    struct copied_stream *stream = data;
    if (!stream)
        return;
    if (stream->class)
        packet_stream_end(&stream->packets, stream->loss_cycles);
    packet_stream_flush(&stream->packets);
    g_free(stream->context.bytes);
    g_free(stream);
}

static void copy_description(struct copied_trace *trace, const struct schema *from)
{
    struct schema *to = trace->writer->schema;
    to->has_uuid = from->has_uuid;
    memcpy(to->uuid, from->uuid, sizeof to->uuid);
    to->attributes = from->attributes;
    /* An import's schema grows, so this takes only what is new. */
    while (trace->copied_env_count < from->env->len) {
        struct env_entry *entry = from->env->pdata[trace->copied_env_count++];
        if (!g_str_equal(entry->name, MANIFEST_SIZES))
            g_ptr_array_add(to->env, entry);
        to->revision++;
    }
}

static struct copied_trace *find_trace(struct copier *copier, const struct stream_origin *origin)
{
    struct copied_trace *trace = g_hash_table_lookup(copier->traces, origin->trace_name);
    if (trace)
        return trace;
    trace = g_new(struct copied_trace, 1);
    *trace = (struct copied_trace){
        .writer = packet_writer_create_bare(
            copier->sink, copier->root ? 1 : origin->recording,
            copier->root ? path_below(origin->trace_name, copier->root) : origin->trace_name,
            reader_origins(copier->reader)->len),
        .classes = g_hash_table_new_full(NULL, NULL, NULL, copied_class_destroy),
        .clocks = g_hash_table_new(g_str_hash, g_str_equal),
    };
    copy_description(trace, origin->schema);
    g_hash_table_insert(copier->traces, (void *)origin->trace_name, trace);
    return trace;
}

static struct copied_stream *copied_stream_create(struct copied_trace *trace)
{
    struct copied_stream *stream = g_new0(struct copied_stream, 1);
    stream->trace = trace;
    stream->cpu = CPU_UNKNOWN;
    stream->packets = (struct packet_stream){
        .writer = trace->writer, .cpu = trace->stream_count++, .framing = &stream->framing};
    return stream;
}

static struct copied_stream *find_stream(struct copier *copier, const struct stream_origin *origin)
{
    void **place = array_place(copier->streams, origin->index);
    if (G_UNLIKELY(!*place))
        *place = copied_stream_create(find_trace(copier, origin));
    return *place;
}

static struct type *copy_scope(struct copier *copier, struct copied_trace *trace,
                               const struct field *scope)
{
    const struct field *problem = NULL;
    struct type *type = transcribe_type(trace->writer->schema, scope, &problem);
    if (problem && !*copier->error)
        error_set(copier->error, ERROR_UNSUPPORTED,
                  "cannot make new packets: the field `%s` ties the events to the headers of the "
                  "old ones",
                  problem->name ? problem->name : "[]");
    return type;
}

static struct clock_class *copy_clock(struct copied_trace *trace, const struct clock_class *source)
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

static struct copied_class *find_class(struct copier *copier, struct copied_trace *trace,
                                       const struct stream_plan *plan)
{
    struct copied_class *found = g_hash_table_lookup(trace->classes, plan);
    if (found)
        return found;
    uint32_t id = choose_class_id(trace->writer->schema, plan->class->id);
    const struct type *context = copy_scope(copier, trace, plan->scopes[SCOPE_PACKET_CONTEXT]);
    struct stream_class *class = packet_writer_add_stream_class(
        trace->writer, id, copy_clock(trace, plan->class->clock), context ? context->members : NULL,
        context ? context->member_count : 0);
    if (context)
        class->packet_context->hints = context->hints;
    class->attributes = plan->class->attributes;
    found = g_new(struct copied_class, 1);
    *found = (struct copied_class){.class = class,
                                   .event_ids = g_array_new(false, true, sizeof(uint32_t))};
    g_hash_table_insert(trace->classes, (void *)plan, found);
    return found;
}

/* Ends the copy of a packet that counts a loss where that packet ends, however few it has kept. */
static void end_lossy_packet(struct copied_stream *stream)
{
    if (!stream->framing.is_whole)
        return;
    stream->framing.is_whole = false;
    if (stream->packets.cursor.limit != 0)
        packet_stream_reach(&stream->packets, stream->loss_cycles);
    stream->packets.cursor.limit = 0;
}

/* A new packet is needed only where the context differs. */
static void follow_packet(struct copier *copier, struct copied_stream *stream,
                          const struct packet *packet)
{
    struct packet_framing *framing = &stream->framing;
    if (!stream->class) {
        stream->class = find_class(copier, stream->trace, packet->plan);
        framing->class = stream->class->class;
        framing->stream_id =
            (uint32_t)(packet->roles & ROLE_STREAM_ID ? packet->stream_id : packet->origin->index);
        stream->source_class_id = packet->plan->class->id;
        stream->cpu = packet->cpu;
    }
    if (packet->plan->class->id != stream->source_class_id && !*copier->error)
        error_set(copier->error, ERROR_UNSUPPORTED, "%s has packets of several stream classes",
                  packet->origin->name);
    stream->packet_number = packet->number;
    end_lossy_packet(stream);
    struct bit_buffer *context = &copier->scratch;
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

static uint32_t declare_event(struct copier *copier, struct copied_stream *stream,
                              const struct event_plan *plan)
{
    struct copied_trace *trace = stream->trace;
    struct stream_class *class = stream->class->class;
    uint32_t id = class->event_classes->len;
    if (id == PACKET_EVENT_CLASS_LIMIT && !*copier->error)
        error_set(copier->error, ERROR_UNSUPPORTED, "a slice holds at most %d event classes",
                  PACKET_EVENT_CLASS_LIMIT);
    if (id == 0)
        class->common_context = copy_scope(copier, trace, plan->scopes[SCOPE_COMMON_CONTEXT]);
    struct event_class *event = schema_add_event_class(trace->writer->schema, class, id, NULL);
    *event = *plan->class;
    event->id = id;
    event->context = copy_scope(copier, trace, plan->scopes[SCOPE_SPECIFIC_CONTEXT]);
    event->payload = copy_scope(copier, trace, plan->scopes[SCOPE_PAYLOAD]);
    copy_description(trace, plan->stream->trace->schema);
    return id;
}

static uint32_t find_event_id(struct copier *copier, struct copied_stream *stream,
                              const struct event_plan *plan)
{
    GArray *ids = stream->class->event_ids;
    if (plan->index >= ids->len)
        g_array_set_size(ids, plan->index + 1);
    uint32_t *id = &g_array_index(ids, uint32_t, plan->index);
    if (G_UNLIKELY(*id == 0))
        *id = declare_event(copier, stream, plan) + 1;
    return *id - 1;
}

struct copier *copier_create(struct reader *reader, const char *root, struct packet_sink *sink,
                             GError **error)
{
    struct copier *copier = g_new(struct copier, 1);
    *copier = (struct copier){
        .reader = reader,
        .root = root,
        .sink = sink,
        .traces = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, copied_trace_destroy),
        .streams = g_ptr_array_new_with_free_func(copied_stream_destroy),
        .error = error,
    };
    return copier;
}

void copier_destroy(struct copier *copier)
{
    g_ptr_array_unref(copier->streams);
    g_hash_table_unref(copier->traces);
    g_free(copier->scratch.bytes);
    g_free(copier);
}

/* Leaves the event's fields in the scratch buffer, and returns the id of its class. */
static inline uint32_t encode(struct copier *copier, struct copied_stream *stream,
                              const struct event *event)
{
    if (G_UNLIKELY(!stream->class || event->packet->number != stream->packet_number))
        follow_packet(copier, stream, event->packet);
    uint32_t id = find_event_id(copier, stream, event->plan);
    struct bit_buffer *bits = &copier->scratch;
    bits->size_bits = 0;
    for (enum scope scope = SCOPE_COMMON_CONTEXT; scope <= SCOPE_PAYLOAD; scope++)
        transcribe_values(bits, event->plan->scopes[scope], event->values);
    if (G_UNLIKELY(bits->size_bits > MAX_EVENT_BITS && !*copier->error))
        error_set(copier->error, ERROR_UNSUPPORTED, "an event `%s` is above 256 MiB",
                  event->plan->name);
    return id;
}

static inline void write_event(struct copied_stream *stream, uint32_t id, uint64_t cycles,
                               const uint8_t *fields, uint64_t size_bits)
{
    cycles = MAX(cycles, stream->packets.cursor.time_ns); /* A packet may have claimed more. */
    size_t size = (size_bits + 7) / 8;
    uint8_t *at = packet_stream_begin_event(&stream->packets, id, cycles, size);
    packet_stream_end_event(&stream->packets, size ? mempcpy(at, fields, size) : at);
    stream->framing.unused_bits = -size_bits % 8;
}

void copier_add_event(struct copier *copier, const struct event *event)
{
    struct copied_stream *stream = find_stream(copier, event->packet->origin);
    uint32_t id = encode(copier, stream, event);
    if (!*copier->error)
        write_event(stream, id, event_has_time(event) ? event->cycles : 0, copier->scratch.bytes,
                    copier->scratch.size_bits);
}

struct saved_event *copier_save_event(struct copier *copier, const struct event *event)
{
    uint32_t id = encode(copier, find_stream(copier, event->packet->origin), event);
    size_t size = *copier->error ? 0 : (copier->scratch.size_bits + 7) / 8;
    struct saved_event *saved = g_malloc(sizeof *saved + size);
    *saved = (struct saved_event){event->packet->origin, id, size};
    if (size > 0)
        memcpy(saved->fields, copier->scratch.bytes, size);
    return saved;
}

/* No earlier than the stream's last event. */
static uint64_t cycles_at(const struct copied_stream *stream, int64_t time_ns)
{
    const struct clock_class *clock = stream->class->class->clock;
    if (!clock || time_ns <= clock_offset_ns(clock))
        return stream->packets.cursor.time_ns;
    uint64_t cycles =
        ns_to_cycles((uint64_t)time_ns - (uint64_t)clock_offset_ns(clock), clock->frequency_hz);
    return MAX(cycles, stream->packets.cursor.time_ns);
}

void copier_add_saved_event(struct copier *copier, const struct saved_event *event, int64_t time_ns)
{
    struct copied_stream *stream = find_stream(copier, event->origin);
    g_assert(stream->class); /* Since the event was saved. */
    if (!*copier->error)
        write_event(stream, event->id, cycles_at(stream, time_ns), event->fields, 8 * event->size);
}

/* Damage held an unknown number of events, which is what a lost packet means. */
void copier_add_loss(struct copier *copier, const struct loss *loss)
{
    struct copied_stream *stream = find_stream(copier, loss->origin);
    end_lossy_packet(stream);
    if (loss->packet) {
        follow_packet(copier, stream, loss->packet);
        packet_stream_start(&stream->packets, loss->begin_cycles);
        stream->framing.is_whole = true;
        stream->loss_cycles = MAX(loss->packet->begin_cycles, loss->packet->end_cycles);
    }
    packet_stream_add_loss(&stream->packets, loss->events);
    stream->framing.newly_lost_packets += loss->packets + loss->is_damage;
}

/* Begins an event that the original does not have, with a blank context. NULL if it cannot be. */
static uint8_t *begin_added_event(struct copied_stream *stream, enum vocab_event row,
                                  uint64_t cycles, size_t size_bound)
{
    struct stream_class *class = stream->class->class;
    uint64_t context_bits = transcribe_blank_bits(class->common_context, MAX_BLANK_BITS);
    if (context_bits > MAX_BLANK_BITS || class->event_classes->len >= PACKET_EVENT_CLASS_LIMIT)
        return NULL;
    struct schema *schema = stream->trace->writer->schema;
    struct event_class **event = &stream->class->added[row];
    if (!*event) {
        *event =
            schema_add_event_class(schema, class, class->event_classes->len, vocab_rows[row].name);
        (*event)->payload = vocab_new_payload(schema, row);
    }
    size_t context_size = (context_bits + 7) / 8;
    uint8_t *at = packet_stream_begin_event(&stream->packets, (uint32_t)(*event)->id, cycles,
                                            context_size + size_bound);
    stream->framing.unused_bits = 0;
    return (uint8_t *)memset(at, 0, context_size) + context_size;
}

bool copier_add_doubt(struct copier *copier, const struct stream_origin *origin)
{
    struct copied_stream *stream = find_stream(copier, origin);
    uint8_t *at =
        stream->class ? begin_added_event(stream, VOCAB_UNRELIABLE_TIME,
                                          stream->packets.cursor.time_ns, sizeof(uint64_t))
                      : NULL;
    if (at)
        packet_stream_end_event(&stream->packets,
                                VOCAB_ENCODE(UNRELIABLE_TIME, at, .duration_ns = 0));
    return at != NULL;
}

unsigned copier_show_losses(struct copier *copier, int64_t time_ns)
{
    unsigned added_count = 0;
    for (guint i = 0; i < copier->streams->len; i++) {
        struct copied_stream *stream = copier->streams->pdata[i];
        uint64_t count = stream && stream->class ? stream->packets.newly_lost : 0;
        if (count == 0)
            continue;
        uint64_t cycles = stream->class->class->clock
                              ? MIN(cycles_at(stream, time_ns),
                                    MAX(stream->loss_cycles, stream->packets.cursor.time_ns))
                              : 0;
        uint8_t *at = begin_added_event(stream, VOCAB_LOSS, cycles, sizeof count);
        if (at)
            packet_stream_end_event(&stream->packets, VOCAB_ENCODE(LOSS, at, .count = count));
        added_count += at != NULL;
    }
    return added_count;
}

/* The packets of an importer's trace have nothing but the CPU in their context. */
static struct copied_stream *add_silent_cpu(struct copier *copier, struct copied_trace *trace,
                                            const struct schema *source, unsigned cpu)
{
    struct copied_class *class = g_hash_table_lookup(trace->classes, NULL);
    if (!class) {
        struct schema *schema = trace->writer->schema;
        struct member cpu_id = {.name = "cpu_id", .type = schema_new_integer(schema, 32, false)};
        class = g_new0(struct copied_class, 1);
        class->class =
            packet_writer_add_stream_class(trace->writer, choose_class_id(schema, 0),
                                           copy_clock(trace, source->clocks->pdata[0]), &cpu_id, 1);
        class->event_ids = g_array_new(false, true, sizeof(uint32_t));
        g_hash_table_insert(trace->classes, NULL, class);
    }
    struct copied_stream *stream = copied_stream_create(trace);
    g_ptr_array_set_size(copier->streams,
                         (gint)MAX(copier->streams->len, reader_origins(copier->reader)->len));
    g_ptr_array_add(copier->streams, stream);
    stream->class = class;
    stream->cpu = cpu;
    stream->context.bytes = g_malloc(sizeof(uint32_t));
    store_le32(stream->context.bytes, cpu);
    stream->framing = (struct packet_framing){.class = class->class,
                                              .stream_id = cpu,
                                              .context = stream->context.bytes,
                                              .context_bits = 32};
    return stream;
}

void copier_add_end(struct copier *copier, const struct stream_origin *origin, unsigned cpu,
                    int64_t time_ns)
{
    struct copied_trace *trace = find_trace(copier, origin);
    struct copied_stream *stream = NULL;
    for (guint i = 0; i < copier->streams->len && !stream; i++) {
        struct copied_stream *other = copier->streams->pdata[i];
        stream = other && other->trace == trace && other->cpu == cpu ? other : NULL;
    }
    if (!stream)
        stream = add_silent_cpu(copier, trace, origin->schema, cpu);
    uint8_t *at = begin_added_event(stream, VOCAB_RECORDING_END, cycles_at(stream, time_ns), 1);
    if (at)
        packet_stream_end_event(&stream->packets,
                                VOCAB_ENCODE(RECORDING_END, at, .reason = END_FINISHED));
}

void copier_end_stream(struct copier *copier, const struct stream_origin *origin, int64_t time_ns)
{
    struct copied_stream *stream =
        origin->index < copier->streams->len ? copier->streams->pdata[origin->index] : NULL;
    if (!stream || !stream->class || stream->has_ended ||
        !packet_stream_has_begun(&stream->packets))
        return;
    stream->has_ended = true;
    /* A loss that no event has followed lasts to the end. */
    if (stream->packets.newly_lost > 0 || stream->framing.newly_lost_packets > 0)
        return;
    end_lossy_packet(stream);
    packet_stream_vouch(&stream->packets, cycles_at(stream, time_ns));
}

/* A slice of a slice lacks what that did too. */
static void add_env(struct schema *schema, const struct env_entry *entry)
{
    const struct env_entry *old = schema_find_env(schema, entry->name);
    g_autofree char *text = entry->text && old && old->text
                                ? g_strjoin(",", old->text, entry->text, NULL)
                                : g_strdup(entry->text);
    g_ptr_array_remove(schema->env, (void *)old);
    if (text)
        schema_add_env_text(schema, entry->name, text);
    else
        schema_add_env_number(schema, entry->name, entry->number);
}

void copier_end_recording(struct copier *copier, const struct env_entry *env)
{
    for (guint i = 0; i < copier->streams->len; i++) {
        if (copier->streams->pdata[i])
            end_lossy_packet(copier->streams->pdata[i]);
    }
    g_ptr_array_set_size(copier->streams, 0);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, copier->traces);
    for (void *trace; g_hash_table_iter_next(&iterator, NULL, &trace);) {
        for (const struct env_entry *entry = env; entry->name; entry++)
            add_env(((struct copied_trace *)trace)->writer->schema, entry);
    }
    g_hash_table_remove_all(copier->traces);
}

void copier_flush(struct copier *copier)
{
    for (guint i = 0; i < copier->streams->len; i++) {
        struct copied_stream *stream = copier->streams->pdata[i];
        if (stream)
            packet_stream_flush(&stream->packets);
    }
    copier->sink->mark(copier->sink, 0);
}
