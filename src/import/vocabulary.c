#include "import/vocabulary.h"

#include "ctf/decode/clock.h"

enum field_type {
    TEXT = 1,
    U8,
    I16,
    I32,
    U32,
    U64,
    HEX_32,
    HEX_64,
    WAIT_REASON,
    LOCK_KIND,
    HEX_WORD,
    CODE_IF_KNOWN
};

enum {
    FIELD_LIMIT = 9
};

struct word_field {
    const char *name;
    enum field_type type;
};

static const struct {
    const char *name;
    struct word_field fields[FIELD_LIMIT];
} words[WORD_COUNT] = {
    [WORD_SWITCH] = {"sched_switch",
                     {{"prev_comm", TEXT},
                      {"prev_tid", I32},
                      {"prev_prio", U8},
                      {"prev_state", U8},
                      {"next_comm", TEXT},
                      {"next_tid", I32},
                      {"next_prio", U8}}},
    [WORD_FORK] =
        {"sched_process_fork",
         {{"parent_comm", TEXT}, {"parent_tid", I32}, {"child_comm", TEXT}, {"child_tid", I32}}},
    [WORD_FREE] = {"sched_process_free", {{"comm", TEXT}, {"tid", I32}}},
    [WORD_STATE_DUMP] =
        {"lttng_statedump_process_state",
         {{"name", TEXT}, {"tid", I32}, {"pid", I32}, {"ppid", I32}, {"status", I32}}},
    [WORD_IRQ_ENTRY] = {"irq_handler_entry", {{"irq", I32}, {"name", TEXT}}},
    [WORD_IRQ_EXIT] = {"irq_handler_exit", {{"irq", I32}, {"ret", U8}}},
    [WORD_UNRELIABLE_TIME] = {"UNRELIABLE_TIME", {{"duration_ns", U64}}},
    [WORD_DETAILED_SWITCH] = {"sched_switch",
                              {{"prev_comm", TEXT},
                               {"prev_tid", I32},
                               {"prev_prio", I16},
                               {"prev_state", U8},
                               {"next_comm", TEXT},
                               {"next_tid", I32},
                               {"next_prio", I16},
                               {"prev_reason", WAIT_REASON}}},
    [WORD_WAKING] = {"sched_waking",
                     {{"comm", TEXT}, {"tid", I32}, {"prio", I16}, {"target_cpu", I32}}},
    [WORD_PRIORITY] = {"sched_pi_setprio", {{"comm", TEXT}, {"tid", I32}, {"newprio", I16}}},
    [WORD_MIGRATION] = {"sched_migrate_task", {{"comm", TEXT}, {"tid", I32}, {"dest_cpu", I32}}},
    [WORD_RENAME] = {"thread_rename", {{"comm", TEXT}, {"tid", I32}}},
    [WORD_STACK_USE] = {"stack_use", {{"comm", TEXT}, {"tid", I32}, {"used", U32}, {"size", U32}}},
    [WORD_LOCK_WAIT] = {"lock_wait",
                        {{"comm", TEXT},
                         {"tid", I32},
                         {"lock", HEX_32},
                         {"lock_name", TEXT},
                         {"kind", LOCK_KIND},
                         {"owner_comm", TEXT},
                         {"owner_tid", I32}}},
    [WORD_PERIOD_RELEASE] = {"period_release", {{"comm", TEXT}, {"tid", I32}, {"period_ns", U64}}},
    [WORD_PERIOD_MISS] = {"period_miss", {{"comm", TEXT}, {"tid", I32}}},
    [WORD_FATAL_ERROR] = {"fatal_error", {{"source", U32}, {"code", HEX_64}}},
    [WORD_LOSS] = {LOSS_EVENT_NAME, {{"count", U64}}},
    [WORD_THREAD_LOSS] = {LOSS_EVENT_NAME, {{"count", U64}}},
    [WORD_OBJECT_LOAD] = {"lttng_ust_lib:load",
                          {{"baddr", HEX_64},
                           {"memsz", U64},
                           {"path", TEXT},
                           {"has_build_id", U8},
                           {"has_debug_link", U8}}},
    [WORD_OBJECT_UNLOAD] = {"lttng_ust_lib:unload", {{"baddr", HEX_64}}},
    [WORD_FUNCTION_ENTRY] = {"lttng_ust_cyg_profile:func_entry",
                             {{"addr", HEX_WORD}, {"code", CODE_IF_KNOWN}}},
    [WORD_FUNCTION_EXIT] = {"lttng_ust_cyg_profile:func_exit",
                            {{"addr", HEX_WORD}, {"code", CODE_IF_KNOWN}}},
};

