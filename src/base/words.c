#include "base/words.h"

#include <string.h>

GPtrArray *words_new(const GPtrArray *start)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    if (start)
        words_extend(words, start);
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

void words_extend(GPtrArray *words, const GPtrArray *more)
{
    for (size_t i = 0; i < more->len; i++)
        g_ptr_array_add(words, g_strdup(more->pdata[i]));
}

char **words_to_strv(const GPtrArray *words)
{
    GPtrArray *copy = words_new(words);
    g_ptr_array_add(copy, NULL);
    return (char **)g_ptr_array_free(copy, FALSE);
}

void strv_extend(char ***list, char *const *more)
{
    g_autoptr(GPtrArray) words = words_new(NULL);
    words_add_all(words, (const char *const *)*list);
    words_add_all(words, (const char *const *)more);
    g_strfreev(*list);
    *list = words_to_strv(words);
}

int words_compare(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}
