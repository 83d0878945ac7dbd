#include "read/import_ahead.h"

#include "read/conveyor.h"

enum {
    TRAY_COUNT = 8,
    TRAY_BYTES = 1024 * 1024,
};

/* The importer's schema grows on its thread, so the sink gets one that follows it in step. */
struct trace {
    struct trace_description description;
    uint64_t sent_revision;
    struct schema *follower;
    void *handle;
};

enum call_kind {
    CALL_BEGIN,
    CALL_GROW,
    CALL_PUSH,
    CALL_MARK,
    CALL_END,
    CALL_REPORT,
};

struct call {
    enum call_kind kind;
    struct trace *trace;
    uint64_t number; /* The stream, the time, or the level of the message. */
    struct schema *snapshot;
    struct packet_block *block;
    char *text;
};

struct tray {
    GArray *calls;
    size_t size_bytes;
    bool ends_step;
    enum import_status status;
    uint64_t offset;
};

struct import_ahead {
    /* The thread's. */
    struct packet_sink recorder;
    struct report recorded_report;
    struct source *source;
    struct import *import;
    struct conveyor *own_conveyor; /* It may start before the caller has stored this. */
    struct tray *tray;             /* NULL once nobody listens. */
    GPtrArray *traces;
    GPtrArray *open_traces;
    GError *error;

    struct packet_sink *sink;
    struct report *report;
    struct conveyor *conveyor;
    struct tray trays[TRAY_COUNT];
};

static void extend(GPtrArray *to, const GPtrArray *from)
{
    while (to->len < from->len)
        g_ptr_array_add(to, from->pdata[to->len]);
}

/* What is added still belongs to the importer's schema, and never changes again. */
static void schema_follow(struct schema *to, const struct schema *from)
{
    to->version = from->version;
    to->has_uuid = from->has_uuid;
    memcpy(to->uuid, from->uuid, sizeof to->uuid);
    to->packet_header = from->packet_header;
    to->attributes = from->attributes;
    extend(to->env, from->env);
    extend(to->clocks, from->clocks);
    for (unsigned i = 0; i < from->stream_classes->len; i++) {
        const struct stream_class *model = from->stream_classes->pdata[i];
        if (i == to->stream_classes->len) {
            struct stream_class *class = schema_add_stream_class(to, model->id);
            GPtrArray *event_classes = class->event_classes;
            *class = *model;
            class->event_classes = event_classes;
        }
        extend(((struct stream_class *)to->stream_classes->pdata[i])->event_classes,
               model->event_classes);
    }
}

static void call_deinit(void *data)
{
    struct call *call = data;
    g_clear_pointer(&call->snapshot, schema_destroy);
    g_free(call->block);
    g_free(call->text);
}

static void trace_destroy(void *data)
{
    struct trace *trace = data;
    schema_destroy((struct schema *)trace->description.schema);
    schema_destroy(trace->follower);
    g_free(trace);
}

/* ---- On the importer's thread ---- */

static void record(struct import_ahead *ahead, struct call call)
{
    if (ahead->tray)
        g_array_append_val(ahead->tray->calls, call);
    else
        call_deinit(&call);
}

/* It goes first on the tray, since a schema is still being made when its trace begins. */
static void record_growth(struct import_ahead *ahead, struct trace *trace)
{
    const struct schema *schema = trace->description.schema;
    if (schema->revision == trace->sent_revision || !ahead->tray)
        return;
    trace->sent_revision = schema->revision;
    struct call call = {CALL_GROW, trace, .snapshot = schema_create()};
    schema_follow(call.snapshot, schema);
    g_array_prepend_val(ahead->tray->calls, call);
}

static void send_tray(struct import_ahead *ahead)
{
    for (unsigned i = 0; i < ahead->open_traces->len; i++)
        record_growth(ahead, ahead->open_traces->pdata[i]);
    ahead->tray = conveyor_send(ahead->own_conveyor);
    if (ahead->tray)
        *ahead->tray = (struct tray){.calls = ahead->tray->calls};
}

static void *begin_trace(struct packet_sink *sink, const struct trace_description *description)
{
    struct import_ahead *ahead = (struct import_ahead *)sink;
    struct trace *trace = g_new(struct trace, 1);
    *trace = (struct trace){*description, .follower = schema_create()};
    trace->description.schema = schema_retain(description->schema);
    trace->description.name = schema_copy_text(trace->follower, description->name);
    g_ptr_array_add(ahead->traces, trace);
    g_ptr_array_add(ahead->open_traces, trace);
    record(ahead, (struct call){CALL_BEGIN, .trace = trace});
    return trace;
}

static struct packet_block *take_block(struct packet_sink *sink, size_t capacity)
{
    struct packet_sink *target = ((struct import_ahead *)sink)->sink;
    return target->take_block(target, capacity);
}