static struct type *new_hex(struct schema *schema, uint32_t size_bits)
{
    struct type *type = schema_new_integer(schema, size_bits, false);
    type->display_base = 16;
    return type;
}

/* The values count from 0. */
static struct type *new_enumeration(struct schema *schema, const struct wait_reason *labels)
{
    struct type *type = schema_new_integer(schema, 8, false);
    while (labels[type->mapping_count].name)
        type->mapping_count++;
    type->mappings = schema_allocate(schema, type->mapping_count * sizeof *type->mappings);
    for (size_t i = 0; i < type->mapping_count; i++) {
        struct range *range = schema_copy(schema, &(struct range){i, i}, sizeof *range);
        type->mappings[i] = (struct mapping){.label = labels[i].name, .values = {range, 1}};
    }
    return type;
}

static struct type *new_type(const struct vocabulary *vocabulary, struct schema *schema,
                             enum field_type type)
{
    static const struct wait_reason lock_kinds[] = {
        {.name = "mutex"}, {.name = "semaphore"}, {.name = "queue"}, {.name = "other"}, {0}};
    switch (type) {
    case U8:
        return schema_new_integer(schema, 8, false);
    case I16:
        return schema_new_integer(schema, 16, true);
    case U32:
        return schema_new_integer(schema, 32, false);
    case I32:
        return schema_new_integer(schema, 32, true);
    case U64:
        return schema_new_integer(schema, 64, false);
    case HEX_32:
        return new_hex(schema, 32);
    case HEX_64:
        return new_hex(schema, 64);
    case HEX_WORD:
        return new_hex(schema, vocabulary->word_size * 8);
    case WAIT_REASON:
        return new_enumeration(schema, vocabulary->wait_reasons);
    case LOCK_KIND:
        return new_enumeration(schema, lock_kinds);
    default:
        return schema_new_string(schema);
    }
}

/* The fields end with one that has no name. */
static struct type *new_struct(const struct vocabulary *vocabulary, struct schema *schema,
                               const struct word_field *fields)
{
    struct member members[FIELD_LIMIT];
    size_t count = 0;
    for (const struct word_field *field = fields; field->name; field++) {
        if (field->type != CODE_IF_KNOWN || vocabulary->has_code)
            members[count++] = (struct member){.name = field->name,
                                               .type = new_type(vocabulary, schema, field->type)};
    }
    return schema_new_struct(schema, members, count);
}

