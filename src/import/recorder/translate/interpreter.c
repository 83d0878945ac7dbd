#include "import/recorder/translate/interpreter.h"

#include "base/heap.h"
#include "import/code_cache.h"
#include "import/recorder/translate/abilities.h"
#include "import/recorder/translate/gaps.h"
#include "import/recorder/translate/log_message.h"
#include "import/recorder/translate/object_fields.h"
#include "import/recorder/translate/rtems_items.h"
#include "import/recorder/translate/system_events.h"
#include "symbols/symbols.h"
#include "vocab/own_events.h"

#include <inttypes.h>

#define CLAIM_BYTES 512
/* Fewer events than this may share one tick of a slow counter. */
#define STUCK_EVENT_COUNT 100

enum record_route {
    ROUTE_UNDECLARED,
    ROUTE_KERNEL,
    ROUTE_THREAD, /* To ust/, with the thread as context. */
    ROUTE_CALL,   /* The same, with the name of the function or span. */
    ROUTE_SYSTEM,
    ROUTE_KERNEL_LOG, /* These two have a message after their fields. */
    ROUTE_THREAD_LOG,
    ROUTE_NOWHERE,
};

/* A record's fields are copied as they lie, so all that differs is what goes around them. */
struct record_class {
    enum record_route route;
    struct verbatim_class output;
    size_t size; /* Of the fields, or PAYLOAD_SIZE_VARIES. */
    const struct type *payload;
    size_t member_count;
    system_handler *handler;
    const struct object_fields *objects; /* Or NULL. */
    struct log_message *message;         /* Or NULL. */
};

static bool rings_are_threads(const struct interpreter *interpreter)
{
    return interpreter->identity.flags & CONTRAIL_RINGS_ARE_THREADS;
}

static void begin_traces(struct interpreter *interpreter, const char *system,
                         const struct boot_facts *boot)
{
    const struct contrail_clock *clock = &boot->clock;
    const struct contrail_identity *identity = &interpreter->identity;
    g_autofree char *build_id =
        symbols_format_build_id(identity->build_id, identity->build_id_size);
    const struct env_entry facts[] = {
        {.name = "source", .text = "contrail-recorder"},
        {.name = "system", .text = system[0] ? system : "bare metal"},
        {.name = "build_id", .text = build_id},
        {.name = "counter_hz", .number = (int64_t)clock->frequency_hz},
        {.name = "process", .number = identity->process},
    };
    g_autoptr(GArray) env = g_array_new(true, true, sizeof *facts);
    g_array_append_vals(env, facts, G_N_ELEMENTS(facts) - !rings_are_threads(interpreter));
    abilities_add_to_env(&interpreter->journal->abilities, clock->frequency_hz, env);
    g_autofree char *seed =
        g_strdup_printf("%u %s %u %u %u %" PRId64, boot->id, build_id, identity->description_crc,
                        identity->process, boot->first_packet_crc, clock->unix_offset_ns);
    interpreter->vocabulary = import_begin_recording(
        interpreter->context,
        (struct vocab_target){
            .cpu_count = rings_are_threads(interpreter) ? 1 : identity->ring_count,
            .word_size = identity->pointer_size,
            .env = &g_array_index(env, struct env_entry, 0),
            .identity = seed,
            .wait_reasons = interpreter->names.system->reasons,
            .unix_offset_ns = clock->unix_offset_ns,
            .marks_end = boot->marks_end,
            .cycles_per_s = interpreter->cycles_per_s,
        });
}

