/* The output of `stats --json`, parsed. It may have been saved, or made just now. */
#ifndef CONTRAIL_ANALYSIS_TABLES_SNAPSHOT_H
#define CONTRAIL_ANALYSIS_TABLES_SNAPSHOT_H

#include "base/auto.h"

#include <glib.h>
#include <stdbool.h>

struct snapshot {
    struct json_object *root;
};

/* Whether the path holds saved JSON, and no trace. */
bool snapshot_is_saved_at(const char *path);

struct snapshot *snapshot_create(const char *json);
struct snapshot *snapshot_create_from_file(const char *path, GError **error);
void snapshot_destroy(struct snapshot *snapshot);
DEFINE_AUTO(snapshot)

#endif
