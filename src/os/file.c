#include "os/file.h"

#include "base/error.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define COPY_STEP ((size_t)16 * 1024 * 1024)
#define LARGE_APPEND ((size_t)32 * 1024)
#define OPEN_DIRECTORIES 16

enum file_use {
    USE_INPUT = 1,
    USE_OUTPUT = 2,
};

/* Each file's uses, by its identity. It stays NULL in a program that only uses the library. */
static GHashTable *uses;
static pthread_mutex_t uses_lock = PTHREAD_MUTEX_INITIALIZER;

bool file_examine(const char *path, int fd, struct file_status *status)
{
    struct statx found;
    if (statx(path ? AT_FDCWD : fd, path ? path : "", path ? 0 : AT_EMPTY_PATH,
              STATX_BASIC_STATS | STATX_BTIME, &found) != 0)
        return false;
    *status = (struct file_status){
        .kind = S_ISREG(found.stx_mode)   ? FILE_REGULAR
                : S_ISDIR(found.stx_mode) ? FILE_DIRECTORY
                                          : FILE_OTHER,
        .permissions = found.stx_mode & DEFFILEMODE,
        .size = found.stx_size,
        .device = (uint64_t)found.stx_dev_major << 32 | found.stx_dev_minor,
        .inode = found.stx_ino,
    };
    if (found.stx_mask & STATX_BTIME)
        status->birth_ns = (uint64_t)found.stx_btime.tv_sec * 1000000000 + found.stx_btime.tv_nsec;
    return true;
}

char *file_identity(const struct file_status *status)
{
    return g_strdup_printf("%" PRIx64 ":%" PRIx64, status->device, status->inode);
}

void file_guard_inputs(void)
{
    g_clear_pointer(&uses, g_hash_table_unref);
    uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool note_use(const char *path, const struct file_status *status, enum file_use use,
                     GError **error)
{
    if (!uses || status->kind != FILE_REGULAR)
        return true;
    char *identity = file_identity(status);
    pthread_mutex_lock(&uses_lock);
    unsigned all = use | GPOINTER_TO_UINT(g_hash_table_lookup(uses, identity));
    g_hash_table_insert(uses, identity, GUINT_TO_POINTER(all));
    pthread_mutex_unlock(&uses_lock);
    return all == use ||
           error_set(error, ERROR_SYSTEM,
                     "%s is an input, and the output would replace it; name another output", path);
}

bool file_announce_output(const char *path, GError **error)
{
    struct file_status status;
    return !file_examine(path, -1, &status) || note_use(path, &status, USE_OUTPUT, error);
}

bool file_announce_input(const char *path, GError **error)
{
    struct file_status status;
    return !file_examine(path, -1, &status) || note_use(path, &status, USE_INPUT, error);
}

int file_open_again(const char *path, struct file_status *status, GError **error)
{
    int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0 && file_examine(NULL, fd, status))
        return fd;
    error_set_errno(error, "cannot open %s", path);
    file_close(fd);
    return -1;
}

int file_open(const char *path, struct file_status *status, GError **error)
{
    struct file_status unwanted;
    status = status ? status : &unwanted;
    int fd = file_open_again(path, status, error);
    if (fd < 0 || note_use(path, status, USE_INPUT, error))
        return fd;
    close(fd);
    return -1;
}

int file_open_standard_input(GError **error)
{
    struct file_status status;
    if (!file_examine(NULL, STDIN_FILENO, &status))
        error_set_errno(error, "cannot open standard input");
    else if (note_use("standard input", &status, USE_INPUT, error))
        return dup(STDIN_FILENO);
    return -1;
}

int file_create(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
}

int file_from_memory(GBytes *contents)
{
    size_t size;
    const void *bytes = g_bytes_get_data(contents, &size);
    int fd = memfd_create("contrail", MFD_CLOEXEC);
    /* Its readers would take a failure for a file without what they look for. */
    if (fd < 0 || !file_write_all(fd, bytes, size))
        g_error("cannot copy %zu bytes: %s", size, g_strerror(errno));
    return fd;
}

int file_overwrite(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE);
}

