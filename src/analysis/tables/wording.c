#include "analysis/tables/wording.h"

#include "analysis/tables/estimates.h"
#include "read/time_text.h"

#include <inttypes.h>

#define CAUSES_SHOWN 6
#define SPANS_SHOWN 4
#define LINUX_ID_LIMIT (1 << 22)

static char *describe_scaled(int64_t value, int64_t scale, const char *suffix, bool is_exact)
{
    if (!is_exact) {
        double real = (double)value / (double)scale;
        int decimals = scale == 1 || real >= 99.95 ? 0 : real >= 9.995 ? 1 : 2;
        return g_strdup_printf("%.*f%s", decimals, real, suffix);
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64 "%s", value / scale, value % scale ? "." : "");
    for (int64_t rest = value % scale; rest > 0; rest %= scale) {
        scale /= 10;
        g_string_append_c(text, (char)('0' + rest / scale));
    }
    return g_string_free(g_string_append(text, suffix), false);
}

static char *describe(int64_t value, enum unit unit, bool is_exact)
{
    if (value == NO_VALUE)
        return g_strdup("-");
    if (value < 0) {
        g_autofree char *size = describe(-value, unit, is_exact);
        return g_strconcat("-", size, NULL);
    }
    if (unit == UNIT_SHARE)
        return describe_scaled(value, WHOLE_SHARE / 100, "%", is_exact);
    if (unit != UNIT_NS)
        return g_strdup_printf("%" PRId64 "%s", value, unit == UNIT_BYTES ? " B" : "");
    static const char *const suffixes[] = {" ns", " us", " ms", " s"};
    size_t step = 0;
    int64_t scale = 1;
    for (; step + 1 < G_N_ELEMENTS(suffixes) && value >= scale * 1000 - (is_exact ? 0 : scale / 2);
         step++)
        scale *= 1000;
    return describe_scaled(value, scale, suffixes[step], is_exact);
}

char *describe_value(int64_t value, enum unit unit)
{
    return describe(value, unit, false);
}

char *describe_exactly(int64_t value, enum unit unit)
{
    return describe(value, unit, true);
}

char *describe_range(int64_t low, int64_t high, enum unit unit, bool is_exact)
{
    g_autofree char *from = describe(low, unit, is_exact);
    g_autofree char *to = describe(high, unit, is_exact);
    if (g_str_equal(from, to))
        return g_steal_pointer(&from);
    if (high == UNBOUNDED && low == -UNBOUNDED)
        return g_strdup("unknown");
    if (high == UNBOUNDED || low == 0 || low == -UNBOUNDED)
        return high == UNBOUNDED ? g_strconcat(">= ", from, NULL) : g_strconcat("<= ", to, NULL);
    char *suffix = from + strspn(from, "0123456789.-");
    if (g_str_equal(suffix, to + strspn(to, "0123456789.-")))
        *suffix = '\0';
    return g_strconcat(from, " .. ", to, NULL);
}

char *describe_estimate(const struct estimate *estimate, enum unit unit, enum statistic statistic)
{
    if (estimate_is_exact(estimate, statistic) ||
        (estimate->value == NO_VALUE && !estimate->is_unfinished))
        return describe_value(estimate->value, unit);
    /* Bounds that say next to nothing would only hide what was seen. */
    if (estimate->low <= 0 && (statistics[statistic].drift == MAY_MOVE ||
                               (estimate->low < 0 && estimate->high == UNBOUNDED))) {
        g_autofree char *seen = describe_value(estimate->value, unit);
        return g_strconcat("~", seen, NULL);
    }
    bool goes_on = estimate->is_unfinished && estimate->low == estimate->high;
    /* Slack falls as a job goes on. */
    if (goes_on && (statistic == STATISTIC_MIN || estimate->high < estimate->value))
        return describe_range(-UNBOUNDED, estimate->high, unit, false);
    return describe_range(estimate->low, goes_on ? UNBOUNDED : estimate->high, unit, false);
}

char *describe_seconds(const struct figures *figures, const struct recording_span *span,
                       int64_t time_ns)
{
    return time_to_text(&(struct time_writer){.form = TIME_IN_SECONDS},
                        figures_shown_time_ns(figures, span, time_ns));
}

