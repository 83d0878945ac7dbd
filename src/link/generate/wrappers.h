/* The files that are compiled for a link: a few instructions and some tables for each function. */
#ifndef CONTRAIL_LINK_GENERATE_WRAPPERS_H
#define CONTRAIL_LINK_GENERATE_WRAPPERS_H

#include "link/plan/tracing.h"

/* C. It fails if there are more events than the recorder has ids. */
GString *wrappers_write_tables(const struct tracing *tracing, GError **error);

/* NULL if no function has a wrapper. */
GString *wrappers_write_assembly(const struct tracing *tracing);

/* Whether the program has unwinding tables, which would only take room in one that has none. */
bool wrappers_unwind(const struct linked *linked);

#endif
