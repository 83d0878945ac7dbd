#include "output/view/row_choice.h"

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

static int64_t size_of(const struct figures *figures, const struct row *row, unsigned figure)
{
    if (subjects[row->subject].figures[figure].unit != UNIT_DISTRIBUTION)
        return figures_read(figures, row, (struct gauge){row->subject, figure, STATISTIC_NONE});
    const struct distribution *distribution = figures_distribution(figures, row, figure);
    return distribution ? MAX(distribution->max_ns, distribution->unfinished_ns) : NO_VALUE;
}

static void choose_leaders(GHashTable *chosen, const struct figures *figures, const GPtrArray *rows,
                           unsigned figure, unsigned count)
{
    g_autoptr(GArray) contenders = g_array_new(false, false, sizeof(struct contender));
    for (unsigned i = 0; i < rows->len; i++) {
        struct contender contender = {size_of(figures, rows->pdata[i], figure), rows->pdata[i]};
        if (contender.size > 0)
            g_array_append_val(contenders, contender);
    }
    g_array_sort(contenders, compare_contenders);
    for (unsigned i = 0; i < MIN(contenders->len, count); i++)
        g_hash_table_add(chosen, g_array_index(contenders, struct contender, i).row);
}

static void choose_judged(GHashTable *chosen, const struct verdict *verdict, enum subject subject)
{
    for (unsigned i = 0; i < verdict->rulings->len; i++) {
        const struct ruling *ruling = &g_array_index(verdict->rulings, struct ruling, i);
        for (unsigned j = 0; j < MIN(ruling->findings->len, FINDINGS_PER_RULE); j++) {
            const struct row *row = ruling_finding(ruling, j)->row;
            if (row && row->subject == subject)
                g_hash_table_add(chosen, (void *)row);
        }
    }
}

GPtrArray *choose_rows(const struct figures *figures, const struct verdict *verdict,
                       enum subject subject, unsigned limit)
{
    GPtrArray *rows = figures->rows[subject];
    if (rows->len <= limit)
        return g_ptr_array_ref(rows);

    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    if (verdict)
        choose_judged(chosen, verdict, subject);
    const struct subject_kind *kind = &subjects[subject];
    for (unsigned figure = 0; figure < kind->figure_count; figure++) {
        if (kind->figures[figure].unit != UNIT_TIME)
            choose_leaders(chosen, figures, rows, figure, limit / kind->figure_count);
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
