/* Finds the traces below some directories, and joins rotated files into streams. */
#include "base/error.h"
#include "base/heap.h"
#include "ctf/directory/manifest.h"
#include "ctf/metadata.h"
#include "import/recorder/directory.h"
#include "os/file.h"
#include "os/libc.h"
#include "read/boots.h"
#include "source/unpacker.h"

#include <inttypes.h>
#include <zlib.h>

/* For the windows on all the files of a recording. */
#define WINDOW_BUDGET ((size_t)8 * 1024 * 1024)
#define MIN_READ_STEP ((size_t)8 * 1024)

struct stream_file {
    const char *path;
    GBytes *spooled; /* NULL if it is in the file system. */
    struct trace_plan *trace;
    uint64_t begin_cycles;
    struct found_trace *found;
};

struct trace_search {
    struct feed *feed;
    GPtrArray *lists;       /* For each stream, an array of its files. */
    GHashTable *visited;    /* The identities of directories. */
    GHashTable *traces;     /* By the bytes of their metadata, which rotated chunks repeat. */
    GHashTable *streams;    /* File lists, by what identifies a stream across files. */
    GHashTable *openings;   /* By that and the number of the file's first packet. */
    GHashTable *recordings; /* By what identifies a time line. */
    GPtrArray *failures;
    GPtrArray *found_traces;
    GHashTable *spooled; /* The bytes of files that are not in the file system, by their paths. */
    const char *input;
};

static struct stream_data *open_data(const char *path, GBytes *spooled, size_t step, GError **error)
{
    return spooled ? stream_data_from_block(g_bytes_ref(spooled))
                   : stream_data_open(path, step, error);
}

static bool measure_file(void *search, const char *path, uint64_t *size)
{
    GBytes *spooled = g_hash_table_lookup(((struct trace_search *)search)->spooled, path);
    struct file_status status = {.kind = FILE_REGULAR,
                                 .size = spooled ? g_bytes_get_size(spooled) : 0};
    if (!spooled && !file_examine(path, -1, &status))
        return false;
    *size = status.size;
    return status.kind == FILE_REGULAR;
}

static void stream_file_clear(void *file)
{
    g_bytes_unref(((struct stream_file *)file)->spooled);
}

static bool supply_file(struct stream *stream, struct stream_part *part)
{
    const GArray *files = stream->context;
    while (stream->part_count < files->len) {
        const struct stream_file *file =
            &g_array_index(files, struct stream_file, stream->part_count++);
        g_autoptr(GError) error = NULL;
        *part =
            (struct stream_part){open_data(file->path, file->spooled, stream->read_step, &error),
                                 file->path, file->trace, true};
        if (!error)
            return true;
        report_add(stream->report, REPORT_DAMAGE, "%s", error->message);
        stream->report->has_unplaced_damage = true;
    }
    return false;
}

/* Clocks that count from the epoch share a time line, and so do those with one UUID. */
static const char *identify_time_line(const struct schema *schema)
{
    const struct clock_class *clock = schema->clocks->len > 0 ? schema->clocks->pdata[0] : NULL;
    if (!clock || !clock->uuid)
        return "";
    /* A converted recording poses as LTTng's, whose clocks are all taken to count from the epoch.
     */
    bool counts_uptime = schema_find_env(schema, "converter") && clock_offset_ns(clock) == 0;
    return clock->starts_at_unix_epoch && !counts_uptime ? "" : clock->uuid;
}

static struct recording *find_recording(struct trace_search *search, const struct schema *schema)
{
    const char *key = identify_time_line(schema);
    struct recording *recording = g_hash_table_lookup(search->recordings, key);
    if (!recording) {
        recording = feed_add_recording(search->feed);
        recording->is_complete = true;
        g_hash_table_insert(search->recordings, (char *)key, recording);
    }
    return recording;
}

/* How a file begins, among the files of one stream. */
struct file_opening {
    const char *directory;
    unsigned hash;
};

/* Returns an earlier file that begins with another packet of the same number, or NULL. */
static const struct file_opening *find_rival(struct trace_search *search, const char *identity,
                                             const struct packet *first,
                                             struct file_opening opening)
{
    g_autofree char *key = g_strdup_printf("%s %" PRIu64, identity, first->sequence.value);
    const struct file_opening *known = g_hash_table_lookup(search->openings, key);
    if (!known)
        g_hash_table_insert(search->openings, g_steal_pointer(&key),
                            heap_copy(&opening, sizeof opening));
    return known && known->hash != opening.hash ? known : NULL;
}

