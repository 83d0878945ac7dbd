#include "analysis/rules/verdict_text.h"

#include "analysis/tables/estimates.h"
#include "analysis/tables/json.h"
#include "analysis/tables/wording.h"
#include "base/escape.h"
#include "base/replace.h"

#define VIOLATIONS_SHOWN 10
#define DOUBTS_SHOWN 3 /* They mostly have one cause. */
#define NAMES_SHOWN 8

static const char *const outcome_names[] = {
    [OUTCOME_PASSED] = "passed",
    [OUTCOME_INCONCLUSIVE] = "inconclusive",
    [OUTCOME_VIOLATED] = "VIOLATED",
    [OUTCOME_UNMATCHED] = "ERROR",
};

const char *const outcome_keys[OUTCOME_COUNT] = {
    [OUTCOME_PASSED] = "passed",
    [OUTCOME_INCONCLUSIVE] = "inconclusive",
    [OUTCOME_VIOLATED] = "violated",
    [OUTCOME_UNMATCHED] = "unmatched",
};

static char *describe_mismatch(const struct figures *figures, const struct rule *rule)
{
    const struct subject *subject = rule->gauge.subject;
    const struct table *table = figures_table(figures, subject);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "no %s matches '%s'", subject->name, rule->pattern);
    unsigned shown = 0;
    for (unsigned i = 0; i < table->rows->len && shown <= NAMES_SHOWN; i++) {
        const struct row *row = table->rows->pdata[i];
        if (row->is_absent || row->needs_exact_name)
            continue;
        g_string_append_printf(text, "%s%s", shown == 0 ? "; the trace has " : ", ",
                               shown < NAMES_SHOWN ? row_label(row) : "...");
        shown++;
    }
    const char *lack =
        subject->needs ? column_why_unknown(figures, rule->gauge.column, NULL) : NULL;
    if (lack)
        g_string_append_printf(text, ": %s", lack);
    if (subject->advise)
        subject->advise(table, rule->pattern, text);
    return g_string_free(text, false);
}

/* A violation is told by the bound that proves it. */
static char *describe_figure(const struct finding *finding, const struct rule *rule)
{
    const struct estimate *estimate = &finding->estimate;
    enum statistic statistic = finding->gauge.statistic;
    enum unit unit = gauge_unit(finding->gauge);
    if (finding->lack ||
        (estimate->value == NO_VALUE && estimate->low <= 0 && estimate->high == UNBOUNDED))
        return g_strdup("unknown");
    if (estimate->is_unfinished && estimate->low > rule->high) {
        const struct distribution *distribution =
            row_distribution(finding->row, finding->gauge.column);
        if (statistic == STATISTIC_MAX && distribution &&
            (distribution->incomplete->is_marginal || finding->gauge.column->flags & IS_SPACING))
            return describe_range(estimate->low, UNBOUNDED, unit, true);
        g_autofree char *least = describe_exactly(estimate->low, unit);
        return g_strconcat(statistic == STATISTIC_MAX ? "unfinished after "
                                                      : "with the unfinished at least ",
                           least, NULL);
    }
    return estimate_is_exact(estimate, statistic) && finding->outcome != OUTCOME_INCONCLUSIVE
               ? describe_exactly(estimate->value, unit)
               : describe_range(estimate->low, estimate->high, unit, true);
}

static char *describe_reading(const struct figures *figures, const struct rule *rule,
                              const struct finding *finding)
{
    const struct row *row = finding->row;
    g_autofree char *origin = row ? describe_origin(figures, row->machine, row->span) : NULL;
    g_autofree char *gauge = gauge_name(finding->gauge);
    g_autofree char *figure = describe_figure(finding, rule);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s%s%s: %s is %s", finding->gauge.subject->name,
                    row ? row_label(row) : "that went unseen", origin ? " of " : "",
                    origin ? origin : "", gauge, figure);
    if (finding->outcome == OUTCOME_INCONCLUSIVE) {
        g_autofree char *doubt =
            describe_doubt(figures, row, finding->gauge.column, &finding->estimate);
        g_string_append_printf(text, ": %s", finding->lack ? finding->lack : doubt);
    }
    if (finding->time_ns != NO_VALUE) {
        g_autofree char *time = describe_time(figures, finding->span, finding->time_ns);
        g_string_append_printf(text, ", %s at %s",
                               finding->gauge.column->flags & IS_FIRST_SEEN ? "first" : "worst",
                               time);
    }
    return g_string_free(text, false);
}

