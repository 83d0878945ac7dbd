/* The text of a chain: "HOP..HOP..HOP", where a hop is a selector with an optional "{KEY}". */
#ifndef CONTRAIL_ANALYSIS_MODULES_INTERVALS_HOPS_H
#define CONTRAIL_ANALYSIS_MODULES_INTERVALS_HOPS_H

#include "analysis/modules/selectors.h"

#define MAX_HOPS 16

struct hop {
    char *text; /* Without its key. */
    char *key;  /* Or NULL. */
    unsigned index;
    struct interval *interval;
    struct selector *selector;
    GPtrArray *key_fields; /* By the class's index. */
};

/* At least two, of which all have a key or none. Their selectors are left NULL. */
GPtrArray *hops_parse(const char *text, GError **error);

/* A text becomes its hash. False if the event has no such integer or text. */
bool hop_read_key(struct hop *hop, const struct event *event, uint64_t *key);

#endif