struct interpreter *interpreter_create(struct import_context *context,
                                       const struct boot_facts *boot, GPtrArray *descriptions,
                                       struct journal *journal)
{
    const struct contrail_identity *identity = &boot->identity;
    struct interpreter *interpreter = g_new(struct interpreter, 1);
    *interpreter = (struct interpreter){
        .context = context,
        .identity = *identity,
        .is_big_endian = boot->is_big_endian,
        .marks_end = boot->marks_end,
        .cycles_per_s = context->options->keeps_cycles ? boot->clock.frequency_hz : 0,
        .coming_names = g_sequence_new(g_free),
        .next_name_cycles = UINT64_MAX,
        .first_time = UINT64_MAX,
        .descriptions = descriptions,
        .journal = journal,
        .named_fields = g_byte_array_new(),
        .clock = boot->clock,
        .last_clock = boot->clock,
        .classes = g_array_new(false, true, sizeof(struct record_class)),
        .rings = g_new0(struct ring_output, identity->ring_count),
    };
    for (guint id = 0; id < descriptions->len; id++)
        if (descriptions->pdata[id])
            interpreter_note_description(interpreter, descriptions->pdata[id]);
    g_autofree char *system = g_utf8_make_valid(
        identity->system, (gssize)strnlen(identity->system, sizeof identity->system));
    names_init(&interpreter->names, system_find(system));
    for (size_t i = 0; i < identity->ring_count; i++)
        interpreter->rings[i].thread = names_thread(&interpreter->names, CONTRAIL_NO_THREAD);
    interpreter->gaps = gaps_create(&interpreter->names, descriptions, boot->is_big_endian);
    begin_traces(interpreter, system, boot);
    return interpreter;
}

void interpreter_destroy(struct interpreter *interpreter)
{
    vocabulary_destroy(interpreter->vocabulary);
    if (interpreter->capture_records)
        rtems_capture_write(interpreter);
    g_clear_pointer(&interpreter->capture_records, g_array_unref);
    g_clear_pointer(&interpreter->rtems_items, rtems_items_destroy);
    g_clear_pointer(&interpreter->codes, code_cache_destroy);
    gaps_destroy(interpreter->gaps);
    g_byte_array_unref(interpreter->named_fields);
    g_free(interpreter->log_fields.start);
    names_deinit(&interpreter->names);
    g_sequence_free(interpreter->coming_names);
    g_slist_free_full(interpreter->partly_traced, g_free);
    g_array_unref(interpreter->classes);
    g_free(interpreter->rings);
    g_free(interpreter);
}

static gint compare_names(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    uint64_t left = ((const struct contrail_name *)a)->since_cycles;
    uint64_t right = ((const struct contrail_name *)b)->since_cycles;
    return (left > right) - (left < right);
}

static bool is_partly_traced(const struct description *description)
{
    return description->kind == CONTRAIL_KIND_FUNCTION_ENTRY &&
           description->version == CONTRAIL_PARTLY_TRACED;
}

void interpreter_note_description(struct interpreter *interpreter, GBytes *bytes)
{
    struct description description;
    if (description_read(&description, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                         interpreter->is_big_endian) &&
        is_partly_traced(&description))
        interpreter->partly_traced =
            g_slist_prepend(interpreter->partly_traced, g_utf8_make_valid(description.name, -1));
}

/* Such a function may have no event at all, so its gap opens with the first event of any kind. */
static void write_partly_traced(struct interpreter *interpreter, const struct system_event *event)
{
    for (const GSList *at = interpreter->partly_traced; at; at = at->next)
        VOCAB_WRITE(COVERAGE, moment_of(interpreter, event), .recorded = false,
                    .scope = GAP_FUNCTION, .cause = GAP_PARTLY_TRACED, .name = at->data);
    g_slist_free_full(g_steal_pointer(&interpreter->partly_traced), g_free);
}

void interpreter_add_name(struct interpreter *interpreter, const struct contrail_name *name)
{
    struct contrail_name *copy = heap_copy(name, sizeof *name);
    /* A process names its threads as they end, too. No event will say what they were before. */
    if (rings_are_threads(interpreter) &&
        !names_find(&interpreter->names, CONTRAIL_NAME_THREAD, name->id)->is_known)
        system_apply_name(interpreter, name, 0, 0);
    g_sequence_insert_sorted(interpreter->coming_names, copy, compare_names, NULL);
    interpreter->next_name_cycles = MIN(interpreter->next_name_cycles, copy->since_cycles);
}

