#include "analysis/rules/verdict.h"

#include "analysis/tables/estimates.h"
#include "analysis/tables/patterns.h"

/* The rows that one pattern of one subject matches. Many rules may share it. */
struct match {
    const struct subject *subject;
    const char *pattern;
    GPtrArray *rows;
    GHashTable *readings; /* Arrays of struct finding, by their gauge's name. */
};

struct judge {
    const struct figures *figures;
    GHashTable *matches;
    GHashTable *tolerated; /* The cells of which a rule allows some. */
};

static void match_destroy(struct match *match)
{
    g_ptr_array_unref(match->rows);
    g_hash_table_unref(match->readings);
    g_free(match);
}

static struct match *find_match(struct judge *judge, const struct rule *rule)
{
    g_autofree char *key = g_strconcat(rule->gauge.subject->name, " ", rule->pattern, NULL);
    struct match *match = g_hash_table_lookup(judge->matches, key);
    if (match)
        return match;
    match = g_new(struct match, 1);
    *match = (struct match){
        rule->gauge.subject, rule->pattern, g_ptr_array_new(),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref)};
    g_hash_table_insert(judge->matches, g_steal_pointer(&key), match);
    return match;
}

static void match_row(const struct patterns *patterns, struct row *row, GPtrArray *found)
{
    g_ptr_array_set_size(found, 0);
    patterns_find_name(patterns, row->name, found);
    for (const GSList *former = row->former_names; former; former = former->next)
        patterns_find_name(patterns, former->data, found);
    if (row->has_id && !row->hides_id) {
        patterns_find_id(patterns, row->id, found);
        patterns_find_id(patterns, row->id & ~row->id_mask, found);
    }
    for (unsigned i = 0; i < found->len && !row->is_absent; i++) {
        struct match *match = found->pdata[i];
        GPtrArray *rows = match->rows;
        if (match->subject == row->table->subject &&
            (rows->len == 0 || rows->pdata[rows->len - 1] != row) &&
            (!row->rule_prefix || g_str_has_prefix(match->pattern, row->rule_prefix)) &&
            (!row->needs_exact_name || g_str_equal(match->pattern, row->name)))
            g_ptr_array_add(rows, row);
    }
}

static void match_all(struct judge *judge, const struct rules *rules)
{
    AUTO(patterns) patterns = patterns_create();
    for (unsigned i = 0; i < rules->list->len; i++) {
        unsigned known = g_hash_table_size(judge->matches);
        struct match *match = find_match(judge, &g_array_index(rules->list, struct rule, i));
        if (g_hash_table_size(judge->matches) > known)
            patterns_add(patterns, match->pattern, match);
    }
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    FOR_EACH_TABLE (table, judge->figures) {
        for (unsigned i = 0; i < table->rows->len; i++)
            match_row(patterns, table->rows->pdata[i], found);
    }
}

static void find_tolerated(struct judge *judge, const struct rules *rules)
{
    for (unsigned i = 0; i < rules->list->len; i++) {
        const struct rule *rule = &g_array_index(rules->list, struct rule, i);
        const struct column *column = rule->gauge.column;
        if (!(column->flags & IS_FAULT_COUNT) || rule->high <= 0 || rule->high == INT64_MAX)
            continue;
        const GPtrArray *rows = find_match(judge, rule)->rows;
        for (unsigned j = 0; j < rows->len; j++) {
            if (row_estimate(rows->pdata[j], column, STATISTIC_NONE).value != NO_VALUE)
                g_hash_table_add(judge->tolerated, row_cell(rows->pdata[j], column));
        }
    }
}

/* Where a rule matches many, those that cannot have had the figure do not count, unless all are so.
 */
static void drop_inapplicable(GArray *readings)
{
    struct finding *all = (struct finding *)readings->data;
    unsigned kept = 0;
    bool has_any_seen = false;
    for (unsigned i = 0; i < readings->len; i++)
        has_any_seen |= all[i].estimate.value != NO_VALUE || all[i].estimate.is_unfinished;
    for (unsigned i = 0; i < readings->len; i++) {
        const struct column *column = all[i].gauge.column;
        bool is_needed = all[i].gauge.subject->needs_every_row || column->flags & IS_OF_EVERY_ROW;
        if (!all[i].lack && (!has_any_seen || (is_needed && estimate_is_empty(&all[i].estimate))))
            all[i].lack =
                column->absence ?: all[i].estimate.cause ?: "the trace has no whole instance of it";
        if (all[i].lack || !estimate_is_empty(&all[i].estimate))
            all[kept++] = all[i];
    }
    g_array_set_size(readings, kept);
}

