/* What changed between two runs. Both are taken as JSON, so that one may have been saved. */
#ifndef CONTRAIL_ANALYSIS_TABLES_BASELINE_H
#define CONTRAIL_ANALYSIS_TABLES_BASELINE_H

#include "analysis/tables/figures.h"
#include "analysis/tables/output.h"

/* Smaller changes are left out. */
#define CHANGE_THRESHOLD_PERCENT 1

/* Whether the path holds saved JSON, and no trace. */
bool snapshot_is_saved_at(const char *path);

struct snapshot *snapshot_create(const struct figures *figures);
struct snapshot *snapshot_create_from_file(const char *path, GError **error);
void snapshot_destroy(struct snapshot *snapshot);
DEFINE_AUTO(snapshot)

/* Shows the `top` largest changes of each subject. */
void changes_write_text(const struct snapshot *old, const struct figures *figures, unsigned top,
                        struct output *output);

/* Adds "changes" to an object that has been opened. */
void changes_add_json(const struct snapshot *old, const struct figures *figures,
                      struct text_buffer *json);

#endif
