#include "output/view/view.h"

#include "analysis/modules/subjects.h"
#include "analysis/rules/verdict_text.h"
#include "analysis/tables/json.h"
#include "base/json_writer.h"

void view_init(struct view *view, struct tracker *tracker, const struct print_style *style)
{
    view->chart = chart_create(tracker, view->figures);
    view->log = event_log_create(tracker, view->chart, style);
}

void view_deinit(struct view *view)
{
    g_clear_pointer(&view->log, event_log_destroy);
    g_clear_pointer(&view->chart, chart_destroy);
}

bool view_check(const struct view *view, GError **error)
{
    return chart_check(view->chart, error) && event_log_check(view->log, error);
}

struct verdict *view_judge(const struct view *view)
{
    return view->rules ? verdict_create(view->rules, view->figures) : NULL;
}

static void add_finding(const struct view *view, const GPtrArray *shown,
                        const struct verdict *verdict, const struct ruling *ruling,
                        const struct finding *finding, struct text_buffer *json)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    describe_finding(lines, verdict, ruling, finding);
    json_begin_object(json, NULL);
    json_add_text(json, "rule", ruling->rule->text);
    json_add_text(json, "outcome", outcome_keys[finding->outcome]);
    json_add_text(json, "text", lines->pdata[0]);
    const struct row *row = finding->row;
    unsigned table, index;
    if (row && g_ptr_array_find(view->figures->tables, row->table, &table) &&
        g_ptr_array_find(shown->pdata[table], row, &index)) {
        json_add_text(json, "subject", row->table->subject->key);
        json_add_unsigned(json, "row", index);
        json_add_text(json, "figure", finding->gauge.column->key);
    }
    if (finding->outcome == OUTCOME_VIOLATED && finding->time_ns != NO_VALUE && !finding->instance)
        json_add_signed(json, "at", chart_place(view->chart, finding->span, finding->time_ns));
    json_end_object(json);
}

/* A rule that passed has one finding, that which came nearest to failing. */
static void add_verdicts(const struct view *view, const GPtrArray *shown,
                         const struct verdict *verdict, struct text_buffer *json)
{
    json_begin_array(json, "verdicts");
    for (unsigned i = 0; verdict && i < verdict->rulings->len; i++) {
        const struct ruling *ruling = &g_array_index(verdict->rulings, struct ruling, i);
        for (unsigned j = 0; j < ruling->findings->len; j++) {
            if (j == 0 || ruling_finding(ruling, j)->outcome != OUTCOME_PASSED)
                add_finding(view, shown, verdict, ruling, ruling_finding(ruling, j), json);
        }
    }
    json_end_array(json);
}

static struct figures figures_for_page(const struct view *view)
{
    struct figures shown = *view->figures;
    shown.options.time_base = TIME_BASE_START; /* JavaScript cannot hold a date in nanoseconds. */
    return shown;
}

void view_add_figures(const struct view *view, unsigned row_limit, unsigned explained_threads,
                      struct text_buffer *json)
{
    if (view->is_live)
        figures_settle(view->figures);
    struct figures figures = figures_for_page(view);
    AUTO(verdict) verdict = view_judge(view);
    g_autoptr(GPtrArray) shown = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    json_begin_object(json, NULL);
    json_begin_object(json, "left_out");
    FOR_EACH_TABLE (table, view->figures) {
        GPtrArray *rows = choose_rows(table, verdict, row_limit);
        g_ptr_array_add(shown, rows);
        json_add_unsigned(json, table->subject->key, table->rows->len - rows->len);
    }
    json_end_object(json);
    json_begin_object(json, "stats");
    struct output output = {.fd = OUTPUT_KEEP, .text = *json};
    figures_add_json_of(&figures, (void *)shown->pdata, explained_threads, &output);
    *json = output.text;
    json_end_object(json);
    add_verdicts(view, shown, verdict, json);
    json_end_object(json);
}

