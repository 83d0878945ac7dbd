/* A pool as text, in the sections that one run has. */
#include "analysis/campaign/pool_text.h"

#include "analysis/tables/saved_rows.h"
#include "analysis/tables/text.h"
#include "analysis/tables/wording.h"
#include "read/time_text.h"

#define DOUBTFUL_RUNS_SHOWN 20

struct pool_writing {
    const struct pool *pool;
    struct output *output;
    bool *is_named; /* By the run's number. */

    const struct pooled_table *table;
    const GPtrArray *rows; /* Those shown. */
    GArray *columns;       /* The indexes of those in the section. */
};

static const struct column *column_at(const struct pool_writing *writing, unsigned at)
{
    return writing->table->columns->pdata[g_array_index(writing->columns, unsigned, at)];
}

/* Takes the text over. */
static char *with_run(const struct pool_writing *writing, char *text, unsigned run)
{
    g_autofree char *taken = text;
    writing->is_named[run] = true;
    return g_strdup_printf("%s #%u", taken, run);
}

static char *describe_moment(const struct pool_writing *writing, int64_t time_ns, unsigned run)
{
    if (time_ns == NO_VALUE)
        return g_strdup("-");
    return with_run(writing, time_to_text(&(struct time_writer){.form = TIME_IN_SECONDS}, time_ns),
                    run);
}

static char *describe_number(const struct pool_writing *writing, const struct pooled_row *row,
                             unsigned index)
{
    const struct column *column = row->cells[index].column;
    struct estimate estimate = pooled_row_estimate(writing->table, row, index, STATISTIC_NONE);
    unsigned run = pooled_row_source(writing->table, row, index)->run;
    if (column->unit == UNIT_TIME)
        return describe_moment(writing, estimate.value, run);
    char *text = describe_estimate(&estimate, column->unit, STATISTIC_NONE);
    return run && column_pooling(column) != POOL_SUM ? with_run(writing, text, run) : text;
}

static struct grid *begin_grid(const struct pooled_table *table)
{
    struct grid *grid = grid_create();
    g_autofree char *heading = g_strconcat("<", table->subject->name, NULL);
    grid_add_column(grid, heading);
    grid_add_column(grid, "runs");
    return grid;
}

static void add_row_name(struct grid *grid, const struct pooled_row *row, bool is_first_line)
{
    grid_add(grid, g_strdup(is_first_line ? row->label : ""));
    grid_add(grid, is_first_line ? describe_value(row->run_count, UNIT_COUNT) : g_strdup(""));
}

/* Leaves out the rows that lack the first figure. */
static struct grid *lay_out_numbers(const struct pool_writing *writing)
{
    struct grid *grid = begin_grid(writing->table);
    const unsigned *indexes = (const void *)writing->columns->data;
    g_autofree char *window = describe_exactly(writing->pool->load_window_ns, UNIT_NS);
    for (unsigned i = 0; i < writing->columns->len; i++) {
        const struct column *column = column_at(writing, i);
        g_autofree char *heading =
            g_strjoin(" ", heading_of(column), column->flags & IS_OF_WINDOW ? window : NULL, NULL);
        grid_add_column(grid, heading);
    }
    for (unsigned i = 0; i < writing->rows->len; i++) {
        const struct pooled_row *row = writing->rows->pdata[i];
        if (pooled_row_estimate(writing->table, row, *indexes, STATISTIC_NONE).value == NO_VALUE)
            continue;
        add_row_name(grid, row, true);
        for (unsigned j = 0; j < writing->columns->len; j++)
            grid_add(grid, describe_number(writing, row, indexes[j]));
    }
    return grid;
}

/* By how much the later half of the runs raised the maximum. */
static char *describe_growth(const GArray *growth, unsigned run_count)
{
    if (growth->len == 0 || run_count < 2)
        return g_strdup("-");
    const struct rise *rises = (const void *)growth->data;
    unsigned early = 0;
    while (early < growth->len && rises[early].run <= run_count / 2)
        early++;
    if (early == growth->len)
        return g_strdup("steady");
    if (early == 0 || rises[early - 1].max == 0)
        return g_strdup("new");
    double before = (double)rises[early - 1].max;
    double percent = ((double)rises[growth->len - 1].max - before) / fabs(before) * 100;
    return percent < 0.1 ? g_strdup("< 0.1% worse") : g_strdup_printf("%.1f%% worse", percent);
}

