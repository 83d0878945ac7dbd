#include "symbols/symbol_cache.h"

#include "base/heap.h"
#include "base/id_map.h"

/* Bounds memory when a damaged trace has an address an event. */
#define MAX_ENTRIES 32768

struct described_address {
    uint64_t address;
    struct address_space space;
    uint64_t revision; /* Of the map. */
    char text[];
};

struct symbol_cache {
    struct load_map *map;
    GPtrArray *processes; /* Of struct process_source, by the index of the event plan. */
    struct id_map entries;
};

struct symbol_cache *symbol_cache_create(struct load_map *map)
{
    struct symbol_cache *cache = g_new0(struct symbol_cache, 1);
    cache->map = map;
    cache->processes = g_ptr_array_new_with_free_func(g_free);
    return cache;
}

void symbol_cache_destroy(struct symbol_cache *cache)
{
    id_map_free_values(&cache->entries);
    g_ptr_array_unref(cache->processes);
    g_free(cache);
}

static const struct process_source *find_process(struct symbol_cache *cache,
                                                 const struct event_plan *plan)
{
    void **place = array_place(cache->processes, plan->index);
    if (G_UNLIKELY(!*place)) {
        struct process_source source = process_source_of(plan);
        *place = heap_copy(&source, sizeof source);
    }
    return *place;
}

const char *symbol_cache_describe(struct symbol_cache *cache, const struct event *event,
                                  uint64_t address)
{
    uint64_t revision = load_map_revision(cache->map);
    if (revision == 0)
        return NULL;
    struct address_space space = address_space_of(event, find_process(cache, event->plan));
    uint64_t key = address + ((uint64_t)space.process << 32);
    struct described_address *entry = id_map_find(&cache->entries, key);
    if (entry && entry->address == address && entry->revision == revision &&
        address_space_equals(&entry->space, &space))
        return entry->text;
    const char *text = load_map_describe_in(cache->map, space, address);
    if (!text)
        return NULL;
    if (!entry && cache->entries.count == MAX_ENTRIES)
        id_map_free_values(&cache->entries);
    entry = g_realloc(entry, sizeof *entry + strlen(text) + 1);
    *entry = (struct described_address){address, space, revision};
    id_map_set(&cache->entries, key, entry);
    return memcpy(entry->text, text, strlen(text) + 1);
}
