/* Which rows of a long table the page gets. */
#ifndef CONTRAIL_OUTPUT_VIEW_ROW_CHOICE_H
#define CONTRAIL_OUTPUT_VIEW_ROW_CHOICE_H

#include "analysis/tables/table.h"

/* The statistic that stands for the whole cell. */
static inline enum statistic column_headline(const struct column *column)
{
    return column->flags & IS_DISTRIBUTION ? STATISTIC_MAX : STATISTIC_NONE;
}

/* What the cell is sorted by, or NO_VALUE. */
int64_t cell_size(const struct row *row, const struct column *column);

/* Those with a size above 0, the largest first. */
GPtrArray *rank_rows(const GPtrArray *rows, const struct column *column);

/* All of the set `wanted`, then the largest in each figure, then the first, in the table's order.
 */
GPtrArray *choose_rows(const struct table *table, GHashTable *wanted, unsigned limit);

#endif
