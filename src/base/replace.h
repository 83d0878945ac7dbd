/* Replacing text within text. */
#ifndef CONTRAIL_BASE_REPLACE_H
#define CONTRAIL_BASE_REPLACE_H

#include <glib.h>

/* Replaces the first `limit` occurrences, or all of them if that is 0. */
static inline void replace_text(GString *text, const char *old, const char *with, int limit)
{
    if (!*old)
        return;
    g_auto(GStrv) parts = g_strsplit(text->str, old, limit ? limit + 1 : 0);
    g_autofree char *joined = g_strjoinv(with, parts);
    g_string_assign(text, joined);
}

#endif
