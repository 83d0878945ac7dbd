#include "output/export/perfetto_writing.h"

#include <inttypes.h>

enum {
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_SEQUENCE_FLAGS = 13,
    PACKET_TRACK_DESCRIPTOR = 60,
    SEQUENCE_STATE_CLEARED = 1,

    INTERNED_EVENT_NAME = 2,
    INTERNED_ANNOTATION_NAME = 3,
    INTERNED_ID = 1,
    INTERNED_TEXT = 2,

    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_THREAD = 4,
    TRACK_COUNTER = 8,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,

    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_NAME = 23,
    EVENT_COUNTER_VALUE = 30,

    ANNOTATION_NAME_ID = 1,
    ANNOTATION_UNSIGNED = 3,
    ANNOTATION_SIGNED = 4,
    ANNOTATION_DOUBLE = 5,
    ANNOTATION_STRING = 6,
};

enum event_type {
    SLICE_BEGIN = 1,
    SLICE_END,
    INSTANT,
    COUNTER
};

/* The low bits of a track's uuid. Above them is the index of its owner. */
enum track_kind {
    THREAD_TRACK = 1,
    CPU_TRACK,
    COUNTER_TRACK,
    GAP_TRACK, /* And one more for each further kind of gap, since those may overlap. */
    TRACK_KIND_END = 8
};

#define MAX_TEXT_LENGTH 65536
#define MAX_ANNOTATIONS 256
#define ANNOTATION_ROOM ((size_t)32) /* For all of one but its text. */

struct thread_export {
    bool has_track;
    unsigned begun_depth; /* Calls whose beginnings have been written. */
};

/* One of the payload's own numbers and strings. */
struct annotation {
    const struct field *field;
    uint64_t name_id;
    uint32_t slot;
    unsigned value_field;
};

struct class_export {
    bool is_counter;
    unsigned count;
    struct annotation annotations[];
};

static inline uint64_t uuid_of(enum track_kind kind, unsigned index)
{
    return (uint64_t)index * TRACK_KIND_END + kind;
}

/* Returns where the packet's body goes. */
static char *begin_packet(struct perfetto *perfetto, size_t text_size)
{
    return begin_long(double_buffer_reserve(&perfetto->buffer, PACKET_ROOM + text_size),
                      TRACE_PACKET);
}

static void end_packet(struct perfetto *perfetto, char *packet, char *at)
{
    perfetto->buffer.newest.at = end_long(packet, put_short_number(at, PACKET_SEQUENCE, 1));
    double_buffer_drain(&perfetto->buffer);
}

static void describe_named_track(struct perfetto *perfetto, uint64_t uuid, const char *name)
{
    size_t length = strnlen(name, MAX_TEXT_LENGTH);
    char *packet = begin_packet(perfetto, length);
    char *track = begin_long(packet, PACKET_TRACK_DESCRIPTOR);
    char *at = put_string(put_number(track, TRACK_UUID, uuid), TRACK_NAME, name, length);
    if (uuid % TRACK_KIND_END == COUNTER_TRACK)
        at = put_string(at, TRACK_COUNTER, "", 0);
    end_packet(perfetto, packet, end_long(track, at));
}

/* Perfetto binds a track to the first thread of its tid, so later lives and boots get named ones.
 */
static void describe_thread(struct perfetto *perfetto, const struct thread *thread)
{
    uint64_t uuid = uuid_of(THREAD_TRACK, thread->index);
    if (thread->id <= 0 || thread->life > 1 || perfetto->free_ns > 0) {
        g_autofree char *name =
            thread->id < 0 ? g_strdup_printf("CPU %" PRId64 " calls", MAX(thread->cpu->id, 0))
                           : g_strdup_printf("%s %" PRId64, thread->name, thread->id);
        describe_named_track(perfetto, uuid, name);
        return;
    }
    size_t length = MIN(thread->name_length, MAX_TEXT_LENGTH);
    char *packet = begin_packet(perfetto, length);
    char *track = begin_long(packet, PACKET_TRACK_DESCRIPTOR);
    char *ids = begin_long(put_number(track, TRACK_UUID, uuid), TRACK_THREAD);
    char *at = put_number(ids, THREAD_PID, (uint32_t)thread->id);
    at = put_number(at, THREAD_TID, (uint32_t)thread->id);
    /* This name would outrank those of the switches, which follow a renaming. */
    if (length > 0 && !id_map_find(&perfetto->holders, (uint32_t)thread->id))
        at = put_string(at, THREAD_NAME, thread->name, length);
    end_packet(perfetto, packet, end_long(track, end_long(ids, at)));
}

