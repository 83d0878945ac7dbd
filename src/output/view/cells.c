#include "output/view/cells.h"

#include "analysis/tables/estimates.h"
#include "analysis/tables/json.h"
#include "analysis/tables/wording.h"
#include "base/json_writer.h"
#include "output/view/row_choice.h"

struct cell_writer {
    const struct chart *chart;
    const struct row *row;
    const struct column *column;
    enum cell_detail detail;
    struct text_buffer *json;
};

void json_take_text(struct text_buffer *json, const char *key, char *text)
{
    json_add_text(json, key, text);
    g_free(text);
}

void json_add_texts(struct text_buffer *json, const char *key, const GPtrArray *texts)
{
    json_begin_array(json, key);
    for (unsigned i = 0; texts && i < texts->len; i++)
        json_add_text(json, NULL, texts->pdata[i]);
    json_end_array(json);
}

void cells_add_legend(struct text_buffer *json)
{
    json_begin_array(json, "statistics");
    for (enum statistic each = STATISTIC_COUNT; each < STATISTIC_END; each++)
        json_add_text(json, NULL, statistics[each].name);
    json_end_array(json);
    json_add_word(json, "percentile_error_percent", G_STRINGIFY(PERCENTILE_ERROR_PERCENT));
}

void cells_add_column(const struct column *column, int64_t window_ns, const char *why_unknown,
                      struct text_buffer *json)
{
    static const char *const units[] = {[UNIT_COUNT] = "count",
                                        [UNIT_NS] = "ns",
                                        [UNIT_BYTES] = "bytes",
                                        [UNIT_SHARE] = "ppm",
                                        [UNIT_TIME] = "time"};
    g_autofree char *window = describe_exactly(window_ns, UNIT_NS);
    json_begin_object(json, NULL);
    json_add_text(json, "name", column->name);
    json_take_text(json, "title",
                   g_strjoin(" in ", column->title ? column->title : column->name,
                             column->flags & IS_OF_WINDOW ? window : NULL, NULL));
    json_add_text(json, "unit", units[column->unit]);
    json_add_text(json, "statistic", statistics[column_headline(column)].name);
    json_add_text(json, "witness", column->witness);
    json_add_text(json, "time", column->time);
    json_add_text(json, "why_unknown", why_unknown);
    json_end_object(json);
}

static const char *find_colour(const struct cause *cause)
{
    switch (cause->kind) {
    case CAUSE_RUNNING:
        return "running";
    case CAUSE_INTERRUPT:
        return "interrupt";
    case CAUSE_PREEMPTED:
        return "ready";
    case CAUSE_BLOCKED:
        return cause->wait.owner ? "lock" : "faint";
    default:
        return "line";
    }
}

static void add_causes(struct text_buffer *json, const char *key, const GArray *causes,
                       const struct thread *whose)
{
    json_begin_array(json, key);
    for (unsigned i = 0; causes && i < causes->len; i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        const struct thread *other = cause->thread ? cause->thread : cause->wait.owner;
        json_begin_array(json, NULL);
        json_add_signed(json, NULL, cause->ns);
        json_take_text(json, NULL, describe_cause(cause, whose));
        json_add_text(json, NULL, find_colour(cause));
        json_add_signed(json, NULL, other ? (int)other->index : NO_OWNER);
        if (cause->meanwhile)
            add_causes(json, NULL, cause->meanwhile, cause->wait.owner);
        json_end_array(json);
    }
    json_end_array(json);
}

void cells_add_instance(const struct chart *chart, const struct instance *instance,
                        struct text_buffer *json)
{
    if (!instance)
        return;
    json_begin_object(json, "instance");
    json_add_signed(json, "begin", chart_place(chart, instance->span, instance->begin_ns));
    json_add_signed(json, "end", chart_place(chart, instance->span, instance->end_ns));
    json_add_signed(json, "length", instance->end_ns - instance->begin_ns);
    if (instance->thread)
        json_add_unsigned(json, "thread", instance->thread->index);
    add_causes(json, "causes", history_causes(chart->figures->history, instance), instance->thread);
    json_end_object(json);
}

