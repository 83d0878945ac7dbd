/* Tables as text. The columns that name one section are shown together. */
#include "analysis/tables/text.h"

#include "analysis/tables/estimates.h"
#include "analysis/tables/wording.h"

#include <inttypes.h>
#include <math.h>

struct section {
    const struct table *table;
    const GPtrArray *rows; /* Those shown. */
    GPtrArray *columns;
};

static bool shows_origins(const struct table *table)
{
    const struct figures *figures = table->figures;
    const struct row *first = table->rows->len > 0 ? table->rows->pdata[0] : NULL;
    return figures->has_several_machines || (figures->spans->len > 1 && first && first->span);
}

struct grid *grid_create_for(const struct table *table)
{
    struct grid *grid = grid_create();
    g_autofree char *heading = g_strconcat("<", table->subject->name, NULL);
    grid_add_column(grid, heading);
    if (shows_origins(table))
        grid_add_column(grid, "<of");
    return grid;
}

void grid_add_row_name(struct grid *grid, const struct row *row, bool is_first_line)
{
    grid_add(grid, g_strdup(is_first_line ? row_label(row) : ""));
    if (!shows_origins(row->table))
        return;
    char *origin =
        is_first_line ? describe_origin(row->table->figures, row->machine, row->span) : NULL;
    grid_add(grid, origin ? origin : g_strdup(""));
}

char *describe_in_table(const struct column *column, enum statistic statistic,
                        struct estimate estimate)
{
    /* A note tells of the unfinished instance, so it need not be marked where it changes nothing.
     */
    if (estimate.is_unfinished && estimate.value != NO_VALUE && estimate.high != UNBOUNDED &&
        (estimate.value >= estimate.low || column->flags & IS_SPACING) &&
        !(column->flags & IS_SIGNED) &&
        estimate.high - estimate.low <= estimate.high >> BUCKET_BITS &&
        (statistic != STATISTIC_MAX || column->flags & IS_SPACING))
        return describe_value(estimate.value, gauge_unit((struct gauge){NULL, column, statistic}));
    return describe_estimate(&estimate, gauge_unit((struct gauge){NULL, column, statistic}),
                             statistic);
}

static char *describe_cell(const struct row *row, const struct column *column,
                           enum statistic statistic)
{
    struct estimate estimate = row_estimate(row, column, statistic);
    return column->unit == UNIT_TIME ? describe_time(row->table->figures, row->span, estimate.value)
                                     : describe_in_table(column, statistic, estimate);
}

/* Leaves out the rows that lack the first figure. */
static struct grid *lay_out_numbers(const struct section *section, bool shows_ids)
{
    const struct table *table = section->table;
    struct grid *grid = grid_create_for(table);
    g_autofree char *window = describe_exactly(table->figures->options.load_window_ns, UNIT_NS);
    if (shows_ids)
        grid_add_column(grid, "<id");
    for (unsigned i = 0; i < section->columns->len; i++) {
        const struct column *column = section->columns->pdata[i];
        g_autofree char *heading =
            g_strjoin(" ", heading_of(column), column->flags & IS_OF_WINDOW ? window : NULL, NULL);
        grid_add_column(grid, heading);
    }
    for (unsigned i = 0; i < section->rows->len; i++) {
        const struct row *row = section->rows->pdata[i];
        if (row_estimate(row, section->columns->pdata[0], STATISTIC_NONE).value == NO_VALUE)
            continue;
        grid_add_row_name(grid, row, true);
        if (shows_ids)
            grid_add(grid, table->subject->describe_id(row));
        for (unsigned j = 0; j < section->columns->len; j++)
            grid_add(grid, describe_cell(row, section->columns->pdata[j], STATISTIC_NONE));
    }
    return grid;
}

/* Heights are logarithmic, so that one outlier shows beside a million. */
char *draw_histogram(const struct column *column, const struct samples *samples)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[] = {".", ":", "-", "=", "+", "*", "%", "#"};
    const char *const *bars = g_get_charset(NULL) ? blocks : marks;
    GString *text = g_string_new(NULL);
    if (samples->count < 2 || samples->min == samples->max)
        return g_string_free(text, false);
    struct histogram histogram = column_histogram(column, samples);
    uint64_t highest = 2;
    for (unsigned bin = 0; bin < HISTOGRAM_BINS; bin++)
        highest = MAX(highest, histogram.counts[bin]);
    for (unsigned bin = 0; bin < HISTOGRAM_BINS; bin++) {
        double count = (double)histogram.counts[bin];
        g_string_append(text,
                        count > 0 ? bars[lround(7 * log(count) / log((double)highest))] : " ");
    }
    return g_string_free(text, false);
}