/* An event of the same instant goes first, since it says more. */
static void apply_names(struct interpreter *interpreter, unsigned cpu, uint64_t cycles,
                        uint64_t time)
{
    interpreter->next_name_cycles = UINT64_MAX;
    while (!g_sequence_is_empty(interpreter->coming_names)) {
        GSequenceIter *first = g_sequence_get_begin_iter(interpreter->coming_names);
        const struct contrail_name *name = g_sequence_get(first);
        if (name->since_cycles >= cycles) {
            interpreter->next_name_cycles = name->since_cycles;
            return;
        }
        system_apply_name(interpreter, name, cpu, time);
        g_sequence_remove(first);
    }
}

static struct clock_scale scale_from(const struct interpreter *interpreter,
                                     const struct contrail_clock *clock, uint64_t cycles)
{
    if (interpreter->cycles_per_s)
        return (struct clock_scale){.base = cycles, .step = 1};
    if (clock->offset_ns == CONTRAIL_BEFORE_TIME_NS)
        return (struct clock_scale){0};
    struct clock_scale scale = clock_scale_from(cycles, clock->frequency_hz);
    scale.base = (uint64_t)MAX((int64_t)(scale.base + (uint64_t)clock->offset_ns), 0);
    return scale;
}

uint64_t interpreter_time(const struct interpreter *interpreter, const struct contrail_clock *clock,
                          uint64_t cycles)
{
    return scale_from(interpreter, clock, cycles).base;
}

void interpreter_begin_packet(struct interpreter *interpreter, struct record_run *run,
                              const struct contrail_packet *header, uint64_t lost)
{
    run->scale = scale_from(interpreter, &header->clock, header->begin_cycles);
    if (memcmp(&header->clock, &interpreter->clock, sizeof header->clock) != 0) {
        interpreter->last_clock = interpreter->clock;
        interpreter->clock = header->clock;
        interpreter->clock_cycles = header->begin_cycles;
    }
    interpreter->first_time = MIN(interpreter->first_time, run->scale.base);
    vocabulary_add_cpus(interpreter->vocabulary, header->ring + 1);
    struct ring_output *ring = &interpreter->rings[header->ring];
    ring->new_loss += lost;
    if (lost == 0 && header->thread == CONTRAIL_NO_THREAD)
        return;
    const struct thread_label *thread = names_thread(&interpreter->names, header->thread);
    ring->has_thread_ended &= lost == 0 && thread == ring->thread;
    ring->thread = thread;
}

static bool is_span(enum contrail_event_kind kind)
{
    return kind == CONTRAIL_KIND_SPAN_BEGIN || kind == CONTRAIL_KIND_SPAN_END;
}

static inline enum vocab_trace trace_of(enum record_route route)
{
    return route == ROUTE_THREAD || route == ROUTE_CALL || route == ROUTE_THREAD_LOG ? VOCAB_UST
                                                                                     : VOCAB_KERNEL;
}

static void add_event_class(struct interpreter *interpreter, struct record_class *class,
                            const struct description *description, enum vocab_trace trace)
{
    enum contrail_event_kind kind = description->kind;
    g_autofree char *name = g_utf8_make_valid(description->name, -1);
    struct event_class *event;
    if (description_is_of_call(description)) {
        bool is_entry = kind == CONTRAIL_KIND_SPAN_BEGIN || kind == CONTRAIL_KIND_FUNCTION_ENTRY;
        if (description_is_of_any_function(description))
            name[0] = '\0'; /* Readers then go by the address. */
        event = verbatim_class_declare_call(&class->output, interpreter->vocabulary,
                                            is_entry ? VOCAB_FUNCTION_ENTRY : VOCAB_FUNCTION_EXIT,
                                            name);
        class->output.address = contrail_crc(0, name, class->output.call_name_size) | 1U << 31;
        class->output.address_size = is_span(kind) ? sizeof class->output.address : 0;
    } else {
        event = verbatim_class_declare(&class->output, interpreter->vocabulary, trace, name);
    }
    event->payload = class->objects   ? object_fields_payload(class->objects)
                     : class->message ? log_message_payload(class->message)
                                      : (struct type *)class->payload;
    event->version = is_partly_traced(description) ? 0 : description->version;
    event->emf_uri = kind == CONTRAIL_KIND_COUNTER ? VOCAB_COUNTER_URI : NULL;
}

