/* Writes the figures of one run, of each of many, or of their pool. */
#ifndef CONTRAIL_SETUP_STATS_H
#define CONTRAIL_SETUP_STATS_H

#include "setup/analysing.h"

/* Starts zeroed. */
struct stats {
    gboolean is_json;
    gboolean explains;
    gboolean pools;
    int top;
    char *baseline;
    struct analysing analysing;
};

/* Adds --json, --explain, --top, --pool, --baseline and those of analysing_add_options(). */
void stats_add_options(struct stats *stats, const struct front_end *front_end, GOptionGroup *group);
bool stats_write(struct stats *stats, struct output *output, struct report *report, GError **error);
void stats_deinit(struct stats *stats);

#define AUTO_STATS __attribute__((cleanup(stats_deinit))) struct stats

#endif
