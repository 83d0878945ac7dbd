/* The only transport that needs a C library. Its calls are safe in signal handlers. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include <contrail/files.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_PATH_SIZE 1024

static size_t write_file(struct contrail_sink *sink, const void *bytes, size_t size)
{
    struct contrail_file_sink *file = (struct contrail_file_sink *)sink;
    while (!file->error) {
        ssize_t written = write(file->descriptor, bytes, size);
        if (written >= 0)
            return (size_t)written;
        if (errno == EAGAIN)
            break;
        if (errno != EINTR)
            file->error = errno;
    }
    return 0;
}

void contrail_file_sink_init(struct contrail_file_sink *file, int descriptor)
{
    *file = (struct contrail_file_sink){.sink.write = write_file, .descriptor = descriptor};
}

/* Other readers refuse a whole directory for one packet that a full disk has cut. */
static size_t write_part(struct contrail_sink *sink, const void *bytes, size_t size)
{
    struct contrail_file_sink *file = (struct contrail_file_sink *)sink;
    size_t written = write_file(sink, bytes, size);
    file->part_size += written;
    if (file->error && file->part_size > 0) {
        off_t start = lseek(file->descriptor, 0, SEEK_CUR) - (off_t)file->part_size;
        if (ftruncate(file->descriptor, start) == 0)
            file->part_size = 0;
        errno = file->error;
    }
    return written;
}

static int create_file(const char *directory, uint32_t ring)
{
    char path[MAX_PATH_SIZE];
    if (strlen(directory) + sizeof "/metadata" > sizeof path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    char *name = stpcpy(path, directory);
    char *end = stpcpy(name, ring == CONTRAIL_METADATA_FILE ? "/metadata" : "/ring_000");
    for (; ring != CONTRAIL_METADATA_FILE && ring > 0; ring /= 10)
        *--end = (char)('0' + ring % 10);
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static struct contrail_sink *find_file(struct contrail_directory *directory, uint32_t ring)
{
    struct contrail_file_directory *files = (struct contrail_file_directory *)directory;
    struct contrail_file_sink *file =
        &files->files[ring == CONTRAIL_METADATA_FILE ? CONTRAIL_RING_COUNT : ring];
    if (file->descriptor < 0)
        file->descriptor = create_file(files->path, ring);
    file->part_size = 0; /* It is asked for anew for each. */
    return file->descriptor < 0 ? NULL : &file->sink;
}

bool contrail_file_directory_init(struct contrail_file_directory *files, const char *path)
{
    files->path = path;
    for (size_t i = 0; i <= CONTRAIL_RING_COUNT; i++)
        files->files[i] = (struct contrail_file_sink){.sink.write = write_part, .descriptor = -1};
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return false;
    contrail_directory_init(&files->directory, find_file);
    return !files->directory.has_failed;
}

void contrail_file_directory_deinit(struct contrail_file_directory *files)
{
    for (size_t i = 0; i <= CONTRAIL_RING_COUNT; i++)
        if (files->files[i].descriptor >= 0)
            close(files->files[i].descriptor);
}