static enum record_route declare(struct interpreter *interpreter, struct record_class *class,
                                 GBytes *bytes)
{
    struct description description;
    if (!description_read(&description, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes),
                          interpreter->is_big_endian))
        return ROUTE_NOWHERE;
    const struct system_translation *translation = system_find_translation(&description);
    class->handler = translation ? translation->handler : NULL;
    enum record_route route = class->handler                         ? ROUTE_SYSTEM
                              : description_is_of_call(&description) ? ROUTE_CALL
                              : rings_are_threads(interpreter)       ? ROUTE_THREAD
                                                                     : ROUTE_KERNEL;
    if (description.kind == CONTRAIL_KIND_LOG)
        route = route == ROUTE_THREAD ? ROUTE_THREAD_LOG : ROUTE_KERNEL_LOG;
    struct packet_writer *trace = vocabulary_trace(interpreter->vocabulary, trace_of(route));

    bool needs_address = is_span(description.kind);
    struct member address = {.name = "addr", .type = schema_new_integer(trace->schema, 32, false)};
    address.type->display_base = 16;
    class->payload =
        description_new_payload(&description, trace->schema, interpreter->identity.pointer_size,
                                needs_address ? &address : NULL);
    if (!class->payload ||
        trace->stream_class->event_classes->len >= PACKET_EVENT_CLASS_LIMIT - VOCAB_EVENT_COUNT)
        return ROUTE_NOWHERE;
    class->member_count = class->payload->member_count - needs_address;
    class->size =
        payload_size(class->payload, class->member_count, NULL, CONTRAIL_MAX_PACKET_SIZE, false);
    if (route == ROUTE_CALL && !needs_address)
        class->objects = object_fields_find(class->payload, trace->schema);
    if (description.kind == CONTRAIL_KIND_LOG &&
        !(class->message = log_message_create(&description, class->payload, trace->schema,
                                              interpreter->context->report)))
        return ROUTE_NOWHERE;
    if (route != ROUTE_SYSTEM)
        add_event_class(interpreter, class, &description, trace_of(route));
    return route;
}

/* Returns NULL if the description has not come. */
static const struct record_class *find_class(struct interpreter *interpreter, uint16_t id)
{
    if (id >= interpreter->descriptions->len || !interpreter->descriptions->pdata[id])
        return NULL;
    if (id >= interpreter->classes->len)
        g_array_set_size(interpreter->classes, id + 1U);
    struct record_class *class = &g_array_index(interpreter->classes, struct record_class, id);
    if (class->route == ROUTE_UNDECLARED)
        class->route = declare(interpreter, class, interpreter->descriptions->pdata[id]);
    return class;
}

static inline struct packet_stream *stream_of(const struct interpreter *interpreter,
                                              enum record_route route, uint32_t ring)
{
    return vocabulary_stream(interpreter->vocabulary, trace_of(route), ring);
}

/* Blocks are used again, and the core that read one last must first give it up. */
__attribute__((always_inline)) static inline void claim_ahead(const uint8_t *at)
{
    __builtin_prefetch((const void *)((uintptr_t)at + CLAIM_BYTES), 1);
}

static void write_with_names(struct interpreter *interpreter, const struct record_class *class,
                             const struct system_event *event, size_t size)
{
    GByteArray *fields = interpreter->named_fields;
    object_fields_add_names(class->objects, &interpreter->names, event->fields, size,
                            interpreter->is_big_endian, fields);
    verbatim_class_write(&class->output, moment_of(interpreter, event), fields->data, fields->len);
}

static void write_log(struct interpreter *interpreter, const struct record_class *class,
                      const struct system_event *event, size_t size)
{
    struct text_buffer *fields = &interpreter->log_fields;
    fields->at = fields->start;
    text_buffer_append(fields, (const char *)event->fields, size);
    log_message_append(class->message, event->fields, fields);
    verbatim_class_write(&class->output, moment_of(interpreter, event),
                         (const uint8_t *)fields->start, text_buffer_size(fields));
}

static inline void write_event(struct interpreter *interpreter, const struct record_class *class,
                               const struct system_event *event, size_t size)
{
    claim_ahead(stream_of(interpreter, class->route, event->cpu)->cursor.at);
    if (class->route == ROUTE_SYSTEM)
        class->handler(interpreter, event);
    else if (class->objects)
        write_with_names(interpreter, class, event, size);
    else if (class->message)
        write_log(interpreter, class, event, size);
    else
        verbatim_class_write(&class->output, moment_of(interpreter, event), event->fields, size);
}

