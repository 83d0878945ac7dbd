#include "vocab/writer.h"

#include "ctf/decode/clock.h"

/* The values count from 0. */
static void add_label(struct schema *schema, struct type *type, const char *label)
{
    size_t value = type->mapping_count++;
    struct range *range = schema_copy(schema, &(struct range){value, value}, sizeof *range);
    type->mappings[value] = (struct mapping){.label = label, .values = {range, 1}};
}

static struct type *new_enumeration(const struct vocabulary *vocabulary, struct schema *schema,
                                    enum vocab_type kind)
{
    struct type *type = schema_new_integer(schema, 8, false);
    type->mappings = schema_allocate(schema, (UINT8_MAX + 1) * sizeof *type->mappings);
    const char *const *labels = vocab_type_labels(kind);
    for (size_t i = 0; labels ? labels[i] : vocabulary->wait_reasons[i].name; i++)
        add_label(schema, type, labels ? labels[i] : vocabulary->wait_reasons[i].name);
    return type;
}

static struct type *new_type(const struct vocabulary *vocabulary, struct schema *schema,
                             enum vocab_type kind)
{
    static const struct {
        uint32_t size_bits; /* 0 for the target's word. */
        bool is_signed;
        uint8_t base;
    } integers[] = {
        [VOCAB_TYPE_U8] = {8, false, 10},     [VOCAB_TYPE_I16] = {16, true, 10},
        [VOCAB_TYPE_I32] = {32, true, 10},    [VOCAB_TYPE_U32] = {32, false, 10},
        [VOCAB_TYPE_U64] = {64, false, 10},   [VOCAB_TYPE_HEX32] = {32, false, 16},
        [VOCAB_TYPE_HEX64] = {64, false, 16}, [VOCAB_TYPE_WORD] = {0, false, 16},
    };
    if (kind >= VOCAB_TYPE_TEXT)
        return schema_new_string(schema);
    if (kind >= G_N_ELEMENTS(integers))
        return new_enumeration(vocabulary, schema, kind);
    uint32_t size_bits =
        kind == VOCAB_TYPE_WORD ? vocabulary->word_size * 8 : integers[kind].size_bits;
    struct type *type = schema_new_integer(schema, size_bits, integers[kind].is_signed);
    type->display_base = integers[kind].base;
    return type;
}

/* The fields end with one that has no name. */
static struct type *new_struct(const struct vocabulary *vocabulary, struct schema *schema,
                               const struct vocab_field *fields)
{
    struct member members[VOCAB_FIELD_LIMIT];
    size_t count = 0;
    for (const struct vocab_field *field = fields; field->name; field++) {
        if (field->presence != VOCAB_FOREIGN &&
            (field->type != VOCAB_TYPE_CODE_IF_KNOWN || vocabulary->has_code))
            members[count++] = (struct member){.name = field->name,
                                               .type = new_type(vocabulary, schema, field->type)};
    }
    return schema_new_struct(schema, members, count);
}

struct type *vocab_new_payload(struct schema *schema, enum vocab_event event)
{
    return new_struct(&(struct vocabulary){0}, schema, vocab_rows[event].fields);
}

static void add_env(struct schema *schema, const struct env_entry *entry)
{
    if (entry->text)
        schema_add_env_text(schema, entry->name, entry->text);
    else
        schema_add_env_number(schema, entry->name, entry->number);
}

/* Trace Compass chooses its analyses by the domain, and the events' names by the tracer. */
static struct packet_writer *begin_trace(const struct vocabulary *vocabulary, const char *domain,
                                         const char *tracer, unsigned cpu_count, const char *uuid)
{
    struct packet_writer *trace =
        packet_writer_create(vocabulary->sink, vocabulary->recording, domain, cpu_count);
    schema_add_env_text(trace->schema, "domain", domain);
    schema_add_env_text(trace->schema, "tracer_name", tracer);
    schema_add_env_number(trace->schema, "tracer_major", 2);
    schema_add_env_number(trace->schema, "tracer_minor", 12);
    trace->stream_class->clock->uuid = schema_copy_text(trace->schema, uuid);
    trace->stream_class->clock->description = "Uptime of the target";
    return trace;
}

