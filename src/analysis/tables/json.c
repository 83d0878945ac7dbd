#include "analysis/tables/json.h"

#include "analysis/tables/estimates.h"
#include "analysis/tables/saved_samples.h"
#include "analysis/tables/wording.h"

#define SHARE_DECIMALS 4 /* Of a percentage. */

const char *statistic_key(const struct column *column, enum statistic statistic)
{
#define KEYS(suffix)                                                                               \
    {                                                                                              \
        NULL, "count", "min" suffix, "mean" suffix, "max" suffix, "total" suffix, "p50" suffix,    \
            "p90" suffix, "p99" suffix, "p999" suffix                                              \
    }
    static const char *const keys[][STATISTIC_END] = {
        [UNIT_COUNT] = KEYS(""),
        [UNIT_NS] = KEYS("_ns"),
        [UNIT_BYTES] = KEYS("_bytes"),
        [UNIT_SHARE] = KEYS("_percent"),
    };
    return statistic ? keys[column->unit][statistic] : column->key;
}

void json_add_amount(struct text_buffer *json, const char *key, int64_t value, enum unit unit)
{
    if (value <= -UNBOUNDED || value == UNBOUNDED)
        json_add_null(json, key);
    else if (unit == UNIT_SHARE)
        json_add_fixed(json, key, value, SHARE_DECIMALS);
    else
        json_add_signed(json, key, value);
}

void json_add_thread(struct text_buffer *json, const char *key, const struct thread *thread)
{
    if (!thread)
        return;
    json_begin_object(json, key);
    json_add_signed(json, "id", thread->id);
    json_add_text(json, "name", thread->name);
    json_add_unsigned(json, "index", thread->index);
    json_end_object(json);
}

void json_add_object_waited_for(struct text_buffer *json, const struct object *object)
{
    if (!object)
        return;
    json_begin_object(json, "object");
    json_add_unsigned(json, "id", object->id);
    json_add_text(json, "name", object->name);
    json_add_text(json, "kind", object->kind);
    json_end_object(json);
}

void json_add_causes(struct text_buffer *json, const char *key, const GArray *causes)
{
    static const char *const kinds[] = {
        [CAUSE_RUNNING] = "running",
        [CAUSE_INTERRUPT] = "interrupt",
        [CAUSE_PREEMPTED] = "preempted",
        [CAUSE_OFF_CPU] = "off_cpu",
        [CAUSE_UNPREEMPTIBLE] = "preemption_off",
        [CAUSE_MASKED] = "interrupts_masked",
        [CAUSE_BLOCKED] = "blocked",
        [CAUSE_UNKNOWN] = "unknown",
    };
    if (!causes)
        return;
    json_begin_array(json, key);
    for (unsigned i = 0; i < causes->len; i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        json_begin_object(json, NULL);
        json_add_text(json, "cause", kinds[cause->kind]);
        json_add_signed(json, "duration_ns", cause->ns);
        json_add_thread(json, "thread", cause->thread);
        if (cause->interrupt) {
            json_add_signed(json, cause->interrupt->is_soft ? "softirq" : "irq",
                            cause->interrupt->number);
            json_add_text(json, "name", cause->interrupt->name);
        }
        if (cause->kind == CAUSE_BLOCKED)
            json_add_text(json, "reason", cause->wait.reason);
        json_add_object_waited_for(json, cause->wait.object);
        json_add_thread(json, "owner", cause->wait.owner);
        json_add_causes(json, "meanwhile", cause->meanwhile);
        json_end_object(json);
    }
    json_end_array(json);
}

struct row_writing {
    const struct figures *figures;
    const struct row *row;
    struct text_buffer *json;
};

static void add_explanation(const struct row_writing *writing, const struct instance *instance)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    describe_causes(lines, writing->figures, instance);
    if (lines->len == 0)
        return;
    json_begin_array(writing->json, "explanation");
    for (unsigned i = 0; i < lines->len; i++)
        json_add_string(writing->json, NULL, lines->pdata[i]);
    json_end_array(writing->json);
}

