#include "ctf/directory/directory_writer.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/pipeline.h"
#include "ctf/metadata.h"
#include "os/file.h"

enum {
    QUEUE_LIMIT = 4 * 1024 * 1024, /* The importer waits for the disk once this much is queued. */
};

struct trace {
    unsigned recording;
    char *name;
    const struct schema *schema;
    uint64_t queued_revision;
    bool has_directory; /* The writing thread's. */
};

/* Any of these, in this order. */
struct write_job {
    struct trace *trace;
    char *metadata;
    struct packet_block *block;
    unsigned stream;
    bool ends_trace;
    GError *error;
};

struct directory_writer {
    struct packet_sink sink;
    struct output_directory *output;
    enum ctf_version version;
    struct pipeline *pipeline;
    GQueue spare_blocks;
    size_t queued_size;
    bool has_blocks;
    bool has_failed; /* The writing thread's. */
};

/* Opening the file each time costs little next to a block, and needs no descriptor a stream. */
static bool append_block(const char *directory, unsigned stream, const struct packet_block *block,
                         GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/stream_%u", directory, stream);
    return file_append(path, block->data, block->size, error);
}

static bool do_job(struct output_directory *output, const struct write_job *job, GError **error)
{
    struct trace *trace = job->trace;
    if (!trace->has_directory &&
        !output_directory_begin_trace(output, trace->recording, trace->name, error))
        return false;
    trace->has_directory = true;

    g_autofree char *path = output_directory_trace_path(output, trace->recording, trace->name);
    if (job->metadata &&
        !output_directory_set_metadata(output, trace->recording, trace->name, job->metadata, error))
        return false;
    bool is_live = output_directory_is_live(output);
    return !job->block || (append_block(path, job->stream, job->block, error) &&
                           (!is_live || output_directory_publish(output, error)));
}

static void work(void *data, void *context)
{
    struct write_job *job = data;
    struct directory_writer *writer = context;
    if (!writer->has_failed && (job->metadata || job->block))
        writer->has_failed = !do_job(writer->output, job, &job->error);
}

static void close_job(struct directory_writer *writer, struct write_job *job)
{
    if (job->error && !writer->sink.error)
        g_atomic_pointer_set(&writer->sink.error, g_error_copy(job->error));
    if (job->block) {
        writer->queued_size -= job->block->capacity;
        g_queue_push_tail(&writer->spare_blocks, job->block);
    }
    if (job->ends_trace) {
        g_free(job->trace->name);
        g_free(job->trace);
    }
    g_clear_error(&job->error);
    g_free(job->metadata);
    g_free(job);
}

static void close_done_jobs(struct directory_writer *writer)
{
    for (struct write_job *job; (job = pipeline_take_done(writer->pipeline));)
        close_job(writer, job);
}

static void queue_job(struct directory_writer *writer, struct write_job job)
{
    close_done_jobs(writer);
    struct trace *trace = job.trace;
    if (!writer->sink.error && trace->queued_revision != trace->schema->revision) {
        trace->queued_revision = trace->schema->revision;
        job.metadata = metadata_format(trace->schema, writer->version, &writer->sink.error);
    }
    if (writer->sink.error)
        g_clear_pointer(&job.block, g_free);
    writer->has_blocks |= job.block != NULL;
    if (job.block)
        writer->queued_size += job.block->capacity;
    pipeline_give(writer->pipeline, heap_copy(&job, sizeof job));
}

static void *begin_trace(struct packet_sink *sink, const struct trace_description *description)
{
    (void)sink;
    struct trace *trace = g_new(struct trace, 1);
    *trace = (struct trace){
        .recording = description->recording,
        .name = g_strdup(description->name),
        .schema = description->schema,
        .queued_revision = UINT64_MAX,
    };
    return trace;
}

/* Blocks are reused, because fresh memory costs a page fault every few hundred events. */
static struct packet_block *take_block(struct packet_sink *sink, size_t capacity)
{
    struct directory_writer *writer = (struct directory_writer *)sink;
    close_done_jobs(writer);
    while (writer->queued_size > QUEUE_LIMIT)
        close_job(writer, pipeline_take_back(writer->pipeline, 0));
    struct packet_block *block;
    while ((block = g_queue_pop_head(&writer->spare_blocks)) && block->capacity != capacity)
        g_free(block);
    if (!block)
        block = g_malloc(sizeof *block + capacity + PACKET_BLOCK_SLACK);
    block->size = 0;
    block->capacity = capacity;
    return block;
}

static void push_block(struct packet_sink *sink, void *trace, unsigned stream,
                       struct packet_block *block)
{
    queue_job((struct directory_writer *)sink,
              (struct write_job){.trace = trace, .block = block, .stream = stream});
}

static void mark(struct packet_sink *sink, uint64_t time_ns)
{
    (void)time_ns;
    close_done_jobs((struct directory_writer *)sink);
}

static void end_trace(struct packet_sink *sink, void *trace)
{
    queue_job((struct directory_writer *)sink,
              (struct write_job){.trace = trace, .ends_trace = true});
}

struct directory_writer *directory_writer_create(struct output_directory *output,
                                                 enum ctf_version version)
{
    struct directory_writer *writer = g_new(struct directory_writer, 1);
    *writer = (struct directory_writer){
        .sink = {.begin_trace = begin_trace,
                 .take_block = take_block,
                 .push_block = push_block,
                 .mark = mark,
                 .end_trace = end_trace,
                 .writes_files = true,
                 .wants_whole_pages = output_directory_is_live(output)},
        .output = output,
        .version = version,
    };
    writer->pipeline = pipeline_create(work, writer, 1);
    return writer;
}

void directory_writer_destroy(struct directory_writer *writer)
{
    directory_writer_finish(writer, NULL);
    pipeline_destroy(writer->pipeline);
    g_queue_clear_full(&writer->spare_blocks, g_free);
    g_clear_error(&writer->sink.error);
    g_free(writer);
}

struct packet_sink *directory_writer_sink(struct directory_writer *writer)
{
    return &writer->sink;
}

bool directory_writer_finish(struct directory_writer *writer, GError **error)
{
    for (struct write_job *job; (job = pipeline_take_back(writer->pipeline, 0));)
        close_job(writer, job);
    if (!writer->sink.error && !writer->has_blocks &&
        output_directory_would_replace(writer->output))
        error_set(&writer->sink.error, ERROR_INVALID, "the new trace would be empty");
    if (writer->sink.error)
        g_propagate_error(error, g_error_copy(writer->sink.error));
    return !writer->sink.error;
}
