/* The first page of a campaign's report: the verdicts and the pooled tables, as one trace has them.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_CAMPAIGN_H
#define CONTRAIL_OUTPUT_VIEW_CAMPAIGN_H

#include "analysis/campaign/campaign_verdict.h"
#include "analysis/campaign/pool.h"
#include "output/view/view.h"

struct campaign_view {
    const struct pool *pool;
    const GArray *sources;     /* For each run of the pool, the index of the input that has it. */
    const struct rules *rules; /* With the next, NULL if there are none. */
    const struct campaign_verdict *verdict;
    struct messages *messages;
    const GPtrArray *hashes;
};

/*
 * Adds an outline and figures to an array that has been opened. Returns the indexes of the inputs
 * that these lead to, the most wanted first.
 */
GArray *campaign_add_answers(const struct campaign_view *campaign, unsigned row_limit,
                             struct text_buffer *json);

#endif
