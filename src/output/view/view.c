#include "output/view/view.h"

#include "base/json_writer.h"

void view_init(struct view *view, struct tracker *tracker, const struct print_style *style)
{
    view->chart = chart_create(tracker, view->figures);
    view->log = event_log_create(tracker, view->chart, style);
    view->crashes = crashes_create(tracker, view->log);
}

void view_deinit(struct view *view)
{
    g_clear_pointer(&view->crashes, crashes_destroy);
    g_clear_pointer(&view->log, event_log_destroy);
    g_clear_pointer(&view->chart, chart_destroy);
}

bool view_check(const struct view *view, GError **error)
{
    return chart_check(view->chart, error) && event_log_check(view->log, error);
}

GArray *view_list_findings(const struct view *view)
{
    return findings_list(view->figures, view->rules, crashes_list(view->crashes));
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
