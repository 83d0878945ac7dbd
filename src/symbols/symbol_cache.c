#include "symbols/symbol_cache.h"

#define SLOT_BITS 14

struct slot {
    uint64_t address;
    char *text; /* NULL in an unused slot. */
};

struct symbol_cache {
    struct symbols *symbols;
    GMutex *lock;
    struct slot slots[1 << SLOT_BITS];
};

struct symbol_cache *symbol_cache_create(struct symbols *symbols, GMutex *lock)
{
    struct symbol_cache *cache = g_new0(struct symbol_cache, 1);
    cache->symbols = symbols;
    cache->lock = lock;
    return cache;
}

void symbol_cache_destroy(struct symbol_cache *cache)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cache->slots); i++)
        g_free(cache->slots[i].text);
    g_free(cache);
}

const char *symbol_cache_describe(struct symbol_cache *cache, uint64_t address)
{
    struct slot *slot = &cache->slots[address * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS)];
    if (slot->text && slot->address == address)
        return slot->text;
    if (!symbols_cover(cache->symbols, address))
        return NULL;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(cache->lock);
    g_free(slot->text);
    *slot = (struct slot){address, g_strdup(symbols_describe(cache->symbols, address))};
    return slot->text;
}