static void set_clock(struct clock_class *clock, const struct vocab_target *target)
{
    if (target->cycles_per_s)
        clock->frequency_hz = target->cycles_per_s;
    if (target->unix_offset_ns <= 0)
        return;
    clock->starts_at_unix_epoch = true;
    clock->offset_s = target->unix_offset_ns / NS_PER_S;
    clock->offset_cycles =
        ns_to_cycles((uint64_t)(target->unix_offset_ns % NS_PER_S), clock->frequency_hz);
}

struct packet_writer *vocabulary_trace(struct vocabulary *vocabulary, enum vocab_trace trace)
{
    static const struct vocab_field context[] = {{.name = "vtid", .type = VOCAB_TYPE_I32},
                                                 {.name = "vpid", .type = VOCAB_TYPE_U8},
                                                 {.name = "procname", .type = VOCAB_TYPE_LABEL},
                                                 {0}};
    if (trace == VOCAB_KERNEL)
        return vocabulary->kernel;
    if (vocabulary->ust)
        return vocabulary->ust;
    const struct packet_writer *kernel = vocabulary->kernel;
    struct packet_writer *ust = begin_trace(vocabulary, "ust", "lttng-ust", kernel->stream_count,
                                            kernel->stream_class->clock->uuid);
    for (guint i = ust->schema->env->len; i < kernel->schema->env->len; i++)
        add_env(ust->schema, kernel->schema->env->pdata[i]);
    ust->stream_class->common_context = new_struct(vocabulary, ust->schema, context);
    struct clock_class *clock = ust->stream_class->clock;
    clock->frequency_hz = kernel->stream_class->clock->frequency_hz;
    clock->starts_at_unix_epoch = kernel->stream_class->clock->starts_at_unix_epoch;
    clock->offset_s = kernel->stream_class->clock->offset_s;
    clock->offset_cycles = kernel->stream_class->clock->offset_cycles;
    return vocabulary->ust = ust;
}

void vocabulary_add_cpus(struct vocabulary *vocabulary, unsigned cpu_count)
{
    packet_writer_add_streams(vocabulary->kernel, cpu_count);
    if (vocabulary->ust)
        packet_writer_add_streams(vocabulary->ust, cpu_count);
}

/* Made from the recording, so that converting it twice gives the same bytes (RFC 9562, 5.8). */
static char *make_uuid(const char *identity, unsigned recording)
{
    g_autofree char *seed = g_strdup_printf("%u %s", recording, identity ? identity : "");
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, seed, -1);
    return g_strdup_printf("%.8s-%.4s-8%.3s-a%.3s-%.12s", hash, hash + 8, hash + 13, hash + 17,
                           hash + 20);
}

struct vocabulary *vocabulary_create(struct packet_sink *sink, unsigned recording,
                                     const struct vocab_target *target)
{
    struct vocabulary *vocabulary = g_new(struct vocabulary, 1);
    *vocabulary = (struct vocabulary){
        .word_size = target->word_size,
        .has_code = target->has_code,
        .wait_reasons = target->wait_reasons,
        .recording = recording,
        .sink = sink,
    };
    for (size_t event = 0; event < VOCAB_EVENT_COUNT; event++)
        vocabulary->ids[event] = VOCABULARY_UNDECLARED;

    g_autofree char *uuid = make_uuid(target->identity, vocabulary->recording);
    vocabulary->kernel =
        begin_trace(vocabulary, "kernel", "lttng-modules", target->cpu_count, uuid);
    set_clock(vocabulary->kernel->stream_class->clock, target);
    struct schema *schema = vocabulary->kernel->schema;
    schema_add_env_text(schema, "converter", "contrail " CONTRAIL_VERSION);
    schema_add_env_number(schema, "cpu_count", target->cpu_count);
    for (const struct env_entry *entry = target->env; entry && entry->name; entry++)
        add_env(schema, entry);
    if (target->marks_end)
        schema_add_env_text(schema, "end_mark", "event");
    vocabulary_id(vocabulary, target->wait_reasons ? VOCAB_SWITCH : VOCAB_BARE_SWITCH);
    return vocabulary;
}

