/* The parts of an outline that a trace and a campaign share. */
#ifndef CONTRAIL_OUTPUT_VIEW_OUTLINE_H
#define CONTRAIL_OUTPUT_VIEW_OUTLINE_H

#include "output/view/view.h"

/* These add cautions to an array that has been opened. A count of 0 needs none. */
void outline_add_count(struct text_buffer *json, uint64_t count, const char *noun,
                       const char *rest);
void outline_add_limits(struct text_buffer *json, uint64_t gap_count, uint64_t lost_events,
                        const char *filter);

/* Adds the members "messages", "failures" and "hashes". The hashes may be NULL. */
void outline_add_notes(struct messages *messages, const GPtrArray *hashes,
                       struct text_buffer *json);

#endif
