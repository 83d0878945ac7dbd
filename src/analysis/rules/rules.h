/* Rule files, with lines such as `thread ACS response_max <= 4ms`. See docs/timing.md. */
#ifndef CONTRAIL_ANALYSIS_RULES_RULES_H
#define CONTRAIL_ANALYSIS_RULES_RULES_H

#include "analysis/tables/figures.h"

struct rule {
    unsigned line;
    char *text; /* As typed, with single spaces and no comment. */
    char *pattern;
    struct gauge gauge;
    int64_t low; /* The values that pass, both included. */
    int64_t high;
};

struct rules {
    char *path;
    GArray *list; /* Of struct rule. Never empty. */
};

/* An error names the first wrong line. */
struct rules *rules_create(const char *path, GError **error);
void rules_destroy(struct rules *rules);
DEFINE_AUTO(rules)

/* Adds a struct request for each rule. The strings are borrowed. */
void rules_list_requests(const struct rules *rules, GArray *requests);

#endif