static void push_block(struct packet_sink *sink, void *trace, unsigned stream,
                       struct packet_block *block)
{
    struct import_ahead *ahead = (struct import_ahead *)sink;
    size_t size = block->size;
    record(ahead, (struct call){CALL_PUSH, trace, stream, .block = block});
    if (ahead->tray && (ahead->tray->size_bytes += size) >= TRAY_BYTES)
        send_tray(ahead);
}

static void mark(struct packet_sink *sink, uint64_t time_ns)
{
    record((struct import_ahead *)sink, (struct call){CALL_MARK, .number = time_ns});
}

static void end_trace(struct packet_sink *sink, void *trace)
{
    struct import_ahead *ahead = (struct import_ahead *)sink;
    record_growth(ahead, trace);
    g_ptr_array_remove(ahead->open_traces, trace);
    record(ahead, (struct call){CALL_END, .trace = trace});
}

static void record_message(void *context, enum report_level level, const char *text)
{
    struct import_ahead *ahead = context;
    record(ahead, (struct call){CALL_REPORT, .number = level, .text = g_strdup(text)});
    /* It is for the real report to count the damage, and to tire of showing it. */
    ahead->recorded_report.damage_count = MIN(ahead->recorded_report.damage_count, 1);
}

static void run_import(struct conveyor *conveyor, void *tray, void *context)
{
    struct import_ahead *ahead = context;
    ahead->own_conveyor = conveyor;
    ahead->tray = tray;
    for (enum import_status status = IMPORT_MORE; status == IMPORT_MORE && ahead->tray;) {
        status = import_step(ahead->import, &ahead->error);
        if (!ahead->tray)
            break;
        ahead->tray->ends_step = true;
        ahead->tray->status = status;
        ahead->tray->offset = source_offset(ahead->source);
        send_tray(ahead);
    }
    ahead->tray = NULL;
}

/* ---- On the caller's ---- */

static void replay(struct import_ahead *ahead, struct call *call)
{
    struct packet_sink *sink = ahead->sink;
    struct trace *trace = call->trace;
    struct trace_description description;
    switch (call->kind) {
    case CALL_BEGIN:
        description = trace->description;
        description.schema = trace->follower;
        trace->handle = sink->begin_trace(sink, &description);
        break;
    case CALL_GROW:
        schema_follow(trace->follower, call->snapshot);
        break;
    case CALL_PUSH:
        sink->push_block(sink, trace->handle, (unsigned)call->number,
                         g_steal_pointer(&call->block));
        break;
    case CALL_MARK:
        sink->mark(sink, call->number);
        break;
    case CALL_END:
        sink->end_trace(sink, trace->handle);
        break;
    case CALL_REPORT:
        report_add(ahead->report, (enum report_level)call->number, "%s", call->text);
        break;
    }
}

enum import_status import_ahead_step(struct import_ahead *ahead, uint64_t *offset, GError **error)
{
    struct tray *tray;
    do {
        tray = conveyor_receive(ahead->conveyor);
        for (unsigned i = 0; i < tray->calls->len; i++)
            replay(ahead, &g_array_index(tray->calls, struct call, i));
        g_array_set_size(tray->calls, 0);
    } while (!tray->ends_step);
    if (tray->status == IMPORT_FAILED)
        g_propagate_error(error, g_steal_pointer(&ahead->error));
    *offset = tray->offset;
    return tray->status;
}

struct import_ahead *import_ahead_create(struct packet_sink *sink, struct report *report)
{
    struct import_ahead *ahead = g_new(struct import_ahead, 1);
    *ahead = (struct import_ahead){
        .recorder = {begin_trace, take_block, push_block, mark, end_trace,
                     .wants_marks = sink->wants_marks},
        .recorded_report = {.show = record_message, .context = ahead},
        .traces = g_ptr_array_new_with_free_func(trace_destroy),
        .open_traces = g_ptr_array_new(),
        .sink = sink,
        .report = report,
    };
    for (size_t i = 0; i < TRAY_COUNT; i++) {
        ahead->trays[i].calls = g_array_new(false, false, sizeof(struct call));
        g_array_set_clear_func(ahead->trays[i].calls, call_deinit);
    }
    ahead->tray = ahead->trays;
    return ahead;
}

void import_ahead_destroy(struct import_ahead *ahead)
{
    g_clear_pointer(&ahead->conveyor, conveyor_destroy);
    g_clear_pointer(&ahead->import, import_destroy);
    for (size_t i = 0; i < TRAY_COUNT; i++)
        g_array_unref(ahead->trays[i].calls);
    g_ptr_array_unref(ahead->open_traces);
    g_ptr_array_unref(ahead->traces);
    g_clear_error(&ahead->error);
    g_free(ahead);
}

struct report *import_ahead_report(struct import_ahead *ahead)
{
    return &ahead->recorded_report;
}

void import_ahead_start(struct import_ahead *ahead, struct source *source,
                        const struct import_options *options)
{
    ahead->source = source;
    ahead->import = import_create(source, options, &ahead->recorder, &ahead->recorded_report);
    ahead->conveyor =
        conveyor_create(ahead->trays, TRAY_COUNT, sizeof(struct tray), run_import, ahead);
}
