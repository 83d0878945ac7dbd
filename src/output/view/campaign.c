#include "output/view/campaign.h"

#include "analysis/tables/estimates.h"
#include "analysis/tables/saved_rows.h"
#include "analysis/tables/wording.h"
#include "base/json_writer.h"
#include "output/view/cells.h"
#include "output/view/outline.h"
#include "output/view/row_choice.h"

struct campaign_writer {
    const struct campaign_view *campaign;
    struct text_buffer *json;
    GArray *wanted;    /* Indexes of inputs, */
    bool *is_wanted;   /* and the same by index. */
    GPtrArray *rows;   /* For each table, all of its rows in order. */
    GHashTable *named; /* The rows that findings lead to. */
};

/* One cell of a pooled table. */
struct pooled_place {
    const struct pooled_table *table;
    const struct pooled_row *row;
    unsigned number; /* Of the row. */
    unsigned column;
};

static const struct column *column_of(const struct pooled_place *place)
{
    return place->table->columns->pdata[place->column];
}

static struct estimate estimate_of(const struct pooled_place *place, enum statistic statistic)
{
    return pooled_row_estimate(place->table, place->row, place->column, statistic);
}

static struct estimate headline_of(const struct pooled_place *place)
{
    return estimate_of(place, column_headline(column_of(place)));
}

/* NULL unless the cell is a distribution with an instance. */
static const struct worst_case *find_worst(const struct pooled_place *place)
{
    const struct pooled_cell *cell = &place->row->cells[place->column];
    if (!pooled_cell_has_instance(cell))
        return NULL;
    const struct worst_case *unfinished = pooled_unfinished(cell->distribution);
    return unfinished ? unfinished : &cell->distribution->worst;
}

/* That which has the cell's worst case, or 0. */
static unsigned find_run(const struct pooled_place *place)
{
    const struct worst_case *worst = find_worst(place);
    return worst ? worst->run : pooled_row_source(place->table, place->row, place->column)->run;
}

static void add_source(struct campaign_writer *writer, unsigned source)
{
    json_add_unsigned(writer->json, "source", source);
    if (!writer->is_wanted[source])
        g_array_append_val(writer->wanted, source);
    writer->is_wanted[source] = true;
}

static void add_run(struct campaign_writer *writer, unsigned run)
{
    if (run == 0)
        return;
    json_add_string(writer->json, "input", pool_run(writer->campaign->pool, run)->input);
    add_source(writer, g_array_index(writer->campaign->sources, unsigned, run - 1));
}

/* ---- Findings ---- */

static void add_rule(struct campaign_writer *writer, unsigned index, enum outcome wanted)
{
    const struct rule *rule = &g_array_index(writer->campaign->rules->list, struct rule, index);
    struct text_buffer *json = writer->json;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    unsigned source;
    if (campaign_verdict_describe(writer->campaign->verdict, index, lines, &source) != wanted)
        return;
    json_begin_object(json, NULL);
    json_add_text(json, "kind", outcome_titles[wanted]);
    json_add_text(json, "whose", rule->text);
    json_add_null(json, "value");
    json_add_text(json, "remark", lines->pdata[0]);
    json_add_bool(json, "is_bad", wanted != OUTCOME_PASSED);
    json_add_unsigned(json, "line", rule->line);
    g_ptr_array_remove_index(lines, 0);
    json_add_texts(json, "lines", lines);
    add_source(writer, source);
    json_end_object(json);
}

static void add_rules(struct campaign_writer *writer, enum outcome outcome)
{
    const struct rules *rules = writer->campaign->rules;
    for (unsigned i = 0; rules && i < rules->list->len; i++)
        add_rule(writer, i, outcome);
}

