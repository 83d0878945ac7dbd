#include "output/view/findings.h"

#include "analysis/rules/verdict_text.h"
#include "analysis/tables/estimates.h"
#include "analysis/tables/wording.h"
#include "output/view/cells.h"
#include "output/view/names.h"
#include "output/view/row_choice.h"

#define FAULTS_SHOWN 100
#define LONGEST_SHOWN 3
#define CAUSES_IN_REMARK 2

const char *const outcome_titles[OUTCOME_COUNT] = {
    [OUTCOME_PASSED] = "Rule passed",
    [OUTCOME_INCONCLUSIVE] = "Rule inconclusive",
    [OUTCOME_VIOLATED] = "Rule violated",
    [OUTCOME_UNMATCHED] = "Rule matches nothing",
};

unsigned column_finding_limit(const struct column *column)
{
    return column_tells_of_faults(column) ? FAULTS_SHOWN
           : column->flags & IS_PROMINENT ? LONGEST_SHOWN
                                          : 0;
}

char *column_name_finding(const struct column *column)
{
    if (column_tells_of_faults(column))
        return g_strdup(column->flags & IS_FAULT_COUNT || !column->section ? column->title
                                                                           : column->section);
    const char *extreme = column_is_worst_when_low(column) ? "Least"
                          : column->unit == UNIT_NS        ? "Longest"
                                                           : "Highest";
    bool is_acronym = g_ascii_isupper(column->title[1]);
    return g_strdup_printf("%s %c%s", extreme,
                           is_acronym ? *column->title : g_ascii_tolower(*column->title),
                           column->title + 1);
}

static void clear_finding(struct listed_finding *finding)
{
    g_free(finding->kind);
    g_free(finding->whose);
    g_free(finding->value);
    g_free(finding->remark);
}

static void add_rest(GArray *list, const char *kind, char *remark)
{
    struct listed_finding rest = {g_strdup(kind), .remark = remark, .is_bad = true,
                                  .time_ns = NO_VALUE};
    g_array_append_val(list, rest);
}

static char *describe_crashed(const struct figures *figures, const struct crash *crash)
{
    const struct instance *moment = &crash->moment;
    GString *text = g_string_new(NULL);
    if (crash->interrupt) {
        g_autofree char *interrupt = describe_interrupt(crash->interrupt);
        g_string_append_printf(text, "interrupt %s in ", interrupt);
    }
    g_autofree char *thread = moment->thread ? name_thread_fully(figures, moment->thread) : NULL;
    g_autofree char *cpu = name_cpu(moment->cpu);
    g_string_append_printf(text, "%s%s on %s", thread ? "thread " : "",
                           thread ? thread : "an unknown thread", cpu);
    return g_string_free(text, false);
}

static void add_crashes(GArray *list, const struct figures *figures, const GArray *crashes)
{
    for (unsigned i = 0; i < crashes->len; i++) {
        const struct crash *crash = &g_array_index(crashes, struct crash, i);
        struct listed_finding finding = {
            g_strdup("Crash"), describe_crashed(figures, crash), .remark = g_strdup(crash->cause),
            .is_bad = true,    .span = crash->moment.span,       .time_ns = crash->moment.begin_ns,
            .crash = crash};
        g_array_append_val(list, finding);
    }
}

static struct listed_finding start_finding(const char *kind, const struct row *row,
                                           const struct column *column, enum statistic statistic)
{
    struct estimate estimate = row_estimate(row, column, statistic);
    const struct column *time = subject_find_column(row->table->subject, column->time);
    return (struct listed_finding){
        g_strdup(kind),
        name_row_fully(row),
        describe_estimate(&estimate, gauge_unit((struct gauge){NULL, column, statistic}),
                          statistic),
        .row = row,
        .column = column,
        .instance = row_worst_instance(row, column),
        .span = row->span,
        .time_ns = time && row->span ? row_estimate(row, time, STATISTIC_NONE).value : NO_VALUE};
}

/* A violation leads where `check` says. Any other rule leads to what came nearest to its limit. */
static void lead_to_instance(struct listed_finding *listed, const struct finding *finding,
                             const struct rule *rule)
{
    const struct distribution *witness =
        row_distribution(listed->row, figures_witness(finding->gauge.subject, listed->column));
    const struct instance *least = witness && witness->whole.count > 0 ? &witness->least : NULL;
    if (finding->outcome == OUTCOME_VIOLATED) {
        bool names_least = least && least->begin_ns == finding->time_ns;
        listed->instance = finding->instance ? finding->instance : names_least ? least : NULL;
        listed->span = finding->span;
        listed->time_ns = finding->time_ns;
    } else if ((rule->high == INT64_MAX) != column_is_worst_when_low(listed->column)) {
        listed->instance = least;
    }
}

