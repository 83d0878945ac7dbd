/* The text of a code address, quickly: "function at file.c:12", or the address in hex. */
#ifndef CONTRAIL_IMPORT_CODE_CACHE_H
#define CONTRAIL_IMPORT_CODE_CACHE_H

#include "symbols/symbols.h"

#include <string.h>

enum {
    CODE_CACHE_BITS = 12,
    CODE_SHORT_SIZE = 64,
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

/* The result is borrowed until the next call. */
const struct code_text *code_cache_find(struct code_cache *cache, uint64_t address);

static inline struct code_text *code_cache_slot(struct code_cache *cache, uint64_t address)
{
    return &cache->slots[address * 0x9e3779b97f4a7c15U >> (64 - CODE_CACHE_BITS)];
}

/* Whether the slot has this address, and a text that code_text_store_short() can take. */
static inline bool code_text_is_short(const struct code_text *slot, uint64_t address)
{
    return slot->address == address && slot->size - 1 < CODE_SHORT_SIZE;
}

/* Scribbles on CODE_SHORT_SIZE bytes, because a copy of fixed size needs no call. */
static inline uint8_t *code_text_store_short(const struct code_text *code, uint8_t *at)
{
    size_t size = code->size;
    memcpy(at, code->text, CODE_SHORT_SIZE);
    return at + size;
}

#endif
