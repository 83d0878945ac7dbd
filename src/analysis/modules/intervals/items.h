/* Follows items through the hops of a chain, by their key. Without one, all have the same. */
#ifndef CONTRAIL_ANALYSIS_MODULES_INTERVALS_ITEMS_H
#define CONTRAIL_ANALYSIS_MODULES_INTERVALS_ITEMS_H

#include "analysis/modules/intervals/interval.h"

/* When every hop was being recorded, and the gaps in that. */
struct chain_coverage {
    int64_t begin_ns;
    int64_t end_ns;
    int64_t chosen_begin_ns;
    int64_t first_gap_ns;
    int64_t clear_ns; /* The end of the latest gap, or NO_TIME. */
    int64_t unknown_length_until_ns;
    bool goes_on; /* An item may arrive after the end, in the part that is not read. */
};

/* They are measured into the interval's row. */
struct items *items_create(struct analysis *analysis, const struct interval *interval);
void items_destroy(struct items *items);

/* `clear_ns` is the end of the latest gap so far. */
void items_pass(struct items *items, const struct passage *passage, int64_t clear_ns);

/* Settles the fate of those that have not arrived. No passage may follow. */
void items_end(struct items *items, const struct chain_coverage *coverage);

/* Whether an item has begun after a later hop had its key. */
bool items_have_run_backwards(const struct items *items);

#endif
