#include "import/recorder/directory.h"

#include "base/error.h"
#include "base/merge.h"
#include "ctf/decode/stream_data.h"
#include "import/recorder/order/receiver.h"
#include "os/file.h"

#include <inttypes.h>

enum {
    PREAMBLE_SIZE = 4096,
    STEP_SIZE = 1024 * 1024,
    READ_STEP = 64 * 1024,
};

struct ring_file {
    char *path;
    struct window window;
    size_t offset;
    struct wire_packet next;
    bool ends_in_damage;
};

struct recorder_directory {
    struct import_context *context;
    char *metadata_path;
    char *path;
    struct receiver receiver;
    uint64_t found_size; /* Of the files of packets. */
    bool has_end_line;
    uint64_t end_cycles;
    uint64_t written_size;
    GPtrArray *files; /* NULL before the first step. */
    struct merge order;
};

/* A tool that rewrites the trace drops the comments, and may lay the packets out anew. */
bool recorder_directory_recognises(const uint8_t *metadata, size_t size)
{
    gssize length = (gssize)MIN(size, PREAMBLE_SIZE);
    return size > 0 &&
           g_strstr_len((const char *)metadata, length, "tracer_name = \"contrail-recorder\"") &&
           g_strstr_len((const char *)metadata, length, "\n" CONTRAIL_LINE_PREFIX);
}

char *recorder_directory_find_metadata(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *metadata = g_build_filename(path, is_directory ? "metadata" : NULL, NULL);
    if (!is_directory && !g_str_equal(name, "metadata"))
        return NULL;
    uint8_t preamble[PREAMBLE_SIZE];
    bool is_ours =
        recorder_directory_recognises(preamble, file_peek(metadata, preamble, sizeof preamble));
    return is_ours ? g_steal_pointer(&metadata) : NULL;
}

static void ring_file_destroy(void *data)
{
    struct ring_file *file = data;
    window_deinit(&file->window);
    g_free(file->path);
    g_free(file);
}

struct recorder_directory *recorder_directory_create(struct import_context *context,
                                                     const char *metadata_path)
{
    struct recorder_directory *directory = g_new(struct recorder_directory, 1);
    *directory = (struct recorder_directory){.context = context,
                                             .metadata_path = g_strdup(metadata_path),
                                             .path = g_path_get_dirname(metadata_path)};
    receiver_init(&directory->receiver, context, directory->path, forecast_create());
    return directory;
}

void recorder_directory_destroy(struct recorder_directory *directory)
{
    receiver_deinit(&directory->receiver);
    g_clear_pointer(&directory->files, g_ptr_array_unref);
    merge_deinit(&directory->order);
    g_free(directory->metadata_path);
    g_free(directory->path);
    g_free(directory);
}

static void report_packet(const struct recorder_directory *directory, const struct ring_file *file)
{
    forecast_add_break(directory->receiver.forecast);
    report_add(directory->context->report, REPORT_DAMAGE,
               "%s: the packet at offset %zu is damaged or cut short", file->path, file->offset);
}

static bool read_packet(struct ring_file *file, bool big_endian)
{
    size_t left = file->window.data->size - file->offset;
    if (left < sizeof file->next.header)
        return false;
    const uint8_t *header = window_show(&file->window, file->offset, sizeof file->next.header);
    return wire_packet_read(&file->next, header, left, big_endian) &&
           wire_packet_read(&file->next,
                            window_show(&file->window, file->offset,
                                        sizeof file->next.header + CONTRAIL_ALIGN(file->next.size)),
                            left, big_endian);
}

/* Returns false at the end of the file. Packets start on multiples of 8, also after damage. */
static bool find_packet(const struct recorder_directory *directory, struct ring_file *file)
{
    const struct stream_data *data = file->window.data;
    for (size_t start = file->offset; file->offset < data->size; file->offset += 8) {
        bool is_read = read_packet(file, directory->receiver.is_big_endian);
        if (data->failure)
            break;
        if (is_read) {
            forecast_add_packet(directory->receiver.forecast, &file->next.header);
            return true;
        }
        if (file->offset == start)
            report_packet(directory, file);
        file->ends_in_damage = file->offset + 8 >= data->size;
    }
    return false;
}

static bool check_file(const struct ring_file *file, GError **error)
{
    const GError *failure = file->window.data->failure;
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}

static int64_t next_cycles(const struct ring_file *file)
{
    return (int64_t)MIN(file->next.header.begin_cycles, MERGE_NEVER - 1);
}

static int compare_rings(const void *left, const void *right)
{
    uint32_t first = (*(struct ring_file *const *)left)->next.header.ring;
    uint32_t second = (*(struct ring_file *const *)right)->next.header.ring;
    return (first > second) - (first < second);
}

