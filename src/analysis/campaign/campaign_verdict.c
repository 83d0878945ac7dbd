#include "analysis/campaign/campaign_verdict.h"

#include "analysis/rules/verdict_text.h"
#include "analysis/tables/wording.h"
#include "base/json_writer.h"

#define RUNS_SHOWN 10

/* The run that came off worst among those with one outcome. */
struct example {
    unsigned count;
    unsigned run; /* Its index. */
    int64_t gravity;
    GPtrArray *lines;
};

struct rule_record {
    struct example examples[OUTCOME_COUNT];
    GByteArray *outcomes; /* By the run's index. */
};

struct campaign_verdict {
    const struct rules *rules;
    GPtrArray *inputs;
    struct rule_record *records;
    unsigned judged_count;
    int64_t duration_ns;
    char *filter;
};

struct campaign_verdict *campaign_verdict_create(const struct rules *rules)
{
    struct campaign_verdict *campaign = g_new(struct campaign_verdict, 1);
    *campaign = (struct campaign_verdict){rules, g_ptr_array_new_with_free_func(g_free),
                                          .records = g_new0(struct rule_record, rules->list->len)};
    for (unsigned i = 0; i < rules->list->len; i++)
        campaign->records[i].outcomes = g_byte_array_new();
    return campaign;
}

void campaign_verdict_destroy(struct campaign_verdict *campaign)
{
    for (unsigned i = 0; i < campaign->rules->list->len; i++) {
        for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            g_clear_pointer(&campaign->records[i].examples[outcome].lines, g_ptr_array_unref);
        g_byte_array_unref(campaign->records[i].outcomes);
    }
    g_ptr_array_unref(campaign->inputs);
    g_free(campaign->records);
    g_free(campaign->filter);
    g_free(campaign);
}

/* Returns the example if this run is to be it, for the caller to give it lines. */
static struct example *record_outcome(struct rule_record *record, enum outcome outcome,
                                      int64_t gravity)
{
    struct example *example = &record->examples[outcome];
    g_byte_array_append(record->outcomes, &(uint8_t){(uint8_t)outcome}, 1);
    if (example->count++ > 0 && gravity <= example->gravity)
        return NULL;
    g_clear_pointer(&example->lines, g_ptr_array_unref);
    example->run = record->outcomes->len - 1;
    example->gravity = gravity;
    return example;
}

void campaign_verdict_add(struct campaign_verdict *campaign, const char *input,
                          const struct verdict *verdict)
{
    g_ptr_array_add(campaign->inputs, g_strdup(input));
    campaign->judged_count++;
    campaign->duration_ns = add_or_unbounded(campaign->duration_ns, verdict->figures->duration_ns);
    if (!campaign->filter)
        campaign->filter = g_strdup(verdict->figures->options.filter);
    for (unsigned i = 0; i < verdict->rulings->len; i++) {
        const struct ruling *ruling = &g_array_index(verdict->rulings, struct ruling, i);
        const struct finding *finding = ruling_finding(ruling, 0);
        int64_t gravity =
            ruling->rule->high == INT64_MAX ? ~finding->estimate.high : finding->estimate.low;
        struct example *example = record_outcome(&campaign->records[i], finding->outcome, gravity);
        if (example)
            example->lines = describe_ruling(verdict, ruling);
    }
}

void campaign_verdict_add_unjudged(struct campaign_verdict *campaign, const char *input,
                                   const char *reason)
{
    g_ptr_array_add(campaign->inputs, g_strdup(input));
    for (unsigned i = 0; i < campaign->rules->list->len; i++) {
        struct example *example =
            record_outcome(&campaign->records[i], OUTCOME_INCONCLUSIVE, INT64_MAX);
        if (!example)
            continue;
        example->lines = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(example->lines, g_strdup(reason));
    }
}

/* The outcome whose example stands for the rule. */
static enum outcome find_gravest(const struct campaign_verdict *campaign, unsigned index)
{
    static const enum outcome order[] = {OUTCOME_VIOLATED, OUTCOME_UNMATCHED, OUTCOME_INCONCLUSIVE};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        if (campaign->records[index].examples[order[i]].count > 0)
            return order[i];
    }
    return OUTCOME_PASSED;
}

static enum outcome find_outcome(const struct campaign_verdict *campaign, unsigned index)
{
    enum outcome outcome = find_gravest(campaign, index);
    bool has_matched = campaign->records[index].examples[outcome].count < campaign->judged_count;
    return outcome == OUTCOME_UNMATCHED && has_matched ? OUTCOME_INCONCLUSIVE : outcome;
}

enum outcome campaign_verdict_outcome(const struct campaign_verdict *campaign)
{
    enum outcome outcome = OUTCOME_PASSED;
    for (unsigned i = 0; i < campaign->rules->list->len; i++)
        outcome = MAX(outcome, find_outcome(campaign, i));
    return outcome;
}

static char *list_runs(const struct campaign_verdict *campaign, const struct rule_record *record,
                       enum outcome outcome)
{
    unsigned count = record->examples[outcome].count;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s in %u of %u runs", outcome_keys[outcome], count,
                    campaign->inputs->len);
    unsigned shown = 0;
    for (unsigned run = 0; outcome != OUTCOME_PASSED && shown < MIN(count, RUNS_SHOWN); run++) {
        if (record->outcomes->data[run] == outcome)
            g_string_append_printf(text, "%s %s", shown++ ? "," : ":",
                                   (const char *)campaign->inputs->pdata[run]);
    }
    if (shown > 0 && shown < count)
        g_string_append_printf(text, " and %u more", count - shown);
    return g_string_free(text, false);
}

