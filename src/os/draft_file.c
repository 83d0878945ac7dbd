#include "os/draft_file.h"

#include "os/file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static const char *volatile doomed_path;

static void remove_and_die(int signal_number)
{
    if (doomed_path)
        unlink(doomed_path);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* For file systems that have no nameless files, such as NFS and FAT. */
static void open_named(struct draft_file *draft, mode_t mode)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    doomed_path = draft->draft_path;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        if (signal(signals[i], remove_and_die) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    }
    draft->fd = open(draft->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    draft->is_named = draft->fd >= 0;
}

bool draft_file_init(struct draft_file *draft, const char *path, unsigned permissions)
{
    char *target = realpath(path, NULL);
    *draft = (struct draft_file){.final_path = target ? target : g_strdup(path)};
    g_autofree char *directory = g_path_get_dirname(draft->final_path);
    draft->draft_path = g_strdup_printf("%s/.contrail-%08x", directory, g_random_int());
    draft->fd = open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, permissions);
    if (draft->fd < 0)
        open_named(draft, permissions);
    return draft->fd >= 0;
}

void draft_file_deinit(struct draft_file *draft)
{
    file_close(draft->fd);
    if (draft->is_named)
        unlink(draft->draft_path);
    doomed_path = NULL;
    g_free(draft->draft_path);
    g_free(draft->final_path);
}

/* A link cannot replace a file, so the draft has a name of its own for a moment. */
static bool give_name(struct draft_file *draft)
{
    g_autofree char *own = g_strdup_printf("/proc/self/fd/%d", draft->fd);
    draft->is_named = linkat(AT_FDCWD, own, AT_FDCWD, draft->draft_path, AT_SYMLINK_FOLLOW) == 0;
    return draft->is_named;
}

bool draft_file_commit(struct draft_file *draft)
{
    if (!draft->is_named && !give_name(draft))
        return false;
    bool is_closed = file_close(draft->fd);
    draft->fd = -1;
    draft->is_named = !is_closed || rename(draft->draft_path, draft->final_path) != 0;
    return !draft->is_named;
}
