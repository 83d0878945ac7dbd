/* The file that a process records to. Neither it nor the program's files may harm the other. */
#define _GNU_SOURCE 1
#include "posix.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Clear of the low numbers, which a program may close and expect to get back. */
#define LOWEST_DESCRIPTOR 200

static bool is_same_file(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

bool contrail_posix_is_open_on(int descriptor, const struct stat *file)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && is_same_file(&status, file);
}

static int close_and_fail(int descriptor, int error)
{
    close(descriptor);
    errno = error;
    return -1;
}

static int open_locked(const char *path, int flags, struct stat *status)
{
    int low = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
    if (low < 0)
        return -1;
    int high = fcntl(low, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    if (high >= 0)
        close(low);
    int descriptor = high >= 0 ? high : low;
    /* If the name has moved on, another process is ahead of us. */
    if ((flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        stat(path, status) != 0 || !contrail_posix_is_open_on(descriptor, status))
        return close_and_fail(descriptor, EWOULDBLOCK);
    return descriptor;
}

static bool holds_capture(const char *path)
{
    char start[CONTRAIL_FRAME_MAGIC_SIZE] = "";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_read = read(descriptor, start, sizeof start) == (ssize_t)sizeof start;
    close(descriptor);
    return is_read && memcmp(start, CONTRAIL_FRAME_MAGIC, sizeof start) == 0;
}

/* A run cannot be repeated, so the one before is kept. A symbolic link stays where it is. */
static bool put_aside(const char *path)
{
    static char file[PATH_MAX];
    static char old[PATH_MAX + sizeof ".old"];
    if (!realpath(path, file))
        return false;
    memcpy(stpcpy(old, file), ".old", sizeof ".old");
    return (access(old, F_OK) != 0 || holds_capture(old)) && rename(file, old) == 0;
}

static int open_empty(const char *path, struct stat *status)
{
    int descriptor = open_locked(path, O_CREAT, status);
    if (descriptor < 0 || !S_ISREG(status->st_mode) || status->st_size == 0)
        return descriptor;
    if (!holds_capture(path) || !put_aside(path))
        return close_and_fail(descriptor, EEXIST);
    close(descriptor);
    descriptor = open_locked(path, O_CREAT, status);
    return descriptor >= 0 && status->st_size > 0 ? close_and_fail(descriptor, EEXIST) : descriptor;
}

/* Daemons close every descriptor, and the number may since have gone to a file of theirs. */
static bool keep_open(struct contrail_capture_file *capture)
{
    if (contrail_posix_is_open_on(capture->file.descriptor, &capture->status))
        return true;
    struct stat status;
    int descriptor = S_ISREG(capture->status.st_mode) ? open_locked(capture->path, 0, &status) : -1;
    if (descriptor >= 0 && !is_same_file(&status, &capture->status))
        descriptor = close_and_fail(descriptor, EBADF);
    capture->file.descriptor = descriptor;
    return descriptor >= 0;
}

static size_t write_capture(struct contrail_sink *sink, const void *bytes, size_t size)
{
    struct contrail_capture_file *capture = (struct contrail_capture_file *)sink;
    struct contrail_file_sink *file = &capture->file;
    while (keep_open(capture)) {
        size_t written = file->sink.write(&file->sink, bytes, size);
        if (file->error != EBADF)
            return written;
        *file = (struct contrail_file_sink){.sink = file->sink, .descriptor = -1};
    }
    file->error = EBADF;
    return 0;
}

bool contrail_capture_file_init(struct contrail_capture_file *capture, const char *path)
{
    capture->sink.write = write_capture;
    capture->path = path;
    contrail_file_sink_init(&capture->file, open_empty(path, &capture->status));
    return capture->file.descriptor >= 0;
}

void contrail_capture_file_deinit(struct contrail_capture_file *capture)
{
    if (contrail_posix_is_open_on(capture->file.descriptor, &capture->status))
        close(capture->file.descriptor);
}
