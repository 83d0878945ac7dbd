/*
 * The fields of events as data. A report has no server to try a condition, so it holds these for
 * web/page/condition.js.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_FIELD_VALUES_H
#define CONTRAIL_OUTPUT_VIEW_FIELD_VALUES_H

#include "output/view/event_log.h"

/* The log is borrowed, and must be complete. */
struct field_values *field_values_create(struct event_log *log);
void field_values_destroy(struct field_values *fields);
DEFINE_AUTO(field_values)

/* Each of these adds one value to an array that has been opened. */
void field_values_add_classes(const struct field_values *fields, struct text_buffer *json);
void field_values_add_page(const struct field_values *fields, uint64_t page_number,
                           struct text_buffer *json);

#endif
