/* A distribution's instances in JSON, with all the detail that its mean and percentiles need. */
#ifndef CONTRAIL_ANALYSIS_TABLES_SAVED_SAMPLES_H
#define CONTRAIL_ANALYSIS_TABLES_SAVED_SAMPLES_H

#include "analysis/tables/distribution.h"
#include "base/json_writer.h"

/* In one distribution of one file. */
#define MAX_SAVED_INSTANCES (INT64_C(1) << 48)

struct json_object;

/* Adds "instances". Each may be off by `blur` more than the distribution knows. */
void json_add_instances(struct text_buffer *json, const struct distribution *distribution,
                        int64_t blur);

/* Adds those of an "instances" object to the distribution. False if it is not valid. */
bool distribution_add_saved(struct distribution *distribution, const struct json_object *saved);

/* Adds the same of another distribution. Its worst cases and its unseen ones are left out. */
void distribution_add_instances(struct distribution *distribution,
                                const struct distribution *other);

#endif
