/* The figures as JSON. docs/timing.md lists the keys. */
#ifndef CONTRAIL_ANALYSIS_FIGURES_JSON_H
#define CONTRAIL_ANALYSIS_FIGURES_JSON_H

#include "analysis/figures.h"
#include "analysis/output.h"

/* One object, with a line for each row. */
void figures_write_json(const struct figures *figures, struct output *output);

/* The same, but the rows of threads past that many are marked as brief, and lack their causes. */
void figures_write_brief_json(const struct figures *figures, unsigned explained_threads,
                              struct output *output);

/* Adds one row in full to an array that has been opened. */
void figures_add_json_row(const struct figures *figures, const struct row *row,
                          struct text_buffer *json);

#endif
