/* Reads settled tables: each figure as it was observed, with the bounds of the truth. */
#ifndef CONTRAIL_ANALYSIS_TABLES_ESTIMATES_H
#define CONTRAIL_ANALYSIS_TABLES_ESTIMATES_H

#include "analysis/tables/figures.h"

/* The one place that asks what the gaps leave of a figure. */
struct estimate row_estimate(const struct row *row, const struct column *column,
                             enum statistic statistic);

/* The same for a row that may lie wholly in the gaps. Its range is empty if none can. */
struct estimate table_estimate_unseen_row(const struct table *table, const char *pattern,
                                          const struct column *column, enum statistic statistic);

static inline bool estimate_is_empty(const struct estimate *estimate)
{
    return estimate->low > estimate->high;
}

static inline struct estimate estimate_negate(struct estimate held)
{
    return (struct estimate){held.value == NO_VALUE ? NO_VALUE : -held.value,
                             -MAX(held.high, -UNBOUNDED), -MAX(held.low, -UNBOUNDED), held.cause,
                             held.is_unfinished};
}

/* Whether it is what was observed, but for a percentile's error. */
bool estimate_is_exact(const struct estimate *estimate, enum statistic statistic);

/* NULL unless some instance was seen, whole or not. */
const struct distribution *row_distribution(const struct row *row, const struct column *column);

/* The instance that explains the column's worst case, or NULL. */
const struct instance *row_worst_instance(const struct row *row, const struct column *column);

/* What the trace lacks for the column and how to get it, or NULL. The row may be NULL. */
const char *column_why_unknown(const struct figures *figures, const struct column *column,
                               const struct row *row);

/*
 * The gaps of these aspects in the row's boots, and those that bear its name. Without a row, those
 * of all boots. Sets `*span`, unless that is NULL, to the one that has the first.
 */
struct gap_summary row_gaps(const struct figures *figures, const struct row *row, unsigned aspects,
                            const struct recording_span **span);

#endif
