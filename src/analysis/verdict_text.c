/* A verdict in words, for a terminal and as JUnit XML. */
#include "analysis/verdict.h"

#include "analysis/wording.h"
#include "base/escape.h"

#define FINDINGS_SHOWN 10
#define NAMES_SHOWN 8

static const char *const outcome_names[] = {
    [OUTCOME_PASSED] = "passed",
    [OUTCOME_INCONCLUSIVE] = "inconclusive",
    [OUTCOME_VIOLATED] = "VIOLATED",
    [OUTCOME_UNMATCHED] = "ERROR",
};

/* `contrail link` writes a function whose signature it does not know as a plain event. */
static void suggest_event(GString *text, const struct figures *figures, const char *pattern)
{
    const GPtrArray *events = figures->rows[SUBJECT_EVENT];
    for (unsigned i = 0; i < events->len; i++) {
        const struct row *event = events->pdata[i];
        if (!event_row_is_requested(event) && row_matches(event, pattern)) {
            g_string_append_printf(
                text,
                "; '%s' is an event with no exit, which a rule on 'event %s' can count ('contrail "
                "link --list' says why a function has none)",
                event->name, event->name);
            return;
        }
    }
}

static char *describe_mismatch(const struct figures *figures, const struct rule *rule)
{
    const GPtrArray *rows = figures->rows[rule->gauge.subject];
    GString *text = g_string_new(NULL);
    g_string_printf(text, "no %s matches '%s'", subjects[rule->gauge.subject].name, rule->pattern);
    unsigned shown = 0;
    for (unsigned i = 0; i < rows->len && shown <= NAMES_SHOWN; i++) {
        const struct row *row = rows->pdata[i];
        if (g_str_equal(row->name, rule->pattern) || row->subject == SUBJECT_INTERVAL)
            continue;
        g_autofree char *name = describe_row(row);
        g_string_append_printf(text, "%s%s", shown == 0 ? "; the trace has " : ", ",
                               shown < NAMES_SHOWN ? name : "...");
        shown++;
    }
    if (rule->gauge.subject == SUBJECT_FUNCTION && rows->len > 0 &&
        !*((const struct row *)rows->pdata[0])->name)
        g_string_append(text, "; -e ELF gives them names");
    if (rule->gauge.subject == SUBJECT_FUNCTION)
        suggest_event(text, figures, rule->pattern);
    return g_string_free(text, false);
}

static char *describe_reading(const struct figures *figures, const struct finding *finding)
{
    g_autofree char *row = describe_row(finding->row);
    g_autofree char *gauge = gauge_name(finding->gauge);
    g_autofree char *value = describe_exactly(finding->value, gauge_unit(finding->gauge));
    enum statistic statistic = finding->gauge.statistic;
    const char *unfinished = statistic == STATISTIC_MAX || statistic == STATISTIC_MIN
                                 ? "unfinished after "
                                 : "with the unfinished at least ";
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s: %s is %s%s", subjects[finding->row->subject].name, row, gauge,
                    finding->is_unfinished ? unfinished : "",
                    finding->value == NO_VALUE ? "unknown" : value);
    if (finding->doubt)
        g_string_append_printf(text, "%s%s", finding->value == NO_VALUE ? ": " : ", but ",
                               finding->doubt);
    if (finding->time_ns != NO_VALUE) {
        g_autofree char *time = describe_time(figures, finding->recording, finding->time_ns);
        bool is_first =
            finding->gauge.subject == SUBJECT_THREAD && finding->gauge.figure == THREAD_MISSES;
        g_string_append_printf(text, ", %s at %s", is_first ? "first" : "worst", time);
    }
    return g_string_free(text, false);
}

