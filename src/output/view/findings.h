/* What the page lists first: crashes, verdicts, what is wrong in any system, and the worst cases.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_FINDINGS_H
#define CONTRAIL_OUTPUT_VIEW_FINDINGS_H

#include "analysis/rules/rules.h"
#include "output/view/crashes.h"

/* Any pointer but `kind` may be NULL. */
struct listed_finding {
    char *kind;
    char *whose;
    char *value;
    char *remark;
    bool is_bad;
    unsigned line; /* Of its rule, or 0. */
    unsigned rank; /* Among those of its kind or its rule. */

    const struct row *row;
    const struct column *column;
    const struct instance *instance;
    const struct recording_span *span; /* With the next, a moment that it leads to. */
    int64_t time_ns;                   /* Or NO_VALUE. */
    const struct crash *crash;
};

/* The figures must be settled, and the rules may be NULL. It lasts until the trace goes on. */
GArray *findings_list(const struct figures *figures, const struct rules *rules,
                      const GArray *crashes);

#endif