char *describe_time(const struct figures *figures, const struct recording_span *span,
                    int64_t time_ns)
{
    if (time_ns == NO_VALUE)
        return g_strdup("-");
    g_autofree char *time = describe_seconds(figures, span, time_ns);
    return figures->spans->len > 1 ? g_strdup_printf("%s in recording %u", time, span->number)
                                   : g_steal_pointer(&time);
}

char *describe_origin(const struct figures *figures, const struct traced_machine *machine,
                      const struct recording_span *span)
{
    g_autofree char *boot =
        span && figures->spans->len > 1 ? g_strdup_printf("boot %u", span->boot) : NULL;
    if (!figures->has_several_machines || !machine)
        return g_steal_pointer(&boot);
    g_autofree char *input = g_path_get_basename(machine->input);
    return g_strjoin(" ", machine->name ? machine->name : input, boot, NULL);
}

char *describe_span(const struct figures *figures)
{
    g_autofree char *duration = describe_value(figures->duration_ns, UNIT_NS);
    GString *text = g_string_new(duration);
    for (unsigned i = 0; i < MIN(figures->spans->len, SPANS_SHOWN); i++) {
        const struct recording_span *span = figures->spans->pdata[i];
        g_autofree char *begin = describe_seconds(figures, span, span->begin_ns);
        g_autofree char *end = describe_seconds(figures, span, figures_span_end_ns(figures, span));
        g_autofree char *origin = describe_origin(figures, span->machine, span);
        g_string_append_printf(text, ", from %s to %s%s%s", begin, end, origin ? " of " : "",
                               origin ? origin : "");
    }
    if (figures->spans->len > SPANS_SHOWN)
        g_string_append_printf(text, ", and %u more", figures->spans->len - SPANS_SHOWN);
    if (figures->options.filter)
        g_string_append_printf(text, ", with %s", figures->options.filter);
    return g_string_free(text, false);
}

static void add_remedy(GString *text, const struct figures *figures,
                       const struct recording_span *span, const struct gap_summary *gaps)
{
    bool has_before = gaps->first.begin_ns > span->begin_ns;
    bool has_after =
        gaps->last_end_ns < figures_span_end_ns(figures, span) && span->cut_ns == NO_TIME;
    /* Doubt takes in the events at its very beginning, and so would --end. */
    g_autofree char *begin = describe_seconds(
        figures, span, gaps->first.begin_ns - (gaps->first.kind == GAP_KIND_DOUBT));
    if (span->capabilities->lacks_start)
        g_string_append(text, "; judge the whole capture, with --begin and --end");
    else if (has_before)
        g_string_append_printf(text, "; --end %s judges what came before", begin);
    else if (has_after && figures->spans->len == 1)
        g_string_append(text, "; a later --begin leaves that out");
}

char *describe_doubt(const struct figures *figures, const struct row *row,
                     const struct column *column, const struct estimate *estimate)
{
    if (estimate->cause)
        return g_strdup(estimate->cause);
    const struct recording_span *span;
    struct gap_summary gaps = row_gaps(figures, row, column->aspects, &span);
    if (!gaps.has_any)
        gaps = row_gaps(figures, row, ALL_ASPECTS, &span);
    if (!gaps.has_any)
        return g_strdup(column->cause ? column->cause
                                      : "what was under way at the ends of the span is not known");
    g_autofree char *time = describe_time(figures, span, gaps.first.begin_ns);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s at %s", gaps.first.cause, time);
    if (gaps.first.cpu && gaps.first.cpu->id != CPU_UNKNOWN)
        g_string_append_printf(text, " on CPU %" PRId64, gaps.first.cpu->id);
    g_string_append(text, ", which could hide a violation");
    add_remedy(text, figures, span, &gaps);
    return g_string_free(text, false);
}

char *describe_id(uint64_t id)
{
    return g_strdup_printf(id < LINUX_ID_LIMIT ? "%" PRIu64 : "0x%08" PRIx64, id);
}

char *describe_function(const struct function *function)
{
    return *function->name ? g_strdup(function->name)
                           : g_strdup_printf("0x%" PRIx64, function->address);
}

char *describe_thread(const struct thread *thread)
{
    if (*thread->name || thread->id < 0)
        return g_strdup(*thread->name ? thread->name : "an unknown thread");
    return g_strdup_printf("0x%08" PRIx64, (uint64_t)thread->id);
}

