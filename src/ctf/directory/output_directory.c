#include "ctf/directory/output_directory.h"

#include "base/error.h"
#include "ctf/directory/staging.h"
#include "os/file.h"
#include "os/process.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>

struct output_directory {
    char *path;
    bool may_replace;
    bool is_live;
    GPtrArray *created;     /* The directories that we made on the way to it, innermost first. */
    GPtrArray *old_entries; /* Of an earlier trace, contents before their directory. */
    GPtrArray *first_recording; /* Names of its traces. */
    unsigned recording_count;
    struct staging *staging;
    bool is_published;
    bool is_complete;
    char *capture_path;
    char *old_capture_path; /* Where the one being replaced waits. Or NULL. */
    int capture_fd;
    bool keeps_capture;
};

static bool starts_with_ctf_magic(const char *path)
{
    static const uint8_t little[] = {0xc1, 0x1f, 0xfc, 0xc1};
    static const uint8_t big[] = {0xc1, 0xfc, 0x1f, 0xc1};
    uint8_t start[4];
    return file_peek(path, start, sizeof start) == sizeof start &&
           (!memcmp(start, little, 4) || !memcmp(start, big, 4));
}

/* Finds what we or rtems-record-lttng would have written here. All else is the user's. */
static void find_trace_entries(const char *directory, unsigned depth, GPtrArray *entries)
{
    g_autofree char *metadata = g_build_filename(directory, "metadata", NULL);
    bool is_trace = g_file_test(metadata, G_FILE_TEST_IS_REGULAR);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        guint count_before = entries->len;
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            if (depth < 2 && g_regex_match_simple("^(kernel|ust|boot-[0-9]+)$", name, 0, 0))
                find_trace_entries(path, depth + 1, entries);
            if (entries->len > count_before)
                g_ptr_array_add(entries, g_steal_pointer(&path));
        } else if (g_regex_match_simple("^(metadata|stream_[0-9]+)$", name, 0, 0) ||
                   (is_trace && starts_with_ctf_magic(path))) {
            g_ptr_array_add(entries, g_steal_pointer(&path));
        }
    }
}

static bool make_directory(struct output_directory *output, GError **error)
{
    char *missing = g_canonicalize_filename(output->path, NULL);
    while (!g_file_test(missing, G_FILE_TEST_EXISTS)) {
        g_ptr_array_add(output->created, missing);
        missing = g_path_get_dirname(missing);
    }
    g_free(missing);
    if (g_mkdir_with_parents(output->path, 0777) != 0 || !file_is_writable(output->path))
        return error_set_errno(error, "cannot write to directory %s", output->path);
    return true;
}

static bool refuse_to_replace(const char *path, GError **error)
{
    return error_set(error, ERROR_INVALID,
                     "%s exists; give --force to replace it, or another directory with -o", path);
}

static bool announce_old_entries(const struct output_directory *output, guint first, GError **error)
{
    for (guint i = first; i < output->old_entries->len; i++) {
        if (!file_announce_output(output->old_entries->pdata[i], error))
            return false;
    }
    return true;
}

static bool set_capture_aside(struct output_directory *output, GError **error)
{
    if (!output->may_replace)
        return refuse_to_replace(output->capture_path, error);
    g_autofree char *aside = g_strdup_printf("%s.%u.old", output->capture_path, process_id());
    if (!file_announce_output(output->capture_path, error))
        return false;
    if (rename(output->capture_path, aside) != 0)
        return error_set_errno(error, "cannot replace %s", output->capture_path);
    output->old_capture_path = g_steal_pointer(&aside);
    return true;
}

int output_directory_open_capture(struct output_directory *output, char **path, GError **error)
{
    *path = output->capture_path;
    if (g_file_test(*path, G_FILE_TEST_EXISTS) && !set_capture_aside(output, error))
        return -1;
    if ((output->capture_fd = file_create(*path)) < 0)
        error_set_errno(error, "cannot create %s", *path);
    return output->capture_fd;
}

struct output_directory *output_directory_create(const char *path, bool force, bool is_live,
                                                 GError **error)
{
    AUTO(output_directory) output = g_new(struct output_directory, 1);
    *output = (struct output_directory){
        .path = g_strdup(path),
        .may_replace = force,
        .is_live = is_live,
        .created = g_ptr_array_new_with_free_func(g_free),
        .old_entries = g_ptr_array_new_with_free_func(g_free),
        .first_recording = g_ptr_array_new_with_free_func(g_free),
        .capture_path = g_build_filename(path, OUTPUT_CAPTURE_NAME, NULL),
        .capture_fd = -1,
    };
    find_trace_entries(path, 0, output->old_entries);
    if (output->old_entries->len > 0 && !force) {
        refuse_to_replace(output->old_entries->pdata[output->old_entries->len - 1], error);
        return NULL;
    }
    if (!announce_old_entries(output, 0, error) || !make_directory(output, error))
        return NULL;
    output->staging = staging_create(path, error);
    return output->staging ? g_steal_pointer(&output) : NULL;
}

