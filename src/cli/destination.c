#include "cli/destination.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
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

static const char *volatile doomed_path;

static void remove_and_die(int signal_number)
{
    if (doomed_path)
        unlink(doomed_path);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* For file systems that have no nameless files, such as NFS and FAT. */
static void open_named_draft(struct destination *destination, mode_t mode)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    doomed_path = destination->draft_path;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        if (signal(signals[i], remove_and_die) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    }
    destination->fd = open(destination->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    destination->is_draft_named = destination->fd >= 0;
}

/* What replaces a file is open to no more people than that was. */
static void open_draft(struct destination *destination, const struct stat *replaced)
{
    char *target = realpath(destination->path, NULL);
    destination->final_path = target ? target : g_strdup(destination->path);
    g_autofree char *directory = g_path_get_dirname(destination->final_path);
    destination->draft_path = g_strdup_printf("%s/.contrail-%08x", directory, g_random_int());
    mode_t mode = replaced ? replaced->st_mode & DEFFILEMODE : DEFFILEMODE;
    destination->fd = open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    if (destination->fd < 0)
        open_named_draft(destination, mode);
}

bool destination_open(struct destination *destination, char *const *inputs, GError **error)
{
    const char *path = destination->path;
    if (!path || !*path)
        return error_set(error, ERROR_USAGE, "name the output with -o; see '%s --help'",
                         g_get_prgname());
    signal(SIGPIPE, SIG_IGN);
    struct stat file;
    bool exists = stat(path, &file) == 0;
    if (g_str_equal(path, "-"))
        destination->fd = STDOUT_FILENO;
    else if (!exists && errno != ENOENT)
        return destination_fail(destination, error);
    else if (!exists)
        open_draft(destination, NULL);
    else if (!S_ISREG(file.st_mode))
        destination->fd = open(path, O_WRONLY | O_CLOEXEC);
    else if (is_input(&file, inputs))
        return error_set(error, ERROR_SYSTEM, "%s is the input; name another output", path);
    else if (!destination->force)
        return error_set(error, ERROR_SYSTEM, "%s exists; give --force to replace it", path);
    else
        open_draft(destination, &file);
    return destination->fd >= 0 || destination_fail(destination, error);
}

bool destination_fail(const struct destination *destination, GError **error)
{
    return error_set_errno(error, "cannot write %s",
                           destination->fd == STDOUT_FILENO ? "the output" : destination->path);
}

/* A link cannot replace a file, so the draft has a name of its own for a moment. */
static bool name_draft(struct destination *destination)
{
    g_autofree char *own = g_strdup_printf("/proc/self/fd/%d", destination->fd);
    return destination->is_draft_named =
               linkat(AT_FDCWD, own, AT_FDCWD, destination->draft_path, AT_SYMLINK_FOLLOW) == 0;
}

bool destination_commit(struct destination *destination, GError **error)
{
    if (!destination->draft_path)
        return true;
    if (!(destination->is_draft_named || name_draft(destination)) ||
        close(g_steal_fd(&destination->fd)) != 0 ||
        rename(destination->draft_path, destination->final_path) != 0)
        return destination_fail(destination, error);
    destination->is_draft_named = false;
    return true;
}

void destination_deinit(struct destination *destination)
{
    if (destination->fd > STDERR_FILENO)
        close(destination->fd);
    if (destination->is_draft_named)
        unlink(destination->draft_path);
    doomed_path = NULL;
    g_free(destination->draft_path);
    g_free(destination->final_path);
    g_free(destination->path);
}
