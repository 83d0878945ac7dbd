/*
 * Rules held against figures. A rule passes only if the whole range of its figure is within the
 * limit, and is violated only if none of it is.
 */
#ifndef CONTRAIL_ANALYSIS_RULES_VERDICT_H
#define CONTRAIL_ANALYSIS_RULES_VERDICT_H

#include "analysis/rules/rules.h"

#define FINDINGS_PER_RULE 20

/* The gravest comes last. */
enum outcome {
    OUTCOME_PASSED,
    OUTCOME_INCONCLUSIVE,
    OUTCOME_VIOLATED,
    OUTCOME_UNMATCHED,
    OUTCOME_COUNT,
};

/* One rule on one row. */
struct finding {
    enum outcome outcome;
    const struct row *row; /* NULL if it is about the rule as a whole, or a row that went unseen. */
    struct gauge gauge;    /* Not the rule's own, if that is judged as another. */
    struct estimate estimate;
    const char *lack; /* Why there is no figure, or NULL. */

    /* Of a violation. */
    int64_t time_ns; /* NO_VALUE for a sum or a count. */
    const struct recording_span *span;
    const struct instance *instance; /* The worst, or NULL. */
};

struct ruling {
    const struct rule *rule;
    /* At least one, and at most FINDINGS_PER_RULE. The gravest first, then the worst value. */
    GArray *findings;
    unsigned unpassed_count; /* Of all its rows. */
};

struct verdict {
    const struct rules *rules;
    const struct figures *figures;
    enum outcome outcome;
    unsigned counts[OUTCOME_COUNT]; /* Of rules. */
    GArray *rulings;
};

/* The figures must be settled. */
struct verdict *verdict_create(const struct rules *rules, const struct figures *figures);
void verdict_destroy(struct verdict *verdict);
DEFINE_AUTO(verdict)

static inline const struct finding *ruling_finding(const struct ruling *ruling, unsigned index)
{
    return &g_array_index(ruling->findings, struct finding, index);
}

#endif