void output_directory_destroy(struct output_directory *output)
{
    if (output->capture_fd >= 0) {
        file_close(output->capture_fd);
        if (!output->keeps_capture)
            file_remove(output->capture_path);
    }
    if (output->old_capture_path && output->is_complete)
        file_remove(output->old_capture_path);
    else if (output->old_capture_path && !output->keeps_capture)
        rename(output->old_capture_path, output->capture_path);
    g_clear_pointer(&output->staging, staging_destroy);
    for (guint i = 0; i < output->created->len; i++)
        file_remove_directory(output->created->pdata[i]);

    g_free(output->path);
    g_ptr_array_unref(output->created);
    g_ptr_array_unref(output->old_entries);
    g_ptr_array_unref(output->first_recording);
    g_free(output->capture_path);
    g_free(output->old_capture_path);
    g_free(output);
}

bool output_directory_claim(struct output_directory *output, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(output->path, name, NULL);
    guint count_before = output->old_entries->len;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        find_trace_entries(path, 2, output->old_entries);
    else if (g_file_test(path, G_FILE_TEST_EXISTS))
        g_ptr_array_add(output->old_entries, g_strdup(path));
    return announce_old_entries(output, count_before, error) &&
           (output->may_replace || output->old_entries->len == count_before ||
            refuse_to_replace(output->old_entries->pdata[count_before], error));
}

bool output_directory_is_live(const struct output_directory *output)
{
    return output->is_live;
}

void output_directory_keep_capture(struct output_directory *output, struct report *report)
{
    struct file_status status;
    if (!file_examine(NULL, output->capture_fd, &status) || status.size == 0)
        return;
    output->keeps_capture = true;
    report_add(report, REPORT_WARNING, "the bytes received are kept in %s", output->capture_path);
    if (output->old_capture_path)
        report_add(report, REPORT_WARNING, "the earlier capture is now %s",
                   output->old_capture_path);
}

static const char *root_path(const struct output_directory *output)
{
    return output->is_published ? output->path : staging_path(output->staging);
}

static char *boot_path(const struct output_directory *output, unsigned recording, const char *name)
{
    g_autofree char *boot = g_strdup_printf("boot-%u", recording);
    return g_build_filename(root_path(output), boot, name, NULL);
}

char *output_directory_trace_path(const struct output_directory *output, unsigned recording,
                                  const char *name)
{
    return output->recording_count > 1 ? boot_path(output, recording, name)
                                       : g_build_filename(root_path(output), name, NULL);
}

static bool move_first_recording(struct output_directory *output, GError **error)
{
    g_autofree char *boot = boot_path(output, 1, NULL);
    if (g_mkdir_with_parents(boot, 0777) != 0)
        return error_set_errno(error, "cannot create %s", boot);
    for (guint i = 0; i < output->first_recording->len; i++) {
        const char *name = output->first_recording->pdata[i];
        g_autofree char *from = output_directory_trace_path(output, 1, name);
        g_autofree char *to = boot_path(output, 1, name);
        g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
        /* Where the user keeps files under the new name, only ours move. */
        if (rename(from, to) == 0)
            continue;
        find_trace_entries(from, 2, entries);
        for (guint j = 0; j < entries->len; j++) {
            g_autofree char *file = g_path_get_basename(entries->pdata[j]);
            g_autofree char *moved = g_build_filename(to, file, NULL);
            if (rename(entries->pdata[j], moved) != 0)
                return error_set_errno(error, "cannot move %s to %s", from, to);
        }
        file_remove_directory(from);
    }
    return true;
}

bool output_directory_begin_trace(struct output_directory *output, unsigned recording,
                                  const char *name, GError **error)
{
    output->keeps_capture = true;
    if (recording == 1)
        g_ptr_array_add(output->first_recording, g_strdup(name));
    else if (output->recording_count == 1 && !move_first_recording(output, error))
        return false;
    output->recording_count = recording;

    g_autofree char *path = output_directory_trace_path(output, recording, name);
    return g_mkdir_with_parents(path, 0777) == 0 ||
           error_set_errno(error, "cannot create %s", path);
}

/* Readers skip hidden files, so they find either the old metadata or the new. */
bool output_directory_set_metadata(const struct output_directory *output, unsigned recording,
                                   const char *name, const char *text, GError **error)
{
    g_autofree char *directory = output_directory_trace_path(output, recording, name);
    g_autofree char *draft = g_build_filename(directory, ".metadata", NULL);
    g_autofree char *path =
        g_build_filename(directory, output->is_published ? "metadata" : STAGED_METADATA_NAME, NULL);
    int fd = file_overwrite(draft);
    bool is_written = fd >= 0 && file_write_all(fd, text, strlen(text));
    if (file_close(fd) && is_written && rename(draft, path) == 0)
        return true;
    error_set_errno(error, "cannot write the metadata in %s", directory);
    file_remove(draft);
    return false;
}

bool output_directory_is_published(const struct output_directory *output)
{
    return output->is_published;
}

bool output_directory_would_replace(const struct output_directory *output)
{
    return !output->is_published && output->old_entries->len > 0;
}

bool output_directory_publish(struct output_directory *output, GError **error)
{
    if (output->is_published || output->recording_count == 0)
        return true;
    output->is_published = announce_old_entries(output, 0, error) &&
                           staging_publish(output->staging, output->old_entries, error);
    return output->is_published;
}

bool output_directory_complete(struct output_directory *output, GError **error)
{
    bool is_done = output_directory_publish(output, error);
    output->is_complete = output->is_published;
    return is_done;
}
