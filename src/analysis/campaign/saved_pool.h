/* Reads the JSON of a run, or of a pool. */
#ifndef CONTRAIL_ANALYSIS_CAMPAIGN_SAVED_POOL_H
#define CONTRAIL_ANALYSIS_CAMPAIGN_SAVED_POOL_H

#include "analysis/campaign/pool.h"
#include "analysis/tables/snapshot.h"

/* It shares parts with the snapshot, so one thread at a time may use the two. */
struct pool *pool_create_from_snapshot(const struct subject *const *subjects,
                                       const struct snapshot *snapshot, GError **error);

#endif