static void add_instance(const struct row_writing *writing, const char *key,
                         const struct column *column, const struct instance *instance,
                         int64_t value)
{
    const struct figures *figures = writing->figures;
    struct text_buffer *json = writing->json;
    json_begin_object(json, key);
    json_add_amount(json, column->unit == UNIT_NS ? "duration_ns" : "value",
                    column_shown_value(column, value), column->unit);
    json_add_signed(json, "begin_ns",
                    figures_shown_time_ns(figures, instance->span, instance->begin_ns));
    json_add_signed(json, "end_ns",
                    figures_shown_time_ns(figures, instance->span, instance->end_ns));
    if (figures->spans->len > 1)
        json_add_unsigned(json, "recording", instance->span->number);
    if (instance->thread)
        json_add_unsigned(json, "thread_index", instance->thread->index);
    if (instance->cpu)
        json_add_signed(json, "cpu", instance->cpu->id);
    json_add_causes(json, "causes", history_causes(figures->history, instance));
    add_explanation(writing, instance);
    json_end_object(json);
}

void json_add_histogram(struct text_buffer *json, struct histogram histogram)
{
    json_begin_array(json, "histogram");
    for (unsigned bin = 0; bin < HISTOGRAM_BINS; bin++) {
        if (histogram.counts[bin] == 0)
            continue;
        json_begin_array(json, NULL);
        json_add_signed(json, NULL, histogram.edges[bin]);
        json_add_signed(json, NULL, histogram.edges[bin + 1]);
        json_add_unsigned(json, NULL, histogram.counts[bin]);
        json_end_array(json);
    }
    json_end_array(json);
}

struct text_buffer *optional_object_use(struct optional_object *object)
{
    if (!object->is_open)
        json_begin_object(object->json, object->key);
    object->is_open = true;
    return object->json;
}

void optional_object_end(struct optional_object *object)
{
    if (object->is_open)
        json_end_object(object->json);
}

void json_add_bounds(struct optional_object *bounds, const struct column *column,
                     enum statistic statistic, const struct estimate *estimate)
{
    if (estimate_is_exact(estimate, statistic))
        return;
    enum unit unit = gauge_unit((struct gauge){NULL, column, statistic});
    struct text_buffer *json = optional_object_use(bounds);
    json_begin_array(json, statistic_key(column, statistic));
    json_add_amount(json, NULL, estimate->low, unit);
    json_add_amount(json, NULL, estimate->high, unit);
    json_end_array(json);
}

void json_add_statistics(struct text_buffer *json, const struct column *column,
                         const struct estimate *estimates)
{
    bool has_whole = estimates[STATISTIC_COUNT].value > 0;
    for (enum statistic each = STATISTIC_COUNT; each < STATISTIC_END; each++)
        json_add_amount(json, statistic_key(column, each),
                        has_whole || each == STATISTIC_COUNT ? estimates[each].value : NO_VALUE,
                        gauge_unit((struct gauge){NULL, column, each}));
    struct optional_object bounds = {json, "bounds", false};
    for (enum statistic each = STATISTIC_COUNT; each < STATISTIC_END; each++)
        json_add_bounds(&bounds, column, each, &estimates[each]);
    optional_object_end(&bounds);
}

void json_add_unseen(struct optional_object *unseen, const struct column *column,
                     const struct estimate *estimates)
{
    static const enum statistic pooled[] = {STATISTIC_COUNT, STATISTIC_MIN, STATISTIC_MAX,
                                            STATISTIC_TOTAL};
    if (!(column->flags & IS_DISTRIBUTION)) {
        json_add_bounds(unseen, column, STATISTIC_NONE, &estimates[STATISTIC_NONE]);
        return;
    }
    if (estimate_is_exact(&estimates[STATISTIC_COUNT], STATISTIC_COUNT) &&
        estimate_is_exact(&estimates[column_worst_statistic(column)], STATISTIC_MAX))
        return;
    struct optional_object bounds = {optional_object_use(unseen), column->key, false};
    for (size_t i = 0; i < G_N_ELEMENTS(pooled); i++)
        json_add_bounds(&bounds, column, pooled[i], &estimates[pooled[i]]);
    optional_object_end(&bounds);
}

static void estimate_all(struct estimate *estimates, const struct row *row,
                         const struct column *column)
{
    if (!(column->flags & IS_DISTRIBUTION)) {
        estimates[STATISTIC_NONE] = row_estimate(row, column, STATISTIC_NONE);
        return;
    }
    for (enum statistic each = STATISTIC_COUNT; each < STATISTIC_END; each++)
        estimates[each] = row_estimate(row, column, each);
}

/* What the row adds to the doubt of each instance, as a coarse clock does. */
static int64_t find_row_blur(const struct column *column, const struct distribution *distribution,
                             const struct estimate *estimates)
{
    int64_t own_high = distribution_estimate(distribution, STATISTIC_MAX, false).high;
    int64_t high =
        column->flags & IS_NEGATED ? -estimates[STATISTIC_MIN].low : estimates[STATISTIC_MAX].high;
    return high == UNBOUNDED || high <= own_high
               ? 0
               : add_or_unbounded(high, -MAX(own_high, -UNBOUNDED));
}

