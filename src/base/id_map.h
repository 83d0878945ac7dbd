/* Numbers to pointers, for look-ups at every event. A zeroed map is empty. */
#ifndef CONTRAIL_BASE_ID_MAP_H
#define CONTRAIL_BASE_ID_MAP_H

#include <glib.h>
#include <stdint.h>

struct id_map_entry {
    uint64_t id;
    void *value; /* NULL in a free entry. */
};

struct id_map {
    struct id_map_entry *entries;
    size_t mask;
    size_t count;
    unsigned shift; /* Leaves a hash's top bits, which spread evenly spaced ids best. */
};

/* Both leave it empty and usable. The second gives each value to g_free(). */
void id_map_clear(struct id_map *map);
void id_map_free_values(struct id_map *map);

/* Replaces any earlier value. */
void id_map_set(struct id_map *map, uint64_t id, void *value);

static inline struct id_map_entry *id_map_probe(const struct id_map *map, uint64_t id)
{
    size_t at = (size_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> map->shift);
    while (map->entries[at].id != id && map->entries[at].value)
        at = (at + 1) & map->mask;
    return &map->entries[at];
}

static inline void *id_map_find(const struct id_map *map, uint64_t id)
{
    return G_LIKELY(map->entries) ? id_map_probe(map, id)->value : NULL;
}

/* For arrays that are kept by an `index`. New places hold NULL. */
static inline void **array_place(GPtrArray *array, unsigned index)
{
    if (G_UNLIKELY(index >= array->len))
        g_ptr_array_set_size(array, (int)index + 1);
    return &array->pdata[index];
}

#endif
