/* One stream whose metadata is kept elsewhere, from a source that can only be read in order. */
#include "os/spool.h"
#include "read/feed.h"

struct lone_feed {
    struct source *source;
    struct spool *spool;
    struct stream_part part;
    struct recording *recording;
    struct stream *stream;
};

static bool supply_once(struct stream *stream, struct stream_part *part)
{
    if (stream->part_count > 0 || ((struct lone_feed *)stream->context)->part.data->size == 0)
        return false;
    stream->part_count++;
    *part = ((struct lone_feed *)stream->context)->part;
    part->data = g_rc_box_acquire(part->data);
    return true;
}

static bool step(struct feed *feed, GError **error)
{
    struct lone_feed *self = feed->state;
    const uint8_t *bytes = NULL;
    size_t size = 0;
    enum source_status status = source_read(self->source, &bytes, &size, error);
    if (status == SOURCE_FAILED ||
        (status == SOURCE_DATA && !spool_append(self->spool, bytes, size, NULL, error)))
        return false;
    progress_reach(feed->progress, source_offset(self->source));
    self->part.data->size += size;
    self->stream->was_stopped = status == SOURCE_STOPPED;
    feed->is_done = self->recording->is_complete = status == SOURCE_END || status == SOURCE_STOPPED;
    self->part.data->is_growing = !feed->is_done;
    return true;
}

static void lone_feed_destroy(void *data)
{
    struct lone_feed *self = data;
    stream_data_release(self->part.data);
    spool_destroy(self->spool);
    source_destroy(self->source);
    g_free(self);
}

bool feed_open_lone_source(struct feed *feed, const char *input, struct trace_plan *trace,
                           const struct source_options *options, GError **error)
{
    struct source *source = source_create(input, options, feed->report, error);
    if (!source)
        return false;
    struct lone_feed *self = g_new(struct lone_feed, 1);
    self->source = source;
    self->spool = spool_create();
    self->part =
        (struct stream_part){stream_data_from_spool(self->spool, STREAM_MAX_READ_STEP),
                             g_string_chunk_insert(feed->names, source_name(source)), trace, false};
    self->recording = feed_add_recording(feed);
    self->recording->horizon_ns = INT64_MAX; /* There is no other stream to wait for. */

    g_autofree char *directory = g_path_get_dirname(input);
    g_ptr_array_add(feed_add_directory(feed, directory, trace->schema)->stream_paths,
                    g_strdup(input));
    self->stream = feed_add_stream(feed, self->recording, input, directory, trace->schema);
    self->stream->origin.boot =
        feed_add_boot(feed, schema_env_text(trace->schema, "hostname"), input);
    self->stream->supply = supply_once;
    self->stream->context = self;

    feed->is_live = source_is_live(source);
    feed->is_link = source_input_is_link(input);
    feed->size_bytes = source_size(source);
    feed->step = step;
    feed->state = self;
    feed->destroy_state = lone_feed_destroy;
    return true;
}
