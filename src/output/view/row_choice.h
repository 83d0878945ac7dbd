/* Which rows of a long table the page gets. */
#ifndef CONTRAIL_OUTPUT_VIEW_ROW_CHOICE_H
#define CONTRAIL_OUTPUT_VIEW_ROW_CHOICE_H

#include "analysis/tables/table.h"

/* The statistic that stands for the whole cell. */
static inline enum statistic column_headline(const struct column *column)
{
    return column->flags & IS_DISTRIBUTION ? column_worst_statistic(column) : STATISTIC_NONE;
}

static inline bool column_is_worst_when_low(const struct column *column)
{
    return column->flags & IS_NEGATED ||
           (!(column->flags & IS_DISTRIBUTION) && column->drift == MAY_SHRINK);
}

/* The number that stands for the estimate of that. An unfinished instance counts as far as it got.
 */
int64_t column_value(const struct column *column, const struct estimate *estimate);

/* The worse, the higher. NO_VALUE if there is nothing to speak of. */
int64_t column_severity(const struct column *column, const struct estimate *estimate);

/* Those with a severity, the worst first. */
GPtrArray *rank_rows(const GPtrArray *rows, const struct column *column);

/* All of the set `wanted`, then the worst in each figure, then the first, in the table's order.
 */
GPtrArray *choose_rows(const struct table *table, GHashTable *wanted, unsigned limit);

#endif
