/* A table for each kind of event. */
#ifndef CONTRAIL_OUTPUT_ARROW_EVENT_TABLES_H
#define CONTRAIL_OUTPUT_ARROW_EVENT_TABLES_H

#include "output/arrow/table.h"
#include "read/chosen_events.h"

/* For the reader's options, with the request as the context. */
bool event_tables_need_values(void *request, const struct event_plan *plan);

/* Reads the whole input. The report hears how much was lost. */
bool event_tables_read(const struct arrow_request *request, struct chosen_events *chosen,
                       enum time_base time_base, struct report *report, GError **error);

#endif
