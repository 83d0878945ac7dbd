/* Traces have build ids too, so this is in a build without elfutils. */
#include "symbols/symbols.h"

char *symbols_format_build_id(const uint8_t *bytes, size_t size)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    return g_string_free(text, false);
}
