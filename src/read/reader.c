#include "read/reader.h"

#include "base/error.h"
#include "read/edges.h"
#include "read/feed.h"
#include "read/stream_merge.h"
#include "source/unpacker.h"

/* Decoded events wait in the streams of a recording. This many stay in the cache. */
#define WAITING_EVENTS 2048
#define MIN_BURST_LENGTH 16

struct reader {
    struct stream_merge merge;
    bool has_taken_head; /* The earliest stream has given all, and reads on at the next call. */
    int64_t limit_ns;    /* The latest time that may be handed out. */

    struct recording *recording;
    unsigned begun_count;
    bool is_dropping;
    bool has_idled;
    int64_t skip_before_ns;
    struct loss loss;
    struct reader_options options;
    struct feed feed;
};

static bool open_inputs(struct reader *reader, const char *const *inputs, GError **error)
{
    if (reader->options.metadata_path && (inputs[1] || g_file_test(inputs[0], G_FILE_TEST_IS_DIR)))
        return error_set(error, ERROR_USAGE,
                         "--metadata goes with one stream file, port or socket");
    if (reader->options.metadata_path)
        return feed_open_lone_stream(&reader->feed, inputs[0], &reader->options, error);
    g_autofree char *metadata = inputs[1] ? NULL : import_find_in_directory(inputs[0]);
    if (metadata)
        return feed_open_import(&reader->feed, metadata, &reader->options, error);
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *input = inputs; *input; input++) {
        g_autofree char *name = g_path_get_basename(*input);
        if ((!g_str_equal(*input, "-") && g_file_test(*input, G_FILE_TEST_IS_DIR)) ||
            unpacker_recognises_file(*input))
            g_ptr_array_add(directories, g_strdup(*input));
        else if (g_str_equal(name, "metadata") && g_file_test(*input, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(directories, g_path_get_dirname(*input));
        else if (!inputs[1])
            return feed_open_import(&reader->feed, *input, &reader->options, error);
        else
            return error_set(error, ERROR_USAGE,
                             "%s is not a directory, and only CTF directories can be read together",
                             *input);
    }
    if (reader->options.source.limit_bytes || reader->options.import.event_names)
        return error_set(error, ERROR_USAGE, "--limit and --config do not apply to CTF input");
    g_ptr_array_add(directories, NULL);
    return feed_open_directories(&reader->feed, (const char *const *)directories->pdata, error);
}

static bool needs_translation(const struct reader *reader)
{
    const GPtrArray *directories = reader->feed.directories;
    if (reader->options.translates == TRANSLATION_NONE || directories->len != 1)
        return false;
    const struct trace_directory *directory = directories->pdata[0];
    return foreign_translator_need(directory->schema) >= reader->options.translates;
}

/* Returns a reader that owns the original. */
static struct reader *translate(struct reader *original, const char *input)
{
    struct reader *reader = g_new0(struct reader, 1);
    reader->options = original->options;
    reader->options.progress = NULL;
    original->options.wants_edges = true;
    planner_keep_all_values(original->feed.planner);
    feed_init(&reader->feed, &reader->options, original->feed.report);
    reader->feed.is_live = original->feed.is_live;
    reader->feed.is_link = original->feed.is_link;
    feed_open_translation(&reader->feed, original, input);
    return reader;
}

struct reader *reader_create(const char *const *inputs, const struct reader_options *options,
                             struct report *report, GError **error)
{
    g_assert(inputs[0]);
    AUTO(reader) reader = g_new0(struct reader, 1);
    reader->options = *options;
    feed_init(&reader->feed, options, report);
    if (!open_inputs(reader, inputs, error))
        return NULL;
    progress_begin(options->progress, "Read", reader->feed.size_bytes);
    return needs_translation(reader) ? translate(g_steal_pointer(&reader), inputs[0])
                                     : g_steal_pointer(&reader);
}

void reader_destroy(struct reader *reader)
{
    progress_end(reader->feed.progress);
    feed_deinit(&reader->feed);
    stream_merge_deinit(&reader->merge);
    g_free(reader);
}

const struct loss *reader_loss(const struct reader *reader)
{
    return &reader->loss;
}

GArray *reader_list_first_losses(const struct reader *reader)
{
    GArray *losses = g_array_new(false, false, sizeof(struct loss));
    for (unsigned i = 0; i < reader->recording->streams->len; i++) {
        const struct stream *stream = reader->recording->streams->pdata[i];
        if (stream->head == HEAD_LOSS && stream->loss.kind <= LOSS_BEFORE_STREAM)
            g_array_append_val(losses, stream->loss);
        if (reader->options.wants_edges)
            edges_list_first_losses(stream, losses);
    }
    return losses;
}

bool reader_is_live(const struct reader *reader)
{
    return reader->feed.is_live;
}

uint64_t reader_held_records(const struct reader *reader)
{
    return reader->feed.held_records;
}

const GPtrArray *reader_origins(const struct reader *reader)
{
    return reader->feed.origins;
}

const GPtrArray *reader_boots(const struct reader *reader)
{
    return reader->feed.boots;
}

const struct feed *reader_directory_feed(const struct reader *reader)
{
    return !reader->feed.step && reader->begun_count == 0 ? &reader->feed : NULL;
}

const GPtrArray *reader_directories(const struct reader *reader)
{
    return reader->feed.directories;
}

const struct placed_event *reader_take_burst(struct reader *reader, size_t *count)
{
    return stream_merge_take_burst(&reader->merge, count);
}

/* All at once, so that they lie on few pages. */
static void prepare_streams(const GPtrArray *streams)
{
    for (unsigned i = 0; i < streams->len; i++) {
        struct stream *stream = streams->pdata[i];
        if (stream->decoder && !stream->events)
            stream_prepare(stream, CLAMP(WAITING_EVENTS / streams->len, MIN_BURST_LENGTH,
                                         STREAM_MAX_BURST_LENGTH));
    }
}

static void read_burst(const struct reader *reader, struct stream *stream)
{
    if (reader->options.wants_edges)
        edges_read_burst(stream, reader->recording->is_complete);
    else
        stream_read_burst(stream);
}

/* Streams that had run dry may have been given more, and new ones may have appeared. */
static void admit_streams(struct reader *reader)
{
    const struct recording *recording = reader->recording;
    stream_merge_end(&reader->merge);
    prepare_streams(recording->streams);
    for (unsigned i = 0; i < recording->streams->len; i++) {
        struct stream *stream = recording->streams->pdata[i];
        if (reader->is_dropping)
            stream_close(stream);
        if (!stream->decoder || stream->head != HEAD_NONE)
            continue;
        stream->skip_before_ns = reader->skip_before_ns;
        read_burst(reader, stream);
    }
    stream_merge_begin(&reader->merge, recording->streams);
    reader->limit_ns =
        recording->is_complete ? INT64_MAX : MAX(recording->horizon_ns, INT64_MIN + 1) - 1;
}

void reader_seek(struct reader *reader, int64_t time_ns)
{
    reader->skip_before_ns = time_ns;
    for (unsigned i = 0; i < reader->recording->streams->len; i++)
        ((struct stream *)reader->recording->streams->pdata[i])->skip_before_ns = time_ns;
}

static void drop_recording(struct reader *reader)
{
    reader->is_dropping = true;
    reader->has_taken_head = false;
    stream_merge_end(&reader->merge);
}

void reader_end_recording(struct reader *reader)
{
    drop_recording(reader);
    if (reader->feed.is_link && !reader->feed.is_done) {
        report_add(reader->feed.report, REPORT_SUMMARY,
                   "left the target at --end, so any later boot is unread");
        reader->feed.is_done = true;
        reader->begun_count = reader->feed.recordings->len;
    }
}

static inline bool has_ready_head(const struct reader *reader)
{
    return reader->merge.earliest && stream_merge_earliest_ns(&reader->merge) <= reader->limit_ns;
}

/* Returns READ_EVENT once the winner's head may be handed out. */
static enum read_status replenish(struct reader *reader, GError **error)
{
    struct feed *feed = &reader->feed;
    for (;;) {
        if (reader->recording) {
            admit_streams(reader);
            if (has_ready_head(reader))
                return READ_EVENT;
            if (reader->recording->is_complete) {
                drop_recording(reader);
                admit_streams(reader);
                reader->recording = NULL;
            }
        }
        if (!reader->recording && reader->begun_count < feed->recordings->len) {
            reader->recording = feed->recordings->pdata[reader->begun_count++];
            reader->is_dropping = false;
            reader->skip_before_ns = INT64_MIN;
            return READ_RECORDING;
        }
        if (feed->is_done) {
            progress_end(feed->progress);
            return READ_END;
        }
        reader->has_idled = feed->is_live && !reader->has_idled;
        if (reader->has_idled)
            return READ_IDLE;
        if (!feed->step(feed, error))
            return READ_FAILED;
    }
}

bool reader_wait(struct reader *reader, GError **error)
{
    reader->has_idled = false;
    return reader->feed.step(&reader->feed, error);
}

void reader_begin_batch(struct reader *reader, struct event_batch *batch)
{
    burst_store_begin_batch(&reader->feed.store, batch);
}

static enum read_status take_other_head(struct reader *reader, struct stream *stream,
                                        GError **error)
{
    if (stream->head == HEAD_FAILURE) {
        g_propagate_error(error, g_error_copy(stream->part.data->failure));
        return READ_FAILED;
    }
    if (stream->head == HEAD_BROKEN_EVENT)
        stream_abandon_packet(stream);
    reader->loss = stream->loss;
    return READ_LOSS;
}

static void read_on(struct reader *reader)
{
    struct stream *stream = reader->merge.earliest->stream;
    read_burst(reader, stream);
    if (stream->head == HEAD_NONE && reader->recording->is_complete)
        stream_close(stream);
    stream_merge_replay(&reader->merge);
}

/* For when the merge has stopped. After READ_EVENT, the earliest head is one and may be taken. */
static enum read_status move_on(struct reader *reader, GError **error)
{
    if (reader->options.fails_at_stop && *reader->options.source.stop) {
        error_set(error, ERROR_SYSTEM, "cancelled");
        return READ_FAILED;
    }
    if (reader->has_taken_head)
        read_on(reader);
    reader->has_taken_head = false;
    enum read_status status = has_ready_head(reader) ? READ_EVENT : replenish(reader, error);
    if (status != READ_EVENT || reader->merge.earliest->stream->head == HEAD_EVENT)
        return status;
    reader->has_taken_head = true;
    return take_other_head(reader, reader->merge.earliest->stream, error);
}

/* Takes at least one, after move_on(). */
static size_t take_events(struct reader *reader, struct event *events, const uint8_t **places,
                          size_t count)
{
    size_t taken =
        stream_merge_take_events(&reader->merge, events, places, count, reader->limit_ns);
    if (taken > 0)
        return taken;
    reader->has_taken_head = true;
    *events = reader->merge.earliest->at->event;
    if (places)
        *places = reader->merge.earliest->at->place;
    return 1;
}

enum read_status reader_next(struct reader *reader, struct event *event, GError **error)
{
    if (G_LIKELY(reader->merge.earliest &&
                 stream_merge_take_events(&reader->merge, event, NULL, 1, reader->limit_ns)))
        return READ_EVENT;
    enum read_status status = move_on(reader, error);
    if (status == READ_EVENT)
        take_events(reader, event, NULL, 1);
    return status;
}

enum read_status reader_fill_batch(struct reader *reader, struct event *events,
                                   const uint8_t **places, size_t *count, uint64_t max_bits,
                                   GError **error)
{
    struct event_batch *batch = reader->feed.store.newest_batch;
    g_assert(batch);
    enum read_status status = READ_EVENT;
    size_t taken = 0;
    while (taken < *count && batch->size_bits < max_bits &&
           (status = move_on(reader, error)) == READ_EVENT)
        taken +=
            take_events(reader, events + taken, places ? places + taken : NULL, *count - taken);
    *count = taken;
    return status;
}
