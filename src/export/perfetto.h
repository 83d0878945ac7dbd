/* An observer that writes Perfetto's protobuf trace as it goes. */
#ifndef CONTRAIL_EXPORT_PERFETTO_H
#define CONTRAIL_EXPORT_PERFETTO_H

#include "analysis/output.h"
#include "analysis/tracker.h"

/* The output is borrowed. It is complete once the tracker has reached the end. */
struct perfetto *perfetto_create(struct tracker *tracker, enum time_base base,
                                 struct output *output);
void perfetto_destroy(struct perfetto *perfetto);
DEFINE_AUTO(perfetto)

/* For the reader's options. */
bool perfetto_needs_values(void *context, const struct event_plan *plan);

#endif
