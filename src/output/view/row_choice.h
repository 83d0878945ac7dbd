/* Which rows of a table the page gets, when there are too many. */
#ifndef CONTRAIL_OUTPUT_VIEW_ROW_CHOICE_H
#define CONTRAIL_OUTPUT_VIEW_ROW_CHOICE_H

#include "analysis/rules/verdict.h"

/*
 * The rows that the verdict's findings name, those that lead in any figure, and then the first of
 * the rest, up to the limit and in their order. The verdict may be NULL.
 */
GPtrArray *choose_rows(const struct table *table, const struct verdict *verdict, unsigned limit);

#endif
