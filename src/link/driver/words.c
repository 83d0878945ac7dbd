#include "link/driver/words.h"

#include <stdbool.h>
#include <string.h>

GPtrArray *words_new(const GPtrArray *start)
{
    GPtrArray *words = g_ptr_array_new_null_terminated(8, g_free, true);
    for (size_t i = 0; start && i < start->len; i++)
        g_ptr_array_add(words, g_strdup(start->pdata[i]));
    return words;
}

void words_add(GPtrArray *words, const char *word, ...)
{
    va_list more;
    va_start(more, word);
    for (; word; word = va_arg(more, const char *))
        g_ptr_array_add(words, g_strdup(word));
    va_end(more);
}

void words_add_all(GPtrArray *words, const char *const *more)
{
    for (; more && *more; more++)
        g_ptr_array_add(words, g_strdup(*more));
}

int words_compare(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}