bool file_close(int fd)
{
    return fd < 0 || close(fd) == 0;
}

void file_close_auto(const int *fd)
{
    file_close(*fd);
}

gssize file_read(int fd, void *bytes, size_t size)
{
    return read(fd, bytes, size);
}

gssize file_read_at(int fd, uint64_t offset, void *bytes, size_t size)
{
    size_t done = 0;
    for (ssize_t count = 1; done < size && count > 0; done += (size_t)count) {
        count = TEMP_FAILURE_RETRY(
            pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done)));
        if (count < 0)
            return -1;
    }
    return (gssize)done;
}

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

GBytes *file_load(const char *path, GError **error)
{
    struct file_status status;
    AUTO_FD fd = file_open(path, &status, error);
    if (fd < 0)
        return NULL;
    g_autofree char *bytes = g_try_malloc(status.size + 1);
    gssize size = bytes ? file_read_at(fd, 0, bytes, status.size) : -1;
    if (size < 0) {
        error_set_errno(error, "cannot read %s", path);
        return NULL;
    }
    bytes[size] = '\0';
    return g_bytes_new_take(g_steal_pointer(&bytes), (size_t)size);
}

GBytes *file_load_own(const char *path, GError **error)
{
    char *contents;
    size_t size;
    return g_file_get_contents(path, &contents, &size, error) ? g_bytes_new_take(contents, size)
                                                              : NULL;
}

size_t file_peek(const char *path, void *bytes, size_t size)
{
    AUTO_FD fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    gssize count = fd < 0 ? 0 : file_read_at(fd, 0, bytes, size);
    return (size_t)MAX(count, 0);
}

bool file_append(const char *path, const void *bytes, size_t size, GError **error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
    if (fd < 0)
        return error_set_errno(error, "cannot write %s", path);
    off_t size_before = lseek(fd, 0, SEEK_END);
    /* Only for speed: ext4 then need not reserve room for each page by itself. */
    if (size >= LARGE_APPEND)
        fallocate(fd, FALLOC_FL_KEEP_SIZE, size_before, (off_t)size);
    bool is_written = file_write_all(fd, bytes, size);
    if (close(fd) == 0 && is_written)
        return true;
    error_set_errno(error, "cannot write %s", path);
    if (truncate(path, size_before) != 0)
        g_prefix_error(error, "the end of the file is incomplete: ");
    return false;
}

bool file_copy(const char *from, const char *to, struct progress *progress, GError **error)
{
    AUTO_FD input = file_open(from, NULL, error);
    if (input < 0)
        return false;
    int output = file_create(to);
    ssize_t size = output < 0 ? -1 : 1;
    while (size > 0 && (size = sendfile(output, input, NULL, COPY_STEP)) > 0)
        progress_add(progress, (uint64_t)size);
    if (file_close(output) && size == 0)
        return true;
    error_set_errno(error, "cannot copy %s to %s", from, to);
    if (output >= 0)
        unlink(to);
    return false;
}

bool file_make_link(const char *target, const char *path)
{
    return symlink(target, path) == 0;
}

void file_remove(const char *path)
{
    unlink(path);
}

void file_remove_directory(const char *path)
{
    rmdir(path);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

void file_remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

bool file_lock_directory(const char *path, int *fd)
{
    *fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (flock(*fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
    close(*fd);
    return false;
}

bool file_is_writable(const char *path)
{
    return access(path, W_OK) == 0;
}

char *file_resolve(const char *path)
{
    g_autofree char *resolved = realpath(path, NULL);
    return g_canonicalize_filename(resolved ? resolved : path, NULL);
}

bool file_measure_space(int fd, uint64_t *free_bytes, uint64_t *total_bytes)
{
    struct statvfs space;
    if (fstatvfs(fd, &space) != 0)
        return false;
    *free_bytes = (uint64_t)space.f_bavail * space.f_frsize;
    *total_bytes = (uint64_t)space.f_blocks * space.f_frsize;
    return true;
}

bool file_is_terminal(int fd)
{
    return isatty(fd);
}

bool file_can_seek(int fd)
{
    return lseek(fd, 0, SEEK_CUR) >= 0;
}