void cells_add_portion(const struct chart *chart, const struct portion *portion, enum unit unit,
                       struct text_buffer *json)
{
    json_begin_object(json, NULL);
    json_add_text(json, "label", portion->label);
    json_add_signed(json, "value", portion->value);
    json_take_text(json, "text", describe_value(portion->value, unit));
    cells_add_instance(chart, portion->instance, json);
    json_end_object(json);
}

static void clear_portion(struct portion *portion)
{
    g_free(portion->label);
}

GArray *cells_list_portions(const struct row *row, const struct column *column)
{
    const struct analysis *analysis = table_analysis(row->table, column);
    if (!analysis->module->list_portions)
        return NULL;
    g_autoptr(GArray) portions = g_array_new(false, false, sizeof(struct portion));
    g_array_set_clear_func(portions, (GDestroyNotify)clear_portion);
    analysis->module->list_portions(analysis, row, column, portions);
    return portions->len > 0 ? g_steal_pointer(&portions) : NULL;
}

static void add_portions(const struct cell_writer *writer, const GArray *portions)
{
    json_begin_array(writer->json, "portions");
    for (unsigned i = 0; i < portions->len; i++)
        cells_add_portion(writer->chart, &g_array_index(portions, struct portion, i),
                          writer->column->unit, writer->json);
    json_end_array(writer->json);
}

void cells_add_histogram(const struct column *column, const struct samples *samples,
                         struct text_buffer *json)
{
    if (samples->count > 0)
        json_add_histogram(json, column_histogram(column, samples));
}

void cells_add_statistics(const struct column *column, const struct estimate *estimates,
                          struct text_buffer *json)
{
    json_begin_array(json, "statistics");
    for (enum statistic each = STATISTIC_COUNT; each < STATISTIC_END; each++) {
        enum unit unit = gauge_unit((struct gauge){NULL, column, each});
        json_take_text(json, NULL, describe_estimate(&estimates[each], unit, each));
    }
    json_end_array(json);
}

static void add_point(const struct cell_writer *writer, const struct series_point *point)
{
    struct text_buffer *json = writer->json;
    json_begin_array(json, NULL);
    json_add_signed(json, NULL, column_shown_value(writer->column, point->value));
    json_add_signed(json, NULL, chart_place(writer->chart, point->span, point->begin_ns));
    json_add_signed(json, NULL, point->end_ns - point->begin_ns);
    json_add_signed(json, NULL, point->thread ? (int)point->thread->index : NO_OWNER);
    json_end_array(json);
}

static void add_series(const struct cell_writer *writer, const struct series *series)
{
    json_add_unsigned(writer->json, "run_length", series->run_length);
    json_begin_array(writer->json, "series");
    for (unsigned i = 0; i < series->run_count; i++) {
        const struct series_run *run = &series->runs[i];
        add_point(writer, &run->most);
        if (run->least.value != run->most.value)
            add_point(writer, &run->least);
    }
    json_end_array(writer->json);
}

static void add_spread(const struct cell_writer *writer, const struct distribution *distribution)
{
    cells_add_histogram(writer->column, &distribution->whole, writer->json);
    if (writer->detail == CELLS_BARE)
        return;
    struct estimate estimates[STATISTIC_END];
    for (enum statistic each = STATISTIC_COUNT; each < STATISTIC_END; each++)
        estimates[each] = row_estimate(writer->row, writer->column, each);
    cells_add_statistics(writer->column, estimates, writer->json);
    if (distribution_unfinished(distribution))
        json_add_bool(writer->json, "is_unfinished", true);
    if (writer->detail == CELLS_PLOTTED && distribution->series)
        add_series(writer, distribution->series);
}

