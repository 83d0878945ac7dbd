/* The strings and pointed-to data that the user has asked to have recorded. */
#ifndef CONTRAIL_LINK_PLAN_READINGS_H
#define CONTRAIL_LINK_PLAN_READINGS_H

#include "link/plan/tracing.h"

#define DEFAULT_READ_LIMIT 64
#define MAX_READ_LIMIT 4096

struct reading_options {
    char **at_entry; /* FUNCTION:POINTER, or FUNCTION:POINTER[COUNT] */
    char **at_exit;
    gboolean reads_all_strings;
    int limit; /* Bytes, for each. */
};

bool readings_apply(const struct tracing *tracing, const struct reading_options *options,
                    GError **error);

/* NULL if there is none. */
const struct reading_request *readings_find(const struct traced *traced,
                                            const struct call_value *pointer, bool is_at_exit);

#endif
