#include "cli/destination.h"

#include "base/error.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

static bool is_input(const struct stat *file, char *const *inputs)
{
    for (; *inputs; inputs++) {
        struct stat input;
        int result =
            g_str_equal(*inputs, "-") ? fstat(STDIN_FILENO, &input) : stat(*inputs, &input);
        if (result == 0 && input.st_dev == file->st_dev && input.st_ino == file->st_ino)
            return true;
    }
    return false;
}

bool destination_open(struct destination *destination, char *const *inputs, GError **error)
{
    const char *path = destination->path;
    if (!path)
        return error_set(error, ERROR_USAGE, "name the output with -o; see '%s --help'",
                         g_get_prgname());
    signal(SIGPIPE, SIG_IGN);
    struct stat file;
    if (g_str_equal(path, "-")) {
        destination->fd = STDOUT_FILENO;
    } else if (stat(path, &file) == 0 && !S_ISREG(file.st_mode)) {
        destination->fd = open(path, O_WRONLY | O_CLOEXEC);
    } else if (access(path, F_OK) == 0 && is_input(&file, inputs)) {
        return error_set(error, ERROR_SYSTEM, "%s is the input; name another output", path);
    } else if (access(path, F_OK) == 0 && !destination->force) {
        return error_set(error, ERROR_SYSTEM, "%s exists; give --force to replace it", path);
    } else {
        g_autofree char *draft_path = g_strconcat(path, ".XXXXXX", NULL);
        destination->fd = g_mkstemp_full(draft_path, O_WRONLY | O_CLOEXEC, 0666);
        if (destination->fd >= 0)
            destination->draft_path = g_steal_pointer(&draft_path);
    }
    return destination->fd >= 0 || error_set_errno(error, "cannot write %s", path);
}

bool destination_commit(struct destination *destination, GError **error)
{
    if (!destination->draft_path)
        return true;
    int closed = close(destination->fd);
    destination->fd = -1;
    if (closed != 0 || rename(destination->draft_path, destination->path) != 0)
        return error_set_errno(error, "cannot write %s", destination->path);
    g_clear_pointer(&destination->draft_path, g_free);
    return true;
}

void destination_deinit(struct destination *destination)
{
    if (destination->fd > STDERR_FILENO)
        close(destination->fd);
    if (destination->draft_path)
        unlink(destination->draft_path);
    g_free(destination->draft_path);
    g_free(destination->path);
}
