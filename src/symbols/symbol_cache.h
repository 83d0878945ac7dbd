/* One thread's way to a load map that several share. */
#ifndef CONTRAIL_SYMBOLS_SYMBOL_CACHE_H
#define CONTRAIL_SYMBOLS_SYMBOL_CACHE_H

#include "symbols/load_map.h"

/* Borrows the map. */
struct symbol_cache *symbol_cache_create(struct load_map *map);
void symbol_cache_destroy(struct symbol_cache *cache);
DEFINE_AUTO(symbol_cache)

/* As load_map_describe(). It must not overlap with load_map_apply(). */
const char *symbol_cache_describe(struct symbol_cache *cache, const struct event *event,
                                  uint64_t address);

#endif
