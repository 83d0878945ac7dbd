/* What changed between two runs. Both are taken as JSON, so that one may have been saved. */
#ifndef CONTRAIL_ANALYSIS_BASELINE_H
#define CONTRAIL_ANALYSIS_BASELINE_H

#include "analysis/figures.h"
#include "analysis/output.h"

/* Smaller changes are left out. */
#define CHANGE_THRESHOLD_PERCENT 1

/* Whether the path holds saved JSON, and no trace. */
bool snapshot_is_saved_at(const char *path);

struct snapshot *snapshot_create(const struct figures *figures);
struct snapshot *snapshot_create_from_file(const char *path, GError **error);
void snapshot_destroy(struct snapshot *snapshot);
DEFINE_AUTO(snapshot)

/* Shows the `top` largest changes of each subject. */
void changes_write_text(const struct snapshot *old, const struct snapshot *new, unsigned top,
                        struct output *output);

/* The new figures, with all `changes` added. */
void changes_write_json(const struct snapshot *old, struct snapshot *new, struct output *output);

#endif
