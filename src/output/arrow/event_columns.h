/* The columns of one class of event, and how its values get into them. */
#ifndef CONTRAIL_OUTPUT_ARROW_EVENT_COLUMNS_H
#define CONTRAIL_OUTPUT_ARROW_EVENT_COLUMNS_H

#include "output/arrow/table.h"
#include "read/time_base.h"
#include "symbols/load_map.h"

#define EVENT_COLUMNS_MAX_ROWS 128 /* In one call, so that they stay in the cache. */

struct event_column_options {
    struct load_map *load_map; /* Or NULL. */
    bool has_labels;
    enum time_base time_base;
    int64_t start_ns; /* Of the recording in hand. */
};

/* The options are borrowed. Sets `*all` to a new struct of the columns. */
struct event_columns *event_columns_create(const struct event_plan *plan,
                                           const struct event_column_options *options,
                                           struct arrow_column **all);
void event_columns_destroy(struct event_columns *columns);

/* The table's columns must match those of the class. */
void event_columns_fill(const struct event_columns *columns, struct arrow_table *table,
                        const struct event *const *events, size_t count);

#endif
