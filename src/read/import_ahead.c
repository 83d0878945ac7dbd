#include "read/import_ahead.h"

#include "base/pipeline.h"

enum {
    BATCH_COUNT = 8,
    BATCH_BYTES = 1024 * 1024,
};

/* The importer's schema grows on its thread, so the sink gets one that follows it in step. */
struct followed_trace {
    struct trace_description description;
    uint64_t sent_revision;
    struct schema *follower;
    void *handle;
};

enum sink_call_kind {
    CALL_BEGIN,
    CALL_GROW,
    CALL_PUSH,
    CALL_MARK,
    CALL_END,
    CALL_REPORT,
};

struct sink_call {
    enum sink_call_kind kind;
    struct followed_trace *trace;
    uint64_t number; /* The stream, the time, or the level of the message. */
    struct schema *snapshot;
    struct packet_block *block;
    char *text;
};

struct call_batch {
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
    enum import_status status;
    struct call_batch *batch; /* NULL once nobody listens. */
    GPtrArray *traces;
    GPtrArray *open_traces;
    GError *error;

    struct packet_sink *sink;
    struct report *report;
    struct pipeline *pipeline;
    struct call_batch batches[BATCH_COUNT];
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
    struct sink_call *call = data;
    g_clear_pointer(&call->snapshot, schema_destroy);
    g_free(call->block);
    g_free(call->text);
}

static void trace_destroy(void *data)
{
    struct followed_trace *trace = data;
    schema_destroy((struct schema *)trace->description.schema);
    schema_destroy(trace->follower);
    g_free(trace);
}

/* ---- On the importer's thread ---- */

static void record(struct import_ahead *ahead, struct sink_call call)
{
    if (ahead->batch)
        g_array_append_val(ahead->batch->calls, call);
    else
        call_deinit(&call);
}

/* It goes first in the batch, since a schema is still being made when its trace begins. */
static void record_growth(struct import_ahead *ahead, struct followed_trace *trace)
{
    const struct schema *schema = trace->description.schema;
    if (schema->revision == trace->sent_revision || !ahead->batch)
        return;
    trace->sent_revision = schema->revision;
    struct sink_call call = {CALL_GROW, trace, .snapshot = schema_create()};
    schema_follow(call.snapshot, schema);
    g_array_prepend_val(ahead->batch->calls, call);
}

static void record_all_growth(struct import_ahead *ahead)
{
    for (unsigned i = 0; i < ahead->open_traces->len; i++)
        record_growth(ahead, ahead->open_traces->pdata[i]);
}

static void *begin_trace(struct packet_sink *sink, const struct trace_description *description)
{
    struct import_ahead *ahead = (struct import_ahead *)sink;
    struct followed_trace *trace = g_new(struct followed_trace, 1);
    *trace = (struct followed_trace){*description, .follower = schema_create()};
    trace->description.schema = schema_retain(description->schema);
    trace->description.name = schema_copy_text(trace->follower, description->name);
    g_ptr_array_add(ahead->traces, trace);
    g_ptr_array_add(ahead->open_traces, trace);
    record(ahead, (struct sink_call){CALL_BEGIN, .trace = trace});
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
    record(ahead, (struct sink_call){CALL_PUSH, trace, stream, .block = block});
    if (ahead->batch && (ahead->batch->size_bytes += size) >= BATCH_BYTES) {
        record_all_growth(ahead);
        ahead->batch = pipeline_next_job(ahead->pipeline);
    }
}

static void mark(struct packet_sink *sink, uint64_t time_ns)
{
    record((struct import_ahead *)sink, (struct sink_call){CALL_MARK, .number = time_ns});
}

static void end_trace(struct packet_sink *sink, void *trace)
{
    struct import_ahead *ahead = (struct import_ahead *)sink;
    record_growth(ahead, trace);
    g_ptr_array_remove(ahead->open_traces, trace);
    record(ahead, (struct sink_call){CALL_END, .trace = trace});
}

static void record_message(void *context, enum report_level level, const char *text)
{
    struct import_ahead *ahead = context;
    record(ahead, (struct sink_call){CALL_REPORT, .number = level, .text = g_strdup(text)});
    /* It is for the real report to count the damage, and to tire of showing it. */
    ahead->recorded_report.damage_count = MIN(ahead->recorded_report.damage_count, 1);
}

static void run_step(void *batch, void *context)
{
    struct import_ahead *ahead = context;
    if (ahead->status != IMPORT_MORE)
        return;
    ahead->batch = batch;
    ahead->status = import_step(ahead->import, &ahead->error);
    if (!ahead->batch)
        return;
    record_all_growth(ahead);
    ahead->batch->ends_step = true;
    ahead->batch->status = ahead->status;
    ahead->batch->offset = source_offset(ahead->source);
    ahead->batch = NULL;
}

/* ---- On the caller's ---- */

static void replay(struct import_ahead *ahead, struct sink_call *call)
{
    struct packet_sink *sink = ahead->sink;
    struct followed_trace *trace = call->trace;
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
    struct call_batch done;
    do {
        struct call_batch *batch = pipeline_take_back(ahead->pipeline, 0);
        for (unsigned i = 0; i < batch->calls->len; i++)
            replay(ahead, &g_array_index(batch->calls, struct sink_call, i));
        done = *batch;
        *batch = (struct call_batch){.calls = g_array_set_size(batch->calls, 0)};
        pipeline_give(ahead->pipeline, batch);
    } while (!done.ends_step);
    if (done.status == IMPORT_FAILED)
        g_propagate_error(error, g_steal_pointer(&ahead->error));
    *offset = done.offset;
    return done.status;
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
        .status = IMPORT_MORE,
        .sink = sink,
        .report = report,
    };
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        ahead->batches[i].calls = g_array_new(false, false, sizeof(struct sink_call));
        g_array_set_clear_func(ahead->batches[i].calls, call_deinit);
    }
    ahead->batch = ahead->batches;
    return ahead;
}

void import_ahead_destroy(struct import_ahead *ahead)
{
    g_clear_pointer(&ahead->pipeline, pipeline_destroy);
    g_clear_pointer(&ahead->import, import_destroy);
    for (size_t i = 0; i < BATCH_COUNT; i++)
        g_array_unref(ahead->batches[i].calls);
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
    ahead->pipeline = pipeline_create(run_step, ahead, BATCH_COUNT / 2);
    for (size_t i = 0; i < BATCH_COUNT; i++)
        pipeline_give(ahead->pipeline, &ahead->batches[i]);
}