static void add_bound(int64_t bound, bool exists, struct text_buffer *json)
{
    if (exists && bound != UNBOUNDED && bound != -UNBOUNDED)
        json_add_signed(json, NULL, bound);
    else
        json_add_null(json, NULL);
}

void cells_add_bounds(const struct column *column, const struct estimate *estimate,
                      struct text_buffer *json)
{
    bool goes_on = estimate->is_unfinished && estimate->low == estimate->high;
    json_begin_array(json, "bounds");
    add_bound(estimate->low, !(goes_on && column->flags & IS_NEGATED), json);
    add_bound(estimate->high, !goes_on || column->flags & IS_NEGATED, json);
    json_end_array(json);
}

void cells_add_value(const struct column *column, const struct estimate *estimate,
                     struct text_buffer *json)
{
    json_add_signed(json, NULL, column_value(column, estimate));
    json_take_text(json, NULL, describe_estimate(estimate, column->unit, column_headline(column)));
}

static bool are_one_instance(const struct instance *left, const struct instance *right)
{
    return left->begin_ns == right->begin_ns && left->end_ns == right->end_ns &&
           left->thread == right->thread && left->cpu == right->cpu && left->span == right->span;
}

/* One job is often the worst in several figures, and its causes are most of a row. */
static void add_worst(const struct cell_writer *writer, const struct instance *worst)
{
    FOR_EACH_COLUMN (column, writer->row->table->subject) {
        const struct instance *other =
            column->witness ? NULL : row_worst_instance(writer->row, column);
        if (!other || !are_one_instance(other, worst))
            continue;
        if (column == writer->column)
            cells_add_instance(writer->chart, worst, writer->json);
        else
            json_add_text(writer->json, "instance_in", column->name);
        return;
    }
}

/* The instance of a column with a witness is in the witness's cell. */
static void add_extras(const struct cell_writer *writer, const struct estimate *estimate)
{
    const struct row *row = writer->row;
    const struct column *column = writer->column;
    const struct instance *worst = column->witness ? NULL : row_worst_instance(row, column);
    const struct distribution *distribution = row_distribution(row, column);
    g_autoptr(GArray) portions = cells_list_portions(row, column);
    bool is_exact = estimate_is_exact(estimate, column_headline(column));
    if (is_exact && !worst && !distribution && !portions)
        return;
    json_begin_object(writer->json, NULL);
    if (worst || portions)
        json_add_bool(writer->json, "is_explained", true);
    if (!is_exact)
        cells_add_bounds(column, estimate, writer->json);
    if (!is_exact && writer->detail != CELLS_BARE && !estimate->is_unfinished)
        json_take_text(writer->json, "doubt",
                       describe_doubt(row->table->figures, row, column, estimate));
    if (distribution)
        add_spread(writer, distribution);
    if (writer->detail != CELLS_BARE && worst)
        add_worst(writer, worst);
    if (writer->detail != CELLS_BARE && portions)
        add_portions(writer, portions);
    json_end_object(writer->json);
}

static void add_cell(const struct cell_writer *writer)
{
    const struct column *column = writer->column;
    struct text_buffer *json = writer->json;
    struct estimate estimate = row_estimate(writer->row, column, column_headline(column));
    int64_t value = column_value(column, &estimate);
    if (value == NO_VALUE) {
        json_add_null(json, NULL);
        return;
    }
    json_begin_array(json, NULL);
    if (column->unit == UNIT_TIME) {
        json_add_signed(json, NULL, chart_place(writer->chart, writer->row->span, value));
    } else {
        cells_add_value(column, &estimate, json);
        add_extras(writer, &estimate);
    }
    json_end_array(json);
}

void cells_add(const struct chart *chart, const struct row *row, enum cell_detail detail,
               struct text_buffer *json)
{
    json_begin_array(json, "cells");
    FOR_EACH_COLUMN (column, row->table->subject)
        add_cell(&(struct cell_writer){chart, row, column, detail, json});
    json_end_array(json);
}