static char *describe_beginning(const struct pool_writing *writing, const struct worst_case *worst)
{
    return describe_moment(
        writing, saved_amount(saved_member(worst->details, "begin_ns"), UNIT_TIME), worst->run);
}

static void add_explanation(struct grid *grid, const struct column *column,
                            const struct worst_case *worst)
{
    const struct json_object *lines = saved_member(worst->details, "explanation");
    for (size_t i = 0; column->flags & IS_EXPLAINED && i < saved_length(lines); i++)
        grid_add_note(grid, g_strdup(json_object_get_string(saved_element(lines, i)) ?: ""));
}

static void add_unfinished(const struct pool_writing *writing, struct grid *grid,
                           const struct column *column, const struct worst_case *unfinished)
{
    g_autofree char *time = describe_beginning(writing, unfinished);
    g_autofree char *length = describe_value(unfinished->value, column->unit);
    grid_add_note(grid, g_strdup_printf(column->flags & IS_SPACING
                                            ? "after the one at %s, none came for %s"
                                            : "one from %s, not seen whole, took at least %s",
                                        time, length));
    add_explanation(grid, column, unfinished);
}

static void add_distribution(const struct pool_writing *writing, struct grid *grid,
                             const struct pooled_cell *cell)
{
    static const enum statistic shown[] = {STATISTIC_COUNT, STATISTIC_MIN, STATISTIC_MEAN,
                                           STATISTIC_P50,   STATISTIC_P99, STATISTIC_MAX};
    const struct column *column = cell->column;
    const struct pooled_distribution *pooled = cell->distribution;
    const struct worst_case *unfinished = pooled_unfinished(pooled);
    bool shows_whole = pooled->worst.run && (!unfinished || column->flags & IS_SPACING);
    grid_add(grid, g_strdup(heading_of(column)));
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        grid_add(grid, describe_in_table(column, shown[i], pooled_cell_estimate(cell, shown[i])));
    grid_add(grid, describe_beginning(writing, shows_whole ? &pooled->worst : &pooled->unfinished));
    grid_add(grid, describe_growth(pooled->growth, writing->pool->runs->len));
    grid_add(grid, draw_histogram(column, &pooled->instances->whole));
    add_explanation(grid, column, &pooled->worst);
    if (unfinished && !(column->flags & IS_NEGATED))
        add_unfinished(writing, grid, column, unfinished);
}

static struct grid *lay_out_distributions(const struct pool_writing *writing)
{
    static const char *const headings[] = {"<figure", "count", "min",      "mean",   "p50",
                                           "p99",     "max",   "worst at", "growth", "<min .. max"};
    struct grid *grid = begin_grid(writing->table);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        grid_add_column(grid, headings[i]);
    for (unsigned i = 0; i < writing->rows->len; i++) {
        const struct pooled_row *row = writing->rows->pdata[i];
        bool is_first = true;
        for (unsigned j = 0; j < writing->columns->len; j++) {
            const struct pooled_cell *cell =
                &row->cells[g_array_index(writing->columns, unsigned, j)];
            if (!pooled_cell_has_instance(cell))
                continue;
            add_row_name(grid, row, is_first);
            add_distribution(writing, grid, cell);
            is_first = false;
        }
    }
    return grid;
}

static bool has_any_value(const struct pool_writing *writing, unsigned index)
{
    for (unsigned i = 0; i < writing->rows->len; i++) {
        const struct pooled_row *row = writing->rows->pdata[i];
        if (row->cells[index].column->flags & IS_DISTRIBUTION ||
            pooled_row_estimate(writing->table, row, index, STATISTIC_NONE).value != NO_VALUE)
            return true;
    }
    return false;
}

static void write_section(struct pool_writing *writing, const char *title)
{
    g_autoptr(GArray) columns = writing->columns = g_array_new(false, false, sizeof(unsigned));
    for (unsigned i = 0; i < writing->table->columns->len; i++) {
        const struct column *column = writing->table->columns->pdata[i];
        if (g_strcmp0(column->section, title) == 0 && has_any_value(writing, i))
            g_array_append_val(columns, i);
    }
    if (columns->len == 0)
        return;
    AUTO(grid)
    grid = column_at(writing, 0)->flags & IS_DISTRIBUTION ? lay_out_distributions(writing)
                                                          : lay_out_numbers(writing);
    grid_write(grid, title, writing->output);
}

