#include "analysis/tables/table.h"

char *gauge_name(struct gauge gauge)
{
    /* With no statistic, its name is NULL and ends the list. */
    return g_strjoin("_", gauge.column->name, statistics[gauge.statistic].name, NULL);
}

static bool find_statistic(enum statistic *statistic, const char *suffix)
{
    for (*statistic = STATISTIC_COUNT; *suffix == '_' && *statistic < STATISTIC_END; ++*statistic) {
        if (g_ascii_strcasecmp(suffix + 1, statistics[*statistic].name) == 0)
            return true;
    }
    return false;
}

bool gauge_find(struct gauge *gauge, const struct subject *subject, const char *name)
{
    FOR_EACH_COLUMN (column, subject) {
        size_t length = strlen(column->name);
        *gauge = (struct gauge){subject, column, STATISTIC_NONE};
        if (column->flags & IS_DISTRIBUTION
                ? g_ascii_strncasecmp(column->name, name, length) == 0 &&
                      find_statistic(&gauge->statistic, name + length)
                : g_ascii_strcasecmp(column->name, name) == 0 ||
                      g_ascii_strcasecmp(column->key, name) == 0)
            return true;
    }
    return false;
}

const struct column *subject_find_column(const struct subject *subject, const char *name)
{
    FOR_EACH_COLUMN (column, subject) {
        if (g_strcmp0(column->name, name) == 0)
            return column;
    }
    return NULL;
}

enum pooling column_pooling(const struct column *column)
{
    if (column->pooling || column->ratio_of)
        return column->ratio_of ? POOL_RATIO : column->pooling;
    if (column->drift != MAY_GROW)
        return column->drift == MAY_SHRINK ? POOL_MIN : POOL_MAX;
    bool is_of_moment =
        (column->time || column->witness) && !(column->flags & (IS_FAULT_COUNT | IS_FIRST_SEEN));
    bool adds_up = column->unit == UNIT_COUNT || column->unit == UNIT_NS;
    return adds_up && !is_of_moment ? POOL_SUM : POOL_MAX;
}

enum unit gauge_unit(struct gauge gauge)
{
    return gauge.statistic == STATISTIC_COUNT ? UNIT_COUNT : gauge.column->unit;
}

struct histogram column_histogram(const struct column *column, const struct samples *samples)
{
    struct histogram held = samples_histogram(samples);
    struct histogram shown = held;
    for (unsigned i = 0; column->flags & IS_NEGATED && i <= HISTOGRAM_BINS; i++) {
        shown.edges[i] = -held.edges[HISTOGRAM_BINS - i];
        if (i < HISTOGRAM_BINS)
            shown.counts[i] = held.counts[HISTOGRAM_BINS - 1 - i];
    }
    return shown;
}

const struct analysis *table_analysis(const struct table *table, const struct column *column)
{
    struct analysis *const *analysis = table->analyses;
    while ((uintptr_t)column - (uintptr_t)(*analysis)->module->columns >=
           (*analysis)->column_count * sizeof *column)
        analysis++;
    return *analysis;
}

void row_set_name(struct row *row, char *name, char *label)
{
    g_free(row->name);
    g_free(row->label);
    row->name = name;
    row->label = label;
}

struct row *table_add_row(struct table *table, const void *entity,
                          const struct traced_machine *machine, const struct recording_span *span)
{
    struct row *row = g_malloc0(table->row_size);
    *row = (struct row){.table = table, .entity = entity, .machine = machine, .span = span};
    for (struct analysis **analysis = table->analyses; *analysis; analysis++) {
        char *part = row_part(*analysis, row);
        for (const struct column *column = (*analysis)->module->columns; column->name; column++) {
            if (column->flags & STARTS_UNKNOWN || column->unit == UNIT_TIME)
                ((struct number *)(part + column->offset))->value = NO_VALUE;
        }
    }
    g_ptr_array_add(table->all_rows, row);
    return row;
}