/* A glob may also match a row that lies wholly in a gap. */
static void add_unseen_row(const struct judge *judge, const struct match *match, struct gauge gauge,
                           GArray *readings)
{
    struct finding finding = {.gauge = gauge, .time_ns = NO_VALUE};
    finding.estimate = table_estimate_unseen_row(figures_table(judge->figures, gauge.subject),
                                                 match->pattern, gauge.column, gauge.statistic);
    if (strpbrk(match->pattern, "*?") && !strpbrk(match->pattern, "=<>") &&
        !estimate_is_empty(&finding.estimate))
        g_array_append_val(readings, finding);
}

static const GArray *read_rows(const struct judge *judge, struct match *match, struct gauge gauge)
{
    g_autofree char *name = gauge_name(gauge);
    GArray *readings = g_hash_table_lookup(match->readings, name);
    if (readings)
        return readings;
    readings = g_array_new(false, false, sizeof(struct finding));
    g_hash_table_insert(match->readings, g_steal_pointer(&name), readings);
    const struct column *waiver = subject_find_column(gauge.subject, gauge.column->waived_by);
    if (gauge.column->judged_as)
        gauge_find(&gauge, gauge.subject, gauge.column->judged_as);
    for (unsigned i = 0; i < match->rows->len; i++) {
        const struct row *row = match->rows->pdata[i];
        if (waiver && g_hash_table_contains(judge->tolerated, row_cell(row, waiver)))
            continue;
        struct finding finding = {.row = row,
                                  .gauge = gauge,
                                  .estimate = row_estimate(row, gauge.column, gauge.statistic),
                                  .lack = column_why_unknown(judge->figures, gauge.column, row),
                                  .time_ns = NO_VALUE};
        g_array_append_val(readings, finding);
    }
    drop_inapplicable(readings);
    if (readings->len > 0)
        add_unseen_row(judge, match, gauge, readings);
    return readings;
}

/* The one place where a figure meets its limit. */
static inline enum outcome compare(const struct finding *finding, const struct rule *rule)
{
    const struct estimate *estimate = &finding->estimate;
    if (finding->lack)
        return OUTCOME_INCONCLUSIVE;
    if (estimate->low >= rule->low && estimate->high <= rule->high)
        return OUTCOME_PASSED;
    /* With no instance or no life seen, there may be none to break the rule. */
    const struct thread *thread = finding->row ? finding->row->thread : NULL;
    bool exists = (estimate->value != NO_VALUE || estimate->is_unfinished) &&
                  !(thread && thread->may_have_ended_early);
    return exists && (estimate->low > rule->high || estimate->high < rule->low)
               ? OUTCOME_VIOLATED
               : OUTCOME_INCONCLUSIVE;
}

static inline bool comes_before(const struct finding *left, const struct finding *right,
                                const struct rule *rule)
{
    if (left->outcome != right->outcome)
        return left->outcome > right->outcome;
    if (!left->row != !right->row)
        return left->row != NULL;
    return rule->high == INT64_MAX ? left->estimate.high < right->estimate.high
                                   : left->estimate.low > right->estimate.low;
}

static void keep_if_grave(struct ruling *ruling, const struct finding *finding)
{
    unsigned at = ruling->findings->len;
    while (at > 0 && comes_before(finding, ruling_finding(ruling, at - 1), ruling->rule))
        at--;
    if (at == FINDINGS_PER_RULE)
        return;
    g_array_insert_val(ruling->findings, at, *finding);
    g_array_set_size(ruling->findings, MIN(ruling->findings->len, FINDINGS_PER_RULE));
}

