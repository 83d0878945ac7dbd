/* The packet sink that leads to the decoder: it queues an import's blocks until their turn. */
#include "base/error.h"
#include "os/link.h"
#include "os/spool.h"
#include "read/feed.h"
#include "read/import_ahead.h"
#include "read/translation.h"

/* Blocks beyond this wait on disk. It happens when an input gives one CPU far ahead of another. */
#define MAX_QUEUED_BYTES ((size_t)16 * 1024 * 1024)

struct queued_block {
    struct packet_block *block; /* NULL if it is in the spool. */
    uint64_t spool_offset;
    size_t size;
};

struct block_queue {
    struct import_feed *owner;
    struct trace_plan *trace;
    struct stream *stream;
    GQueue blocks;
};

struct imported_trace {
    struct recording *recording;
    const struct boot *boot;
    struct trace_plan *plan;
    const char *name;
    GPtrArray *queues; /* By stream. */
};

struct import_feed {
    struct packet_sink sink;
    struct feed *feed;
    struct source *source;
    struct import *import;           /* For live input. */
    struct import_ahead *ahead;      /* For the rest. */
    struct translation *translation; /* In place of the last three. */
    const char *input;
    GPtrArray *traces;
    struct recording *recording; /* The latest, and the importer's number for it. */
    unsigned recording_number;
    const struct boot *boot;
    int64_t mark_ns;
    bool has_new_blocks;

    size_t queued_bytes;
    struct spool *spool;
    size_t spooled_count;
};

static struct packet_block *take_block(G_GNUC_UNUSED struct packet_sink *sink, size_t capacity)
{
    struct packet_block *block = g_malloc(sizeof *block + capacity + PACKET_BLOCK_SLACK);
    *block = (struct packet_block){.capacity = capacity};
    return block;
}

static bool spool_block(struct import_feed *self, struct queued_block *queued, GError **error)
{
    if (self->spooled_count == 0)
        spool_rewind(self->spool);
    if (!spool_append(self->spool, queued->block->data, queued->size, &queued->spool_offset, error))
        return false;
    self->spooled_count++;
    g_clear_pointer(&queued->block, g_free);
    return true;
}

static bool supply_block(struct stream *stream, struct stream_part *part)
{
    struct block_queue *queue = stream->context;
    struct import_feed *self = queue->owner;
    g_autofree struct queued_block *queued = g_queue_pop_head(&queue->blocks);
    if (!queued)
        return false;
    struct packet_block *block = queued->block;
    if (block) {
        self->queued_bytes -= block->capacity;
    } else {
        self->spooled_count--;
        block = take_block(NULL, queued->size);
        g_autoptr(GError) error = NULL;
        if (!spool_read(self->spool, queued->spool_offset, block->data, queued->size, &error)) {
            report_add(self->feed->report, REPORT_DAMAGE, "%s", error->message);
            queued->size = 0;
        }
    }
    *part = (struct stream_part){
        .data = stream_data_from_block(
            g_bytes_new_with_free_func(block->data, queued->size, g_free, block)),
        .name = queue->stream->origin.name,
        .trace = queue->trace,
    };
    return true;
}

static void queued_block_destroy(void *data)
{
    g_free(((struct queued_block *)data)->block);
    g_free(data);
}

static void block_queue_destroy(void *data)
{
    g_queue_clear_full(&((struct block_queue *)data)->blocks, queued_block_destroy);
    g_free(data);
}

static void imported_trace_destroy(void *data)
{
    g_ptr_array_unref(((struct imported_trace *)data)->queues);
    g_free(data);
}

static void add_streams(struct import_feed *self, struct imported_trace *trace, unsigned count)
{
    if (trace->queues->len >= count)
        return;
    while (trace->queues->len < count) {
        g_autofree char *name = g_strdup_printf("%s/%u", trace->name, trace->queues->len);
        struct block_queue *queue = g_new0(struct block_queue, 1);
        queue->owner = self;
        queue->trace = trace->plan;
        queue->stream =
            feed_add_stream(self->feed, trace->recording, name, trace->name, trace->plan->schema);
        queue->stream->origin.boot = trace->boot;
        queue->stream->cpu = trace->queues->len;
        queue->stream->supply = supply_block;
        queue->stream->context = queue;
        queue->stream->id = trace->queues->len;
        g_ptr_array_add(trace->queues, queue);
    }
    recording_rank_traces(trace->recording);
}

static void *begin_trace(struct packet_sink *sink, const struct trace_description *description)
{
    struct import_feed *self = (struct import_feed *)sink;
    if (sink->error)
        return NULL;
    if (!self->recording || description->recording != self->recording_number) {
        if (self->recording)
            self->recording->is_complete = true;
        self->recording = feed_add_recording(self->feed);
        self->recording_number = description->recording;
        self->boot = feed_add_boot(self->feed, schema_env_text(description->schema, "hostname"),
                                   self->input);
        self->mark_ns = INT64_MIN;
    }
    struct imported_trace *trace = g_new0(struct imported_trace, 1);
    g_ptr_array_add(self->traces, trace);
    trace->recording = self->recording;
    trace->boot = self->boot;
    trace->name = g_string_chunk_insert_const(self->feed->names, description->name);
    trace->queues = g_ptr_array_new_with_free_func(block_queue_destroy);
    trace->plan = feed_add_schema(self->feed, schema_retain(description->schema), &sink->error);
    if (trace->plan)
        add_streams(self, trace, description->stream_count);
    return trace;
}