static bool is_worth_showing(const struct table *table, const struct column *column,
                             bool with_causes)
{
    const struct analysis *analysis = table_analysis(table, column);
    return !analysis->module->is_worth_showing ||
           analysis->module->is_worth_showing(analysis, column, with_causes);
}

static void add_causes(struct grid *grid, const struct figures *figures,
                       const struct instance *instance)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    describe_causes(lines, figures, instance);
    for (unsigned i = 0; i < lines->len; i++)
        grid_add_note(grid, lines->pdata[i]);
}

static void add_distribution(struct grid *grid, const struct row *row, const struct column *column,
                             bool with_causes)
{
    static const enum statistic shown[] = {STATISTIC_COUNT, STATISTIC_MIN, STATISTIC_MEAN,
                                           STATISTIC_P50,   STATISTIC_P99, STATISTIC_MAX};
    const struct figures *figures = row->table->figures;
    const struct distribution *distribution = row_distribution(row, column);
    const struct instance *longest = distribution_longest(distribution);
    bool is_spacing = column->flags & IS_SPACING;
    const struct instance *worst =
        is_spacing && distribution->whole.count > 0 ? &distribution->worst : longest;
    grid_add(grid, g_strdup(heading_of(column)));
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        grid_add(grid, describe_cell(row, column, shown[i]));
    grid_add(grid, describe_time(figures, worst->span, worst->begin_ns));
    grid_add(grid, draw_histogram(column, &distribution->whole));
    if (with_causes && distribution->whole.count > 0)
        add_causes(grid, figures, &distribution->worst);
    if (!distribution_unfinished(distribution) || column->flags & IS_NEGATED)
        return;
    g_autofree char *length = describe_value(distribution->incomplete->longest, column->unit);
    g_autofree char *time = describe_time(figures, longest->span, longest->begin_ns);
    grid_add_note(grid,
                  g_strdup_printf(is_spacing ? "after the one at %s, none came for %s"
                                  : distribution->incomplete->is_marginal
                                      ? "one from %s, partly outside the span, took at least %s"
                                      : "one from %s was unfinished after %s",
                                  time, length));
    if (with_causes)
        add_causes(grid, figures, longest);
}

static struct grid *lay_out_distributions(const struct section *section)
{
    static const char *const headings[] = {"<figure", "count", "min",      "mean",       "p50",
                                           "p99",     "max",   "worst at", "<min .. max"};
    struct grid *grid = grid_create_for(section->table);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        grid_add_column(grid, headings[i]);
    for (unsigned i = 0; i < section->rows->len; i++) {
        const struct row *row = section->rows->pdata[i];
        bool is_first = true;
        for (unsigned j = 0; j < section->columns->len; j++) {
            const struct column *column = section->columns->pdata[j];
            if (!row_distribution(row, column))
                continue;
            grid_add_row_name(grid, row, is_first);
            add_distribution(grid, row, column,
                             column->flags & IS_EXPLAINED &&
                                 is_worth_showing(section->table, column, true));
            is_first = false;
        }
        if (is_first && section->table->subject->lists_empty_rows) {
            grid_add_row_name(grid, row, true);
            grid_add(grid, g_strdup(heading_of(section->columns->pdata[0])));
            for (size_t cell = 1; cell < G_N_ELEMENTS(headings); cell++)
                grid_add(grid, g_strdup(cell == 1 ? "0" : ""));
        }
    }
    return grid;
}

static void write_section(const struct table *table, const GPtrArray *rows, const char *title,
                          bool is_first, struct output *output)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    FOR_EACH_COLUMN (column, table->subject) {
        if (g_strcmp0(column->section, title) == 0 &&
            !column_why_unknown(table->figures, column, NULL) &&
            is_worth_showing(table, column, false))
            g_ptr_array_add(columns, (void *)column);
    }
    if (columns->len == 0)
        return;
    struct section section = {table, rows, columns};
    AUTO(grid)
    grid = ((const struct column *)columns->pdata[0])->flags & IS_DISTRIBUTION
               ? lay_out_distributions(&section)
               : lay_out_numbers(&section, is_first && table->subject->describe_id);
    grid_write(grid, title, output);
}