static bool fits(const struct interpreter *interpreter, const struct record_class *class,
                 const uint8_t *fields, size_t size)
{
    return class && class->route != ROUTE_NOWHERE &&
           size == (class->size != PAYLOAD_SIZE_VARIES
                        ? class->size
                        : payload_size(class->payload, class->member_count, fields, size,
                                       interpreter->is_big_endian));
}

static void drop(struct interpreter *interpreter, struct record_run *run, uint32_t count)
{
    interpreter->unreadable_count += count;
    interpreter->rings[run->ring].new_loss += count;
    run->count -= count;
}

/* The events at the ring's present time were not really at one instant. */
static void doubt_time(struct interpreter *interpreter, unsigned cpu)
{
    struct ring_output *ring = &interpreter->rings[cpu];
    if (ring->time >= ring->doubted_until)
        VOCAB_WRITE(UNRELIABLE_TIME, interpreter_moment(interpreter, cpu, ring->time),
                    .duration_ns = 0);
    ring->doubted_until = ring->time + 1;
}

/* It goes with the next event, but not to the start of a stream: that stands for a ring's start. */
static void add_loss(struct interpreter *interpreter, enum vocab_trace trace, struct moment next)
{
    struct ring_output *ring = &interpreter->rings[next.cpu];
    struct vocabulary *vocabulary = interpreter->vocabulary;
    enum vocab_trace other = trace == VOCAB_KERNEL && vocabulary->ust ? VOCAB_UST : VOCAB_KERNEL;
    if (!packet_stream_has_begun(vocabulary_stream(vocabulary, trace, next.cpu)) &&
        packet_stream_has_begun(vocabulary_stream(vocabulary, other, next.cpu)))
        trace = other;
    vocabulary_begin_loss(next, trace, ring->time);
    packet_stream_add_loss(vocabulary_stream(vocabulary, trace, next.cpu), ring->new_loss);
    ring->new_loss = 0;
}

/* The clock may have changed in a gap, which then begins by the earlier of the two. */
static uint64_t time_of_change(const struct interpreter *interpreter,
                               const struct contrail_change *change)
{
    uint64_t time = interpreter_time(interpreter, &interpreter->clock, change->cycles);
    if (!change->is_off || change->cycles > interpreter->clock_cycles)
        return time;
    return MIN(time, interpreter_time(interpreter, &interpreter->last_clock, change->cycles));
}

/* An event would make a loss seem to begin later, so gaps begin with the latest event of all. */
static void open_gaps_early(struct interpreter *interpreter)
{
    unsigned latest = 0;
    for (unsigned i = 0; i < interpreter->vocabulary->kernel->stream_count; i++)
        latest = interpreter->rings[i].time > interpreter->rings[latest].time ? i : latest;
    if (interpreter->rings[latest].time > 0)
        gaps_write_openings(interpreter->gaps, interpreter_moment(interpreter, latest,
                                                                  interpreter->rings[latest].time));
}

/* Where switches were left out, the last one no longer says whose calls come through now. */
static void take_change(struct interpreter *interpreter, const struct contrail_change *change)
{
    bool hid_switches = gaps_hide_switches(interpreter->gaps);
    gaps_change(interpreter->gaps, change);
    bool chooses_anew = change->kind == CONTRAIL_CHANGE_THREAD_RULE ||
                        change->kind == CONTRAIL_CHANGE_PRIORITY_WINDOW;
    if (!hid_switches || rings_are_threads(interpreter) ||
        (!chooses_anew && gaps_hide_switches(interpreter->gaps)))
        return;
    for (size_t i = 0; i < interpreter->identity.ring_count; i++)
        interpreter->rings[i].thread = names_thread(&interpreter->names, CONTRAIL_NO_THREAD);
}

