/* The figures as JSON. docs/timing.md lists the keys. */
#ifndef CONTRAIL_ANALYSIS_FIGURES_JSON_H
#define CONTRAIL_ANALYSIS_FIGURES_JSON_H

#include "analysis/figures.h"
#include "analysis/output.h"

/* One object, with a line for each row. */
void figures_write_json(const struct figures *figures, struct output *output);

#endif