static void add_ruling(GArray *list, const struct verdict *verdict, const struct ruling *ruling)
{
    unsigned shown = CLAMP(ruling->unpassed_count, 1, ruling->findings->len);
    for (unsigned i = 0; i < shown; i++) {
        const struct finding *finding = ruling_finding(ruling, i);
        struct listed_finding listed = {.time_ns = NO_VALUE};
        if (finding->row) {
            listed =
                start_finding(NULL, finding->row, finding->gauge.column, finding->gauge.statistic);
            lead_to_instance(&listed, finding, ruling->rule);
        }
        g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
        describe_finding(lines, verdict, ruling, finding);
        listed.kind = g_strdup(outcome_titles[finding->outcome]);
        listed.remark = g_strconcat(ruling->rule->text, " — ", lines->pdata[0], NULL);
        listed.is_bad = finding->outcome != OUTCOME_PASSED;
        listed.line = ruling->rule->line;
        listed.rank = i;
        g_array_append_val(list, listed);
    }
    if (ruling->unpassed_count > shown)
        add_rest(list, "Rule not passed",
                 g_strdup_printf("%s — and %u more", ruling->rule->text,
                                 ruling->unpassed_count - shown));
}

static void add_rulings(GArray *list, const struct verdict *verdict, enum outcome outcome)
{
    for (unsigned i = 0; verdict && i < verdict->rulings->len; i++) {
        const struct ruling *ruling = &g_array_index(verdict->rulings, struct ruling, i);
        if (ruling_finding(ruling, 0)->outcome == outcome)
            add_ruling(list, verdict, ruling);
    }
}

/* Idling is no cause of a CPU's load. */
static void add_causes(GString *text, const struct figures *figures,
                       const struct instance *instance)
{
    const GArray *causes = history_causes(figures->history, instance);
    for (unsigned i = 0, count = 0; causes && i < causes->len && count < CAUSES_IN_REMARK; i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        if (!instance->thread && cause->kind == CAUSE_RUNNING && cause->thread &&
            cause->thread->id == 0)
            continue;
        g_autofree char *length = describe_value(cause->ns, UNIT_NS);
        g_autofree char *what = describe_cause(cause, instance->thread);
        g_string_append_printf(text, "%s%s %s", count++ > 0 ? "; " : "", length, what);
    }
}

/* NULL unless some of the portions are stretches of time. */
static const struct portion *find_longest_stretch(const GArray *portions)
{
    const struct portion *longest = NULL;
    for (unsigned i = 0; portions && i < portions->len; i++) {
        const struct portion *portion = &g_array_index(portions, struct portion, i);
        if (portion->instance && (!longest || portion->value > longest->value))
            longest = portion;
    }
    return longest;
}

/* What passes from thread to thread is explained by its longest hop, not by its last thread. */
static char *summarise(const struct listed_finding *finding)
{
    const struct figures *figures = finding->row->table->figures;
    const struct instance *instance = finding->instance;
    g_autoptr(GArray) portions = cells_list_portions(finding->row, finding->column);
    const struct portion *hop = find_longest_stretch(portions);
    GString *text = g_string_new(NULL);
    if (hop) {
        g_autofree char *length = describe_value(hop->value, UNIT_NS);
        g_string_printf(text, "%s %s: ", length, hop->label);
    }
    if (hop || instance)
        add_causes(text, figures, hop ? hop->instance : instance);
    if (g_str_has_suffix(text->str, ": "))
        g_string_truncate(text, text->len - 2);
    if (text->len == 0 && finding->column->flags & IS_FIRST_SEEN &&
        (instance || finding->time_ns != NO_VALUE)) {
        g_autofree char *time = instance
                                    ? describe_time(figures, instance->span, instance->begin_ns)
                                    : describe_time(figures, finding->span, finding->time_ns);
        g_string_printf(text, "first at %s", time);
    }
    return g_string_free(text, false);
}

static void add_leaders(GArray *list, const struct table *table, const struct column *column)
{
    g_autoptr(GPtrArray) rows = rank_rows(table->rows, column);
    g_autofree char *kind = column_name_finding(column);
    unsigned shown = MIN(rows->len, column_finding_limit(column));
    for (unsigned i = 0; i < shown; i++) {
        struct listed_finding finding =
            start_finding(kind, rows->pdata[i], column, column_headline(column));
        finding.remark = summarise(&finding);
        finding.is_bad = column_tells_of_faults(column);
        finding.rank = i;
        g_array_append_val(list, finding);
    }
    if (column_tells_of_faults(column) && rows->len > shown)
        add_rest(list, kind, g_strdup_printf("and %u more", rows->len - shown));
}

static void add_worst_cases(GArray *list, const struct figures *figures, bool wants_faults)
{
    FOR_EACH_TABLE (table, figures) {
        FOR_EACH_COLUMN (column, table->subject) {
            if (column_tells_of_faults(column) == wants_faults && column_finding_limit(column) > 0)
                add_leaders(list, table, column);
        }
    }
}

GArray *findings_list(const struct figures *figures, const struct rules *rules,
                      const GArray *crashes)
{
    GArray *list = g_array_new(false, false, sizeof(struct listed_finding));
    g_array_set_clear_func(list, (GDestroyNotify)clear_finding);
    AUTO(verdict) verdict = rules ? verdict_create(rules, figures) : NULL;
    add_crashes(list, figures, crashes);
    add_rulings(list, verdict, OUTCOME_VIOLATED);
    add_rulings(list, verdict, OUTCOME_UNMATCHED);
    add_rulings(list, verdict, OUTCOME_INCONCLUSIVE);
    add_worst_cases(list, figures, true);
    add_rulings(list, verdict, OUTCOME_PASSED);
    add_worst_cases(list, figures, false);
    return list;
}
