/* The tables and the findings, as JSON for the page. */
#include "analysis/tables/estimates.h"
#include "analysis/tables/wording.h"
#include "base/json_writer.h"
#include "output/view/cells.h"
#include "output/view/names.h"
#include "output/view/row_choice.h"
#include "output/view/view.h"

/* In a report, the later rows of a table have no plots unless a finding leads to them. */
#define PLOTTED_ROWS 100

struct tables_writer {
    const struct view *view;
    bool explains;
    GHashTable *wanted;  /* The rows that findings lead to. */
    GHashTable *numbers; /* Of the rows. They stay the same while a live trace goes on. */
    struct text_buffer *json;
};

static GHashTable *number_rows(const struct figures *figures)
{
    GHashTable *numbers = g_hash_table_new(NULL, NULL);
    FOR_EACH_TABLE (table, figures) {
        for (unsigned i = 0; i < table->all_rows->len; i++)
            g_hash_table_insert(numbers, table->all_rows->pdata[i], GUINT_TO_POINTER(i));
    }
    return numbers;
}

static void add_row_number(const struct tables_writer *writer, const char *key,
                           const struct row *row)
{
    json_add_unsigned(writer->json, key,
                      GPOINTER_TO_UINT(g_hash_table_lookup(writer->numbers, row)));
}

static void add_rows(const struct tables_writer *writer, const GPtrArray *rows,
                     GHashTable *namesakes)
{
    struct text_buffer *json = writer->json;
    json_begin_array(json, "rows");
    for (unsigned i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        bool is_plotted = i < PLOTTED_ROWS || g_hash_table_contains(writer->wanted, row);
        json_begin_object(json, NULL);
        add_row_number(writer, "number", row);
        json_add_string(json, "label", row_label(row));
        json_take_text(json, "identity",
                       identify_row(row, namesakes_exist(namesakes, row_label(row))));
        json_take_text(json, "place", chart_name_place(writer->view->chart, row));
        cells_add(writer->view->chart, row,
                  !writer->explains ? CELLS_BARE
                  : is_plotted      ? CELLS_PLOTTED
                                    : CELLS_EXPLAINED,
                  json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_table(const struct tables_writer *writer, const struct table *table,
                      unsigned row_limit)
{
    struct text_buffer *json = writer->json;
    g_autoptr(GPtrArray) rows = choose_rows(table, writer->wanted, row_limit);
    g_autoptr(GHashTable) namesakes = namesakes_create();
    for (unsigned i = 0; i < table->rows->len; i++)
        namesakes_add(namesakes, g_strdup(row_label(table->rows->pdata[i])));
    json_begin_object(json, NULL);
    json_add_text(json, "name", table->subject->name);
    json_add_text(json, "title", table->subject->title);
    json_add_unsigned(json, "left_out", table->rows->len - rows->len);
    json_begin_array(json, "columns");
    FOR_EACH_COLUMN (column, table->subject)
        cells_add_column(column, table->figures->options.load_window_ns,
                         column_why_unknown(table->figures, column, NULL), json);
    json_end_array(json);
    add_rows(writer, rows, namesakes);
    json_end_object(json);
}

static void add_crash(const struct chart *chart, const struct crash *crash,
                      struct text_buffer *json)
{
    const struct thread *thread = crash->moment.thread;
    json_add_unsigned(json, "event", crash->event_number);
    json_take_text(json, "place",
                   thread && thread->id != 0 ? g_strdup_printf("t%u", thread->index)
                                             : g_strdup_printf("c%u", crash->moment.cpu->index));
    json_begin_array(json, "last_calls");
    for (unsigned i = 0; i < crash->last_calls->len; i++) {
        const struct last_call *call = &g_array_index(crash->last_calls, struct last_call, i);
        g_autofree char *name = describe_function(call->function);
        g_autofree char *label =
            g_strconcat(name, call->has_returned ? "" : ", which never returned", NULL);
        struct portion portion = {label, call->instance.end_ns - call->instance.begin_ns,
                                  &call->instance};
        cells_add_portion(chart, &portion, UNIT_NS, json);
    }
    json_end_array(json);
}

static void add_finding(const struct tables_writer *writer, const struct listed_finding *finding)
{
    const struct chart *chart = writer->view->chart;
    struct text_buffer *json = writer->json;
    json_begin_object(json, NULL);
    json_add_text(json, "kind", finding->kind);
    json_add_text(json, "whose", finding->whose);
    json_add_text(json, "value", finding->value);
    json_add_text(json, "remark", finding->remark);
    json_add_bool(json, "is_bad", finding->is_bad);
    if (finding->line > 0)
        json_add_unsigned(json, "line", finding->line);
    if (finding->row) {
        json_add_text(json, "table", finding->row->table->subject->name);
        add_row_number(writer, "row", finding->row);
        json_add_text(json, "column", finding->column->name);
    }
    cells_add_instance(chart, finding->instance, json);
    if (finding->time_ns != NO_VALUE)
        json_add_signed(json, "moment", chart_place(chart, finding->span, finding->time_ns));
    if (finding->crash)
        add_crash(chart, finding->crash, json);
    json_end_object(json);
}

static void add_findings(const struct tables_writer *writer)
{
    g_autoptr(GArray) findings = view_list_findings(writer->view);
    json_begin_array(writer->json, "findings");
    for (unsigned i = 0; i < findings->len; i++) {
        const struct listed_finding *finding = &g_array_index(findings, struct listed_finding, i);
        g_hash_table_add(writer->wanted, (void *)finding->row);
        add_finding(writer, finding);
    }
    json_end_array(writer->json);
}

void view_add_figures(const struct view *view, unsigned row_limit, bool explains,
                      struct text_buffer *json)
{
    if (view->is_live)
        figures_settle(view->figures);
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) numbers = number_rows(view->figures);
    const struct tables_writer writer = {view, explains, wanted, numbers, json};
    json_begin_object(json, NULL);
    json_take_text(json, "span", describe_span(view->figures));
    cells_add_legend(json);
    add_findings(&writer);
    json_begin_array(json, "tables");
    FOR_EACH_TABLE (table, view->figures)
        add_table(&writer, table, row_limit);
    json_end_array(json);
    json_end_object(json);
}

bool view_add_cells(const struct view *view, const char *subject, uint64_t number,
                    struct text_buffer *json)
{
    if (view->is_live)
        figures_settle(view->figures);
    FOR_EACH_TABLE (table, view->figures) {
        if (!g_str_equal(table->subject->name, subject) || number >= table->all_rows->len ||
            !g_ptr_array_find(table->rows, table->all_rows->pdata[number], NULL))
            continue;
        json_begin_object(json, NULL);
        cells_add(view->chart, table->all_rows->pdata[number], CELLS_PLOTTED, json);
        json_end_object(json);
        return true;
    }
    return false;
}
