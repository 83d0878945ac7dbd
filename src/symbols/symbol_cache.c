#include "symbols/symbol_cache.h"

#define SLOT_BITS 14

struct slot {
    uint64_t address;
    struct address_space space;
    uint64_t revision; /* Of the map, or 0 in an unused slot. */
    char *text;
};

struct symbol_cache {
    struct load_map *map;
    GPtrArray *processes; /* Of struct process_source, by the index of the event plan. */
    struct slot slots[1 << SLOT_BITS];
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
    for (size_t i = 0; i < G_N_ELEMENTS(cache->slots); i++)
        g_free(cache->slots[i].text);
    g_ptr_array_unref(cache->processes);
    g_free(cache);
}

static const struct process_source *find_process(struct symbol_cache *cache,
                                                 const struct event_plan *plan)
{
    if (G_UNLIKELY(plan->index >= cache->processes->len))
        g_ptr_array_set_size(cache->processes, (int)plan->index + 1);
    void **place = &cache->processes->pdata[plan->index];
    if (G_UNLIKELY(!*place)) {
        struct process_source source = process_source_of(plan);
        *place = g_memdup2(&source, sizeof source);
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
    uint64_t hash = (address + ((uint64_t)space.process << 32)) * 0x9e3779b97f4a7c15U;
    struct slot *slot = &cache->slots[hash >> (64 - SLOT_BITS)];
    if (slot->address == address && slot->revision == revision &&
        address_space_equals(&slot->space, &space))
        return slot->text;
    const char *text = load_map_describe_in(cache->map, space, address);
    if (!text)
        return NULL;
    g_free(slot->text);
    *slot = (struct slot){address, space, revision, g_strdup(text)};
    return slot->text;
}
