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

static inline const char *heading_of(const struct column *column)
{
    return column->heading ? column->heading : column->name;
}

/* As describe_estimate(), but it leaves an unfinished instance for a note to tell of. */
char *describe_in_table(const struct column *column, enum statistic statistic,
                        struct estimate estimate);

/* The figures that cannot be shown, by their reason. Starts zeroed. */
struct unknowns {
    GPtrArray *reasons;
    GPtrArray *lists;
};

/* The reason is borrowed. NULL adds nothing. */
void unknowns_add(struct unknowns *unknowns, const struct subject *subject, bool has_rows,
                  const struct column *column, const char *reason);
void unknowns_write(const struct unknowns *unknowns, const char *title, struct output *output);
void unknowns_deinit(struct unknowns *unknowns);

#define AUTO_UNKNOWNS __attribute__((cleanup(unknowns_deinit))) struct unknowns

/* A character for each bin. */
char *draw_histogram(const struct column *column, const struct samples *samples);

#endif