static uint32_t declare(struct vocabulary *vocabulary, struct packet_writer *trace,
                        const char *name, const struct word_field *fields)
{
    struct event_class *class = packet_writer_add_event_class(trace, name);
    class->payload = new_struct(vocabulary, trace->schema, fields);
    return (uint32_t) class->id;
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

static void set_clock(struct clock_class *clock, const struct target *target)
{
    if (target->cycles_per_s)
        clock->frequency_hz = target->cycles_per_s;
    if (target->unix_offset_ns <= 0)
        return;
    clock->starts_at_unix_epoch = true;
    clock->offset_s = target->unix_offset_ns / NS_PER_S;
    clock->offset_cycles = (uint64_t)((unsigned __int128)(target->unix_offset_ns % NS_PER_S) *
                                      clock->frequency_hz / NS_PER_S);
}

struct packet_writer *vocabulary_ust(struct vocabulary *vocabulary)
{
    static const struct word_field context[] = {
        {"vtid", I32}, {"vpid", U8}, {"procname", TEXT}, {0}};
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

struct vocabulary *vocabulary_create(struct import_context *context, const struct target *target)
{
    struct vocabulary *vocabulary = g_new(struct vocabulary, 1);
    *vocabulary = (struct vocabulary){
        .word_size = target->word_size,
        .has_code = context->options->symbols != NULL,
        .wait_reasons = target->wait_reasons,
        .recording = ++context->recording_count,
        .sink = context->sink,
    };
    for (size_t word = 0; word < WORD_COUNT; word++)
        vocabulary->ids[word] = VOCABULARY_UNDECLARED;

    g_autofree char *uuid = make_uuid(target->identity, vocabulary->recording);
    vocabulary->kernel =
        begin_trace(vocabulary, "kernel", "lttng-modules", target->cpu_count, uuid);
    set_clock(vocabulary->kernel->stream_class->clock, target);
    struct schema *schema = vocabulary->kernel->schema;
    schema_add_env_text(schema, "converter", "contrail " CONTRAIL_VERSION);
    schema_add_env_number(schema, "cpu_count", target->cpu_count);
    for (const struct env_entry *entry = target->env; entry && entry->name; entry++)
        add_env(schema, entry);
    vocabulary_declare(vocabulary, target->wait_reasons ? WORD_DETAILED_SWITCH : WORD_SWITCH);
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

void thread_label_set(struct thread_label *label, int32_t tid, const char *name)
{
    *label = (struct thread_label){.tid = tid};
    g_strlcpy(label->name, name, sizeof label->name);
    for (const char *bad; !g_utf8_validate(label->name, -1, &bad);)
        label->name[bad - label->name] = '?';
    /* Not empty: Babeltrace 2.0 prints the field's previous value for an empty string. */
    if (!*g_strchomp(label->name))
        g_snprintf(label->name, sizeof label->name, tid == TID_UNKNOWN ? "unknown" : "0x%08x", tid);
    label->name_size = (uint32_t)strlen(label->name) + 1;
}

uint32_t vocabulary_declare(struct vocabulary *vocabulary, enum word word)
{
    bool is_ust = word >= WORD_FUNCTION_ENTRY;
    vocabulary->ids[word] =
        declare(vocabulary, is_ust ? vocabulary_ust(vocabulary) : vocabulary->kernel,
                words[word].name, words[word].fields);
    return vocabulary->ids[word];
}

struct event_class *vocabulary_declare_call(struct vocabulary *vocabulary, enum word word)
{
    static const struct word_field context[] = {{"name", TEXT}, {0}};
    struct packet_writer *ust = vocabulary_ust(vocabulary);
    struct event_class *class = packet_writer_add_event_class(ust, words[word].name);
    class->context = new_struct(vocabulary, ust->schema, context);
    return class;
}

struct word_class vocabulary_declare_data(struct vocabulary *vocabulary, const char *name)
{
    static const struct word_field fields[] = {{"data", HEX_WORD}, {0}};
    return (struct word_class){.keep = UINT64_MAX,
                               .id = declare(vocabulary, vocabulary->kernel, name, fields),
                               .size = vocabulary->word_size};
}

uint32_t vocabulary_declare_code(struct vocabulary *vocabulary, const char *name)
{
    static const struct word_field fields[] = {{"code", TEXT}, {0}};
    return declare(vocabulary, vocabulary->kernel, name, fields);
}

/* The fifth byte is an empty `name`, or a `ret` that says "handled". */
struct word_class vocabulary_declare_irq(struct vocabulary *vocabulary, enum word word)
{
    return (struct word_class){.keep = UINT32_MAX,
                               .set = (uint64_t)(word == WORD_IRQ_EXIT) << 32,
                               .id = vocabulary_id(vocabulary, word),
                               .size = 5};
}

void vocabulary_write_word(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                           const struct word_class *class, uint64_t data)
{
    struct packet_stream *stream = &vocabulary->kernel->streams[cpu];
    uint8_t *at = packet_stream_begin_event(stream, class->id, time_ns, sizeof data);
    packet_stream_end_event(stream, word_class_store(class, at, data));
}

/* Begins an event whose fields start with a thread and take no more room than two. */
static uint8_t *begin_about_thread(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                                   enum word word, const struct thread_label *thread)
{
    uint8_t *at =
        packet_stream_begin_event(&vocabulary->kernel->streams[cpu],
                                  vocabulary_id(vocabulary, word), time_ns, 2 * sizeof *thread);
    return thread_label_store(thread, at);
}

void vocabulary_write_fork(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                           const struct thread_label *parent, const struct thread_label *child)
{
    uint8_t *at = begin_about_thread(vocabulary, cpu, time_ns, WORD_FORK, parent);
    packet_stream_end_event(&vocabulary->kernel->streams[cpu], thread_label_store(child, at));
}

void vocabulary_write_free(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                           const struct thread_label *thread)
{
    uint8_t *at = begin_about_thread(vocabulary, cpu, time_ns, WORD_FREE, thread);
    packet_stream_end_event(&vocabulary->kernel->streams[cpu], at);
}

void vocabulary_write_state_dump(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                                 const struct thread_label *thread)
{
    uint8_t *at = begin_about_thread(vocabulary, cpu, time_ns, WORD_STATE_DUMP, thread);
    at = store_le32(at, (uint32_t)thread->tid); /* Each thread is its own process, */
    at = store_le32(at, 0);                     /* with no known parent, */
    at = store_le32(at, 0);                     /* in no known state. */
    packet_stream_end_event(&vocabulary->kernel->streams[cpu], at);
}

void vocabulary_write_unreliable_time(struct vocabulary *vocabulary, unsigned cpu, uint64_t time_ns,
                                      uint64_t duration_ns)
{
    const struct word_class class = {.keep = UINT64_MAX,
                                     .id = vocabulary_id(vocabulary, WORD_UNRELIABLE_TIME),
                                     .size = sizeof duration_ns};
    vocabulary_write_word(vocabulary, cpu, time_ns, &class, duration_ns);
}
