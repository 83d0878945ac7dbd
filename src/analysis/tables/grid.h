/* Text in aligned columns. */
#ifndef CONTRAIL_ANALYSIS_TABLES_GRID_H
#define CONTRAIL_ANALYSIS_TABLES_GRID_H

#include "analysis/tables/output.h"
#include "base/auto.h"

struct grid *grid_create(void);
void grid_destroy(struct grid *grid);
DEFINE_AUTO(grid)

/* Columns come first. A heading that begins with '<' aligns its column to the left. */
void grid_add_column(struct grid *grid, const char *heading);

/* These take over the text. Cells fill one row after another; a note is a line between rows. */
void grid_add(struct grid *grid, char *text);
void grid_add_note(struct grid *grid, char *text);

/* Writes nothing if there is no row. */
void grid_write(const struct grid *grid, const char *title, struct output *output);

#endif
