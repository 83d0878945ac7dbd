/* A list of strings that it owns, such as the words of a command. */
#ifndef CONTRAIL_BASE_WORDS_H
#define CONTRAIL_BASE_WORDS_H

#include <glib.h>

/* It starts as a copy of another, which may be NULL. */
GPtrArray *words_new(const GPtrArray *start);
void words_add(GPtrArray *words, const char *word, ...) G_GNUC_NULL_TERMINATED;
void words_add_all(GPtrArray *words, const char *const *more);
void words_extend(GPtrArray *words, const GPtrArray *more);
int words_compare(const void *left, const void *right);

/* A copy that ends with NULL, for g_strfreev(). */
char **words_to_strv(const GPtrArray *words);
/* Replaces `*list`, which may be NULL, with one that has `more` at its end. */
void strv_extend(char ***list, char *const *more);

#endif
