#include "base/id_map.h"

void id_map_clear(struct id_map *table)
{
    g_free(table->entries);
    *table = (struct id_map){0};
}

static void grow(struct id_map *table)
{
    size_t old_size = table->entries ? table->mask + 1 : 0;
    g_autofree struct id_map_entry *old = table->entries;
    size_t size = MAX(2 * old_size, 256);
    table->entries = g_new0(struct id_map_entry, size);
    table->mask = size - 1;
    table->shift = 64 - g_bit_storage(table->mask);
    for (size_t i = 0; i < old_size; i++) {
        if (old[i].value)
            *id_map_probe(table, old[i].id) = old[i];
    }
}

void id_map_set(struct id_map *table, uint64_t id, void *value)
{
    if (!table->entries || table->count > table->mask / 4)
        grow(table);
    struct id_map_entry *entry = id_map_probe(table, id);
    table->count += !entry->value;
    *entry = (struct id_map_entry){id, value};
}
