#include "import/recorder/directory.h"

#include "base/error.h"
#include "import/recorder/order/receiver.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PREAMBLE_SIZE = 4096,
    STEP_SIZE = 1024 * 1024,
};

struct stream_file {
    char *path;
    GMappedFile *mapping;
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
    GSequence *files; /* Those with a packet left, by its time. NULL before the first step. */
};

char *recorder_directory_find_metadata(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *metadata = g_build_filename(path, is_directory ? "metadata" : NULL, NULL);
    if ((!is_directory && !g_str_equal(name, "metadata")) ||
        !g_file_test(metadata, G_FILE_TEST_IS_REGULAR))
        return NULL;
    FILE *file = fopen(metadata, "rbe");
    if (!file)
        return NULL;
    char preamble[PREAMBLE_SIZE];
    preamble[fread(preamble, 1, sizeof preamble - 1, file)] = '\0';
    fclose(file);
    /* A tool that rewrites the trace drops the comments, and may lay the packets out anew. */
    bool is_ours = strstr(preamble, "tracer_name = \"contrail-recorder\"") &&
                   strstr(preamble, "\n" CONTRAIL_LINE_PREFIX);
    return is_ours ? g_steal_pointer(&metadata) : NULL;
}

static void stream_file_destroy(void *data)
{
    struct stream_file *file = data;
    g_clear_pointer(&file->mapping, g_mapped_file_unref);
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
    g_clear_pointer(&directory->files, g_sequence_free);
    g_free(directory->metadata_path);
    g_free(directory->path);
    g_free(directory);
}

static void report_packet(const struct recorder_directory *directory,
                          const struct stream_file *file)
{
    forecast_add_break(directory->receiver.forecast);
    report_add(directory->context->report, REPORT_DAMAGE,
               "%s: the packet at offset %zu is damaged or cut short", file->path, file->offset);
}

/* Returns false at the end of the file. Packets start on multiples of 8, also after damage. */
static bool find_packet(const struct recorder_directory *directory, struct stream_file *file)
{
    const uint8_t *bytes = (const uint8_t *)g_mapped_file_get_contents(file->mapping);
    size_t size = g_mapped_file_get_length(file->mapping);
    for (size_t start = file->offset; file->offset < size; file->offset += 8) {
        if (wire_packet_read(&file->next, bytes + file->offset, size - file->offset,
                             directory->receiver.is_big_endian)) {
            forecast_add_packet(directory->receiver.forecast, &file->next.header);
            return true;
        }
        if (file->offset == start)
            report_packet(directory, file);
        file->ends_in_damage = file->offset + 8 >= size;
    }
    return false;
}

static gint compare_files(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    const struct contrail_packet *left = &((const struct stream_file *)a)->next.header;
    const struct contrail_packet *right = &((const struct stream_file *)b)->next.header;
    if (left->begin_cycles != right->begin_cycles)
        return left->begin_cycles < right->begin_cycles ? -1 : 1;
    return (left->ring > right->ring) - (left->ring < right->ring);
}

static bool open_streams(struct recorder_directory *directory, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(directory->path, 0, error);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory->path, name, NULL);
        if (name[0] == '.' || g_str_equal(name, "metadata") ||
            !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        GMappedFile *mapping = g_mapped_file_new(path, false, error);
        if (!mapping)
            return false;
        directory->found_size += g_mapped_file_get_length(mapping);
        struct stream_file *file = g_new(struct stream_file, 1);
        *file = (struct stream_file){.path = g_steal_pointer(&path), .mapping = mapping};
        if (find_packet(directory, file))
            g_sequence_insert_sorted(directory->files, file, compare_files, NULL);
        else {
            if (file->ends_in_damage)
                boot_miss_packet(directory->receiver.boot);
            stream_file_destroy(file);
        }
    }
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
    if (!strstr(text, CONTRAIL_END_PROMISE))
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
    g_autofree char *text = NULL;
    size_t size;
    AUTO(frame_finder) finder = frame_finder_create(receiver_take_frame, &directory->receiver);
    if (!g_file_get_contents(directory->metadata_path, &text, &size, error) ||
        !frame_finder_write(finder, (const uint8_t *)text, size, error) ||
        !frame_finder_finish(finder, error))
        return false;
    if (!directory->receiver.has_identity)
        return error_set(error, ERROR_INVALID, "%s: the target's description of itself is damaged",
                         directory->metadata_path);
    read_end_line(directory, text, size);
    boot_end_announcements(directory->receiver.boot);
    return true;
}

enum import_status recorder_directory_step(struct recorder_directory *directory, GError **error)
{
    if (!directory->files) {
        directory->files = g_sequence_new(stream_file_destroy);
        if (!read_metadata(directory, error) || !open_streams(directory, error))
            return IMPORT_FAILED;
        check_size(directory);
    }
    for (size_t done = 0; done < STEP_SIZE;) {
        if (g_sequence_is_empty(directory->files)) {
            finish(directory);
            return IMPORT_DONE;
        }
        GSequenceIter *first = g_sequence_get_begin_iter(directory->files);
        struct stream_file *file = g_sequence_get(first);
        if (!boot_add_packet(directory->receiver.boot, &file->next))
            report_packet(directory, file);
        size_t size = sizeof file->next.header + CONTRAIL_ALIGN(file->next.size);
        file->offset += size;
        done += size;
        uint32_t ring = file->next.header.ring;
        if (find_packet(directory, file)) {
            g_sequence_sort_changed(first, compare_files, NULL);
            continue;
        }
        if (file->ends_in_damage)
            boot_miss_packet_of(directory->receiver.boot, ring);
        g_sequence_remove(first);
    }
    return IMPORT_MORE;
}
