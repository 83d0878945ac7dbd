#include "read/reader.h"

#include "base/error.h"
#include "read/feed.h"
#include "read/merge.h"

#define PREFETCH_BYTES 1024

struct reader {
    struct merge merge;
    bool has_taken_head; /* The winner's head has been handed out, and it moves on at the next call.
                          */
    int64_t limit_ns;    /* The latest time that may be handed out. */
    struct event_batch *batch;
    struct value_pool values;

    struct recording *recording;
    unsigned begun_count;
    bool is_dropping;
    bool has_idled;
    int64_t skip_before_ns;
    uint64_t batch_count;
    struct loss loss;
    struct reader_options options;
    struct feed feed;
};

static bool open_inputs(struct reader *reader, const char *const *inputs, GError **error)
{
    g_autofree char *metadata = inputs[1] ? NULL : import_find_in_directory(inputs[0]);
    if (metadata)
        return feed_open_import(&reader->feed, metadata, &reader->options, error);
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *input = inputs; *input; input++) {
        g_autofree char *name = g_path_get_basename(*input);
        if (!g_str_equal(*input, "-") && g_file_test(*input, G_FILE_TEST_IS_DIR))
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
    return g_steal_pointer(&reader);
}

void reader_destroy(struct reader *reader)
{
    progress_end(reader->feed.progress);
    feed_deinit(&reader->feed);
    value_pool_deinit(&reader->values);
    merge_deinit(&reader->merge);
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
        if (stream->head == HEAD_LOSS)
            g_array_append_val(losses, stream->loss);
    }
    return losses;
}

bool reader_is_live(const struct reader *reader)
{
    return reader->feed.is_live;
}

const GPtrArray *reader_origins(const struct reader *reader)
{
    return reader->feed.origins;
}

const struct feed *reader_directory_feed(const struct reader *reader)
{
    return !reader->feed.step && reader->begun_count == 0 ? &reader->feed : NULL;
}

const GPtrArray *reader_directories(const struct reader *reader)
{
    return reader->feed.directories;
}

__attribute__((always_inline)) static inline void follow_winner(struct reader *reader)
{
    struct stream *stream = reader->merge.earliest;
    if (G_LIKELY(stream->head != HEAD_NONE)) {
        merge_replay(&reader->merge, stream->time_ns);
        return;
    }
    if (reader->recording->is_complete)
        stream_close(stream);
    merge_retire(&reader->merge);
}

struct stream *reader_borrow_stream(struct reader *reader)
{
    g_assert(reader->has_taken_head);
    reader->has_taken_head = false;
    stream_advance(reader->merge.earliest);
    return reader->merge.earliest;
}

void reader_return_stream(struct reader *reader)
{
    follow_winner(reader);
}

/* Streams that had run dry may have been given more, and new ones may have appeared. */
static void admit_streams(struct reader *reader)
{
    const struct recording *recording = reader->recording;
    for (unsigned i = 0; i < recording->streams->len; i++) {
        struct stream *stream = recording->streams->pdata[i];
        if (reader->is_dropping)
            stream_close(stream);
        if (!stream->decoder || stream->head != HEAD_NONE)
            continue;
        stream->skip_before_ns = reader->skip_before_ns;
        stream_advance(stream);
    }
    merge_begin(&reader->merge, recording->streams);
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
    reader->merge.earliest = NULL;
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
    return reader->merge.earliest && reader->merge.winner.time_ns <= reader->limit_ns;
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

static void release_batch_packets(struct event_batch *batch)
{
    g_slist_free_full(g_steal_pointer(&batch->packets), (GDestroyNotify)packet_release);
}

void reader_begin_batch(struct reader *reader, struct event_batch *batch)
{
    release_batch_packets(batch);
    value_pool_clear(&batch->values);
    batch->number = ++reader->batch_count;
    batch->size_bits = 0;
    reader->batch = batch;
}

void reader_end_batch(struct reader *reader)
{
    reader->batch = NULL;
}

void event_batch_deinit(struct event_batch *batch)
{
    release_batch_packets(batch);
    value_pool_deinit(&batch->values);
}

static inline void hold_packet(struct event_batch *batch, struct packet *packet)
{
    if (G_UNLIKELY(packet->last_batch != batch->number)) {
        packet->last_batch = batch->number;
        batch->packets = g_slist_prepend(batch->packets, g_rc_box_acquire(packet));
    }
}

__attribute__((always_inline)) static inline bool read_fields(struct reader *reader,
                                                              struct event_batch *batch,
                                                              struct decoder *decoder,
                                                              struct event *event)
{
    if (batch)
        hold_packet(batch, decoder->packet);
    else
        value_pool_clear(&reader->values);
    bool is_read = decoder_read_fields(decoder, batch ? &batch->values : &reader->values, event);
    if (batch)
        batch->size_bits += decoder->machine.position - decoder->event_start;
    return is_read;
}

__attribute__((always_inline)) static inline enum read_status
next(struct reader *reader, struct event_batch *batch, struct event *event, GError **error)
{
    if (G_LIKELY(reader->has_taken_head)) {
        stream_advance(reader->merge.earliest);
        follow_winner(reader);
    }
    if (G_UNLIKELY(!has_ready_head(reader))) {
        reader->has_taken_head = false;
        enum read_status status = replenish(reader, error);
        if (status != READ_EVENT)
            return status;
    }

    reader->has_taken_head = true;
    struct stream *stream = reader->merge.earliest;
    if (G_LIKELY(stream->head == HEAD_EVENT)) {
        event->time_ns = stream->time_ns;
        if (G_LIKELY(read_fields(reader, batch, stream->decoder, event)))
            return READ_EVENT;
        stream_abandon_packet(stream);
    }
    reader->loss = stream->loss;
    return READ_LOSS;
}

enum read_status reader_next(struct reader *reader, struct event *event, GError **error)
{
    return next(reader, reader->batch, event, error);
}

/* Another core may have read this memory since it was last filled, and must first give it up. */
__attribute__((always_inline)) static inline void prefetch_for_writing(const void *filled)
{
    __builtin_prefetch((const char *)filled + PREFETCH_BYTES, 1);
    __builtin_prefetch((const char *)filled + PREFETCH_BYTES + 64, 1);
}

enum read_status reader_fill_batch(struct reader *reader, struct event *events,
                                   const uint8_t **places, size_t *count, uint64_t max_bits,
                                   GError **error)
{
    struct event_batch *batch = reader->batch;
    g_assert(batch);
    enum read_status status = READ_EVENT;
    struct event *event = events;
    for (const struct event *end = events + *count; event < end && batch->size_bits < max_bits;
         event++) {
        status = next(reader, batch, event, error);
        if (status != READ_EVENT)
            break;
        if (!places)
            continue;
        const struct decoder *decoder = reader->merge.earliest->decoder;
        *places = decoder->machine.bytes + decoder->event_start / 8;
        prefetch_for_writing(places++);
        prefetch_for_writing(event);
        prefetch_for_writing(event->values);
    }
    *count = (size_t)(event - events);
    return status;
}
