/*
 * A chain whose hops lie on several machines. The tracker reads one machine after another, so the
 * hops' events are kept, and followed in the order of their times when all have been read.
 */
#ifndef CONTRAIL_ANALYSIS_MODULES_INTERVALS_CROSSINGS_H
#define CONTRAIL_ANALYSIS_MODULES_INTERVALS_CROSSINGS_H

#include "analysis/modules/intervals/items.h"

struct crossings *crossings_create(void);
void crossings_destroy(struct crossings *crossings);

void crossings_add(struct crossings *crossings, const struct passage *passage,
                   const struct event *event);
void crossings_end_recording(struct crossings *crossings, const struct recording_span *span,
                             const struct chain_coverage *own);

/* Measures into the interval's row, once. Returns why that has no figures, or NULL. */
const char *crossings_follow(struct crossings *crossings, struct analysis *analysis,
                             const struct interval *interval);

#endif