static void add_distribution(const struct row_writing *writing, const struct column *column)
{
    const struct distribution *distribution = row_distribution(writing->row, column);
    if (!distribution) {
        json_add_null(writing->json, column->key);
        return;
    }
    json_begin_object(writing->json, column->key);
    struct estimate estimates[STATISTIC_END];
    estimate_all(estimates, writing->row, column);
    json_add_statistics(writing->json, column, estimates);
    if (distribution->whole.count > 0) {
        add_instance(writing, "worst", column, &distribution->worst, distribution->whole.max);
        json_add_histogram(writing->json, column_histogram(column, &distribution->whole));
    }
    const struct incomplete *unfinished = distribution_unfinished(distribution);
    if (unfinished)
        add_instance(writing, "unfinished", column, &unfinished->instance, unfinished->longest);
    json_add_instances(writing->json, distribution, find_row_blur(column, distribution, estimates));
    json_end_object(writing->json);
}

static void add_origin(const struct figures *figures, const struct traced_machine *machine,
                       const struct recording_span *span, struct text_buffer *json)
{
    if (figures->spans->len <= 1)
        return;
    if (machine && figures->has_several_machines) {
        json_add_text(json, "machine", machine->name ? machine->name : machine->input);
        json_add_text(json, "input", machine->input);
    }
    if (span) {
        json_add_unsigned(json, "boot", span->boot);
        json_add_unsigned(json, "recording", span->number);
    }
}

static void add_cells(const struct row_writing *writing)
{
    const struct row *row = writing->row;
    FOR_EACH_COLUMN (column, row->table->subject) {
        if (column->flags & IS_DISTRIBUTION) {
            add_distribution(writing, column);
            continue;
        }
        int64_t value = row_estimate(row, column, STATISTIC_NONE).value;
        if (value != NO_VALUE && column->unit == UNIT_TIME)
            value = figures_shown_time_ns(writing->figures, row->span, value);
        json_add_amount(writing->json, column->key, value, column->unit);
    }
    struct optional_object bounds = {writing->json, "bounds", false};
    FOR_EACH_COLUMN (column, row->table->subject) {
        if (column->flags & IS_DISTRIBUTION)
            continue;
        struct estimate estimate = row_estimate(row, column, STATISTIC_NONE);
        if (estimate.value != NO_VALUE)
            json_add_bounds(&bounds, column, STATISTIC_NONE, &estimate);
    }
    optional_object_end(&bounds);
}

/* What no row can show is listed once, under "unknown". */
static void add_unseen_cells(const struct row_writing *writing)
{
    const struct row *row = writing->row;
    struct optional_object unseen = {writing->json, "unseen", false};
    FOR_EACH_COLUMN (column, row->table->subject) {
        if (column->unit == UNIT_TIME || row_distribution(row, column) ||
            column_why_unknown(writing->figures, column, NULL))
            continue;
        struct estimate estimates[STATISTIC_END];
        estimate_all(estimates, row, column);
        bool is_unknown = column_why_unknown(writing->figures, column, row);
        for (enum statistic each = STATISTIC_NONE; is_unknown && each < STATISTIC_END; each++)
            estimates[each] =
                (struct estimate){NO_VALUE, column_floor(column, each), UNBOUNDED, NULL, false};
        if (column->flags & IS_DISTRIBUTION || estimates[STATISTIC_NONE].value == NO_VALUE)
            json_add_unseen(&unseen, column, estimates);
    }
    optional_object_end(&unseen);
}

static void add_row(const struct row_writing *writing)
{
    const struct row *row = writing->row;
    const struct subject *subject = row->table->subject;
    struct text_buffer *json = writing->json;
    json_add_word(json, NULL, "\n{");
    if (row->has_id)
        json_add_unsigned(json, subject->id_key ? subject->id_key : "id", row->id);
    json_add_text(json, "name", row->name);
    add_origin(writing->figures, row->machine, row->span, json);
    if (subject->add_json)
        subject->add_json(row, json);
    if (row->recorded_ns > 0)
        json_add_signed(json, "recorded_ns", row->recorded_ns);
    add_cells(writing);
    add_unseen_cells(writing);
    for (struct analysis *const *analysis = row->table->analyses; *analysis; analysis++) {
        if ((*analysis)->module->add_json)
            (*analysis)->module->add_json(*analysis, row, json);
    }
    json_end_object(json);
}

