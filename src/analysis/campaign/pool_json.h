/* A pool as JSON. It has the keys of one run's, and those that docs/campaigns.md lists. */
#ifndef CONTRAIL_ANALYSIS_CAMPAIGN_POOL_JSON_H
#define CONTRAIL_ANALYSIS_CAMPAIGN_POOL_JSON_H

#include "analysis/campaign/pool.h"

/* Adds its members to an object that has been opened, with a line for each run and row. */
void pool_add_json(const struct pool *pool, struct output *output);

/* The same as one new text. */
char *pool_to_json(const struct pool *pool);

#endif