static void add_leader(struct campaign_writer *writer, const struct pooled_place *place)
{
    const struct column *column = column_of(place);
    const char *subject = place->table->subject->name;
    struct text_buffer *json = writer->json;
    struct estimate estimate = headline_of(place);
    unsigned run = find_run(place);
    json_begin_object(json, NULL);
    json_take_text(json, "kind", column_name_finding(column));
    json_take_text(json, "whose", g_strconcat(subject, " ", place->row->label, NULL));
    json_take_text(json, "value",
                   describe_estimate(&estimate, column->unit, column_headline(column)));
    json_take_text(json, "remark",
                   run ? g_strconcat(column->flags & IS_FAULT_COUNT ? "first in " : "in ",
                                     pool_run(writer->campaign->pool, run)->input, NULL)
                       : NULL);
    json_add_bool(json, "is_bad", column_tells_of_faults(column));
    json_add_text(json, "table", subject);
    json_add_unsigned(json, "row", place->number);
    json_add_text(json, "column", column->name);
    add_run(writer, run);
    json_end_object(json);
    g_hash_table_add(writer->named, (void *)place->row);
}

static int64_t severity_of(const struct pooled_place *place)
{
    struct estimate estimate = headline_of(place);
    return column_severity(column_of(place), &estimate);
}

static int compare_places(const void *left, const void *right)
{
    int64_t left_severity = severity_of(left);
    int64_t right_severity = severity_of(right);
    return (left_severity < right_severity) - (left_severity > right_severity);
}

static void add_leaders(struct campaign_writer *writer, unsigned table_index, unsigned column)
{
    const GPtrArray *rows = writer->rows->pdata[table_index];
    const struct pooled_table *table = writer->campaign->pool->tables->pdata[table_index];
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct pooled_place));
    for (unsigned i = 0; i < rows->len; i++) {
        struct pooled_place place = {table, rows->pdata[i], i, column};
        if (severity_of(&place) != NO_VALUE)
            g_array_append_val(places, place);
    }
    g_array_sort(places, compare_places);
    for (unsigned i = 0; i < MIN(places->len, column_finding_limit(table->columns->pdata[column]));
         i++)
        add_leader(writer, &g_array_index(places, struct pooled_place, i));
}

static void add_worst_cases(struct campaign_writer *writer, bool wants_faults)
{
    const GPtrArray *tables = writer->campaign->pool->tables;
    for (unsigned i = 0; i < tables->len; i++) {
        const GPtrArray *columns = ((const struct pooled_table *)tables->pdata[i])->columns;
        for (unsigned j = 0; j < columns->len; j++) {
            if (column_tells_of_faults(columns->pdata[j]) == wants_faults &&
                column_finding_limit(columns->pdata[j]) > 0)
                add_leaders(writer, i, j);
        }
    }
}

static void add_findings(struct campaign_writer *writer)
{
    json_begin_array(writer->json, "findings");
    add_rules(writer, OUTCOME_VIOLATED);
    add_rules(writer, OUTCOME_UNMATCHED);
    add_rules(writer, OUTCOME_INCONCLUSIVE);
    add_worst_cases(writer, true);
    add_rules(writer, OUTCOME_PASSED);
    add_worst_cases(writer, false);
    json_end_array(writer->json);
}

/* ---- Tables ---- */

static void add_growth(const struct column *column, const GArray *growth, struct text_buffer *json)
{
    json_begin_array(json, "growth");
    for (unsigned i = 0; i < growth->len; i++) {
        const struct rise *rise = &g_array_index(growth, struct rise, i);
        json_begin_array(json, NULL);
        json_add_unsigned(json, NULL, rise->run);
        json_add_signed(json, NULL, column_shown_value(column, rise->max));
        json_end_array(json);
    }
    json_end_array(json);
}

