/* The text of a code address, quickly: "function at file.c:12", or the address in hex. */
#ifndef CONTRAIL_IMPORT_CODE_CACHE_H
#define CONTRAIL_IMPORT_CODE_CACHE_H

#include "symbols/symbols.h"
#include "vocab/store.h"

enum {
    CODE_CACHE_BITS = 12,
};

struct code_slot {
    uint64_t address;
    struct code_text code; /* Its size is 0 in an unused slot. */
};

struct code_cache {
    struct symbols *symbols;
    struct code_slot slots[1 << CODE_CACHE_BITS];
};

/* `symbols` may be NULL. */
struct code_cache *code_cache_create(struct symbols *symbols);
void code_cache_destroy(struct code_cache *cache);

/* The result is borrowed until the next call. */
struct code_text code_cache_find(struct code_cache *cache, uint64_t address);

static inline struct code_slot *code_cache_slot(struct code_cache *cache, uint64_t address)
{
    return &cache->slots[address * 0x9e3779b97f4a7c15U >> (64 - CODE_CACHE_BITS)];
}

/* Whether the slot has this address, and a text that can be stored with no call. */
static inline bool code_slot_is_short(const struct code_slot *slot, uint64_t address)
{
    return slot->address == address && slot->code.size - 1 < CODE_SHORT_SIZE;
}

/* For the `code` of a call, which is left out unless there are symbols. */
static inline struct code_text code_cache_find_if_known(struct code_cache *cache, uint64_t address)
{
    return cache->symbols ? code_cache_find(cache, address) : (struct code_text){0};
}

#endif