static void locate(struct finding *finding, bool is_too_low)
{
    const struct row *row = finding->row;
    const struct column *column = finding->gauge.column;
    const struct distribution *witness =
        row_distribution(row, figures_witness(finding->gauge.subject, column));
    const struct column *time = subject_find_column(finding->gauge.subject, column->time);
    const struct instance *instance = NULL;
    const struct estimate *estimate = &finding->estimate;
    bool is_seen =
        is_too_low ? estimate->value <= estimate->high : estimate->value >= estimate->low;
    if (!is_seen && !estimate->is_unfinished && !statistics[finding->gauge.statistic].per_mille)
        return; /* Only the target's own count shows it. */
    if (time && column->witness && row_estimate(row, time, STATISTIC_NONE).value == NO_VALUE)
        return; /* Nor does a job that was in time explain the misses that a gap hides. */
    if (is_too_low == !!(column->flags & IS_NEGATED))
        instance = finding->instance = row_worst_instance(row, column);
    else if (witness && witness->whole.count > 0)
        instance = &witness->least;
    finding->span = time || !instance ? row->span : instance->span;
    if (time)
        finding->time_ns = row_estimate(row, time, STATISTIC_NONE).value;
    else if (instance)
        finding->time_ns = instance->begin_ns;
}

static void add_whole(struct ruling *ruling, enum outcome outcome, const char *lack)
{
    struct finding finding = {outcome, NULL, ruling->rule->gauge, .lack = lack,
                              .time_ns = NO_VALUE};
    g_array_append_val(ruling->findings, finding);
}

static const char *why_trace_lacks(const struct figures *figures, const struct column *column)
{
    if (figures->spans->len == 0)
        return "no event has a time in the chosen span";
    return figures->has_chosen_cpu ? column_why_unknown(figures, column, NULL)
                                   : "--cpu leaves out every event";
}

static void judge_rule(struct judge *judge, struct ruling *ruling)
{
    const struct rule *rule = ruling->rule;
    struct match *match = find_match(judge, rule);
    const char *lack = why_trace_lacks(judge->figures, rule->gauge.column);
    if (match->rows->len == 0 || lack) {
        add_whole(ruling, match->rows->len == 0 ? OUTCOME_UNMATCHED : OUTCOME_INCONCLUSIVE, lack);
        return;
    }
    const GArray *readings = read_rows(judge, match, rule->gauge);
    for (unsigned i = 0; i < readings->len; i++) {
        struct finding finding = g_array_index(readings, struct finding, i);
        finding.outcome = compare(&finding, rule);
        ruling->unpassed_count += finding.outcome != OUTCOME_PASSED;
        keep_if_grave(ruling, &finding);
    }
    if (readings->len == 0)
        add_whole(ruling, OUTCOME_PASSED, "another rule counts the misses");
    for (unsigned i = 0; i < ruling->findings->len; i++) {
        struct finding *finding = &g_array_index(ruling->findings, struct finding, i);
        if (finding->outcome == OUTCOME_VIOLATED)
            locate(finding, finding->estimate.high < rule->low);
    }
}

static void clear_ruling(struct ruling *ruling)
{
    g_array_unref(ruling->findings);
}

struct verdict *verdict_create(const struct rules *rules, const struct figures *figures)
{
    struct verdict *verdict = g_new(struct verdict, 1);
    *verdict = (struct verdict){.rules = rules,
                                .figures = figures,
                                .rulings = g_array_new(false, false, sizeof(struct ruling))};
    g_array_set_clear_func(verdict->rulings, (GDestroyNotify)clear_ruling);
    g_autoptr(GHashTable) matches =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)match_destroy);
    g_autoptr(GHashTable) tolerated = g_hash_table_new(NULL, NULL);
    struct judge judge = {figures, matches, tolerated};
    match_all(&judge, rules);
    find_tolerated(&judge, rules);
    for (unsigned i = 0; i < rules->list->len; i++) {
        struct ruling ruling = {&g_array_index(rules->list, struct rule, i),
                                g_array_new(false, false, sizeof(struct finding)), 0};
        judge_rule(&judge, &ruling);
        enum outcome outcome = ruling_finding(&ruling, 0)->outcome;
        g_array_append_val(verdict->rulings, ruling);
        verdict->counts[outcome]++;
        verdict->outcome = MAX(verdict->outcome, outcome);
    }
    return verdict;
}

void verdict_destroy(struct verdict *verdict)
{
    g_array_unref(verdict->rulings);
    g_free(verdict);
}
