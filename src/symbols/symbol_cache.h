/* One thread's way to symbols that several share. */
#ifndef CONTRAIL_SYMBOLS_SYMBOL_CACHE_H
#define CONTRAIL_SYMBOLS_SYMBOL_CACHE_H

#include "symbols/symbols.h"

/* Borrows both. All caches of the same symbols need the same lock. */
struct symbol_cache *symbol_cache_create(struct symbols *symbols, GMutex *lock);
void symbol_cache_destroy(struct symbol_cache *cache);
DEFINE_AUTO(symbol_cache)

/* As symbols_describe(). */
const char *symbol_cache_describe(struct symbol_cache *cache, uint64_t address);

#endif
