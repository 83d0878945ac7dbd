#include "ctf/directory/staging.h"

#include "base/error.h"
#include "os/file.h"

#include <errno.h>
#include <stdio.h>

#define STAGING_NAME ".contrail-unfinished"

struct staging {
    char *directory;
    char *path; /* Holds `new_path`, and old files on their way out. */
    char *new_path;
    int lock_fd;
};

struct staging *staging_create(const char *directory, GError **error)
{
    int fd;
    if (!file_lock_directory(directory, &fd)) {
        error_set(error, ERROR_SYSTEM, "another conversion is writing to %s", directory);
        return NULL;
    }
    struct staging *staging = g_new(struct staging, 1);
    *staging = (struct staging){
        .directory = g_strdup(directory),
        .path = g_build_filename(directory, STAGING_NAME, NULL),
        .new_path = g_build_filename(directory, STAGING_NAME, "new", NULL),
        .lock_fd = fd,
    };
    file_remove_tree(staging->path);
    return staging;
}

void staging_destroy(struct staging *staging)
{
    file_remove_tree(staging->path);
    file_close(staging->lock_fd);
    g_free(staging->directory);
    g_free(staging->path);
    g_free(staging->new_path);
    g_free(staging);
}

const char *staging_path(const struct staging *staging)
{
    return staging->new_path;
}

/* The journal gets both paths. */
static bool move(GPtrArray *journal, const char *from, const char *to)
{
    if (rename(from, to) != 0)
        return false;
    g_ptr_array_add(journal, g_strdup(from));
    g_ptr_array_add(journal, g_strdup(to));
    return true;
}

static void undo(const GPtrArray *journal)
{
    for (guint i = journal->len; i > 0; i -= 2)
        rename(journal->pdata[i - 1], journal->pdata[i - 2]);
}

static bool move_out(const struct staging *staging, const GPtrArray *entries, bool takes_metadata,
                     GPtrArray *journal, GError **error)
{
    for (guint i = 0; i < entries->len; i++) {
        const char *path = entries->pdata[i];
        if (g_str_has_suffix(path, "/metadata") != takes_metadata ||
            g_file_test(path, G_FILE_TEST_IS_DIR))
            continue;
        g_autofree char *aside = g_strdup_printf("%s/old-%u", staging->path, i);
        if (!move(journal, path, aside) && errno != ENOENT) /* It may be listed twice. */
            return error_set_errno(error, "cannot replace %s", path);
    }
    return true;
}

static bool reveal_metadata(const char *directory)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    g_autofree char *metadata = g_build_filename(directory, "metadata", NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (g_str_equal(name, STAGED_METADATA_NAME) ? rename(path, metadata) != 0
                                                    : !reveal_metadata(path))
            return false;
    }
    return true;
}

static bool move_whole(const char *from, const char *to, bool is_directory, GPtrArray *journal,
                       GError **error)
{
    if (is_directory && !reveal_metadata(from))
        return error_set_errno(error, "cannot write the metadata in %s", to);
    return move(journal, from, to) || error_set_errno(error, "cannot write %s", to);
}

static bool move_in(const char *from, const char *to, GPtrArray *journal, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(from, 0, NULL);
    if (!listing || !g_file_test(to, G_FILE_TEST_EXISTS))
        return move_whole(from, to, listing != NULL, journal, error);
    if (g_mkdir_with_parents(to, 0777) != 0)
        return error_set_errno(error, "cannot create %s", to);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *inner_from = g_build_filename(from, name, NULL);
        g_autofree char *inner_to = g_build_filename(to, name, NULL);
        if (!g_str_equal(name, STAGED_METADATA_NAME) &&
            !move_in(inner_from, inner_to, journal, error))
            return false;
    }
    g_autofree char *staged = g_build_filename(from, STAGED_METADATA_NAME, NULL);
    g_autofree char *metadata = g_build_filename(to, "metadata", NULL);
    return !g_file_test(staged, G_FILE_TEST_EXISTS) || move_in(staged, metadata, journal, error);
}

/* Metadata leaves first and comes last, so a directory that has it has all its own streams. */
bool staging_publish(struct staging *staging, const GPtrArray *old_entries, GError **error)
{
    g_autoptr(GPtrArray) journal = g_ptr_array_new_with_free_func(g_free);
    if (!move_out(staging, old_entries, true, journal, error) ||
        !move_out(staging, old_entries, false, journal, error) ||
        !move_in(staging->new_path, staging->directory, journal, error)) {
        undo(journal);
        return false;
    }
    for (guint i = 0; i < old_entries->len; i++)
        file_remove_directory(old_entries->pdata[i]);
    file_remove_tree(staging->path);
    return true;
}