void describe_finding(GPtrArray *lines, const struct verdict *verdict, const struct ruling *ruling,
                      const struct finding *finding)
{
    const struct figures *figures = verdict->figures;
    if (finding->outcome == OUTCOME_UNMATCHED)
        g_ptr_array_add(lines, describe_mismatch(figures, ruling->rule));
    else if (!finding->row && finding->lack)
        g_ptr_array_add(lines, g_strdup(finding->lack));
    else
        g_ptr_array_add(lines, describe_reading(figures, ruling->rule, finding));
    const struct instance *instance = finding->instance;
    if (!instance || (!history_causes(figures->history, instance) &&
                      !g_hash_table_contains(figures->outlines, instance)))
        return;
    g_autofree char *length = describe_value(instance->end_ns - instance->begin_ns, UNIT_NS);
    g_autofree char *time = describe_time(figures, instance->span, instance->begin_ns);
    g_ptr_array_add(lines, g_strdup_printf("the %s from %s went on:", length, time));
    describe_causes(lines, figures, instance);
}

GPtrArray *describe_ruling(const struct verdict *verdict, const struct ruling *ruling)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    unsigned count = MAX(ruling->unpassed_count, 1);
    unsigned shown = 0;
    for (unsigned doubts = 0; shown < MIN(count, VIOLATIONS_SHOWN) && doubts < DOUBTS_SHOWN;
         shown++) {
        describe_finding(lines, verdict, ruling, ruling_finding(ruling, shown));
        doubts += ruling_finding(ruling, shown)->outcome == OUTCOME_INCONCLUSIVE;
    }
    if (count > shown)
        g_ptr_array_add(lines, g_strdup_printf("and %u more", count - shown));
    return lines;
}

void summary_write_text(const struct verdict_summary *summary, struct output *output)
{
    const struct rules *rules = summary->rules;
    const unsigned *counts = summary->counts;
    for (unsigned i = 0; i < rules->list->len; i++) {
        const struct rule *rule = &g_array_index(rules->list, struct rule, i);
        g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
        enum outcome outcome = summary->describe(summary->context, i, lines);
        output_line(output, "%-12s  %s:%u: %s", outcome_names[outcome], rules->path, rule->line,
                    rule->text);
        for (unsigned j = 0; j < lines->len; j++)
            output_line(output, "%16s%s", "", (const char *)lines->pdata[j]);
    }
    output_line(output, "Judged: %s", summary->span);
    output_line(output, "%u passed, %u violated, %u inconclusive, %u matched nothing",
                counts[OUTCOME_PASSED], counts[OUTCOME_VIOLATED], counts[OUTCOME_INCONCLUSIVE],
                counts[OUTCOME_UNMATCHED]);
}

static enum outcome describe_rule(const void *context, unsigned index, GPtrArray *lines)
{
    const struct verdict *verdict = context;
    const struct ruling *ruling = &g_array_index(verdict->rulings, struct ruling, index);
    g_ptr_array_extend_and_steal(lines, describe_ruling(verdict, ruling));
    return ruling_finding(ruling, 0)->outcome;
}

void verdict_write_text(const struct verdict *verdict, struct output *output)
{
    g_autofree char *span = describe_span(verdict->figures);
    summary_write_text(
        &(struct verdict_summary){verdict->rules, span, verdict->counts, describe_rule, verdict},
        output);
}

