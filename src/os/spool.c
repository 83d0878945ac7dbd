#include "os/spool.h"

#include "base/error.h"
#include "base/heap.h"
#include "os/file.h"

#include <fcntl.h>
#include <unistd.h>

struct spool {
    int fd;
    uint64_t size;
};

struct spool *spool_create(void)
{
    return heap_copy(&(struct spool){.fd = -1}, sizeof(struct spool));
}

void spool_destroy(struct spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    g_free(spool);
}

static bool seek_end(struct spool *spool)
{
    if (spool->fd < 0) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "contrail-XXXXXX", NULL);
        spool->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
        if (spool->fd < 0)
            return false;
        unlink(path);
    }
    return lseek(spool->fd, (off_t)spool->size, SEEK_SET) >= 0;
}

static bool fail_to_write(GError **error)
{
    return error_set_errno(error, "cannot write a temporary file in %s (set by TMPDIR)",
                           g_get_tmp_dir());
}

bool spool_append(struct spool *spool, const void *bytes, size_t size, uint64_t *offset,
                  GError **error)
{
    if (!seek_end(spool) || !file_write_all(spool->fd, bytes, size))
        return fail_to_write(error);
    if (offset)
        *offset = spool->size;
    spool->size += size;
    return true;
}

bool spool_append_hole(struct spool *spool, size_t size, GError **error)
{
    if (!seek_end(spool) || ftruncate(spool->fd, (off_t)(spool->size + size)) != 0)
        return fail_to_write(error);
    spool->size += size;
    return true;
}

bool spool_read(struct spool *spool, uint64_t offset, void *bytes, size_t size, GError **error)
{
    return file_read_at(spool->fd, offset, bytes, size) == (gssize)size ||
           error_set_errno(error, "cannot read a temporary file in %s", g_get_tmp_dir());
}

GBytes *spool_map(const struct spool *spool, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(spool->fd, false, error);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

void spool_rewind(struct spool *spool)
{
    spool->size = 0;
}
