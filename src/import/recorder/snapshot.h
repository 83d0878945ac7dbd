/* The recorder's part of a target's memory, fetched through a GDB server. */
#ifndef CONTRAIL_IMPORT_RECORDER_SNAPSHOT_H
#define CONTRAIL_IMPORT_RECORDER_SNAPSHOT_H

#include "import/options.h"
#include "source/source.h"

/* Gives a core file. The target has been let go by then, whether or not it failed. */
GBytes *snapshot_take(const char *url, const struct source_options *source_options,
                      const struct import_options *options, struct report *report, GError **error);

#endif