static unsigned hash_start(const void *bytes, size_t size)
{
    return (unsigned)(crc32(0, bytes, MIN(size, STREAM_DATA_PEEK)) ^ size);
}

/* Returns NULL for a file that cannot be shown to continue another. */
static char *identify_stream(struct trace_search *search, struct decoder *probe,
                             const char *directory)
{
    const struct packet *first = probe->packet;
    if (!first || !(first->roles & ROLE_STREAM_ID) || !first->has_full_time)
        return NULL;
    const struct schema *schema = first->plan->trace->schema;
    g_autofree char *ids =
        g_strdup_printf("%" PRIu64 " %" PRIu64 " ", first->plan->class->id, first->stream_id);
    g_autofree char *local = g_strconcat(ids, directory, NULL);
    g_autofree char *uuid = g_base64_encode(schema->uuid, sizeof schema->uuid);
    bool is_local = !schema->has_uuid || g_hash_table_contains(search->streams, local);
    g_autofree char *identity = is_local ? g_strdup(local) : g_strconcat(uuid, ids, NULL);

    /* Some tracers give every run the same UUID, or every stream the same id. */
    struct file_opening opening = {
        g_string_chunk_insert_const(search->feed->names, directory),
        hash_start(window_show(&probe->window, probe->packet_offset, STREAM_DATA_PEEK),
                   probe->machine.end / 8)};
    const struct file_opening *rival = find_rival(search, identity, first, opening);
    if (rival && rival->directory != opening.directory)
        return g_steal_pointer(&local);
    return rival && first->roles & ROLE_PACKET_SEQUENCE ? NULL : g_steal_pointer(&identity);
}

static void add_file(struct trace_search *search, struct found_trace *found, const char *path,
                     struct trace_plan *trace)
{
    const char *directory = found->path;
    struct feed *feed = search->feed;
    GBytes *spooled = g_hash_table_lookup(search->spooled, path);
    struct stream_file file = {g_string_chunk_insert(feed->names, path),
                               spooled ? g_bytes_ref(spooled) : NULL, trace, 0, found};
    AUTO(decoder) probe = decoder_create();
    struct stream_part part = {open_data(path, spooled, STREAM_DATA_PEEK, NULL), path, trace, true};
    size_t offset = 0;
    if (part.data && stream_find_packet(probe, &part, &offset))
        file.begin_cycles = probe->packet->begin_cycles;
    g_clear_pointer(&part.data, stream_data_release);

    g_autofree char *identity = identify_stream(search, probe, directory);
    GArray *list = identity ? g_hash_table_lookup(search->streams, identity) : NULL;
    if (!list) {
        list = g_array_new(false, false, sizeof file);
        g_array_set_clear_func(list, stream_file_clear);
        g_ptr_array_add(search->lists, list);
        struct stream *stream = feed_add_stream(feed, find_recording(search, trace->schema), path,
                                                directory, trace->schema);
        stream->progress = feed->progress;
        stream->supply = supply_file;
        stream->context = list;
        stream->id = found->streams->len;
        stream->cpu = probe->packet ? probe->packet->cpu : CPU_UNKNOWN;
        g_ptr_array_add(found->streams, stream);
        if (identity)
            g_hash_table_insert(search->streams, g_steal_pointer(&identity), list);
    }
    g_array_append_val(list, file);
    struct found_trace *first = g_array_index(list, struct stream_file, 0).found;
    if (first != found)
        found->earlier_chunk = first;
}

/* Of a file past the limit, only enough to be refused. */
static GBytes *read_metadata(const struct trace_search *search, const char *path, GError **error)
{
    struct stream_data *data =
        open_data(path, g_hash_table_lookup(search->spooled, path), METADATA_MAX_SIZE + 1, error);
    GBytes *bytes = data ? g_bytes_ref(data->start) : NULL;
    g_clear_pointer(&data, stream_data_release);
    return bytes;
}

static struct trace_plan *load_metadata(struct trace_search *search, const char *path,
                                        GError **error)
{
    g_autoptr(GBytes) bytes = read_metadata(search, path, error);
    if (!bytes)
        return NULL;
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    struct trace_plan *trace = g_hash_table_lookup(search->traces, bytes);
    if (trace)
        return trace;
    if (g_hash_table_contains(search->spooled, path) && recorder_directory_recognises(data, size)) {
        error_set(error, ERROR_UNSUPPORTED, "%s is the recorder's own; unpack the archive first",
                  path);
        return NULL;
    }
    struct schema *schema = metadata_parse(path, data, size, error);
    trace = schema ? feed_add_schema(search->feed, schema, error) : NULL;
    if (trace)
        g_hash_table_insert(search->traces, g_steal_pointer(&bytes), trace);
    return trace;
}