void vocabulary_destroy(struct vocabulary *vocabulary)
{
    if (vocabulary->ust) /* Nothing is pushed once a trace of the recording has ended. */
        packet_writer_flush(vocabulary->ust);
    packet_writer_destroy(vocabulary->kernel);
    g_clear_pointer(&vocabulary->ust, packet_writer_destroy);
    g_free(vocabulary);
}

void vocabulary_flush(struct vocabulary *vocabulary, uint64_t time_ns)
{
    packet_writer_flush(vocabulary->kernel);
    if (vocabulary->ust)
        packet_writer_flush(vocabulary->ust);
    vocabulary->sink->mark(vocabulary->sink, time_ns);
}

uint32_t vocabulary_declare(struct vocabulary *vocabulary, enum vocab_event event, const char *name)
{
    const struct vocab_row *row = &vocab_rows[event];
    struct packet_writer *trace = vocabulary_trace(vocabulary, row->trace);
    struct event_class *class = packet_writer_add_event_class(trace, name ? name : row->name);
    class->payload = new_struct(vocabulary, trace->schema, row->fields);
    class->emf_uri = event == VOCAB_COUNTER ? VOCAB_COUNTER_URI : NULL;
    return (uint32_t) class->id;
}

void vocabulary_write_fork(struct moment moment, const struct thread_label *child)
{
    VOCAB_WRITE(FORK, moment, .parent_comm = moment.thread, .parent_tid = moment.thread->tid,
                .child_thread = child);
}

void vocabulary_write_state_dump(struct moment moment, const struct thread_label *thread)
{
    VOCAB_WRITE(STATE_DUMP, moment, .name = thread, .tid = thread->tid, .pid = thread->tid);
}

void vocabulary_write_damage(struct moment moment, enum gap_scope scope, enum gap_cause cause,
                             bool is_over)
{
    moment.vocabulary->tells_of_damage = true;
    VOCAB_WRITE(COVERAGE, moment, .recorded = is_over, .scope = scope, .cause = cause, .name = "");
}

void vocabulary_vouch(struct moment moment)
{
    for (enum vocab_trace trace = VOCAB_KERNEL;
         trace <= (moment.vocabulary->ust ? VOCAB_UST : VOCAB_KERNEL); trace++) {
        struct packet_stream *stream = vocabulary_stream(moment.vocabulary, trace, moment.cpu);
        if (packet_stream_has_begun(stream))
            packet_stream_vouch(stream, moment.time);
    }
}

void vocabulary_begin_loss(struct moment moment, enum vocab_trace trace, uint64_t last_event_time)
{
    struct packet_stream *stream = vocabulary_stream(moment.vocabulary, trace, moment.cpu);
    /* At the same time as an event of the other trace, the loss might be read before it. */
    if (packet_stream_has_begun(stream) && stream->cursor.time_ns < last_event_time)
        packet_stream_reach(stream, MIN(last_event_time + 1, moment.time));
}

void vocabulary_write_loss(struct moment moment)
{
    uint64_t count = vocabulary_stream(moment.vocabulary, VOCAB_KERNEL, moment.cpu)->newly_lost;
    if (count > 0)
        VOCAB_WRITE(LOSS, moment, .count = count);
    if (!moment.vocabulary->ust)
        return;
    count = vocabulary_stream(moment.vocabulary, VOCAB_UST, moment.cpu)->newly_lost;
    if (count > 0)
        VOCAB_WRITE(UST_LOSS, moment, .count = count);
}
