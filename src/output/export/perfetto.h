/* An observer that writes Perfetto's protobuf trace as it goes. */
#ifndef CONTRAIL_OUTPUT_EXPORT_PERFETTO_H
#define CONTRAIL_OUTPUT_EXPORT_PERFETTO_H

#include "analysis/tracker/tracker.h"

struct perfetto *perfetto_create(struct tracker *tracker, enum time_base base, int fd);
void perfetto_destroy(struct perfetto *perfetto);
DEFINE_AUTO(perfetto)

/* Writes all that has happened so far. If this or any earlier write failed, errno says why. */
bool perfetto_flush(struct perfetto *perfetto);

/* Whether no recording has ended yet. */
bool perfetto_is_empty(const struct perfetto *perfetto);

/* For the reader's options. */
bool perfetto_needs_values(void *context, const struct event_plan *plan);

#endif
