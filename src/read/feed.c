#include "read/feed.h"

static void recording_destroy(void *data)
{
    struct recording *recording = data;
    g_ptr_array_unref(recording->streams);
    g_free(recording);
}

static void trace_directory_destroy(void *data)
{
    g_ptr_array_unref(((struct trace_directory *)data)->stream_paths);
    g_free(data);
}

void feed_init(struct feed *feed, const struct reader_options *options, struct report *report)
{
    *feed = (struct feed){
        .report = report,
        .progress = options->progress,
        .separates_boots = options->separates_boots,
        .planner = planner_create(options->needs_values, options->context),
        .schemas = g_ptr_array_new_with_free_func((GDestroyNotify)schema_destroy),
        .recordings = g_ptr_array_new_with_free_func(recording_destroy),
        .directories = g_ptr_array_new_with_free_func(trace_directory_destroy),
        .origins = g_ptr_array_new(),
        .boots = g_ptr_array_new_with_free_func(g_free),
        .boot_counts = g_hash_table_new(NULL, NULL),
        .names = g_string_chunk_new(4096),
    };
}

void feed_deinit(struct feed *feed)
{
    if (feed->state)
        feed->destroy_state(feed->state);
    g_ptr_array_unref(feed->origins);
    g_ptr_array_unref(feed->boots);
    g_hash_table_unref(feed->boot_counts);
    g_ptr_array_unref(feed->directories);
    g_ptr_array_unref(feed->recordings);
    burst_store_deinit(&feed->store);
    planner_destroy(feed->planner);
    g_ptr_array_unref(feed->schemas);
    g_string_chunk_free(feed->names);
}

struct trace_plan *feed_add_schema(struct feed *feed, struct schema *schema, GError **error)
{
    g_ptr_array_add(feed->schemas, schema);
    return planner_add(feed->planner, schema, error);
}

struct trace_directory *feed_add_directory(struct feed *feed, const char *path,
                                           const struct schema *schema)
{
    struct trace_directory *directory = g_new(struct trace_directory, 1);
    *directory = (struct trace_directory){g_string_chunk_insert(feed->names, path), schema,
                                          g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(feed->directories, directory);
    return directory;
}

const struct boot *feed_add_boot(struct feed *feed, const char *machine, const char *input)
{
    char *name = machine ? g_string_chunk_insert_const(feed->names, machine) : NULL;
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(feed->boot_counts, name)) + 1;
    g_hash_table_insert(feed->boot_counts, name, GUINT_TO_POINTER(number));
    struct boot *boot = g_new(struct boot, 1);
    *boot = (struct boot){feed->boots->len, name, number,
                          g_string_chunk_insert_const(feed->names, input)};
    g_ptr_array_add(feed->boots, boot);
    return boot;
}

struct recording *feed_add_recording(struct feed *feed)
{
    struct recording *recording = g_new0(struct recording, 1);
    g_ptr_array_add(feed->recordings, recording);
    recording->number = feed->recordings->len;
    recording->streams = g_ptr_array_new_with_free_func((GDestroyNotify)stream_destroy);
    recording->horizon_ns = INT64_MIN;
    return recording;
}

struct stream *feed_add_stream(struct feed *feed, struct recording *recording, const char *name,
                               const char *trace_name, const struct schema *schema)
{
    struct stream_origin origin = {
        .index = feed->origins->len,
        .recording = recording->number,
        .name = g_strdup(name),
        .trace_name = g_string_chunk_insert_const(feed->names, trace_name),
        .schema = schema,
    };
    struct stream *stream = stream_create(&origin, &feed->store, feed->report);
    g_ptr_array_add(recording->streams, stream);
    g_ptr_array_add(feed->origins, &stream->origin);
    return stream;
}

static const char *host_name(const struct schema *schema)
{
    const char *name = schema_env_text(schema, "hostname");
    return name ? name : "";
}

static int compare_traces(const void *left_stream, const void *right_stream)
{
    const struct schema *left = (*(struct stream *const *)left_stream)->origin.schema;
    const struct schema *right = (*(struct stream *const *)right_stream)->origin.schema;
    if (left == right)
        return 0;
    if (left->has_uuid != right->has_uuid)
        return left->has_uuid ? -1 : 1;
    int order = left->has_uuid ? memcmp(left->uuid, right->uuid, sizeof left->uuid) : 0;
    return order != 0 ? order : strcmp(host_name(left), host_name(right));
}

void recording_rank_traces(struct recording *recording)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, recording->streams, NULL, NULL);
    g_ptr_array_sort(sorted, compare_traces);
    unsigned rank = 0;
    for (unsigned i = 0; i < sorted->len; i++) {
        rank += i > 0 && compare_traces(&sorted->pdata[i - 1], &sorted->pdata[i]) != 0;
        ((struct stream *)sorted->pdata[i])->trace_rank = rank;
    }
}