/* The size, and the start, which holds the UUID. Hashing all of it would slow every start-up. */
static unsigned hash_metadata(const void *key)
{
    return hash_start(g_bytes_get_data((GBytes *)key, NULL), g_bytes_get_size((GBytes *)key));
}

static bool add_trace(struct trace_search *search, const char *directory, const char *metadata,
                      const GPtrArray *entries, GError **error)
{
    struct trace_plan *trace = load_metadata(search, metadata, error);
    if (!trace)
        return false;
    manifest_check(trace->schema, directory, measure_file, search, search->feed->report);
    struct trace_directory *listed = feed_add_directory(search->feed, directory, trace->schema);
    struct found_trace *found = g_new(struct found_trace, 1);
    *found =
        (struct found_trace){search->input, listed->path, trace->schema, g_ptr_array_new(), NULL};
    g_ptr_array_add(search->found_traces, found);
    for (unsigned i = 0; i < entries->len; i++) {
        const char *path = entries->pdata[i];
        uint64_t size;
        if (!g_str_equal(path, metadata) && measure_file(search, path, &size) && size > 0) {
            add_file(search, found, path, trace);
            search->feed->size_bytes += size;
            g_ptr_array_add(listed->stream_paths, g_strdup(path));
        }
    }
    return true;
}

static GPtrArray *list_directory(const char *path, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, error);
    if (!directory)
        return NULL;
    GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(directory));) {
        if (name[0] != '.')
            g_ptr_array_add(entries, g_build_filename(path, name, NULL));
    }
    return entries;
}

static int compare_paths(const void *left, const void *right)
{
    return compare_versions(*(char *const *)left, *(char *const *)right);
}

/* The order by which Babeltrace numbers streams that have no id. */
static int compare_path_bytes(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void search_directory(struct trace_search *search, const char *path)
{
    struct file_status status;
    if (!file_examine(path, -1, &status) || status.kind != FILE_DIRECTORY ||
        !g_hash_table_add(search->visited, file_identity(&status)))
        return;
    GError *error = NULL;
    g_autoptr(GPtrArray) entries = list_directory(path, &error);
    g_autofree char *metadata = g_build_filename(path, "metadata", NULL);
    if (entries && g_file_test(metadata, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_sort(entries, compare_path_bytes);
        add_trace(search, path, metadata, entries, &error);
    } else if (entries) {
        g_ptr_array_sort(entries, compare_paths);
        for (unsigned i = 0; i < entries->len; i++)
            search_directory(search, entries->pdata[i]);
    }
    if (error)
        g_ptr_array_add(search->failures, error);
}

static bool map_files(struct trace_search *search, struct spooled_files *files, GError **error)
{
    GHashTable *table = spooled_files_map(files, error);
    if (!table)
        return false;
    g_hash_table_unref(search->spooled);
    search->spooled = table;
    return true;
}

/* Gives an array of paths for each directory. */
static GHashTable *list_spooled_directories(const struct trace_search *search)
{
    GHashTable *directories =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, search->spooled);
    for (char *path; g_hash_table_iter_next(&iterator, (void **)&path, NULL);) {
        g_autofree char *directory = g_path_get_dirname(path);
        GPtrArray *entries = g_hash_table_lookup(directories, directory);
        if (!entries)
            g_hash_table_insert(directories, g_steal_pointer(&directory),
                                entries = g_ptr_array_new());
        if (strrchr(path, '/')[1] != '.')
            g_ptr_array_add(entries, path);
    }
    return directories;
}

static bool search_archive(struct trace_search *search, const char *path, GError **error)
{
    AUTO(spooled_files) files = spooled_files_create();
    if (!unpacker_run(path, files, search->feed->report, error) || !map_files(search, files, error))
        return false;
    g_autoptr(GHashTable) directories = list_spooled_directories(search);
    unsigned count;
    g_autofree void **names = g_hash_table_get_keys_as_array(directories, &count);
    qsort(names, count, sizeof *names, compare_paths);
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *metadata = g_build_filename(names[i], "metadata", NULL);
        GPtrArray *entries = g_hash_table_lookup(directories, names[i]);
        g_ptr_array_sort(entries, compare_path_bytes);
        GError *failure = NULL;
        if (g_hash_table_contains(search->spooled, metadata) &&
            !add_trace(search, names[i], metadata, entries, &failure))
            g_ptr_array_add(search->failures, failure);
    }
    return true;
}

