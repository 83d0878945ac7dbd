#include "analysis/campaign/pool_json.h"

#include "analysis/tables/json.h"
#include "analysis/tables/saved_rows.h"
#include "analysis/tables/saved_samples.h"

static void add_run_figures(struct text_buffer *json, const struct pooled_run *run)
{
    json_add_signed(json, "duration_ns", run->duration_ns);
    json_add_signed(json, "gaps", run->gap_count);
    json_add_signed(json, "lost", run->lost_events);
    json_add_bool(json, "is_damaged", run->is_damaged);
}

static void add_runs(const struct pool *pool, struct text_buffer *json)
{
    json_begin_array(json, "runs");
    for (unsigned number = 1; number <= pool->runs->len; number++) {
        const struct pooled_run *run = pool_run(pool, number);
        json_add_word(json, NULL, "\n{");
        json_add_string(json, "input", run->input);
        add_run_figures(json, run);
        json_add_text(json, "filter", run->filter);
        json_add_text(json, "error", run->error);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_run_name(const struct pool *pool, unsigned run, struct text_buffer *json)
{
    json_add_unsigned(json, "run", run);
    json_add_string(json, "input", pool_run(pool, run)->input);
}

static void add_copy(struct text_buffer *json, const char *key, struct json_object *value);

/* Those that name the run are written afresh. */
static void add_members(struct text_buffer *json, struct json_object *object)
{
    json_object_object_foreach(object, key, value)
    {
        if (!g_str_equal(key, "run") && !g_str_equal(key, "input"))
            add_copy(json, key, value);
    }
}

/* Texts get our own escapes, so that the page can hold them. The parser has limited the depth. */
static void add_copy(struct text_buffer *json, const char *key, struct json_object *value)
{
    if (key)
        json_add_key(json, key);
    if (json_object_is_type(value, json_type_object)) {
        json_begin_object(json, NULL);
        add_members(json, value);
        json_end_object(json);
    } else if (json_object_is_type(value, json_type_array)) {
        json_begin_array(json, NULL);
        for (size_t i = 0; i < saved_length(value); i++)
            add_copy(json, NULL, saved_element(value, i));
        json_end_array(json);
    } else if (json_object_is_type(value, json_type_string)) {
        json_add_string(json, NULL, json_object_get_string(value));
    } else if (json_object_is_type(value, json_type_double)) {
        json_add_real(json, NULL, json_object_get_double(value));
    } else {
        json_add_word(json, NULL, json_object_to_json_string(value));
    }
}

static void add_worst(const struct pool *pool, const char *key, const struct worst_case *worst,
                      struct text_buffer *json)
{
    json_begin_object(json, key);
    add_run_name(pool, worst->run, json);
    add_members(json, worst->details);
    json_end_object(json);
}

static void add_growth(const GArray *growth, const struct column *column, struct text_buffer *json)
{
    json_begin_array(json, "growth");
    for (unsigned i = 0; i < growth->len; i++) {
        json_begin_array(json, NULL);
        json_add_unsigned(json, NULL, g_array_index(growth, struct rise, i).run);
        json_add_amount(json, NULL,
                        column_shown_value(column, g_array_index(growth, struct rise, i).max),
                        column->unit);
        json_end_array(json);
    }
    json_end_array(json);
}

static void estimate_all(struct estimate *estimates, const struct pooled_cell *cell)
{
    for (enum statistic each = STATISTIC_NONE; each < STATISTIC_END; each++)
        estimates[each] =
            pooled_cell_estimate(cell, cell->distribution ? MAX(each, STATISTIC_COUNT) : each);
}

static void add_distribution(const struct pool *pool, const struct pooled_cell *cell,
                             struct text_buffer *json)
{
    const struct pooled_distribution *pooled = cell->distribution;
    struct estimate estimates[STATISTIC_END];
    estimate_all(estimates, cell);
    json_begin_object(json, cell->column->key);
    json_add_statistics(json, cell->column, estimates);
    if (pooled->worst.run) {
        add_worst(pool, "worst", &pooled->worst, json);
        json_add_histogram(json, column_histogram(cell->column, &pooled->instances->whole));
    }
    if (pooled_unfinished(pooled))
        add_worst(pool, "unfinished", &pooled->unfinished, json);
    add_growth(pooled->growth, cell->column, json);
    json_add_instances(json, pooled->instances, 0);
    json_end_object(json);
}

static void add_cells(const struct pool *pool, const struct pooled_table *table,
                      const struct pooled_row *row, struct text_buffer *json)
{
    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct column *column = table->columns->pdata[i];
        if (pooled_cell_has_instance(&row->cells[i]))
            add_distribution(pool, &row->cells[i], json);
        else if (column->flags & IS_DISTRIBUTION)
            json_add_null(json, column->key);
        else
            json_add_amount(json, column->key,
                            pooled_row_estimate(table, row, i, STATISTIC_NONE).value, column->unit);
    }
}

static void add_row_bounds(const struct pooled_table *table, const struct pooled_row *row,
                           struct text_buffer *json)
{
    static const struct column recorded = {.key = "recorded_ns", .unit = UNIT_NS};
    struct bounded time = row->duration;
    json_add_amount(json, recorded.key, time.value, recorded.unit);
    struct optional_object bounds = {json, "bounds", false};
    json_add_bounds(&bounds, &recorded, STATISTIC_NONE,
                    &(struct estimate){time.value, time.low, time.high, NULL, false});
    for (unsigned i = 0; i < table->columns->len; i++) {
        const struct column *column = table->columns->pdata[i];
        if (column->flags & IS_DISTRIBUTION)
            continue;
        struct estimate estimate = pooled_row_estimate(table, row, i, STATISTIC_NONE);
        if (estimate.value != NO_VALUE)
            json_add_bounds(&bounds, column, STATISTIC_NONE, &estimate);
    }
    optional_object_end(&bounds);
}

static void add_unseen_cells(const struct pooled_table *table, const struct pooled_row *row,
                             struct text_buffer *json)
{
    struct optional_object unseen = {json, "unseen", false};
    for (const struct pooled_cell *cell = row->cells; cell < row->cells + table->columns->len;
         cell++) {
        if (pooled_cell_has_instance(cell) || cell->number.value != NO_VALUE ||
            cell->column->unit == UNIT_TIME || cell->column->ratio_of)
            continue;
        struct estimate estimates[STATISTIC_END];
        estimate_all(estimates, cell);
        json_add_unseen(&unseen, cell->column, estimates);
    }
    optional_object_end(&unseen);
}

static void add_worst_runs(const struct pool *pool, const struct pooled_table *table,
                           const struct pooled_row *row, struct text_buffer *json)
{
    struct optional_object runs = {json, "worst_runs", false};
    for (const struct pooled_cell *cell = row->cells; cell < row->cells + table->columns->len;
         cell++) {
        if (cell->run == 0)
            continue;
        json_begin_object(optional_object_use(&runs), cell->column->key);
        add_run_name(pool, cell->run, json);
        json_end_object(json);
    }
    optional_object_end(&runs);
}

static void add_table(const struct pool *pool, const struct pooled_table *table,
                      struct text_buffer *json)
{
    g_autoptr(GPtrArray) rows = pooled_table_list_rows(table);
    json_begin_array(json, table->subject->key);
    for (unsigned i = 0; i < rows->len; i++) {
        const struct pooled_row *row = rows->pdata[i];
        json_add_word(json, NULL, "\n{");
        add_members(json, row->identity);
        json_add_string(json, "label", row->label);
        json_add_unsigned(json, "runs", row->run_count);
        json_add_unsigned(json, "rank", row->rank);
        add_cells(pool, table, row, json);
        add_row_bounds(table, row, json);
        add_unseen_cells(table, row, json);
        add_worst_runs(pool, table, row, json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_unknowns(const struct pool *pool, struct text_buffer *json)
{
    json_begin_array(json, "unknown");
    for (unsigned i = 0; i < pool->tables->len; i++) {
        const struct pooled_table *table = pool->tables->pdata[i];
        for (unsigned j = 0; j < table->columns->len; j++)
            json_add_unknown(json, table->subject, table->columns->pdata[j],
                             table->reasons->pdata[j]);
    }
    json_end_array(json);
}

static void add_hiding_gaps(const struct pool *pool, struct text_buffer *json)
{
    struct optional_object hiding = {json, "hiding_gaps_ns", false};
    for (unsigned i = 0; i < pool->tables->len; i++) {
        const struct pooled_table *table = pool->tables->pdata[i];
        if (table->hiding_gap_ns != NO_HIDING_GAP)
            json_add_amount(optional_object_use(&hiding), table->subject->key, table->hiding_gap_ns,
                            UNIT_NS);
    }
    optional_object_end(&hiding);
}

void pool_add_json(const struct pool *pool, struct output *output)
{
    struct text_buffer *json = &output->text;
    struct pooled_run sum = pool_sum_runs(pool);
    add_run_figures(json, &sum);
    json_add_signed(json, "load_window_ns", pool->load_window_ns);
    json_add_word(json, "percentile_error_percent", G_STRINGIFY(PERCENTILE_ERROR_PERCENT));
    add_runs(pool, json);
    for (unsigned i = 0; i < pool->tables->len; i++)
        add_table(pool, pool->tables->pdata[i], json);
    add_unknowns(pool, json);
    add_hiding_gaps(pool, json);
    json_add_unsigned(json, "pooling_version", POOLING_VERSION);
}

char *pool_to_json(const struct pool *pool)
{
    struct output output = {.fd = OUTPUT_KEEP};
    json_begin_object(&output.text, NULL);
    pool_add_json(pool, &output);
    json_end_object(&output.text);
    return output_take_text(&output);
}
