#include "source/spooled_files.h"

#include "ctf/packet_sink.h"
#include "os/spool.h"

struct spooled_file {
    char *path;
    size_t offset;
    size_t size;
};

struct spooled_files {
    struct spool *spool;
    GArray *list;
    size_t size;
};

struct spooled_files *spooled_files_create(void)
{
    struct spooled_files *files = g_new(struct spooled_files, 1);
    *files = (struct spooled_files){spool_create(),
                                    g_array_new(false, false, sizeof(struct spooled_file)), 0};
    return files;
}

void spooled_files_destroy(struct spooled_files *files)
{
    for (unsigned i = 0; i < files->list->len; i++)
        g_free(g_array_index(files->list, struct spooled_file, i).path);
    g_array_unref(files->list);
    spool_destroy(files->spool);
    g_free(files);
}

void spooled_files_begin(struct spooled_files *files, const char *path)
{
    g_array_append_val(files->list, ((struct spooled_file){g_strdup(path), files->size, 0}));
}

bool spooled_files_append(struct spooled_files *files, const void *bytes, size_t size,
                          GError **error)
{
    g_array_index(files->list, struct spooled_file, files->list->len - 1).size += size;
    files->size += size;
    return spool_append(files->spool, bytes, size, NULL, error);
}

GHashTable *spooled_files_map(struct spooled_files *files, GError **error)
{
    if (!spool_append_hole(files->spool, PACKET_BLOCK_SLACK, error))
        return NULL;
    g_autoptr(GBytes) all = spool_map(files->spool, error);
    if (!all)
        return NULL;
    GHashTable *table =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    for (unsigned i = 0; i < files->list->len; i++) {
        const struct spooled_file *file = &g_array_index(files->list, struct spooled_file, i);
        g_hash_table_insert(table, g_strdup(file->path),
                            g_bytes_new_from_bytes(all, file->offset, file->size));
    }
    return table;
}
