/* What the page lists first: crashes, verdicts, what is wrong in any system, and the worst cases.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_FINDINGS_H
#define CONTRAIL_OUTPUT_VIEW_FINDINGS_H

#include "analysis/rules/verdict.h"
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

extern const char *const outcome_titles[OUTCOME_COUNT];

/* Whether any of it is wrong in any system, as a missed deadline is. */
static inline bool column_tells_of_faults(const struct column *column)
{
    return column->flags & (IS_FAULT_COUNT | IS_ALWAYS_EXPLAINED);
}

/* How many of the column's worst rows are findings, and of what kind. */
unsigned column_finding_limit(const struct column *column);
char *column_name_finding(const struct column *column);

/* The figures must be settled, and the rules may be NULL. It lasts until the trace goes on. */
GArray *findings_list(const struct figures *figures, const struct rules *rules,
                      const GArray *crashes);

#endif