void json_add_unknown(struct text_buffer *json, const struct subject *subject,
                      const struct column *column, const char *reason)
{
    if (!reason)
        return;
    json_add_word(json, NULL, "\n{");
    json_add_text(json, "subject", subject->key);
    json_add_text(json, "figure", column->key);
    json_add_text(json, "reason", reason);
    json_end_object(json);
}

static void add_unknowns(const struct figures *figures, struct text_buffer *json)
{
    json_begin_array(json, "unknown");
    FOR_EACH_TABLE (table, figures) {
        FOR_EACH_COLUMN (column, table->subject)
            json_add_unknown(json, table->subject, column,
                             column_why_unknown(figures, column, NULL));
    }
    json_end_array(json);
}

void figures_add_json_span(const struct figures *figures, struct text_buffer *json)
{
    json_begin_array(json, "spans");
    for (unsigned i = 0; i < figures->spans->len; i++) {
        const struct recording_span *span = figures->spans->pdata[i];
        json_begin_object(json, NULL);
        add_origin(figures, span->machine, span, json);
        json_add_signed(json, "begin_ns", figures_shown_time_ns(figures, span, span->begin_ns));
        json_add_signed(json, "end_ns",
                        figures_shown_time_ns(figures, span, figures_span_end_ns(figures, span)));
        json_add_bool(json, "is_cut", span->cut_ns != NO_TIME);
        if (span->silence_ns > 0)
            json_add_signed(json, "silence_ns", span->silence_ns);
        json_end_object(json);
    }
    json_end_array(json);
    json_add_text(json, "filter", figures->options.filter);
}

static void add_tables(const struct figures *figures, struct output *output)
{
    struct text_buffer *json = &output->text;
    json_add_signed(json, "duration_ns", figures->duration_ns);
    json_add_unsigned(json, "gaps", figures->gap_count);
    json_add_unsigned(json, "lost", figures->lost_events);
    json_add_signed(json, "load_window_ns", figures->options.load_window_ns);
    json_add_word(json, "percentile_error_percent", G_STRINGIFY(PERCENTILE_ERROR_PERCENT));
    figures_add_json_span(figures, json);
    FOR_EACH_TABLE (table, figures) {
        json_begin_array(json, table->subject->key);
        for (unsigned i = 0; i < table->rows->len; i++) {
            const struct row *row = table->rows->pdata[i];
            char last = *--json->at; /* Stays behind, for the next value to look at. */
            output_drain(output);
            text_buffer_append(json, &last, 1);
            add_row(&(struct row_writing){figures, row, json});
        }
        json_end_array(json);
    }
    add_unknowns(figures, json);
}

/* For each table whose rows a gap may hide whole, the longest such gap. */
static void add_hiding_gaps(const struct figures *figures, struct text_buffer *json)
{
    struct optional_object hiding = {json, "hiding_gaps_ns", false};
    FOR_EACH_TABLE (table, figures) {
        unsigned aspects = table->subject->hiding_aspects;
        struct gap_summary gaps = row_gaps(figures, NULL, aspects, NULL);
        bool is_blind = figures->unplaced_gap != NULL;
        for (unsigned i = 0; i < figures->spans->len; i++)
            is_blind |= ((struct recording_span *)figures->spans->pdata[i])->unplaced_gap != NULL;
        if (is_blind || gaps.has_any)
            json_add_amount(optional_object_use(&hiding), table->subject->key,
                            is_blind || !aspects || table->subject->outlasts_gaps ? UNBOUNDED
                                                                                  : gaps.longest_ns,
                            UNIT_NS);
    }
    optional_object_end(&hiding);
}

void figures_add_json(const struct figures *figures, const char *input, struct output *output)
{
    struct text_buffer *json = &output->text;
    add_tables(figures, output);
    json_add_string(json, "input", input);
    json_add_bool(json, "is_damaged", figures->unplaced_gap || figures_have_damage(figures));
    add_hiding_gaps(figures, json);
    json_add_unsigned(json, "pooling_version", POOLING_VERSION);
}

char *figures_to_json(const struct figures *figures, const char *input)
{
    struct output output = {.fd = OUTPUT_KEEP};
    json_begin_object(&output.text, NULL);
    figures_add_json(figures, input, &output);
    json_end_object(&output.text);
    return output_take_text(&output);
}
