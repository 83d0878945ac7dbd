/* An observer that sums self time by call stack, for flame graphs. */
#ifndef CONTRAIL_OUTPUT_EXPORT_FOLDED_H
#define CONTRAIL_OUTPUT_EXPORT_FOLDED_H

#include "analysis/tables/output.h"
#include "analysis/tracker/tracker.h"

struct folded *folded_create(struct tracker *tracker);
void folded_destroy(struct folded *folded);
DEFINE_AUTO(folded)

/* Lines of "thread;outer;inner NANOSECONDS". Returns false if there are none. */
bool folded_write(const struct folded *folded, struct output *output);

#endif