static inline struct thread_export *find_thread(struct perfetto *perfetto,
                                                const struct thread *thread)
{
    if (G_UNLIKELY(thread->index >= perfetto->threads->len))
        g_array_set_size(perfetto->threads, thread->index + 1);
    struct thread_export *own =
        &g_array_index(perfetto->threads, struct thread_export, thread->index);
    if (G_UNLIKELY(!own->has_track))
        describe_thread(perfetto, thread);
    own->has_track = true;
    return own;
}

/* Returns false the first time. */
static inline bool test_and_set(GByteArray *flags, uint64_t index)
{
    while (G_UNLIKELY(index >= flags->len))
        g_byte_array_append(flags, &(uint8_t){false}, 1);
    bool was_set = flags->data[index];
    flags->data[index] = true;
    return was_set;
}

static uint64_t find_cpu_track(struct perfetto *perfetto, enum track_kind kind,
                               const struct cpu *cpu, const char *what)
{
    uint64_t uuid = uuid_of(kind, cpu ? cpu->index + 1 : 0);
    if (G_UNLIKELY(!test_and_set(perfetto->described_tracks, uuid))) {
        g_autofree char *name = cpu && cpu->id != CPU_UNKNOWN
                                    ? g_strdup_printf("CPU %" PRId64 " %s", cpu->id, what)
                                    : g_strdup(what);
        describe_named_track(perfetto, uuid, name);
    }
    return uuid;
}

static void intern(struct perfetto *perfetto, unsigned table, uint64_t id, const char *name)
{
    size_t length = strnlen(name, MAX_TEXT_LENGTH);
    char *packet = begin_packet(perfetto, length);
    char *data = begin_long(packet, PACKET_INTERNED_DATA);
    char *entry = begin_long(data, table);
    char *at = put_string(put_number(entry, INTERNED_ID, id), INTERNED_TEXT, name, length);
    end_packet(perfetto, packet, end_long(data, end_long(entry, at)));
}

static inline uint64_t function_name_id(struct perfetto *perfetto, const struct function *function)
{
    uint64_t id = 2 * (uint64_t)function->index + 1;
    if (G_UNLIKELY(!test_and_set(perfetto->named_functions, function->index))) {
        g_autofree char *address = g_strdup_printf("0x%" PRIx64, function->address);
        intern(perfetto, INTERNED_EVENT_NAME, id, *function->name ? function->name : address);
    }
    return id;
}

static inline uint64_t class_name_id(const struct event_plan *plan)
{
    return 2 * (uint64_t)plan->index + 2;
}

static inline char *put_stamp(const struct perfetto *perfetto, char *at, int64_t time_ns)
{
    at = put_number(at, PACKET_TIMESTAMP, stamp(perfetto, time_ns));
    return put_short_number(at, PACKET_SEQUENCE, 1);
}

static inline char *put_type_and_track(char *at, enum event_type type, uint64_t track)
{
    return put_number(put_short_number(at, EVENT_TYPE, type), EVENT_TRACK, track);
}

/* With one more number, unless `field` is 0. */
static inline void write_event(struct perfetto *perfetto, int64_t time_ns, enum event_type type,
                               uint64_t track, unsigned field, uint64_t number)
{
    char *packet = begin_short(double_buffer_reserve(&perfetto->buffer, PACKET_ROOM), TRACE_PACKET);
    char *event = begin_short(put_stamp(perfetto, packet, time_ns), PACKET_TRACK_EVENT);
    char *at = put_type_and_track(event, type, track);
    perfetto->buffer.newest.at =
        end_short(packet, end_short(event, field ? put_number(at, field, number) : at));
}

static void write_labelled(struct perfetto *perfetto, int64_t time_ns, enum event_type type,
                           uint64_t track, const char *label)
{
    char *packet = begin_packet(perfetto, strlen(label));
    char *event = begin_long(put_number(packet, PACKET_TIMESTAMP, stamp(perfetto, time_ns)),
                             PACKET_TRACK_EVENT);
    char *at = put_string(put_type_and_track(event, type, track), EVENT_NAME, label, strlen(label));
    end_packet(perfetto, packet, end_long(event, at));
}