char *describe_interrupt(const struct interrupt *interrupt)
{
    return g_strdup_printf("%s%" PRId64 "%s%s", interrupt->is_soft ? "softirq " : "",
                           interrupt->number, *interrupt->name ? " " : "", interrupt->name);
}

char *describe_object(const struct object *object)
{
    const char *kind = g_str_equal(object->kind, "other") ? "object" : object->kind;
    return *object->name ? g_strdup_printf("%s %s", kind, object->name)
                         : g_strdup_printf("%s 0x%08" PRIx64, kind, object->id);
}

char *describe_wait(const char *reason, const struct object *object)
{
    if (!object)
        return g_strdup(reason ? reason : "reason unknown");
    g_autofree char *name = describe_object(object);
    return reason ? g_strdup_printf("%s (%s)", name, reason) : g_steal_pointer(&name);
}

static char *describe_blocking(const struct wait *wait)
{
    g_autofree char *what = describe_wait(wait->reason, wait->object);
    g_autofree char *owner = wait->owner ? describe_thread(wait->owner) : NULL;
    return g_strconcat(wait->object ? "blocked on " : "blocked: ", what,
                       owner ? ", held by " : NULL, owner, NULL);
}

char *describe_cause(const struct cause *cause, const struct thread *whose)
{
    g_autofree char *thread = cause->thread ? describe_thread(cause->thread) : NULL;
    g_autofree char *interrupt = cause->interrupt ? describe_interrupt(cause->interrupt) : NULL;
    bool is_idle = cause->thread && cause->thread->id == 0;
    switch (cause->kind) {
    case CAUSE_RUNNING:
        return thread && cause->thread == whose
                   ? g_strdup("running")
                   : g_strconcat("running ", thread ? thread : "others", NULL);
    case CAUSE_INTERRUPT:
        return g_strconcat("in interrupt ", interrupt, NULL);
    case CAUSE_PREEMPTED:
        return is_idle ? g_strdup("ready, until the idle CPU switched")
                       : g_strconcat("preempted by ", thread ? thread : "others", NULL);
    case CAUSE_OFF_CPU:
        return g_strconcat("preempted or blocked while ", thread ? thread : "others", " ran", NULL);
    case CAUSE_UNPREEMPTIBLE:
        return g_strconcat("ready, while ", thread ? thread : "others", " had preemption off",
                           NULL);
    case CAUSE_MASKED:
        return g_strconcat("waiting for the clock tick, while ", thread ? thread : "others",
                           " had interrupts masked", NULL);
    case CAUSE_BLOCKED:
        return describe_blocking(&cause->wait);
    default:
        return g_strdup("unknown: not seen, or too long before its end");
    }
}

static void add_line(GPtrArray *lines, int indent, int64_t ns, const char *text)
{
    g_autofree char *length = describe_value(ns, UNIT_NS);
    g_ptr_array_add(lines, g_strdup_printf("%*s%8s  %s", indent, "", length, text));
}

static void add_causes(GPtrArray *lines, const GArray *causes, const struct thread *whose,
                       int indent)
{
    int64_t rest_ns = 0;
    for (unsigned i = 0; causes && i < causes->len; i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        if (i >= CAUSES_SHOWN) {
            rest_ns += cause->ns;
            continue;
        }
        g_autofree char *text = describe_cause(cause, whose);
        g_autofree char *full = g_strconcat(text, cause->meanwhile ? ", who was:" : "", NULL);
        add_line(lines, indent, cause->ns, full);
        add_causes(lines, cause->meanwhile, cause->wait.owner, indent + 10);
    }
    if (rest_ns > 0)
        add_line(lines, indent, rest_ns, "smaller causes");
}

void describe_causes(GPtrArray *lines, const struct figures *figures,
                     const struct instance *instance)
{
    const GArray *outline = g_hash_table_lookup(figures->outlines, instance);
    if (!outline)
        add_causes(lines, history_causes(figures->history, instance), instance->thread, 0);
    for (unsigned i = 0; outline && i < outline->len; i++) {
        const struct portion *portion = &g_array_index(outline, struct portion, i);
        const struct instance *part = portion->instance;
        add_line(lines, part ? 10 : 0, portion->value, portion->label);
        if (part)
            add_causes(lines, history_causes(figures->history, part), part->thread, 20);
    }
}
