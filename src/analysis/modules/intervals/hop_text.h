/* A chain's worst item, hop by hop, for text, JSON and the page. */
#ifndef CONTRAIL_ANALYSIS_MODULES_INTERVALS_HOP_TEXT_H
#define CONTRAIL_ANALYSIS_MODULES_INTERVALS_HOP_TEXT_H

#include "analysis/tables/table.h"

/* As struct module's functions. */
void hops_settle(struct analysis *analysis, struct row *row);
void hops_add_json(const struct analysis *analysis, const struct row *row,
                   struct text_buffer *json);
void hops_list_portions(const struct analysis *analysis, const struct row *row,
                        const struct column *column, GArray *portions);

#endif