static bool must_be_seen(const struct pooled_table *table, const struct pooled_row *row)
{
    for (unsigned i = 0; i < table->columns->len; i++) {
        if (row->cells[i].column->flags & IS_FAULT_COUNT && row->cells[i].number.value != NO_VALUE)
            return true;
    }
    return table->subject->needs_every_row;
}

static void write_table(struct pool_writing *writing, const struct pooled_table *table,
                        unsigned top)
{
    g_autoptr(GPtrArray) all = pooled_table_list_rows(table);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (unsigned i = 0; i < all->len; i++) {
        if (i < top || must_be_seen(table, all->pdata[i]))
            g_ptr_array_add(rows, all->pdata[i]);
    }
    writing->table = table;
    writing->rows = rows;
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_COLUMN (column, table->subject) {
        if (column->section && g_hash_table_add(written, (char *)column->section))
            write_section(writing, column->section);
    }
    if (rows->len < all->len)
        output_line(writing->output, "  (%u of %u %s; --top=0 shows all)", rows->len, all->len,
                    table->subject->key);
}

static char *describe_flaws(const struct pooled_run *run)
{
    if (run->error)
        return g_strconcat("not read: ", run->error, NULL);
    GString *text = g_string_new(run->is_damaged ? "damaged or cut off" : "");
    if (run->gap_count > 0)
        g_string_append_printf(text, "%s%" PRId64 " gap%s", text->len ? ", " : "", run->gap_count,
                               run->gap_count == 1 ? "" : "s");
    if (run->filter)
        g_string_append_printf(text, "%swith %s", text->len ? ", " : "", run->filter);
    return g_string_free(text, false);
}

static void write_runs(const struct pool_writing *writing)
{
    static const char *const headings[] = {"run", "<input", "length", "<"};
    AUTO(grid) grid = grid_create();
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        grid_add_column(grid, headings[i]);
    unsigned doubtful = 0;
    for (unsigned number = 1; number <= writing->pool->runs->len; number++) {
        const struct pooled_run *run = pool_run(writing->pool, number);
        bool is_doubtful = run->is_damaged || run->gap_count > 0;
        doubtful += is_doubtful;
        if (!writing->is_named[number] && !(is_doubtful && doubtful <= DOUBTFUL_RUNS_SHOWN))
            continue;
        grid_add(grid, g_strdup_printf("#%u", number));
        grid_add(grid, g_strdup(run->input));
        grid_add(grid, describe_value(run->error ? NO_VALUE : run->duration_ns, UNIT_NS));
        grid_add(grid, describe_flaws(run));
    }
    grid_write(grid, "Runs with a worst case or a gap", writing->output);
    if (doubtful > DOUBTFUL_RUNS_SHOWN)
        output_line(writing->output, "  (%u runs have gaps; --json lists all)", doubtful);
}

static void write_unknowns(const struct pool *pool, struct output *output)
{
    AUTO_UNKNOWNS unknowns = {0};
    for (unsigned i = 0; i < pool->tables->len; i++) {
        const struct pooled_table *table = pool->tables->pdata[i];
        for (unsigned j = 0; j < table->columns->len; j++)
            unknowns_add(&unknowns, table->subject, g_hash_table_size(table->rows) > 0,
                         table->columns->pdata[j], table->reasons->pdata[j]);
    }
    unknowns_write(&unknowns, "Unknown in some or all runs", output);
}

void pool_write_text(const struct pool *pool, unsigned top, struct output *output)
{
    unsigned count = pool->runs->len;
    g_autofree bool *is_named = g_new0(bool, count + 1);
    struct pool_writing writing = {pool, output, is_named, .table = NULL};
    struct pooled_run sum = pool_sum_runs(pool);
    g_autofree char *duration = describe_value(sum.duration_ns, UNIT_NS);
    output_line(output,
                "%s of trace in %u run%s. Times are in seconds; percentiles are within %g%%.",
                duration, count, count == 1 ? "" : "s", PERCENTILE_ERROR_PERCENT);
    output_line(output, "#N names a worst case's run. Growth is what the later half of the runs "
                        "did to the worst.");
    if (sum.gap_count > 0 || sum.is_damaged)
        output_line(output,
                    "Gaps and damage may hide worse cases. ~ marks a figure of what was seen.");
    for (unsigned i = 0; i < pool->tables->len; i++)
        write_table(&writing, pool->tables->pdata[i], top);
    write_runs(&writing);
    write_unknowns(pool, output);
}
