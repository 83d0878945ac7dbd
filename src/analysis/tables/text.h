#ifndef CONTRAIL_ANALYSIS_TABLES_TEXT_H
#define CONTRAIL_ANALYSIS_TABLES_TEXT_H

#include "analysis/tables/figures.h"
#include "analysis/tables/grid.h"

/* Shows the `top` rows of each table, and those that must be seen. */
void figures_write_text(const struct figures *figures, unsigned top, struct output *output);

/* For a module's own section. The grid has the columns that name a row, for grid_add_row_name(). */
struct grid *grid_create_for(const struct table *table);

/* Leaves them blank for a row's further lines. */
void grid_add_row_name(struct grid *grid, const struct row *row, bool is_first_line);

#endif
