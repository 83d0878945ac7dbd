/* Sorts gaps into lanes, in each of which they have one cause and do not overlap. */
#ifndef CONTRAIL_OUTPUT_VIEW_GAP_LANES_H
#define CONTRAIL_OUTPUT_VIEW_GAP_LANES_H

#include "analysis/tracker/entities.h"

struct gap_lane {
    struct gap gap; /* The first, which is like the others but for its times and its count. */

    /* The rest is private. */
    unsigned index;
    int64_t end_ns;
    struct gap_lane *next; /* For those that overlap one of these. */
};

struct gap_lanes {
    GPtrArray *list;

    /* The rest is private. */
    GHashTable *firsts;
};

void gap_lanes_init(struct gap_lanes *lanes);
void gap_lanes_deinit(struct gap_lanes *lanes);

/* Returns the index of the lane for a gap that lies at these times of the timeline. */
unsigned gap_lanes_place(struct gap_lanes *lanes, const struct gap *gap, int64_t begin_ns,
                         int64_t end_ns);

#endif