/* Those from before a record. If a loss comes before it too, some are left for after that. */
static void write_changes(struct interpreter *interpreter, const struct system_event *next,
                          bool follows_loss)
{
    struct ring_output *ring = &interpreter->rings[next->cpu];
    for (struct contrail_change change;
         journal_take(interpreter->journal, next->cycles, &change);) {
        uint64_t time = CLAMP(time_of_change(interpreter, &change), ring->time, next->time);
        if (!follows_loss && time > ring->time) {
            gaps_write(interpreter->gaps, interpreter_moment(interpreter, next->cpu, ring->time));
            ring->time = time;
        }
        take_change(interpreter, &change);
    }
    if (follows_loss)
        open_gaps_early(interpreter);
    else
        gaps_write(interpreter->gaps, interpreter_moment(interpreter, next->cpu, ring->time));
}

/* Brings the time, the changes, the losses and the names up to an event. */
static void catch_up(struct interpreter *interpreter, const struct record_class *class,
                     struct system_event *event)
{
    struct ring_output *ring = &interpreter->rings[event->cpu];
    if (G_UNLIKELY(event->time < ring->time)) {
        if (ring->time - event->time > 1) { /* A change of clock may round the other way. */
            interpreter->out_of_order_count++;
            doubt_time(interpreter, event->cpu);
        }
        event->time = ring->time;
    }
    if (G_UNLIKELY(interpreter->journal->due_cycles < event->cycles))
        write_changes(interpreter, event, ring->new_loss > 0);
    if (G_UNLIKELY(ring->new_loss > 0)) {
        add_loss(interpreter, trace_of(class->route), moment_of(interpreter, event));
        gaps_write(interpreter->gaps, moment_of(interpreter, event));
    }
    ring->time = event->time;
    if (G_UNLIKELY(event->time == 0) && class->route != ROUTE_SYSTEM &&
        interpreter->clock.offset_ns == CONTRAIL_BEFORE_TIME_NS)
        doubt_time(interpreter, event->cpu);
    if (G_UNLIKELY(interpreter->partly_traced))
        write_partly_traced(interpreter, event);
    if (interpreter->next_name_cycles < event->cycles)
        apply_names(interpreter, event->cpu, event->cycles, event->time);
}

/* Any record. Returns false if it must wait for its description. */
static bool translate_one(struct interpreter *interpreter, struct record_run *run, bool may_wait)
{
    struct contrail_record record = wire_read_record(run->at, interpreter->is_big_endian);
    if (record.size < sizeof record || record.size > run->end - run->at) {
        drop(interpreter, run, run->count);
        return true;
    }
    const struct record_class *class = find_class(interpreter, record.id);
    if (!class && may_wait)
        return false;
    uint32_t elapsed = record.cycles - (uint32_t)run->begin_cycles;
    struct system_event event = {run->ring, clock_scale_apply(&run->scale, elapsed),
                                 run->begin_cycles + elapsed, run->at + sizeof record};
    run->at += CONTRAIL_ALIGN(record.size);
    if (!fits(interpreter, class, event.fields, record.size - sizeof record)) {
        drop(interpreter, run, 1);
        return true;
    }
    bool follows_loss = interpreter->rings[run->ring].new_loss > 0;
    catch_up(interpreter, class, &event);
    write_event(interpreter, class, &event, record.size - sizeof record);
    if (G_UNLIKELY(follows_loss)) /* Not every record of the scheduler's makes an event. */
        vocabulary_write_loss(moment_of(interpreter, &event));
    interpreter->event_count++;
    run->count--;
    return true;
}

/*
 * The bulk of most traces: the application's own small events, one after another into one packet.
 * All that the loop needs is in registers. It stops at anything else.
 */
