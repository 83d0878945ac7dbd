#include "output/view/row_choice.h"

#include "analysis/tables/estimates.h"

struct contender {
    int64_t severity;
    struct row *row;
};

static int compare_contenders(const void *left, const void *right)
{
    int64_t left_severity = ((const struct contender *)left)->severity;
    int64_t right_severity = ((const struct contender *)right)->severity;
    return (left_severity < right_severity) - (left_severity > right_severity);
}

int64_t column_value(const struct column *column, const struct estimate *estimate)
{
    if (!estimate->is_unfinished)
        return estimate->value;
    return column->flags & IS_NEGATED ? estimate->high : estimate->low;
}

int64_t column_severity(const struct column *column, const struct estimate *estimate)
{
    int64_t value = column_value(column, estimate);
    if (value == NO_VALUE)
        return NO_VALUE;
    return column_is_worst_when_low(column) ? -value : value > 0 ? value : NO_VALUE;
}

GPtrArray *rank_rows(const GPtrArray *rows, const struct column *column)
{
    g_autoptr(GArray) contenders = g_array_new(false, false, sizeof(struct contender));
    for (unsigned i = 0; i < rows->len; i++) {
        struct estimate estimate = row_estimate(rows->pdata[i], column, column_headline(column));
        struct contender contender = {column_severity(column, &estimate), rows->pdata[i]};
        if (contender.severity != NO_VALUE)
            g_array_append_val(contenders, contender);
    }
    g_array_sort(contenders, compare_contenders);
    GPtrArray *ranked = g_ptr_array_sized_new(contenders->len);
    for (unsigned i = 0; i < contenders->len; i++)
        g_ptr_array_add(ranked, g_array_index(contenders, struct contender, i).row);
    return ranked;
}

static void choose_leaders(GHashTable *chosen, const struct table *table, unsigned limit)
{
    unsigned column_count = 0;
    FOR_EACH_COLUMN (column, table->subject)
        column_count++;
    FOR_EACH_COLUMN (column, table->subject) {
        if (column->unit == UNIT_TIME)
            continue;
        g_autoptr(GPtrArray) ranked = rank_rows(table->rows, column);
        for (unsigned i = 0; i < MIN(ranked->len, limit / column_count); i++)
            g_hash_table_add(chosen, ranked->pdata[i]);
    }
}

GPtrArray *choose_rows(const struct table *table, GHashTable *wanted, unsigned limit)
{
    GPtrArray *rows = table->rows;
    if (rows->len <= limit)
        return g_ptr_array_ref(rows);

    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < rows->len; i++) {
        if (g_hash_table_contains(wanted, rows->pdata[i]))
            g_hash_table_add(chosen, rows->pdata[i]);
    }
    choose_leaders(chosen, table, limit);
    GPtrArray *shown = g_ptr_array_sized_new(limit);
    for (unsigned i = 0; i < rows->len; i++) {
        if (g_hash_table_size(chosen) < limit)
            g_hash_table_add(chosen, rows->pdata[i]);
        if (g_hash_table_contains(chosen, rows->pdata[i]))
            g_ptr_array_add(shown, rows->pdata[i]);
    }
    return shown;
}