static void push_block(struct packet_sink *sink, void *handle, unsigned stream,
                       struct packet_block *block)
{
    struct import_feed *self = (struct import_feed *)sink;
    struct imported_trace *trace = handle;
    if (!sink->error)
        add_streams(self, trace, stream + 1);
    struct block_queue *queue = sink->error ? NULL : trace->queues->pdata[stream];
    if (!queue || !queue->stream->decoder) {
        g_free(block);
        return;
    }
    struct queued_block *queued = g_new(struct queued_block, 1);
    *queued = (struct queued_block){.block = block, .size = block->size};
    g_queue_push_tail(&queue->blocks, queued);
    self->has_new_blocks = true;
    if (self->queued_bytes < MAX_QUEUED_BYTES || !spool_block(self, queued, &sink->error))
        self->queued_bytes += block->capacity;
}

static void mark(struct packet_sink *sink, uint64_t time_ns)
{
    struct import_feed *self = (struct import_feed *)sink;
    if (!self->recording || self->recording->streams->len == 0)
        return;
    /* A mark counts from the clock's zero, and the merge from its origin. */
    const struct stream *stream = self->recording->streams->pdata[0];
    const GPtrArray *clocks = stream->origin.schema->clocks;
    int64_t offset_ns = clocks->len > 0 ? clock_offset_ns(clocks->pdata[0]) : 0;
    if (time_ns >= INT64_MAX || __builtin_add_overflow(offset_ns, time_ns, &self->mark_ns))
        self->mark_ns = INT64_MAX - 1;
}

static void end_trace(G_GNUC_UNUSED struct packet_sink *sink, G_GNUC_UNUSED void *trace)
{
}

static void explain_stream_file(const char *path, GError **error)
{
    if (!error || !g_error_matches(*error, ERROR_DOMAIN, ERROR_NOT_A_TRACE))
        return;
    g_autofree char *directory = g_path_get_dirname(path);
    g_autofree char *metadata = g_build_filename(directory, "metadata", NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !g_file_test(metadata, G_FILE_TEST_IS_REGULAR))
        return;
    g_clear_error(error);
    error_set(error, ERROR_NOT_A_TRACE,
              "%s: not a recording; for the CTF trace that it lies in, give the directory %s", path,
              directory);
}

static enum import_status step_import(struct import_feed *self, GError **error)
{
    uint64_t offset = 0;
    enum import_status status = self->ahead ? import_ahead_step(self->ahead, &offset, error)
                                            : import_step(self->import, error);
    if (status == IMPORT_FAILED)
        explain_stream_file(self->input, error);
    progress_reach(self->feed->progress, self->ahead ? offset : source_offset(self->source));
    return status;
}

static bool step(struct feed *feed, GError **error)
{
    struct import_feed *self = feed->state;
    self->has_new_blocks = false;
    enum import_status status =
        self->translation ? translation_step(self->translation, error) : step_import(self, error);
    if (status == IMPORT_FAILED)
        return false;
    if (self->sink.error) {
        g_propagate_error(error, g_error_copy(self->sink.error));
        return false;
    }
    feed->is_done = status == IMPORT_DONE;
    feed->held_records = feed->is_live ? self->sink.held_records : 0;
    if (self->recording) {
        self->recording->is_complete = feed->is_done;
        /* Events at the mark itself wait for others of that time, unless the link is quiet. */
        self->recording->horizon_ns = self->mark_ns + (feed->is_live && !self->has_new_blocks);
    }
    return true;
}

static void import_feed_destroy(void *data)
{
    struct import_feed *self = data;
    g_clear_pointer(&self->translation, translation_destroy);
    g_clear_pointer(&self->import, import_destroy);
    g_clear_pointer(&self->ahead, import_ahead_destroy);
    g_clear_pointer(&self->source, source_destroy);
    g_ptr_array_unref(self->traces);
    g_clear_error(&self->sink.error);
    spool_destroy(self->spool);
    g_free(self);
}

static struct import_feed *attach(struct feed *feed)
{
    struct import_feed *self = g_new(struct import_feed, 1);
    *self = (struct import_feed){
        .sink = {begin_trace, take_block, push_block, mark, end_trace, .wants_marks = true},
        .feed = feed,
        .traces = g_ptr_array_new_with_free_func(imported_trace_destroy),
        .spool = spool_create(),
    };
    feed->step = step;
    feed->state = self;
    feed->destroy_state = import_feed_destroy;
    return self;
}

void feed_open_translation(struct feed *feed, struct reader *original, const char *input)
{
    struct import_feed *self = attach(feed);
    self->input = g_string_chunk_insert_const(feed->names, input);
    self->translation = translation_create(original, &self->sink);
}

bool feed_open_import(struct feed *feed, const char *input, const struct reader_options *options,
                      GError **error)
{
    struct import_feed *self = attach(feed);
    bool is_memory = link_is_debugger(input);
    feed->is_link = source_input_is_link(input) && !is_memory;
    if (!source_input_is_live(input) || is_memory)
        self->ahead = import_ahead_create(&self->sink, feed->report);
    self->source =
        is_memory
            ? import_fetch_memory(input, &options->source, &options->import, feed->report, error)
            : source_create(input, &options->source,
                            self->ahead ? import_ahead_report(self->ahead) : feed->report, error);
    if (!self->source)
        return false;
    self->input = source_name(self->source);
    feed->is_live = source_is_live(self->source);
    feed->size_bytes = source_size(self->source);
    if (self->ahead)
        import_ahead_start(self->ahead, self->source, &options->import);
    else
        self->import = import_create(self->source, &options->import, &self->sink, feed->report);
    return true;
}