void describe_finding(GPtrArray *lines, const struct verdict *verdict, const struct ruling *ruling,
                      const struct finding *finding)
{
    const struct figures *figures = verdict->figures;
    if (finding->row)
        g_ptr_array_add(lines, describe_reading(figures, finding));
    else if (finding->outcome == OUTCOME_UNMATCHED)
        g_ptr_array_add(lines, describe_mismatch(figures, ruling->rule));
    else
        g_ptr_array_add(
            lines, g_strdup(finding->doubt ? finding->doubt : "another rule counts the misses"));
    const struct instance *instance = finding->instance;
    if (!instance || !history_causes(figures->history, instance))
        return;
    g_autofree char *length = describe_value(instance->end_ns - instance->begin_ns, UNIT_NS);
    g_autofree char *time = describe_time(figures, instance->recording, instance->begin_ns);
    g_ptr_array_add(lines, g_strdup_printf("the %s from %s went on:", length, time));
    describe_causes(lines, figures, instance);
}

/* For a rule that passed, only the row that came nearest to failing. */
static GPtrArray *describe_ruling(const struct verdict *verdict, const struct ruling *ruling)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    unsigned count = 1;
    while (count < ruling->findings->len && ruling_finding(ruling, count)->outcome > OUTCOME_PASSED)
        count++;
    for (unsigned i = 0; i < MIN(count, FINDINGS_SHOWN); i++)
        describe_finding(lines, verdict, ruling, ruling_finding(ruling, i));
    if (count > FINDINGS_SHOWN)
        g_ptr_array_add(lines, g_strdup_printf("and %u more", count - FINDINGS_SHOWN));
    return lines;
}

void verdict_write_text(const struct verdict *verdict, struct output *output)
{
    for (unsigned i = 0; i < verdict->rulings->len; i++) {
        const struct ruling *ruling = &g_array_index(verdict->rulings, struct ruling, i);
        output_line(output, "%-12s  %s:%u: %s", outcome_names[ruling_finding(ruling, 0)->outcome],
                    verdict->rules->path, ruling->rule->line, ruling->rule->text);
        g_autoptr(GPtrArray) lines = describe_ruling(verdict, ruling);
        for (unsigned j = 0; j < lines->len; j++)
            output_line(output, "%16s%s", "", (const char *)lines->pdata[j]);
    }
    const unsigned *counts = verdict->counts;
    output_line(output, "%u passed, %u violated, %u inconclusive, %u matched nothing",
                counts[OUTCOME_PASSED], counts[OUTCOME_VIOLATED], counts[OUTCOME_INCONCLUSIVE],
                counts[OUTCOME_UNMATCHED]);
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
    g_string_replace(valid, "\xef\xbf\xbe", "\xef\xbf\xbd", 0);
    g_string_replace(valid, "\xef\xbf\xbf", "\xef\xbf\xbd", 0);
    return g_markup_escape_text(valid->str, -1);
}

static void write_test_case(const struct verdict *verdict, const struct ruling *ruling,
                            const char *suite, struct output *output)
{
    enum outcome outcome = ruling_finding(ruling, 0)->outcome;
    g_autoptr(GPtrArray) lines = describe_ruling(verdict, ruling);
    g_autofree char *name = to_xml(ruling->rule->text);
    g_autofree char *message = to_xml(lines->pdata[0]);
    output_line(output, "    <testcase classname=\"%s\" name=\"%s\" file=\"%s\" line=\"%u\">",
                suite, name, suite, ruling->rule->line);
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

void verdict_write_junit(const struct verdict *verdict, struct output *output)
{
    g_autofree char *suite = to_xml(verdict->rules->path);
    const unsigned *counts = verdict->counts;
    text_buffer_add(&output->text, JUNIT_BEGINNING);
    output_line(output, "  <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"%u\">",
                suite, verdict->rulings->len, counts[OUTCOME_VIOLATED],
                counts[OUTCOME_INCONCLUSIVE] + counts[OUTCOME_UNMATCHED]);
    for (unsigned i = 0; i < verdict->rulings->len; i++)
        write_test_case(verdict, &g_array_index(verdict->rulings, struct ruling, i), suite, output);
    output_line(output, "  </testsuite>");
    output_line(output, "</testsuites>");
}
