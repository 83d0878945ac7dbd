#include "analysis/tables/figures.h"

static void on_recording_found(struct observer *observer, const struct recording_span *span)
{
    ((struct figures *)observer)->span = span;
}

static void on_recording_begun(struct observer *observer, const struct recording_span *span)
{
    struct figures *figures = (struct figures *)observer;
    g_ptr_array_add(figures->spans, (void *)span);
    figures->has_several_machines |=
        span->machine != ((const struct recording_span *)figures->spans->pdata[0])->machine;
}

static struct analysis *add_analysis(struct table *table, const struct module *module)
{
    struct analysis *analysis = g_malloc0(MAX(module->state_size, sizeof *analysis));
    *analysis = (struct analysis){module->observer, module, table->figures, table,
                                  .part_offset = table->row_size - sizeof(struct row)};
    while (module->columns[analysis->column_count].name)
        analysis->column_count++;
    size_t unit = sizeof *((struct row *)NULL)->parts;
    table->row_size += (module->part_size + unit - 1) / unit * unit;
    return analysis;
}

static struct table *table_create(struct figures *figures, const struct subject *subject)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){subject,           figures,           g_ptr_array_new(),
                            g_ptr_array_new(), g_ptr_array_new(), .row_size = sizeof(struct row)};
    for (size_t i = 0; subject->modules[i]; i++)
        table->analyses[i] = add_analysis(table, subject->modules[i]);
    return table;
}

static void row_destroy(struct row *row)
{
    for (struct analysis **analysis = row->table->analyses; *analysis; analysis++) {
        char *part = row_part(*analysis, row);
        for (const struct column *column = (*analysis)->module->columns; column->name; column++) {
            struct distribution **cell = (struct distribution **)(part + column->offset);
            if (column->flags & IS_DISTRIBUTION && *cell)
                distribution_destroy(*cell, row->table->figures->history);
        }
        if ((*analysis)->module->deinit_part)
            (*analysis)->module->deinit_part(*analysis, part);
    }
    row_set_name(row, NULL, NULL);
    g_free(row);
}

static void table_destroy(struct table *table)
{
    for (unsigned i = 0; i < table->all_rows->len; i++)
        row_destroy(table->all_rows->pdata[i]);
    for (struct analysis **analysis = table->analyses; *analysis; analysis++) {
        if ((*analysis)->module->deinit)
            (*analysis)->module->deinit(*analysis);
        g_free(*analysis);
    }
    g_ptr_array_unref(table->rows);
    g_ptr_array_unref(table->all_rows);
    g_ptr_array_unref(table->indexed_rows);
    g_free(table);
}

const struct column *figures_witness(const struct subject *subject, const struct column *column)
{
    return column->witness ? subject_find_column(subject, column->witness) : column;
}

static void choose_explained(struct figures *figures)
{
    const GArray *requests = figures->options.requests;
    for (unsigned i = 0; figures->options.explains_requests && i < requests->len; i++) {
        const struct request *request = &g_array_index(requests, struct request, i);
        if (request->column)
            g_hash_table_add(figures->explained,
                             (void *)figures_witness(request->subject, request->column));
    }
}

static bool start_analyses(struct table *table, GError **error)
{
    for (struct analysis **analysis = table->analyses; *analysis; analysis++) {
        if ((*analysis)->module->init && !(*analysis)->module->init(*analysis, error))
            return false;
        tracker_add_observer(table->figures->tracker, &(*analysis)->observer);
    }
    return true;
}

