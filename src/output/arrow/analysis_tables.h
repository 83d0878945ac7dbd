/* What the analysis finds, as tables: its instances, its gaps, its figures and its verdicts. */
#ifndef CONTRAIL_OUTPUT_ARROW_ANALYSIS_TABLES_H
#define CONTRAIL_OUTPUT_ARROW_ANALYSIS_TABLES_H

#include "analysis/rules/rules.h"
#include "output/arrow/table.h"

bool analysis_has_table(const char *name);
char *analysis_list_tables(void);

/* Observes the figures' tracker. With no rules there is no table of verdicts. */
struct analysis_tables *analysis_tables_create(const struct arrow_request *request,
                                               const struct figures *figures,
                                               const struct rules *rules, GError **error);
void analysis_tables_destroy(struct analysis_tables *self);
DEFINE_AUTO(analysis_tables)

/* Once the figures are settled. */
void analysis_tables_finish(struct analysis_tables *self);

#endif
