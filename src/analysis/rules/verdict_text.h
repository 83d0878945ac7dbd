/* A verdict in words: for a terminal, as JSON and as JUnit XML. */
#ifndef CONTRAIL_ANALYSIS_RULES_VERDICT_TEXT_H
#define CONTRAIL_ANALYSIS_RULES_VERDICT_TEXT_H

#include "analysis/rules/verdict.h"

/* As JSON has them. */
extern const char *const outcome_keys[OUTCOME_COUNT];

/* Adds a sentence, and for a violation the lines that explain it. Names are not yet escaped. */
void describe_finding(GPtrArray *lines, const struct verdict *verdict, const struct ruling *ruling,
                      const struct finding *finding);

/* New lines, at least one. For a rule that passed, only the row that came nearest to failing. */
GPtrArray *describe_ruling(const struct verdict *verdict, const struct ruling *ruling);

void verdict_write_text(const struct verdict *verdict, struct output *output);
void verdict_write_json(const struct verdict *verdict, struct output *output);

#define JUNIT_BEGINNING                                                                            \
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"contrail\">\n"

/* A test case for each rule. Whatever did not pass is a failure or an error, never a skip. */
void verdict_write_junit(const struct verdict *verdict, struct output *output);

/* What text and JUnit need of a verdict, be it on one run or on many. */
struct verdict_summary {
    const struct rules *rules;
    const char *span;       /* What was judged. */
    const unsigned *counts; /* Of rules, by their outcome. */
    /* Adds at least one new line about the rule with this index. */
    enum outcome (*describe)(const void *context, unsigned index, GPtrArray *lines);
    const void *context;
};

void summary_write_text(const struct verdict_summary *summary, struct output *output);
void summary_write_junit(const struct verdict_summary *summary, struct output *output);

#endif
