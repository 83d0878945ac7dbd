/* Patterns that select functions: NAME, FILE or FILE:NAME, each a glob. */
#ifndef CONTRAIL_LINK_PLAN_SELECTION_H
#define CONTRAIL_LINK_PLAN_SELECTION_H

#include "base/report.h"
#include "link/plan/functions.h"

struct selected {
    struct link_function *function;
    const char *symbol; /* The one that matched. */
};

/*
 * Returns struct selected, in the order of the link. A pattern that matches nothing is an error,
 * or if it is among `lenient` a warning.
 */
GArray *selection_make(const struct functions *functions, char **traces, char **lenient,
                       char **skips, struct report *report, GError **error);

/* Whether a glob, or a plain name, matches a symbol or what the source calls it. */
bool selection_matches_symbol(const char *glob, const char *symbol);

/* The colon that divides a pattern, as opposed to those of a C++ name. NULL if there is none. */
const char *selection_find_divide(const char *pattern);

#endif