/* Among equal stamps the order in the file counts, so callers begin before their callees. */
static void on_call(struct observer *observer, const struct call *call)
{
    struct perfetto *perfetto = (struct perfetto *)observer;
    if (!call->thread)
        return;
    struct thread_export *own = find_thread(perfetto, call->thread);
    uint64_t track = uuid_of(THREAD_TRACK, call->thread->index);
    for (; own->begun_depth < call->depth; own->begun_depth++) {
        const struct frame *caller = &call->callers[own->begun_depth];
        write_event(perfetto, caller->begin_ns, SLICE_BEGIN, track, EVENT_NAME_ID,
                    function_name_id(perfetto, caller->function));
    }
    if (own->begun_depth == call->depth)
        write_event(perfetto, call->duration.begin_ns, SLICE_BEGIN, track, EVENT_NAME_ID,
                    function_name_id(perfetto, call->function));
    write_event(perfetto, call->duration.end_ns, SLICE_END, track, 0, 0);
    own->begun_depth = call->depth;
    double_buffer_drain(&perfetto->buffer);
}

/* It has a slice only if it made a call that is shown. */
static void on_hidden_call(struct observer *observer, const struct call *call)
{
    const GArray *threads = ((struct perfetto *)observer)->threads;
    if (call->thread->index < threads->len &&
        g_array_index(threads, struct thread_export, call->thread->index).begun_depth > call->depth)
        on_call(observer, call);
}

static unsigned value_field_for(const struct type *type)
{
    return type->kind == TYPE_STRING  ? ANNOTATION_STRING
           : type->kind == TYPE_FLOAT ? ANNOTATION_DOUBLE
           : type->is_signed          ? ANNOTATION_SIGNED
                                      : ANNOTATION_UNSIGNED;
}

static struct class_export *describe_class(struct perfetto *perfetto, const struct event_plan *plan)
{
    const struct field *payload = plan->scopes[SCOPE_PAYLOAD];
    size_t limit = payload ? MIN(payload->child_count, MAX_ANNOTATIONS) : 0;
    struct class_export *class = g_malloc0(sizeof *class + limit * sizeof *class->annotations);
    class->is_counter = tracker_finds_counter(plan);
    if (class->is_counter)
        return class;
    intern(perfetto, INTERNED_EVENT_NAME, class_name_id(plan), plan->name);
    for (size_t i = 0; i < limit; i++) {
        const struct field *field = &payload->children[i];
        if (field->type->kind > TYPE_STRING)
            continue;
        uint64_t name_id = ++perfetto->annotation_count;
        intern(perfetto, INTERNED_ANNOTATION_NAME, name_id, field->name);
        class->annotations[class->count++] =
            (struct annotation){field, name_id, field->slot, value_field_for(field->type)};
    }
    return class;
}

static inline size_t text_length(const struct annotation *annotation, const struct value *values)
{
    return annotation->value_field == ANNOTATION_STRING
               ? MIN(values[annotation->slot].length, MAX_TEXT_LENGTH)
               : 0;
}

static inline char *put_annotation(char *at, const struct annotation *annotation,
                                   const struct value *values)
{
    const struct value *value = &values[annotation->slot];
    bool is_text = annotation->value_field == ANNOTATION_STRING;
    char *body = is_text ? begin_long(at, EVENT_ANNOTATION) : begin_short(at, EVENT_ANNOTATION);
    at = put_short_number(body, ANNOTATION_NAME_ID, annotation->name_id);
    if (is_text)
        return end_long(
            body, put_string(at, ANNOTATION_STRING, value->text, text_length(annotation, values)));
    return end_short(body,
                     annotation->value_field == ANNOTATION_DOUBLE
                         ? put_double(at, ANNOTATION_DOUBLE, field_real(annotation->field, value))
                         : put_number(at, annotation->value_field, value->u));
}

static inline uint64_t find_track(struct perfetto *perfetto, const struct occurrence *occurrence)
{
    if (!occurrence->thread || occurrence->thread->id == 0)
        return find_cpu_track(perfetto, CPU_TRACK, occurrence->cpu, "events");
    find_thread(perfetto, occurrence->thread);
    return uuid_of(THREAD_TRACK, occurrence->thread->index);
}