static int compare_files(const void *left_file, const void *right_file)
{
    const struct stream_file *left = left_file;
    const struct stream_file *right = right_file;
    if (left->begin_cycles != right->begin_cycles)
        return left->begin_cycles < right->begin_cycles ? -1 : 1;
    return compare_versions(left->path, right->path);
}

static void order_streams(struct trace_search *search)
{
    for (unsigned i = 0; i < search->lists->len; i++)
        g_array_sort(search->lists->pdata[i], compare_files);
    for (unsigned i = 0; i < search->feed->recordings->len; i++) {
        struct recording *recording = search->feed->recordings->pdata[i];
        recording_rank_traces(recording);
        for (unsigned j = 0; j < recording->streams->len; j++) {
            struct stream *stream = recording->streams->pdata[j];
            stream->read_step =
                CLAMP(WINDOW_BUDGET / recording->streams->len, MIN_READ_STEP, STREAM_MAX_READ_STEP);
        }
    }
}

/* One bad trace among good ones is damage. With no good one, the input is refused. */
static bool conclude(struct trace_search *search, const char *first_path, GError **error)
{
    if (search->found_traces->len == 0 && search->failures->len == 0)
        return error_set(error, ERROR_NOT_A_TRACE,
                         "%s: no CTF trace: there is no file named 'metadata' in it or below it",
                         first_path);
    if (search->found_traces->len == 0) {
        g_propagate_error(error, g_ptr_array_steal_index(search->failures, 0));
        return false;
    }
    for (unsigned i = 0; i < search->failures->len; i++)
        report_add(search->feed->report, REPORT_DAMAGE, "%s; left out",
                   ((GError *)search->failures->pdata[i])->message);
    search->feed->report->has_unplaced_damage |= search->failures->len > 0;
    search->feed->state = g_ptr_array_ref(search->lists);
    search->feed->destroy_state = (GDestroyNotify)g_ptr_array_unref;
    search->feed->is_done = true;
    order_streams(search);
    boots_assign(search->feed, search->found_traces);
    if (search->feed->separates_boots)
        boots_separate(search->feed);
    return true;
}

static void found_trace_destroy(void *data)
{
    g_ptr_array_unref(((struct found_trace *)data)->streams);
    g_free(data);
}

static void search_init(struct trace_search *search, struct feed *feed)
{
    *search = (struct trace_search){
        .feed = feed,
        .lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .traces = g_hash_table_new_full(hash_metadata, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                        NULL),
        .streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .openings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .recordings = g_hash_table_new(g_str_hash, g_str_equal),
        .failures = g_ptr_array_new_with_free_func((GDestroyNotify)g_error_free),
        .found_traces = g_ptr_array_new_with_free_func(found_trace_destroy),
        .spooled = g_hash_table_new(g_str_hash, g_str_equal),
    };
}

static void search_deinit(struct trace_search *search)
{
    g_ptr_array_unref(search->lists);
    g_hash_table_unref(search->visited);
    g_hash_table_unref(search->traces);
    g_hash_table_unref(search->streams);
    g_hash_table_unref(search->openings);
    g_hash_table_unref(search->recordings);
    g_ptr_array_unref(search->failures);
    g_ptr_array_unref(search->found_traces);
    g_hash_table_unref(search->spooled);
}

bool feed_open_directories(struct feed *feed, const char *const *paths, GError **error)
{
    __attribute__((cleanup(search_deinit))) struct trace_search search;
    search_init(&search, feed);
    for (const char *const *path = paths; *path; path++) {
        search.input = *path;
        if (g_file_test(*path, G_FILE_TEST_IS_DIR))
            search_directory(&search, *path);
        else if (!search_archive(&search, *path, error))
            return false;
    }
    return conclude(&search, paths[0], error);
}

bool feed_open_lone_stream(struct feed *feed, const char *input,
                           const struct reader_options *options, GError **error)
{
    __attribute__((cleanup(search_deinit))) struct trace_search search;
    search_init(&search, feed);
    search.input = input;
    /* Bad metadata is refused before a target is kept waiting. */
    struct trace_plan *trace = load_metadata(&search, options->metadata_path, error);
    if (!trace)
        return false;
    if (g_str_equal(input, "-") || !g_file_test(input, G_FILE_TEST_IS_REGULAR) ||
        options->source.limit_bytes || options->source.capture)
        return feed_open_lone_source(feed, input, trace, &options->source, error);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_ptr_array_add(entries, (char *)input);
    g_autofree char *directory = g_path_get_dirname(input);
    return add_trace(&search, directory, options->metadata_path, entries, error) &&
           conclude(&search, input, error);
}
