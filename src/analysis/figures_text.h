/* The figures as tables for a terminal. */
#ifndef CONTRAIL_ANALYSIS_FIGURES_TEXT_H
#define CONTRAIL_ANALYSIS_FIGURES_TEXT_H

#include "analysis/figures.h"
#include "analysis/output.h"

/* Shows the first `top` rows of each subject, and every thread that missed a deadline. */
void figures_write_text(const struct figures *figures, unsigned top, struct output *output);

#endif
