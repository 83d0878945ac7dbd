#include "import/code_cache.h"

struct code_cache *code_cache_create(struct symbols *symbols)
{
    struct code_cache *cache = g_new0(struct code_cache, 1);
    cache->symbols = symbols;
    return cache;
}

void code_cache_destroy(struct code_cache *cache)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cache->slots); i++)
        g_free(cache->slots[i].code.text);
    g_free(cache);
}

/* printf would take ten times as long as the rest of the event. */
static size_t format_hex(char *text, uint64_t value)
{
    size_t digits = (g_bit_storage(value) + 3) / 4;
    text[0] = '0';
    text[1] = 'x';
    for (size_t i = digits; i > 0; i--, value >>= 4)
        text[1 + i] = "0123456789abcdef"[value & 15];
    text[2 + digits] = '\0';
    return 3 + digits;
}

struct code_text code_cache_find(struct code_cache *cache, uint64_t address)
{
    struct code_slot *slot = code_cache_slot(cache, address);
    if (slot->address == address && slot->code.size > 0)
        return slot->code;
    const char *text = cache->symbols ? symbols_describe(cache->symbols, address) : NULL;
    size_t size = text ? strlen(text) + 1 : 0;
    if (!slot->code.text || size > MAX(slot->code.size, CODE_SHORT_SIZE)) {
        g_free(slot->code.text);
        slot->code.text = g_malloc0(MAX(size, CODE_SHORT_SIZE));
    }
    if (text)
        memcpy(slot->code.text, text, size);
    slot->code.size = text ? size : format_hex(slot->code.text, address);
    slot->address = address;
    return slot->code;
}
