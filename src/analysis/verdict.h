/* Rules held against figures. */
#ifndef CONTRAIL_ANALYSIS_VERDICT_H
#define CONTRAIL_ANALYSIS_VERDICT_H

#include "analysis/output.h"
#include "analysis/rules.h"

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
    const struct row *row; /* NULL if it is about the rule as a whole. */
    struct gauge gauge;    /* A deadline is judged by the response time. */
    int64_t value;         /* Or NO_VALUE. */
    const char *doubt;     /* Why it is inconclusive. */

    /* Of a violation. */
    int64_t time_ns; /* NO_VALUE for a sum or a count. */
    unsigned recording;
    const struct instance *instance; /* The worst, or NULL. */
    bool is_unfinished;
};

struct ruling {
    const struct rule *rule;
    GArray *findings; /* At least one. The gravest first, then the one nearest to its limit. */
};

struct verdict {
    const struct rules *rules;
    const struct figures *figures;
    enum outcome outcome;
    unsigned counts[OUTCOME_COUNT]; /* Of rules. */
    GArray *rulings;
};

/* Explaining is dear with many threads, so this asks only for what the rules may need. */
void verdict_request_explanations(const struct rules *rules, struct figures_options *options);

/* The figures must be settled. `is_damaged` says that part of the input was unreadable. */
struct verdict *verdict_create(const struct rules *rules, const struct figures *figures,
                               bool is_damaged);
void verdict_destroy(struct verdict *verdict);
DEFINE_AUTO(verdict)

static inline const struct finding *ruling_finding(const struct ruling *ruling, unsigned index)
{
    return &g_array_index(ruling->findings, struct finding, index);
}

/* Adds a sentence, and for a violation the lines that explain it. Names are not yet escaped. */
void describe_finding(GPtrArray *lines, const struct verdict *verdict, const struct ruling *ruling,
                      const struct finding *finding);

void verdict_write_text(const struct verdict *verdict, struct output *output);

#define JUNIT_BEGINNING                                                                            \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"contrail\">\n"

/* A test case for each rule. Whatever did not pass is a failure or an error, never a skip. */
void verdict_write_junit(const struct verdict *verdict, struct output *output);

#endif