static bool open_stream(struct recorder_directory *directory, const char *path, GError **error)
{
    struct ring_file *file = g_new0(struct ring_file, 1);
    g_ptr_array_add(directory->files, file);
    file->path = g_strdup(path);
    struct stream_data *data = stream_data_open(file->path, READ_STEP, error);
    if (!data)
        return false;
    directory->found_size += data->size;
    window_attach(&file->window, data);
    stream_data_release(data);
    if (find_packet(directory, file))
        return true;
    if (file->ends_in_damage)
        boot_miss_packet(directory->receiver.boot);
    bool is_sound = check_file(file, error);
    g_ptr_array_remove_index(directory->files, directory->files->len - 1);
    return is_sound;
}

static bool open_streams(struct recorder_directory *directory, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(directory->path, 0, error);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory->path, name, NULL);
        if (name[0] != '.' && !g_str_equal(name, "metadata") &&
            g_file_test(path, G_FILE_TEST_IS_REGULAR) && !open_stream(directory, path, error))
            return false;
    }
    g_ptr_array_sort(directory->files, compare_rings);
    merge_resize(&directory->order, MAX(directory->files->len, 1));
    for (guint i = 0; i < directory->files->len; i++)
        merge_set(&directory->order, i, next_cycles(directory->files->pdata[i]));
    return listing != NULL;
}

static void read_end_line(struct recorder_directory *directory, const char *text, size_t size)
{
    const char *line = g_strrstr_len(text, (gssize)size, CONTRAIL_END_PREFIX);
    char *rest = NULL;
    if (line) {
        directory->end_cycles = g_ascii_strtoull(line + strlen(CONTRAIL_END_PREFIX), &rest, 10);
        directory->written_size = g_ascii_strtoull(rest, &rest, 10);
    }
    directory->has_end_line = rest && *rest == '\n';
    if (!g_strstr_len(text, (gssize)size, CONTRAIL_END_PROMISE))
        boot_expect_no_end(directory->receiver.boot);
    else if (!directory->has_end_line)
        forecast_add_break(directory->receiver.forecast);
}

static void check_size(struct recorder_directory *directory)
{
    if (!directory->has_end_line || directory->found_size >= directory->written_size)
        return;
    forecast_add_break(directory->receiver.forecast);
    report_add(directory->context->report, REPORT_DAMAGE,
               "%s: the target wrote %" PRIu64 " bytes of packets, and %" PRIu64 " are there",
               directory->path, directory->written_size, directory->found_size);
}

static void finish(struct recorder_directory *directory)
{
    if (directory->has_end_line && directory->found_size < directory->written_size)
        boot_miss_packet(directory->receiver.boot);
    if (directory->has_end_line)
        boot_add_end(directory->receiver.boot, directory->end_cycles);
    directory->receiver.kind = "directory";
    receiver_finish(&directory->receiver, ENDING_COMPLETE);
}

static bool read_metadata(struct recorder_directory *directory, GError **error)
{
    g_autoptr(GBytes) text = file_load(directory->metadata_path, error);
    AUTO(frame_finder) finder = frame_finder_create(receiver_take_frame, &directory->receiver);
    if (!text ||
        !frame_finder_write(finder, g_bytes_get_data(text, NULL), g_bytes_get_size(text), error) ||
        !frame_finder_finish(finder, error))
        return false;
    if (!directory->receiver.has_identity)
        return error_set(error, ERROR_INVALID, "%s: the target's description of itself is damaged",
                         directory->metadata_path);
    read_end_line(directory, g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    boot_end_announcements(directory->receiver.boot);
    return true;
}

enum import_status recorder_directory_step(struct recorder_directory *directory, GError **error)
{
    if (!directory->files) {
        directory->files = g_ptr_array_new_with_free_func(ring_file_destroy);
        if (!read_metadata(directory, error) || !open_streams(directory, error))
            return IMPORT_FAILED;
        check_size(directory);
    }
    for (size_t done = 0; done < STEP_SIZE;) {
        if (merge_first_time(&directory->order) == MERGE_NEVER) {
            finish(directory);
            return IMPORT_DONE;
        }
        size_t first = merge_first(&directory->order);
        struct ring_file *file = directory->files->pdata[first];
        if (!boot_add_packet(directory->receiver.boot, &file->next))
            report_packet(directory, file);
        size_t size = sizeof file->next.header + CONTRAIL_ALIGN(file->next.size);
        file->offset += size;
        done += size;
        uint32_t ring = file->next.header.ring;
        bool has_more = find_packet(directory, file);
        if (!check_file(file, error))
            return IMPORT_FAILED;
        if (!has_more && file->ends_in_damage)
            boot_miss_packet_of(directory->receiver.boot, ring);
        merge_set(&directory->order, first, has_more ? next_cycles(file) : MERGE_NEVER);
    }
    return IMPORT_MORE;
}
