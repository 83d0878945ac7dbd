#ifndef CONTRAIL_ANALYSIS_CAMPAIGN_POOL_TEXT_H
#define CONTRAIL_ANALYSIS_CAMPAIGN_POOL_TEXT_H

#include "analysis/campaign/pool.h"

/* Shows the `top` rows of each table, and those that must be seen. */
void pool_write_text(const struct pool *pool, unsigned top, struct output *output);

#endif