bool view_add_thread_figures(const struct view *view, unsigned thread_index,
                             struct text_buffer *json)
{
    const struct figures shown = figures_for_page(view);
    const GPtrArray *rows = figures_table(&shown, &thread_subject)->rows;
    for (unsigned i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        if (row->thread->index == thread_index) {
            row_add_json(&shown, row, json);
            return true;
        }
    }
    return false;
}

__attribute__((always_inline)) static inline char *put_next(char *at, int64_t number)
{
    at = G_LIKELY(number >= 0) ? put_unsigned(at, (uint64_t)number) : put_signed(at, number);
    *at = ',';
    return at + 1;
}

static inline char *put_rounded(char *at, float number)
{
    return put_next(at, (int64_t)CLAMP(number, -0x1p63F, 0x1.fffffep62F));
}

/* Times are counted from the end of the one before, which keeps them short. */
static void add_clusters(const GArray *clusters, bool wants_groups, struct text_buffer *json)
{
    json_add_word(json, wants_groups ? "groups" : "spans", "[");
    int64_t end_ns = 0;
    for (unsigned i = 0; i < clusters->len; i++) {
        const struct cluster *cluster = &g_array_index(clusters, struct cluster, i);
        const struct summary *summary = &cluster->summary;
        if ((cluster->count > 1) != wants_groups)
            continue;
        char *at = text_buffer_reserve(json, 7 * MAX_NUMBER_LENGTH);
        at = put_next(at, summary->begin_ns - end_ns);
        at = put_next(at, summary->end_ns - summary->begin_ns);
        at = put_next(at, wants_groups ? summary->value : (int64_t)cluster->value);
        if (wants_groups) {
            at = put_next(at, (int64_t)cluster->count);
            at = put_rounded(at, summary->busy_ns);
            at = put_rounded(at, summary->ready_ns);
            at = put_rounded(at, summary->longest_ns);
        }
        json->at = at;
        end_ns = summary->end_ns;
    }
    json->at -= json->at[-1] == ',';
    text_buffer_add(json, "]");
}

bool view_add_piece(const struct view *view, unsigned lane, struct track_query query,
                    struct text_buffer *json)
{
    g_autoptr(GArray) clusters = g_array_new(false, false, sizeof(struct cluster));
    chart_find(view->chart, view->chart->lanes->pdata[lane], query, clusters);
    bool is_exact = true;
    for (unsigned i = 0; is_exact && i < clusters->len; i++)
        is_exact = g_array_index(clusters, struct cluster, i).count == 1;
    json_add_word(json, NULL, "{");
    json_add_unsigned(json, "lane", lane);
    json_add_signed(json, "begin", query.begin_ns);
    json_add_signed(json, "end", query.end_ns);
    json_add_signed(json, "cell", is_exact ? 0 : INT64_C(1) << query.cell_bits);
    add_clusters(clusters, false, json);
    add_clusters(clusters, true, json);
    text_buffer_add(json, "}");
    return is_exact;
}

void view_add_page(const struct view *view, uint64_t page_number, struct text_buffer *json)
{
    const struct event_page *page = event_log_read(view->log, page_number);
    json_add_word(json, NULL, "{");
    json_add_unsigned(json, "page", page_number);
    json_add_word(json, "events", "[");
    int64_t time_ns = 0;
    for (size_t i = 0; i < page->count; i++) {
        const struct logged_event *event = &page->events[i];
        json_add_word(json, NULL, "[");
        json_add_signed(json, NULL, event->time_ns - time_ns);
        json_add_unsigned(json, NULL, event->plan->index);
        json_add_unsigned(json, NULL, event->cpu_index);
        json_add_signed(json, NULL, event->thread_index);
        json_add_bytes(json, NULL, page->text.start + event->text_at, event->text_length);
        text_buffer_add(json, "]");
        time_ns = event->time_ns;
    }
    text_buffer_add(json, "]}");
}
