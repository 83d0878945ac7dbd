/* What changed between two runs. Both are taken as JSON, so that one may have been saved. */
#ifndef CONTRAIL_ANALYSIS_TABLES_BASELINE_H
#define CONTRAIL_ANALYSIS_TABLES_BASELINE_H

#include "analysis/tables/snapshot.h"
#include "analysis/tables/table.h"

/* Smaller changes are left out. */
#define CHANGE_THRESHOLD_PERCENT 1

/* Shows the `top` largest changes of each subject, up to a NULL. */
void changes_write_text(const struct snapshot *old, const struct snapshot *new,
                        const struct subject *const *subjects, unsigned top, struct output *output);

/* Adds "changes" to an object that has been opened. */
void changes_add_json(const struct snapshot *old, const struct snapshot *new,
                      const struct subject *const *subjects, struct text_buffer *json);

#endif