static void describe_outcome(const struct campaign_verdict *campaign,
                             const struct rule_record *record, enum outcome outcome,
                             GPtrArray *lines)
{
    const struct example *example = &record->examples[outcome];
    g_ptr_array_add(lines, list_runs(campaign, record, outcome));
    g_ptr_array_add(lines,
                    g_strdup_printf("%s %s:", outcome == OUTCOME_PASSED ? "closest in" : "in",
                                    (const char *)campaign->inputs->pdata[example->run]));
    for (unsigned i = 0; i < example->lines->len; i++)
        g_ptr_array_add(lines, g_strconcat("  ", example->lines->pdata[i], NULL));
}

static enum outcome describe_rule(const void *context, unsigned index, GPtrArray *lines)
{
    const struct campaign_verdict *campaign = context;
    const struct rule_record *record = &campaign->records[index];
    enum outcome gravest = find_gravest(campaign, index);
    describe_outcome(campaign, record, gravest, lines);
    for (enum outcome outcome = OUTCOME_COUNT - 1; outcome > OUTCOME_PASSED; outcome--) {
        if (outcome != gravest && record->examples[outcome].count > 0)
            describe_outcome(campaign, record, outcome, lines);
    }
    return find_outcome(campaign, index);
}

enum outcome campaign_verdict_describe(const struct campaign_verdict *campaign, unsigned rule_index,
                                       GPtrArray *lines, unsigned *run)
{
    *run = campaign->records[rule_index].examples[find_gravest(campaign, rule_index)].run;
    return describe_rule(campaign, rule_index, lines);
}

static void write_summary(const struct campaign_verdict *campaign,
                          void (*write)(const struct verdict_summary *, struct output *),
                          struct output *output)
{
    unsigned counts[OUTCOME_COUNT] = {0};
    for (unsigned i = 0; i < campaign->rules->list->len; i++)
        counts[find_outcome(campaign, i)]++;
    g_autofree char *duration = describe_value(campaign->duration_ns, UNIT_NS);
    g_autofree char *span = g_strdup_printf(
        "%s in %u of %u runs, %s%s", duration, campaign->judged_count, campaign->inputs->len,
        campaign->filter ? "with " : "each from its start to its end", campaign->filter ?: "");
    write(&(struct verdict_summary){campaign->rules, span, counts, describe_rule, campaign},
          output);
}

void campaign_verdict_write_text(const struct campaign_verdict *campaign, struct output *output)
{
    write_summary(campaign, summary_write_text, output);
}

void campaign_verdict_write_junit(const struct campaign_verdict *campaign, struct output *output)
{
    write_summary(campaign, summary_write_junit, output);
}

static void add_run_name(const struct campaign_verdict *campaign, unsigned run,
                         struct text_buffer *json)
{
    json_add_unsigned(json, "run", run + 1);
    json_add_string(json, "input", campaign->inputs->pdata[run]);
}

static void add_unpassed(const struct campaign_verdict *campaign, const GByteArray *outcomes,
                         struct text_buffer *json)
{
    json_begin_array(json, "unpassed");
    for (unsigned run = 0; run < outcomes->len; run++) {
        if (outcomes->data[run] == OUTCOME_PASSED)
            continue;
        json_begin_object(json, NULL);
        add_run_name(campaign, run, json);
        json_add_text(json, "verdict", outcome_keys[outcomes->data[run]]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_rule(const struct campaign_verdict *campaign, unsigned index,
                     struct text_buffer *json)
{
    const struct rule *rule = &g_array_index(campaign->rules->list, struct rule, index);
    const struct rule_record *record = &campaign->records[index];
    const struct example *example = &record->examples[find_gravest(campaign, index)];
    json_add_word(json, NULL, "\n{");
    json_add_unsigned(json, "line", rule->line);
    json_add_text(json, "rule", rule->text);
    json_add_text(json, "verdict", outcome_keys[find_outcome(campaign, index)]);
    json_add_text(json, "reason", example->lines->pdata[0]);
    json_begin_array(json, "lines");
    for (unsigned i = 0; i < example->lines->len; i++)
        json_add_string(json, NULL, example->lines->pdata[i]);
    json_end_array(json);
    add_run_name(campaign, example->run, json);
    json_add_unsigned(json, "passed_runs", record->examples[OUTCOME_PASSED].count);
    add_unpassed(campaign, record->outcomes, json);
    json_end_object(json);
}

void campaign_verdict_add_json(const struct campaign_verdict *campaign, struct text_buffer *json)
{
    json_begin_array(json, "rules");
    for (unsigned i = 0; i < campaign->rules->list->len; i++)
        add_rule(campaign, i, json);
    json_end_array(json);
}

void campaign_verdict_write_json(const struct campaign_verdict *campaign, struct output *output)
{
    struct text_buffer *json = &output->text;
    json_begin_object(json, NULL);
    json_add_unsigned(json, "run_count", campaign->inputs->len);
    json_add_signed(json, "duration_ns", campaign->duration_ns);
    json_add_text(json, "filter", campaign->filter);
    campaign_verdict_add_json(campaign, json);
    text_buffer_add(json, "}\n");
}
