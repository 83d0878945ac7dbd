/* Rules held against each of many runs. A rule passes only if it passes in every one. */
#ifndef CONTRAIL_ANALYSIS_CAMPAIGN_CAMPAIGN_VERDICT_H
#define CONTRAIL_ANALYSIS_CAMPAIGN_CAMPAIGN_VERDICT_H

#include "analysis/rules/verdict.h"

/* The rules must outlive it. */
struct campaign_verdict *campaign_verdict_create(const struct rules *rules);
void campaign_verdict_destroy(struct campaign_verdict *campaign);

/* Runs are added in their order. Nothing of the verdict is kept but text. */
void campaign_verdict_add(struct campaign_verdict *campaign, const char *input,
                          const struct verdict *verdict);
void campaign_verdict_add_unjudged(struct campaign_verdict *campaign, const char *input,
                                   const char *reason);

/* The gravest of any rule. A rule that matches in some runs is inconclusive in the others. */
enum outcome campaign_verdict_outcome(const struct campaign_verdict *campaign);

/* Adds the lines that tell how one rule fared, and gives the index of the run that stands for it.
 */
enum outcome campaign_verdict_describe(const struct campaign_verdict *campaign, unsigned rule_index,
                                       GPtrArray *lines, unsigned *run);

void campaign_verdict_write_text(const struct campaign_verdict *campaign, struct output *output);
void campaign_verdict_write_junit(const struct campaign_verdict *campaign, struct output *output);
void campaign_verdict_write_json(const struct campaign_verdict *campaign, struct output *output);

/* Adds "rules" to an object that has been opened. */
void campaign_verdict_add_json(const struct campaign_verdict *campaign, struct text_buffer *json);

#endif
