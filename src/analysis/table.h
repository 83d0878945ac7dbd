/* Text in aligned columns. */
#ifndef CONTRAIL_ANALYSIS_TABLE_H
#define CONTRAIL_ANALYSIS_TABLE_H

#include "analysis/output.h"
#include "base/auto.h"

struct table *table_create(void);
void table_destroy(struct table *table);
DEFINE_AUTO(table)

/* Columns come first. A heading that begins with '<' aligns its column to the left. */
void table_add_column(struct table *table, const char *heading);

/* These take over the text. Cells fill one row after another; a note is a line between rows. */
void table_add(struct table *table, char *text);
void table_add_note(struct table *table, char *text);

/* Writes nothing if there is no row. */
void table_write(const struct table *table, const char *title, struct output *output);

#endif
