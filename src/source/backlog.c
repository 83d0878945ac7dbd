#include "source/backlog.h"

#include "base/error.h"
#include "base/file.h"

#include <unistd.h>

enum {
    MEMORY_LIMIT = 16 * 1024 * 1024
};

struct backlog *backlog_create(void)
{
    return g_memdup2(&(struct backlog){g_byte_array_new(), .fd = -1}, sizeof(struct backlog));
}

void backlog_destroy(struct backlog *backlog)
{
    if (backlog->fd >= 0)
        close(backlog->fd);
    g_byte_array_unref(backlog->start);
    g_free(backlog);
}

static bool begin_file(struct backlog *backlog)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "contrail-XXXXXX", NULL);
    backlog->fd = g_mkstemp(path);
    return backlog->fd >= 0 && unlink(path) == 0 &&
           file_write_all(backlog->fd, backlog->start->data, backlog->start->len);
}

/* Most of a large memory is blank, and becomes a hole. */
static bool extend_file(const struct backlog *backlog, const uint8_t *bytes, size_t size)
{
    if (size > 0 && (bytes[0] != 0 || memcmp(bytes, bytes + 1, size - 1) != 0))
        return file_write_all(backlog->fd, bytes, size);
    return ftruncate(backlog->fd, (off_t)backlog->size) == 0 &&
           lseek(backlog->fd, 0, SEEK_END) >= 0;
}

bool backlog_append(struct backlog *backlog, const uint8_t *bytes, size_t size, GError **error)
{
    backlog->size += size;
    if (backlog->size <= MEMORY_LIMIT) {
        g_byte_array_append(backlog->start, bytes, (guint)size);
        return true;
    }
    return ((backlog->fd >= 0 || begin_file(backlog)) && extend_file(backlog, bytes, size)) ||
           error_set_errno(error, "cannot hold the input back in %s (set by TMPDIR)",
                           g_get_tmp_dir());
}

GBytes *backlog_map(const struct backlog *backlog, GError **error)
{
    if (backlog->fd < 0)
        return g_bytes_new_static(backlog->start->data, backlog->start->len);
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(backlog->fd, false, error);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}
