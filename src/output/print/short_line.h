/* An event in one narrow line: its CPU, its name and its own fields, with no contexts. */
#ifndef CONTRAIL_OUTPUT_PRINT_SHORT_LINE_H
#define CONTRAIL_OUTPUT_PRINT_SHORT_LINE_H

#include "output/print/print_plan.h"

void short_line_plan(struct print_plan *plan, const struct print_style *style,
                     const struct event_plan *event);

/* Spells the line feeds within the line that the buffer has from `start` on as \n. */
void short_line_join(struct text_buffer *buffer, size_t start);

#endif