static inline __attribute__((always_inline)) void
translate_plain(struct interpreter *interpreter, struct record_run *run, uint64_t until_cycles,
                enum record_route route, bool big_endian)
{
    struct ring_output *ring = &interpreter->rings[run->ring];
    struct packet_stream *stream = stream_of(interpreter, route, run->ring);
    const struct record_class *classes =
        (const struct record_class *)(void *)interpreter->classes->data;
    const size_t class_count = interpreter->classes->len;
    const struct thread_label *thread = ring->thread;
    struct packet_cursor cursor = stream->cursor;
    struct record_run rest = *run;
    uint64_t time = ring->time;
    for (; rest.count > 0; rest.count--) {
        struct contrail_record record = wire_read_record(rest.at, big_endian);
        size_t size = (size_t)record.size - sizeof record;
        uint32_t elapsed = record.cycles - (uint32_t)rest.begin_cycles;
        uint64_t next_time = clock_scale_apply(&rest.scale, elapsed);
        if (record.id >= class_count || classes[record.id].route != route ||
            classes[record.id].size != size || size > VERBATIM_SHORT_SIZE ||
            record.size > rest.end - rest.at || rest.begin_cycles + elapsed > until_cycles ||
            next_time < time || classes[record.id].output.id >= PACKET_EXTENDED_ID ||
            !packet_cursor_fits(&cursor, next_time, vocab_context_bound(trace_of(route)) + size))
            break;
        time = next_time;
        claim_ahead(cursor.at);
        verbatim_class_put(&classes[record.id].output, trace_of(route), &cursor,
                           (struct moment){.time = time, .thread = thread}, rest.at + sizeof record,
                           size);
        rest.at += CONTRAIL_ALIGN(record.size);
    }
    interpreter->event_count += run->count - rest.count;
    stream->cursor = cursor;
    ring->time = time;
    run->at = rest.at;
    run->count = rest.count;
}

static void translate_plain_run(struct interpreter *interpreter, struct record_run *run,
                                uint64_t until_cycles)
{
    until_cycles = MIN(until_cycles, interpreter->next_name_cycles);
    until_cycles = MIN(until_cycles, interpreter->journal->due_cycles);
    if (rings_are_threads(interpreter))
        translate_plain(interpreter, run, until_cycles, ROUTE_THREAD, interpreter->is_big_endian);
    else
        translate_plain(interpreter, run, until_cycles, ROUTE_KERNEL, interpreter->is_big_endian);
}

bool interpreter_run(struct interpreter *interpreter, struct record_run *run, uint64_t until_cycles,
                     bool may_wait)
{
    for (bool was_plain = false; run->count > 0;) {
        struct contrail_record record = wire_read_record(run->at, interpreter->is_big_endian);
        if (contrail_record_cycles(run->begin_cycles, record.cycles) > until_cycles)
            break;
        if (!translate_one(interpreter, run, may_wait))
            return false;
        /* Two in a row make it worth setting the loop up. */
        enum record_route route =
            record.id < interpreter->classes->len
                ? g_array_index(interpreter->classes, struct record_class, record.id).route
                : ROUTE_NOWHERE;
        bool is_plain = route == ROUTE_KERNEL || route == ROUTE_THREAD;
        if (is_plain && was_plain && interpreter->rings[run->ring].new_loss == 0)
            translate_plain_run(interpreter, run, until_cycles);
        was_plain = is_plain;
    }
    return true;
}

static uint64_t latest_time(const struct interpreter *interpreter)
{
    uint64_t time = 0;
    for (size_t i = 0; i < interpreter->vocabulary->kernel->stream_count; i++)
        time = MAX(time, interpreter->rings[i].time);
    return time;
}

/* For a loss that no record of the ring's follows at once. */
static void write_loss(struct interpreter *interpreter, struct moment moment)
{
    if (interpreter->rings[moment.cpu].new_loss == 0)
        return;
    bool is_ust = rings_are_threads(interpreter) && interpreter->vocabulary->ust;
    add_loss(interpreter, is_ust ? VOCAB_UST : VOCAB_KERNEL, moment);
    vocabulary_write_loss(moment);
}

/*
 * A change concerns every CPU, so it must not wait until this ring's time has moved past it. Nor
 * may it be the first event of a ring whose start is missing: that would vouch for the time since.
 */
static struct moment reach_edge_of_gap(struct interpreter *interpreter,
                                       const struct contrail_packet *edge)
{
    const struct ring_output *ring = &interpreter->rings[edge->ring];
    uint64_t time =
        MAX(interpreter_time(interpreter, &edge->clock, edge->begin_cycles), ring->time);
    write_changes(
        interpreter,
        &(struct system_event){.cpu = edge->ring, .time = time, .cycles = edge->begin_cycles},
        ring->new_loss > 0 || ring->time == 0);
    return interpreter_moment(interpreter, edge->ring, time);
}