struct figures *figures_create(struct tracker *tracker, const struct subject *const *subjects,
                               const struct figures_options *options, GError **error)
{
    AUTO(figures) figures = g_new(struct figures, 1);
    *figures = (struct figures){
        .observer = {.recording_found = on_recording_found,
                     .recording_begun = on_recording_begun,
                     .early_topics = TOPIC_BIT(recording_found)},
        .options = *options,
        .tracker = tracker,
        .history = history_create(tracker),
        .tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_destroy),
        .spans = g_ptr_array_new(),
        .outlines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .explained = g_hash_table_new(NULL, NULL),
    };
    if (options->load_window_ns == 0)
        figures->options.load_window_ns = DEFAULT_LOAD_WINDOW_NS;
    choose_explained(figures);
    for (; *subjects; subjects++)
        g_ptr_array_add(figures->tables, table_create(figures, *subjects));
    tracker_add_observer(tracker, &figures->observer);
    FOR_EACH_TABLE (table, figures) {
        if (!start_analyses(table, error))
            return NULL;
    }
    history_start(figures->history,
                  options->explains_all || g_hash_table_size(figures->explained) > 0);
    return g_steal_pointer(&figures);
}

void figures_destroy(struct figures *figures)
{
    g_ptr_array_unref(figures->tables);
    history_destroy(figures->history);
    g_ptr_array_unref(figures->spans);
    g_hash_table_unref(figures->outlines);
    g_hash_table_unref(figures->explained);
    g_free(figures);
}

struct table *figures_table(const struct figures *figures, const struct subject *subject)
{
    struct table *const *table = (void *)figures->tables->pdata;
    while ((*table)->subject != subject)
        table++;
    return *table;
}

int64_t figures_span_end_ns(const struct figures *figures, const struct recording_span *span)
{
    return span->has_ended ? span->end_ns : tracker_now_ns(figures->tracker);
}

static int compare_rows(const void *left, const void *right)
{
    int64_t left_weight = (*(struct row *const *)left)->weight;
    int64_t right_weight = (*(struct row *const *)right)->weight;
    return (left_weight < right_weight) - (left_weight > right_weight);
}

static void settle_table(struct table *table)
{
    if (table->subject->add_rows)
        table->subject->add_rows(table);
    g_ptr_array_set_size(table->rows, 0);
    for (unsigned i = 0; i < table->all_rows->len; i++) {
        struct row *row = table->all_rows->pdata[i];
        if (table->subject->identify)
            table->subject->identify(row);
        if (!row->name || (row->span && !row->span->is_chosen))
            continue;
        for (struct analysis **analysis = table->analyses; *analysis; analysis++) {
            if ((*analysis)->module->settle)
                (*analysis)->module->settle(*analysis, row);
        }
        g_ptr_array_add(table->rows, row);
    }
    g_ptr_array_sort(table->rows, compare_rows);
}

void figures_settle(struct figures *figures)
{
    figures->duration_ns = 0;
    figures->gap_count = figures->lost_events = 0;
    for (unsigned i = 0; i < figures->spans->len; i++) {
        const struct recording_span *span = figures->spans->pdata[i];
        figures->duration_ns =
            add_or_unbounded(figures->duration_ns, figures_span_length_ns(figures, span));
        figures->gap_count += span->gap_count;
        figures->lost_events += span->lost_events;
        figures->evidence |= span->evidence;
    }
    const GPtrArray *cpus = tracker_cpus(figures->tracker);
    for (unsigned i = 0; i < cpus->len; i++) {
        const struct cpu *cpu = cpus->pdata[i];
        figures->has_chosen_cpu |= cpu->is_shown && cpu->is_in_use;
    }
    FOR_EACH_TABLE (table, figures)
        settle_table(table);
}

bool figures_have_damage(const struct figures *figures)
{
    for (unsigned i = 0; i < figures->spans->len; i++) {
        if (((const struct recording_span *)figures->spans->pdata[i])->has_damage)
            return true;
    }
    return false;
}

void figures_conclude(struct figures *figures, struct report *report)
{
    FOR_EACH_TABLE (table, figures) {
        for (struct analysis **analysis = table->analyses; *analysis; analysis++) {
            if ((*analysis)->module->conclude)
                (*analysis)->module->conclude(*analysis, report);
        }
    }
    /* With a filter, other damage may lie outside what was chosen. */
    if (report->has_unplaced_damage ||
        (report->damage_count > 0 && !figures_have_damage(figures) && !figures->options.filter))
        figures->unplaced_gap = "part of the input is unreadable";
}
