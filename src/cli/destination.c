#include "cli/destination.h"

#include "base/error.h"

#include <errno.h>

void destination_add_options(struct destination *destination, GOptionGroup *group)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &destination->path,
         "Write this file, or - for standard output", "FILE"},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &destination->force, "Replace it if it exists", NULL},
        {0},
    };
    g_option_group_add_entries(group, entries);
}

/* The inputs are announced first, so that nobody is told to force what would then be refused. */
static bool may_replace(const struct destination *destination, char *const *inputs, GError **error)
{
    while (*inputs)
        file_announce_input(*inputs++, NULL);
    return file_announce_output(destination->path, error) &&
           (destination->force ||
            error_set(error, ERROR_SYSTEM, "%s exists; give --force to replace it",
                      destination->path));
}

bool destination_open(struct destination *destination, char *const *inputs, GError **error)
{
    const char *path = destination->path;
    if (!path || !*path)
        return error_set(error, ERROR_USAGE, "name the output with -o; see '%s --help'",
                         g_get_prgname());
    process_survive_failed_writes();
    /* What replaces a file is open to no more people than that was. */
    struct file_status old = {.kind = FILE_REGULAR, .permissions = 0666};
    bool exists = file_examine(path, -1, &old);
    if (g_str_equal(path, "-")) {
        destination->fd = STANDARD_OUTPUT;
    } else if (!exists && errno != ENOENT) {
        return destination_fail(destination, error);
    } else if (old.kind != FILE_REGULAR) {
        destination->fd = file_overwrite(path);
    } else if (exists && !may_replace(destination, inputs, error)) {
        return false;
    } else {
        draft_file_init(&destination->draft, path, old.permissions);
        destination->fd = destination->draft.fd;
    }
    return destination->fd >= 0 || destination_fail(destination, error);
}

bool destination_fail(const struct destination *destination, GError **error)
{
    return error_set_errno(error, "cannot write %s",
                           destination->fd == STANDARD_OUTPUT ? "the output" : destination->path);
}

bool destination_commit(struct destination *destination, GError **error)
{
    return !destination->draft.final_path ||
           (file_announce_output(destination->path, error) &&
            (draft_file_commit(&destination->draft) || destination_fail(destination, error)));
}

void destination_deinit(struct destination *destination)
{
    if (destination->draft.final_path)
        draft_file_deinit(&destination->draft);
    else if (destination->fd > STANDARD_ERROR)
        file_close(destination->fd);
    g_free(destination->path);
}
