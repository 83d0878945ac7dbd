#include "base/id_map.h"

void id_map_clear(struct id_map *map)
{
    g_free(map->entries);
    *map = (struct id_map){0};
}

void id_map_free_values(struct id_map *map)
{
    for (size_t i = 0; map->entries && i <= map->mask; i++)
        g_free(map->entries[i].value);
    id_map_clear(map);
}

static void grow(struct id_map *map)
{
    size_t old_size = map->entries ? map->mask + 1 : 0;
    g_autofree struct id_map_entry *old = map->entries;
    size_t size = MAX(2 * old_size, 256);
    map->entries = g_new0(struct id_map_entry, size);
    map->mask = size - 1;
    map->shift = 64 - g_bit_storage(map->mask);
    for (size_t i = 0; i < old_size; i++) {
        if (old[i].value)
            *id_map_probe(map, old[i].id) = old[i];
    }
}

void id_map_set(struct id_map *map, uint64_t id, void *value)
{
    if (!map->entries || map->count > map->mask / 4)
        grow(map);
    struct id_map_entry *entry = id_map_probe(map, id);
    map->count += !entry->value;
    *entry = (struct id_map_entry){id, value};
}
