/* Pairs the events of an interval that has two hops and no key. */
#ifndef CONTRAIL_ANALYSIS_MODULES_INTERVALS_PAIRS_H
#define CONTRAIL_ANALYSIS_MODULES_INTERVALS_PAIRS_H

#include "analysis/modules/intervals/interval.h"

/* They are measured into the interval's row. */
struct pairs *pairs_create(struct analysis *analysis, const struct interval *interval);
void pairs_destroy(struct pairs *pairs);

void pairs_begin_recording(struct pairs *pairs);
void pairs_pass(struct pairs *pairs, const struct passage *passage);
void pairs_wake(struct pairs *pairs, const struct wakeup *wakeup);
void pairs_begin_gap(struct pairs *pairs, const struct gap *gap);
void pairs_end_recording(struct pairs *pairs, const struct recording_span *span);

#endif