void verdict_write_json(const struct verdict *verdict, struct output *output)
{
    struct text_buffer *json = &output->text;
    json_begin_object(json, NULL);
    figures_add_json_span(verdict->figures, json);
    json_begin_array(json, "rules");
    for (unsigned i = 0; i < verdict->rulings->len; i++) {
        const struct ruling *ruling = &g_array_index(verdict->rulings, struct ruling, i);
        const struct finding *finding = ruling_finding(ruling, 0);
        g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
        describe_finding(lines, verdict, ruling, finding);
        json_add_word(json, NULL, "\n{");
        json_add_unsigned(json, "line", ruling->rule->line);
        json_add_text(json, "rule", ruling->rule->text);
        json_add_text(json, "verdict", outcome_keys[finding->outcome]);
        json_add_text(json, "reason", lines->pdata[0]);
        json_end_object(json);
    }
    json_end_array(json);
    text_buffer_add(json, "}\n");
}

/* XML cannot hold control characters or noncharacters, even as references. */
static char *to_xml(const char *text)
{
    struct text_buffer escaped = {0};
    escape_add(&escaped, text, ESCAPE_CONTROLS);
    text_buffer_append(&escaped, "", 1);
    g_autofree char *plain = escaped.start;
    g_autoptr(GString) valid = g_string_new(NULL);
    g_autofree char *utf8 = g_utf8_make_valid(plain, -1);
    g_string_assign(valid, utf8);
    replace_text(valid, "\xef\xbf\xbe", "\xef\xbf\xbd", 0);
    replace_text(valid, "\xef\xbf\xbf", "\xef\xbf\xbd", 0);
    return g_markup_escape_text(valid->str, -1);
}

static void write_test_case(const struct verdict_summary *summary, unsigned index,
                            const char *suite, struct output *output)
{
    const struct rule *rule = &g_array_index(summary->rules->list, struct rule, index);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    enum outcome outcome = summary->describe(summary->context, index, lines);
    g_ptr_array_add(lines, g_strconcat("Judged: ", summary->span, NULL));
    g_ptr_array_add(lines, g_strdup_printf("Rule: %s:%u", summary->rules->path, rule->line));
    g_autofree char *name = to_xml(rule->text);
    g_autofree char *message = to_xml(lines->pdata[0]);
    /* The schema of Jenkins's xUnit allows no attribute for the file or the line. */
    output_line(output, "    <testcase classname=\"%s\" name=\"%s\">", suite, name);
    const char *element = outcome == OUTCOME_PASSED     ? "system-out"
                          : outcome == OUTCOME_VIOLATED ? "failure"
                                                        : "error";
    g_autofree char *type = g_ascii_strdown(outcome_names[outcome], -1);
    if (outcome == OUTCOME_PASSED)
        output_line(output, "      <%s>", element);
    else
        output_line(output, "      <%s type=\"%s\" message=\"%s\">", element, type, message);
    for (unsigned i = 0; i < lines->len; i++) {
        g_autofree char *line = to_xml(lines->pdata[i]);
        output_line(output, "%s", line);
    }
    output_line(output, "      </%s>", element);
    output_line(output, "    </testcase>");
}

void summary_write_junit(const struct verdict_summary *summary, struct output *output)
{
    g_autofree char *suite = to_xml(summary->rules->path);
    const unsigned *counts = summary->counts;
    text_buffer_add(&output->text, JUNIT_BEGINNING);
    output_line(output, "  <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"%u\">",
                suite, summary->rules->list->len, counts[OUTCOME_VIOLATED],
                counts[OUTCOME_INCONCLUSIVE] + counts[OUTCOME_UNMATCHED]);
    for (unsigned i = 0; i < summary->rules->list->len; i++)
        write_test_case(summary, i, suite, output);
    output_line(output, "  </testsuite>");
    output_line(output, "</testsuites>");
}

void verdict_write_junit(const struct verdict *verdict, struct output *output)
{
    g_autofree char *span = describe_span(verdict->figures);
    summary_write_junit(
        &(struct verdict_summary){verdict->rules, span, verdict->counts, describe_rule, verdict},
        output);
}