static void add_spread(const struct pooled_place *place, const struct worst_case *worst,
                       struct text_buffer *json)
{
    const struct column *column = column_of(place);
    const struct pooled_distribution *pooled = place->row->cells[place->column].distribution;
    struct estimate estimates[STATISTIC_END];
    for (enum statistic each = STATISTIC_COUNT; each < STATISTIC_END; each++)
        estimates[each] = estimate_of(place, each);
    cells_add_statistics(column, estimates, json);
    cells_add_histogram(column, &pooled->instances->whole, json);
    add_growth(column, pooled->growth, json);
    json_add_bool(json, "is_unfinished", worst != &pooled->worst);
    const struct json_object *lines = saved_member(worst->details, "explanation");
    json_begin_array(json, "lines");
    for (size_t i = 0; i < saved_length(lines); i++)
        json_add_text(json, NULL, json_object_get_string(saved_element(lines, i)));
    json_end_array(json);
}

/* A time means nothing outside its run, whose own page has it. */
static void add_cell(struct campaign_writer *writer, const struct pooled_place *place)
{
    const struct column *column = column_of(place);
    struct text_buffer *json = writer->json;
    struct estimate estimate = headline_of(place);
    if (column->unit == UNIT_TIME || column_value(column, &estimate) == NO_VALUE) {
        json_add_null(json, NULL);
        return;
    }
    json_begin_array(json, NULL);
    cells_add_value(column, &estimate, json);
    const struct worst_case *worst = find_worst(place);
    bool is_exact = estimate_is_exact(&estimate, column_headline(column));
    if (find_run(place) > 0 || !is_exact) {
        json_begin_object(json, NULL);
        if (!is_exact)
            cells_add_bounds(column, &estimate, json);
        if (worst)
            add_spread(place, worst, json);
        add_run(writer, find_run(place));
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_row(struct campaign_writer *writer, struct pooled_place place)
{
    struct text_buffer *json = writer->json;
    unsigned run_count = writer->campaign->pool->runs->len;
    json_begin_object(json, NULL);
    json_add_unsigned(json, "number", place.number);
    json_add_string(json, "label", place.row->label);
    json_take_text(json, "identity",
                   place.row->run_count < run_count
                       ? g_strdup_printf("in %u of %u runs", place.row->run_count, run_count)
                       : NULL);
    json_add_null(json, "place");
    json_begin_array(json, "cells");
    for (place.column = 0; place.column < place.table->columns->len; place.column++)
        add_cell(writer, &place);
    json_end_array(json);
    json_end_object(json);
}

static void add_table(struct campaign_writer *writer, unsigned index, unsigned row_limit)
{
    const struct pool *pool = writer->campaign->pool;
    const struct pooled_table *table = pool->tables->pdata[index];
    const GPtrArray *rows = writer->rows->pdata[index];
    struct text_buffer *json = writer->json;
    json_begin_object(json, NULL);
    json_add_text(json, "name", table->subject->name);
    json_add_text(json, "title", table->subject->title);
    json_begin_array(json, "columns");
    for (unsigned i = 0; i < table->columns->len; i++)
        cells_add_column(table->columns->pdata[i], pool->load_window_ns, table->reasons->pdata[i],
                         json);
    json_end_array(json);
    unsigned left_out = 0;
    json_begin_array(json, "rows");
    for (unsigned i = 0; i < rows->len; i++) {
        if (i < row_limit || g_hash_table_contains(writer->named, rows->pdata[i]))
            add_row(writer, (struct pooled_place){table, rows->pdata[i], i, 0});
        else
            left_out++;
    }
    json_end_array(json);
    json_add_unsigned(json, "left_out", left_out);
    json_end_object(json);
}

static const struct column run_columns[] = {
    {"length", .unit = UNIT_NS, .title = "Length"},
    {"gaps", .unit = UNIT_COUNT, .title = "Gaps"},
    {"lost", .unit = UNIT_COUNT, .title = "Events lost"},
};

static void add_run_row(const struct pooled_run *run, unsigned number, struct text_buffer *json)
{
    const int64_t values[] = {run->duration_ns, run->gap_count, run->lost_events};
    json_begin_object(json, NULL);
    json_add_unsigned(json, "number", number);
    json_add_string(json, "label", run->input);
    json_take_text(json, "identity",
                   run->error ? g_strconcat("not read: ", run->error, NULL)
                              : g_strdup(run->is_damaged ? "damaged or cut off" : NULL));
    json_add_null(json, "place");
    json_begin_array(json, "cells");
    for (size_t i = 0; i < G_N_ELEMENTS(run_columns); i++) {
        json_begin_array(json, NULL);
        json_add_signed(json, NULL, values[i]);
        json_take_text(json, NULL,
                       describe_value(run->error ? NO_VALUE : values[i], run_columns[i].unit));
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void add_run_table(const struct pool *pool, unsigned row_limit, struct text_buffer *json)
{
    unsigned shown = MIN(pool->runs->len, row_limit);
    json_begin_object(json, NULL);
    json_add_text(json, "name", "run");
    json_add_text(json, "title", "Runs");
    json_add_unsigned(json, "left_out", pool->runs->len - shown);
    json_begin_array(json, "columns");
    for (size_t i = 0; i < G_N_ELEMENTS(run_columns); i++)
        cells_add_column(&run_columns[i], 0, NULL, json);
    json_end_array(json);
    json_begin_array(json, "rows");
    for (unsigned number = 1; number <= shown; number++)
        add_run_row(pool_run(pool, number), number, json);
    json_end_array(json);
    json_end_object(json);
}

/* ---- The whole ---- */

/* That of the first run that has any, or NULL. */
static const char *find_filter(const struct pool *pool)
{
    const char *filter = NULL;
    for (unsigned number = 1; !filter && number <= pool->runs->len; number++)
        filter = pool_run(pool, number)->filter;
    return filter;
}

static void add_cautions(const struct pool *pool, struct text_buffer *json)
{
    struct pooled_run sum = pool_sum_runs(pool);
    uint64_t damaged = 0;
    for (unsigned number = 1; number <= pool->runs->len; number++)
        damaged += pool_run(pool, number)->is_damaged;
    json_begin_array(json, "cautions");
    outline_add_count(json, damaged, "run", " damaged, cut off or unreadable");
    outline_add_limits(json, (uint64_t)sum.gap_count, (uint64_t)sum.lost_events, find_filter(pool));
    json_end_array(json);
}

static void add_outline(const struct campaign_view *campaign, struct text_buffer *json)
{
    json_begin_object(json, NULL);
    json_add_text(json, "title", "Campaign");
    json_add_unsigned(json, "runs", campaign->pool->runs->len);
    json_add_signed(json, "end", pool_sum_runs(campaign->pool).duration_ns);
    add_cautions(campaign->pool, json);
    outline_add_notes(campaign->messages, campaign->hashes, json);
    json_end_object(json);
}

static char *describe_campaign(const struct pool *pool)
{
    g_autofree char *duration = describe_value(pool_sum_runs(pool).duration_ns, UNIT_NS);
    const char *filter = find_filter(pool);
    return g_strdup_printf("%s in %u runs, %s%s", duration, pool->runs->len,
                           filter ? "with " : "each from its start to its end",
                           filter ? filter : "");
}

GArray *campaign_add_answers(const struct campaign_view *campaign, unsigned row_limit,
                             struct text_buffer *json)
{
    const struct pool *pool = campaign->pool;
    g_autofree bool *is_wanted =
        g_new0(bool, g_array_index(campaign->sources, unsigned, campaign->sources->len - 1) + 1);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; i < pool->tables->len; i++)
        g_ptr_array_add(rows, pooled_table_list_rows(pool->tables->pdata[i]));
    struct campaign_writer writer = {campaign,  json, g_array_new(false, false, sizeof(unsigned)),
                                     is_wanted, rows, named};
    add_outline(campaign, json);
    json_begin_object(json, NULL);
    json_take_text(json, "span", describe_campaign(pool));
    cells_add_legend(json);
    add_findings(&writer);
    json_begin_array(json, "tables");
    for (unsigned i = 0; i < pool->tables->len; i++)
        add_table(&writer, i, row_limit);
    add_run_table(pool, row_limit, json);
    json_end_array(json);
    json_end_object(json);
    return writer.wanted;
}
