/* The words of a command: a null-terminated array that owns its strings. */
#ifndef CONTRAIL_LINK_DRIVER_WORDS_H
#define CONTRAIL_LINK_DRIVER_WORDS_H

#include <glib.h>

/* It starts as a copy of another, which may be NULL. */
GPtrArray *words_new(const GPtrArray *start);
void words_add(GPtrArray *words, const char *word, ...) G_GNUC_NULL_TERMINATED;
void words_add_all(GPtrArray *words, const char *const *more);
int words_compare(const void *left, const void *right);

#endif
