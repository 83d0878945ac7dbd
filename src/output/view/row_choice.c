#include "output/view/row_choice.h"

#include "analysis/tables/estimates.h"

struct contender {
    int64_t size;
    struct row *row;
};

static int compare_contenders(const void *left, const void *right)
{
    int64_t left_size = ((const struct contender *)left)->size;
    int64_t right_size = ((const struct contender *)right)->size;
    return (left_size < right_size) - (left_size > right_size);
}

static int64_t size_of(const struct row *row, const struct column *column)
{
    struct estimate estimate =
        row_estimate(row, column, column->flags & IS_DISTRIBUTION ? STATISTIC_MAX : STATISTIC_NONE);
    return estimate.is_unfinished ? estimate.low : estimate.value;
}

static void choose_leaders(GHashTable *chosen, const GPtrArray *rows, const struct column *column,
                           unsigned count)
{
    g_autoptr(GArray) contenders = g_array_new(false, false, sizeof(struct contender));
    for (unsigned i = 0; i < rows->len; i++) {
        struct contender contender = {size_of(rows->pdata[i], column), rows->pdata[i]};
        if (contender.size > 0)
            g_array_append_val(contenders, contender);
    }
    g_array_sort(contenders, compare_contenders);
    for (unsigned i = 0; i < MIN(contenders->len, count); i++)
        g_hash_table_add(chosen, g_array_index(contenders, struct contender, i).row);
}

static void choose_judged(GHashTable *chosen, const struct verdict *verdict,
                          const struct table *table)
{
    for (unsigned i = 0; i < verdict->rulings->len; i++) {
        const struct ruling *ruling = &g_array_index(verdict->rulings, struct ruling, i);
        for (unsigned j = 0; j < ruling->findings->len; j++) {
            const struct row *row = ruling_finding(ruling, j)->row;
            if (row && row->table == table)
                g_hash_table_add(chosen, (void *)row);
        }
    }
}

GPtrArray *choose_rows(const struct table *table, const struct verdict *verdict, unsigned limit)
{
    GPtrArray *rows = table->rows;
    if (rows->len <= limit)
        return g_ptr_array_ref(rows);

    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    if (verdict)
        choose_judged(chosen, verdict, table);
    unsigned column_count = 0;
    FOR_EACH_COLUMN (column, table->subject)
        column_count++;
    FOR_EACH_COLUMN (column, table->subject) {
        if (column->unit != UNIT_TIME)
            choose_leaders(chosen, rows, column, limit / column_count);
    }
    GPtrArray *shown = g_ptr_array_sized_new(limit);
    for (unsigned i = 0; i < rows->len; i++) {
        if (g_hash_table_size(chosen) < limit)
            g_hash_table_add(chosen, rows->pdata[i]);
        if (g_hash_table_contains(chosen, rows->pdata[i]))
            g_ptr_array_add(shown, rows->pdata[i]);
    }
    return shown;
}
