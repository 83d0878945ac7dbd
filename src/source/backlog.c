#include "source/backlog.h"

#include "base/heap.h"
#include "os/spool.h"

enum {
    MEMORY_LIMIT = 16 * 1024 * 1024
};

struct backlog *backlog_create(void)
{
    return heap_copy(&(struct backlog){.start = g_byte_array_new()}, sizeof(struct backlog));
}

void backlog_destroy(struct backlog *backlog)
{
    g_clear_pointer(&backlog->spool, spool_destroy);
    g_byte_array_unref(backlog->start);
    g_free(backlog);
}

static bool is_blank(const uint8_t *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

bool backlog_append(struct backlog *backlog, const uint8_t *bytes, size_t size, GError **error)
{
    backlog->size += size;
    if (backlog->size <= MEMORY_LIMIT) {
        g_byte_array_append(backlog->start, bytes, (guint)size);
        return true;
    }
    if (!backlog->spool) {
        backlog->spool = spool_create();
        if (!spool_append(backlog->spool, backlog->start->data, backlog->start->len, NULL, error))
            return false;
    }
    /* Most of a large memory is blank. */
    return is_blank(bytes, size) ? spool_append_hole(backlog->spool, size, error)
                                 : spool_append(backlog->spool, bytes, size, NULL, error);
}

GBytes *backlog_map(const struct backlog *backlog, GError **error)
{
    return backlog->spool ? spool_map(backlog->spool, error)
                          : g_bytes_new_static(backlog->start->data, backlog->start->len);
}
