/* The text of a code address, quickly: "function at file.c:12", or the address in hex. */
#ifndef CONTRAIL_IMPORT_CODE_CACHE_H
#define CONTRAIL_IMPORT_CODE_CACHE_H

#include "symbols/symbols.h"

#include <string.h>

enum {
    CODE_CACHE_BITS = 12,
    CODE_SHORT_SIZE = 48,
};

struct code_text {
    uint64_t address;
    size_t size; /* With the terminator. 0 in an unused slot. */
    char *text;  /* At least CODE_SHORT_SIZE bytes. */
};

struct code_cache {
    struct symbols *symbols;
    struct code_text slots[1 << CODE_CACHE_BITS];
};

/* `symbols` may be NULL. */
struct code_cache *code_cache_create(struct symbols *symbols);
void code_cache_destroy(struct code_cache *cache);

void code_cache_fill(struct code_cache *cache, struct code_text *slot, uint64_t address);

/* The result is borrowed until the next call. */
static inline const struct code_text *code_cache_find(struct code_cache *cache, uint64_t address)
{
    struct code_text *slot = &cache->slots[address * 0x9e3779b97f4a7c15U >> (64 - CODE_CACHE_BITS)];
    if (G_UNLIKELY(slot->address != address || slot->size == 0))
        code_cache_fill(cache, slot, address);
    return slot;
}

/* May scribble on CODE_SHORT_SIZE bytes: a copy of fixed size needs no call. */
static inline uint8_t *code_text_store(const struct code_text *code, uint8_t *at)
{
    size_t size = code->size;
    if (G_LIKELY(size <= CODE_SHORT_SIZE))
        memcpy(at, code->text, CODE_SHORT_SIZE);
    else
        memcpy(at, code->text, size);
    return at + size;
}

#endif