static void write_table(const struct table *table, unsigned top, struct output *output)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (unsigned i = 0; i < table->rows->len; i++) {
        if (i < top || ((const struct row *)table->rows->pdata[i])->is_always_shown)
            g_ptr_array_add(rows, table->rows->pdata[i]);
    }
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_COLUMN (column, table->subject) {
        if (column->section && g_hash_table_add(written, (char *)column->section))
            write_section(table, rows, column->section, g_hash_table_size(written) == 1, output);
    }
    for (struct analysis *const *analysis = table->analyses; *analysis; analysis++) {
        if ((*analysis)->module->write_text)
            (*analysis)->module->write_text(*analysis, rows, output);
    }
    if (rows->len < table->rows->len)
        output_line(output, "  (%u of %u %s; --top=0 shows all)", rows->len, table->rows->len,
                    table->subject->key);
}

void unknowns_add(struct unknowns *unknowns, const struct subject *subject, bool has_rows,
                  const struct column *column, const char *reason)
{
    /* A subject of which nothing at all is known is named in place of its figures. */
    bool is_unknown = !has_rows && subject->needs & column->needs;
    if (!reason || column->unit == UNIT_TIME ||
        (is_unknown && column != subject->modules[0]->columns))
        return;
    const char *name = is_unknown ? subject->key : column->name;
    if (!unknowns->reasons)
        *unknowns = (struct unknowns){g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free)};
    unsigned at;
    if (g_ptr_array_find_with_equal_func(unknowns->reasons, reason, g_str_equal, &at)) {
        g_auto(GStrv) names = g_strsplit(unknowns->lists->pdata[at], ", ", 0);
        if (g_strv_contains((const char *const *)names, name))
            return;
        g_autofree char *list = unknowns->lists->pdata[at];
        unknowns->lists->pdata[at] = g_strconcat(list, ", ", name, NULL);
    } else {
        g_ptr_array_add(unknowns->reasons, (char *)reason);
        g_ptr_array_add(unknowns->lists, g_strdup(name));
    }
}

void unknowns_write(const struct unknowns *unknowns, const char *title, struct output *output)
{
    for (unsigned i = 0; unknowns->reasons && i < unknowns->reasons->len; i++) {
        output_line(output, "%s", "");
        output_line(output, "%s: %s", title, (const char *)unknowns->lists->pdata[i]);
        output_line(output, "  because %s", (const char *)unknowns->reasons->pdata[i]);
    }
}

void unknowns_deinit(struct unknowns *unknowns)
{
    g_clear_pointer(&unknowns->reasons, g_ptr_array_unref);
    g_clear_pointer(&unknowns->lists, g_ptr_array_unref);
}

static void write_unknowns(const struct figures *figures, struct output *output)
{
    AUTO_UNKNOWNS unknowns = {0};
    FOR_EACH_TABLE (table, figures) {
        FOR_EACH_COLUMN (column, table->subject)
            unknowns_add(&unknowns, table->subject, table->rows->len > 0, column,
                         column_why_unknown(figures, column, NULL));
    }
    unknowns_write(&unknowns, "Unknown", output);
}

void figures_write_text(const struct figures *figures, unsigned top, struct output *output)
{
    g_autofree char *duration = describe_value(figures->duration_ns, UNIT_NS);
    output_line(output, "%s of trace. Times are in seconds; percentiles are within %g%%.", duration,
                PERCENTILE_ERROR_PERCENT);
    if (figures->gap_count > 0)
        output_line(output,
                    "%" PRIu64 " gap%s of loss, damage, doubtful time or unrecorded events (events "
                    "lost: %" PRIu64 ") may hide worse cases. ~ marks a figure of what was seen.",
                    figures->gap_count, figures->gap_count == 1 ? "" : "s", figures->lost_events);
    FOR_EACH_TABLE (table, figures)
        write_table(table, top, output);
    write_unknowns(figures, output);
}