static void on_notable_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct perfetto *perfetto = (struct perfetto *)observer;
    const struct event *event = occurrence->event;
    void **place = array_place(perfetto->classes, event->plan->index);
    if (G_UNLIKELY(!*place))
        *place = describe_class(perfetto, event->plan);
    const struct class_export *class = *place;
    if (class->is_counter)
        return;
    uint64_t track = find_track(perfetto, occurrence);
    size_t room = 0;
    for (unsigned i = 0; i < class->count; i++)
        room += ANNOTATION_ROOM + text_length(&class->annotations[i], event->values);

    /* Most have one number or two, and their lengths need only a byte. */
    bool is_short = room <= 2 * ANNOTATION_ROOM;
    char *at = double_buffer_reserve(&perfetto->buffer, PACKET_ROOM + room);
    char *packet = (is_short ? begin_short : begin_long)(at, TRACE_PACKET);
    at = put_stamp(perfetto, packet, occurrence->time_ns);
    char *body = (is_short ? begin_short : begin_long)(at, PACKET_TRACK_EVENT);
    at = put_short_number(put_type_and_track(body, INSTANT, track), EVENT_NAME_ID,
                          class_name_id(event->plan));
    for (unsigned i = 0; i < class->count; i++)
        at = put_annotation(at, &class->annotations[i], event->values);
    perfetto->buffer.newest.at =
        is_short ? end_short(packet, end_short(body, at)) : end_long(packet, end_long(body, at));
    double_buffer_drain(&perfetto->buffer);
}

static void on_counter(struct observer *observer, const struct counter_sample *sample)
{
    struct perfetto *perfetto = (struct perfetto *)observer;
    uint64_t track = uuid_of(COUNTER_TRACK, sample->plan->index);
    if (G_UNLIKELY(!test_and_set(perfetto->described_tracks, track)))
        describe_named_track(perfetto, track, sample->plan->name);
    write_event(perfetto, sample->time_ns, COUNTER, track, EVENT_COUNTER_VALUE,
                (uint64_t)sample->value);
    double_buffer_drain(&perfetto->buffer);
}

static const char *gap_label(const struct gap *gap)
{
    return gap->kind == GAP_KIND_DOUBT    ? "doubtful time"
           : gap->kind == GAP_KIND_DAMAGE ? "damage"
           : gap->kind == GAP_KIND_LOSS   ? "events lost"
                                          : gap->cause;
}

static void on_gap_begun(struct observer *observer, G_GNUC_UNUSED const struct gap *gap)
{
    sched_agree_with_tracker((struct perfetto *)observer);
}

static void on_gap(struct observer *observer, const struct gap *gap)
{
    struct perfetto *perfetto = (struct perfetto *)observer;
    g_autofree char *loss = g_strdup_printf("%" PRIu64 " event%s lost", gap->lost_events,
                                            gap->lost_events == 1 ? "" : "s");
    const char *label = gap->lost_events > 0 ? loss : gap_label(gap);
    uint64_t track = find_cpu_track(perfetto, GAP_TRACK + gap->kind, gap->cpu, "gaps");
    write_labelled(perfetto, gap->begin_ns, SLICE_BEGIN, track, label);
    write_event(perfetto, gap->end_ns, SLICE_END, track, 0, 0);
}

void tracks_init(struct perfetto *perfetto)
{
    perfetto->threads = g_array_new(false, true, sizeof(struct thread_export));
    perfetto->named_functions = g_byte_array_new();
    perfetto->classes = g_ptr_array_new_with_free_func(g_free);
    perfetto->described_tracks = g_byte_array_new();
    perfetto->observer.call = on_call;
    perfetto->observer.hidden_call = on_hidden_call;
    perfetto->observer.notable_event = on_notable_event;
    perfetto->observer.counter = on_counter;
    perfetto->observer.gap_begun = on_gap_begun;
    perfetto->observer.gap = on_gap;
    char *packet = begin_packet(perfetto, 0);
    end_packet(perfetto, packet, put_number(packet, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED));
}

void tracks_deinit(struct perfetto *perfetto)
{
    g_array_unref(perfetto->threads);
    g_byte_array_unref(perfetto->named_functions);
    g_ptr_array_unref(perfetto->classes);
    g_byte_array_unref(perfetto->described_tracks);
}
