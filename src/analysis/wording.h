/* Figures and their causes in words. All results are new strings, with names not yet escaped. */
#ifndef CONTRAIL_ANALYSIS_WORDING_H
#define CONTRAIL_ANALYSIS_WORDING_H

#include "analysis/figures.h"

/* With three significant digits, or with all. NO_VALUE gives "-". */
char *describe_value(int64_t value, enum unit unit);
char *describe_exactly(int64_t value, enum unit unit);

/* In seconds, as --begin takes them. */
char *describe_time(const struct figures *figures, unsigned recording, int64_t time_ns);

/* Its name, or else its id. */
char *describe_row(const struct row *row);
char *describe_wait(const char *reason, const struct object *object);

/* Adds a line for each of the larger causes. */
void describe_causes(GPtrArray *lines, const struct figures *figures,
                     const struct instance *instance);

#endif
