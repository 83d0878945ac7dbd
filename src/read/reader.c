/* The time merge. */
#include "read/reader.h"

#include "base/error.h"
#include "read/feed.h"

struct heap_entry {
    int64_t time_ns;
    struct stream *stream;
};

struct reader {
    struct heap_entry *heap; /* The streams that have a head, earliest first. */
    unsigned heap_size;
    bool has_taken_top; /* Its head has been handed out, and it moves on at the next call. */
    int64_t limit_ns;   /* The latest time that may be handed out. */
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
    g_free(reader->heap);
    g_free(reader);
}

const struct loss *reader_loss(const struct reader *reader)
{
    return &reader->loss;
}

GArray *reader_list_first_losses(const struct reader *reader)
{
    GArray *losses = g_array_new(false, false, sizeof(struct loss));
    for (unsigned i = 0; i < reader->heap_size; i++) {
        struct stream *stream = reader->heap[i].stream;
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

/* Babeltrace's order for events of the same time. */
static bool wins_tie(const struct stream *left, const struct stream *right)
{
    if (left->trace_rank != right->trace_rank)
        return left->trace_rank < right->trace_rank;
    if (left->class_id != right->class_id)
        return left->class_id < right->class_id;
    if (left->id != right->id)
        return left->id < right->id;
    if (left->head == HEAD_EVENT && right->head == HEAD_EVENT &&
        left->decoder->plan->class->id != right->decoder->plan->class->id)
        return left->decoder->plan->class->id < right->decoder->plan->class->id;
    return left->origin.index < right->origin.index;
}

static inline bool precedes(struct heap_entry left, struct heap_entry right)
{
    return G_UNLIKELY(left.time_ns == right.time_ns) ? wins_tie(left.stream, right.stream)
                                                     : left.time_ns < right.time_ns;
}

__attribute__((always_inline)) static inline void replace_top(struct reader *reader,
                                                              struct heap_entry entry)
{
    struct heap_entry *heap = reader->heap;
    size_t size = reader->heap_size;
    size_t at = 0;
    for (size_t child = 1; child < size; child = 2 * at + 1) {
        if (child + 1 < size)
            child += precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], entry))
            break;
        heap[at].time_ns = heap[child].time_ns;
        heap[at].stream = heap[child].stream;
        at = child;
    }
    heap[at] = entry;
}

static void insert(struct reader *reader, struct stream *stream)
{
    struct heap_entry entry = {stream->time_ns, stream};
    unsigned at = reader->heap_size++;
    for (; at > 0 && precedes(entry, reader->heap[(at - 1) / 2]); at = (at - 1) / 2)
        reader->heap[at] = reader->heap[(at - 1) / 2];
    reader->heap[at] = entry;
}

static void remove_top(struct reader *reader)
{
    if (reader->recording->is_complete)
        stream_close(reader->heap[0].stream);
    reader->heap_size--;
    replace_top(reader, reader->heap[reader->heap_size]);
}

struct stream *reader_borrow_stream(struct reader *reader)
{
    g_assert(reader->has_taken_top);
    reader->has_taken_top = false;
    stream_advance(reader->heap[0].stream);
    return reader->heap[0].stream;
}

void reader_return_stream(struct reader *reader)
{
    struct stream *stream = reader->heap[0].stream;
    if (stream->head != HEAD_NONE)
        replace_top(reader, (struct heap_entry){stream->time_ns, stream});
    else
        remove_top(reader);
}

/* Streams that had run dry may have been given more, and new ones may have appeared. */
static void admit_streams(struct reader *reader)
{
    const struct recording *recording = reader->recording;
    reader->heap = g_renew(struct heap_entry, reader->heap, recording->streams->len);
    for (unsigned i = 0; i < recording->streams->len; i++) {
        struct stream *stream = recording->streams->pdata[i];
        if (reader->is_dropping)
            stream_close(stream);
        if (!stream->decoder || stream->head != HEAD_NONE)
            continue;
        stream->skip_before_ns = reader->skip_before_ns;
        stream_advance(stream);
        if (stream->head != HEAD_NONE)
            insert(reader, stream);
    }
    reader->limit_ns =
        recording->is_complete ? INT64_MAX : MAX(recording->horizon_ns, INT64_MIN + 1) - 1;
}

void reader_seek(struct reader *reader, int64_t time_ns)
{
    reader->skip_before_ns = time_ns;
    for (unsigned i = 0; i < reader->heap_size; i++)
        reader->heap[i].stream->skip_before_ns = time_ns;
}

static void drop_recording(struct reader *reader)
{
    reader->is_dropping = true;
    reader->has_taken_top = false;
    reader->heap_size = 0;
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

static inline bool has_ready_top(const struct reader *reader)
{
    return reader->heap_size > 0 && reader->heap[0].time_ns <= reader->limit_ns;
}

/* Returns READ_EVENT once the top of the heap may be handed out. */
static enum read_status replenish(struct reader *reader, GError **error)
{
    struct feed *feed = &reader->feed;
    for (;;) {
        if (reader->recording) {
            admit_streams(reader);
            if (has_ready_top(reader))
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
    if (G_LIKELY(reader->has_taken_top)) {
        struct stream *taken = reader->heap[0].stream;
        stream_advance(taken);
        if (G_LIKELY(taken->head != HEAD_NONE))
            replace_top(reader, (struct heap_entry){taken->time_ns, taken});
        else
            remove_top(reader);
    }
    if (G_UNLIKELY(!has_ready_top(reader))) {
        reader->has_taken_top = false;
        enum read_status status = replenish(reader, error);
        if (status != READ_EVENT)
            return status;
    }

    reader->has_taken_top = true;
    struct stream *stream = reader->heap[0].stream;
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

enum read_status reader_fill_batch(struct reader *reader, struct event *events, size_t *count,
                                   uint64_t max_bits, GError **error)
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
    }
    *count = (size_t)(event - events);
    return status;
}