void interpreter_begin_gap(struct interpreter *interpreter, const struct contrail_packet *edge)
{
    struct ring_output *ring = &interpreter->rings[edge->ring];
    vocabulary_add_cpus(interpreter->vocabulary, edge->ring + 1);
    struct moment moment = reach_edge_of_gap(interpreter, edge);
    write_loss(interpreter, moment);
    gaps_write(interpreter->gaps, moment);
    vocabulary_write_damage(moment, GAP_CPU, GAP_MISSING, false);
    ring->time = moment.time;
}

void interpreter_end_gap(struct interpreter *interpreter, const struct contrail_packet *edge,
                         uint64_t lost)
{
    struct ring_output *ring = &interpreter->rings[edge->ring];
    if (lost > 0)
        ring->thread = names_thread(&interpreter->names, CONTRAIL_NO_THREAD);
    ring->new_loss += lost;
    struct moment moment = reach_edge_of_gap(interpreter, edge);
    if (ring->new_loss > 0)
        add_loss(interpreter, VOCAB_KERNEL, moment);
    vocabulary_write_damage(moment, GAP_CPU, GAP_MISSING, true);
    vocabulary_write_loss(moment);
    gaps_write(interpreter->gaps, moment);
    ring->time = moment.time;
}

void interpreter_add_last_loss(struct interpreter *interpreter, uint32_t index, uint64_t lost)
{
    if (lost > 0)
        vocabulary_add_cpus(interpreter->vocabulary, index + 1);
    interpreter->rings[index].new_loss += lost;
}

void interpreter_add_last_changes(struct interpreter *interpreter,
                                  const struct contrail_clock *clock, uint64_t cycles)
{
    uint64_t time = MAX(interpreter_time(interpreter, clock, cycles), interpreter->rings[0].time);
    write_changes(interpreter, &(struct system_event){.cpu = 0, .time = time, .cycles = cycles},
                  interpreter->rings[0].new_loss > 0);
}

bool interpreter_has_stuck_counter(const struct interpreter *interpreter)
{
    return interpreter->event_count >= STUCK_EVENT_COUNT &&
           latest_time(interpreter) == interpreter->first_time;
}

uint64_t interpreter_vouched_time(const struct interpreter *interpreter, uint64_t mark_time)
{
    uint64_t time = UINT64_MAX;
    for (size_t i = 0; i < interpreter->identity.ring_count; i++)
        time = MIN(time, interpreter->rings[i].time);
    return MAX(time, mark_time);
}

void interpreter_finish(struct interpreter *interpreter, enum end_reason reason, uint64_t mark_time)
{
    if (interpreter_has_stuck_counter(interpreter)) {
        interpreter->rings[0].time = interpreter->first_time;
        doubt_time(interpreter, 0);
    }
    uint64_t last_time = MAX(latest_time(interpreter), mark_time);
    interpreter->vocabulary->tells_of_damage |= interpreter->marks_end && reason == END_CUT;
    for (unsigned i = 0; i < interpreter->vocabulary->kernel->stream_count; i++) {
        const struct ring_output *ring = &interpreter->rings[i];
        bool ends_last =
            reason == END_FINISHED || rings_are_threads(interpreter) || ring->new_loss > 0;
        struct moment end =
            interpreter_moment(interpreter, i, ends_last ? last_time : MAX(ring->time, mark_time));
        write_loss(interpreter, end);
        if (i == 0) {
            gaps_write(interpreter->gaps, end);
            import_place_damage(interpreter->context, end);
        }
        if (interpreter->marks_end && (i == 0 || !rings_are_threads(interpreter)))
            VOCAB_WRITE(RECORDING_END, end, .reason = reason);
        vocabulary_vouch(end);
    }
}

void interpreter_flush(struct interpreter *interpreter, uint64_t limit)
{
    uint64_t time = MIN(latest_time(interpreter), limit);
    if (interpreter->cycles_per_s)
        time = cycles_to_ns(time, interpreter->cycles_per_s);
    vocabulary_flush(interpreter->vocabulary, time);
}
