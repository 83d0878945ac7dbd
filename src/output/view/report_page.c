#include "output/view/report_page.h"

#include "analysis/tables/estimates.h"
#include "base/error.h"
#include "base/json_writer.h"
#include "output/view/field_values.h"
#include "output/view/packer.h"
#include "output/view/page.h"

enum {
    COVERAGE_ROOM = 50000,
    MAX_HELD_WINDOWS = 1500, /* Their list must fit in that. */
    MAX_FIGURE_ROWS = 3000,
    MAX_FIGURES_SIZE = 20000000, /* As JSON. Packed, that is under half of a report. */
    THREAD_OVERVIEW_CLUSTERS = 130000,
    SYSTEM_OVERVIEW_CLUSTERS = 70000,
    MAX_OVERVIEW_CELLS = 16384,
    MAX_WINDOWS = 200,
    MAX_WINDOW_PAGES = 64,
    LONG_WINDOW_CELLS = 2048,
    MOMENT_MARGIN_NS = 2000000, /* As the page shows one. */
    /* Roughly, on the safe side: a page of events with its spans, and how far pieces shrink. */
    PACKED_PAGE_SIZE = 12000,
    PIECE_PACKING_RATIO = 3,
    SPARE_SHARES = 4, /* The packer takes only what would fit even if it did not shrink. */
    /* More than these cannot fit, so no time is spent on trying. */
    MAX_WHOLE_SPANS = 1500000,
    MAX_WHOLE_EVENTS = 600000,
};

/* Each has its own share of the overview, or thousands of threads would blur the CPUs. */
enum lane_set {
    THREAD_LANES = 1,
    SYSTEM_LANES = 2,
    ALL_LANES = THREAD_LANES | SYSTEM_LANES,
};

struct lane_facts {
    uint64_t size;
    struct span extent;
    enum lane_set set;
    bool is_held; /* In full. */
};

struct detail_window {
    int64_t begin_ns;
    int64_t end_ns;
};

/* An instance or a moment that the page can go to. */
struct target {
    int64_t begin_ns;
    int64_t end_ns;
    uint64_t rank; /* The lowest goes first. */
    bool is_drawn; /* As finely as a screen can show it. */
};

struct report_writer {
    const struct view *view;
    const struct field_values *fields;
    struct packer *packer;
    size_t room;
    struct text_buffer json; /* Its first character has been packed already. */
    struct lane_facts *lanes;
    bool *has_page;
    GArray *windows; /* Those that are held in full. */
    bool is_full;    /* Some detail has not fitted. */
};

/* A budget that is meant for a whole report, cut down to the room at hand. */
static uint64_t scale(const struct report_writer *writer, uint64_t budget)
{
    return budget * writer->room / MAX_REPORT_SIZE;
}

static void pack_json(struct report_writer *writer)
{
    struct text_buffer *json = &writer->json;
    packer_add(writer->packer, json->start + 1, text_buffer_size(json) - 1);
    json->start[0] = json->at[-1];
    json->at = json->start + 1;
}

/* Packs the latest answer if it is sure to fit, and else drops it. */
static bool keep(struct report_writer *writer)
{
    struct text_buffer *json = &writer->json;
    bool fits = packer_has_room(writer->packer, text_buffer_size(json));
    if (fits)
        pack_json(writer);
    json->at = json->start + 1;
    return fits;
}

/* The lanes of a report can run to tens of thousands, and it goes through them many times. */
static struct lane_facts *list_lanes(const GPtrArray *lanes)
{
    struct lane_facts *facts = g_new(struct lane_facts, lanes->len);
    for (unsigned i = 0; i < lanes->len; i++) {
        const struct lane *lane = lanes->pdata[i];
        facts[i] = (struct lane_facts){track_span_count(&lane->track), track_extent(&lane->track),
                                       lane->kind < LANE_CPU ? THREAD_LANES : SYSTEM_LANES, false};
    }
    return facts;
}

/* With no lane counted for more than `limit`. */
static uint64_t count_spans(const struct report_writer *writer, enum lane_set set, uint64_t limit)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < writer->view->chart->lanes->len; i++)
        count += writer->lanes[i].set & set ? MIN(writer->lanes[i].size, limit) : 0;
    return count;
}

static struct track_query divide(int64_t begin_ns, int64_t end_ns, uint64_t cells)
{
    return (struct track_query){begin_ns, end_ns,
                                (int)g_bit_storage((uint64_t)(end_ns - begin_ns) / cells), NULL};
}

/* A lane of no more spans than that is taken as it is. */
static bool add_lanes(struct report_writer *writer, enum lane_set set, uint64_t cells)
{
    const struct view *view = writer->view;
    bool has_all = true;
    for (unsigned i = 0; i < view->chart->lanes->len; i++) {
        if (writer->lanes[i].is_held || !(writer->lanes[i].set & set))
            continue;
        struct track_query query = divide(0, chart_end_ns(view->chart), cells);
        if (writer->lanes[i].size <= cells)
            query.cell_bits = EVERY_SPAN;
        bool is_exact = view_add_piece(view, i, query, &writer->json);
        bool fits = keep(writer);
        writer->lanes[i].is_held = fits && is_exact;
        has_all &= fits;
    }
    return has_all;
}

static bool add_overview(struct report_writer *writer, enum lane_set set, uint64_t clusters)
{
    uint64_t cells = MAX_OVERVIEW_CELLS;
    while (cells > 1 && count_spans(writer, set, cells) > scale(writer, clusters))
        cells /= 2;
    return add_lanes(writer, set, cells);
}

static bool add_pages(struct report_writer *writer, uint64_t first, uint64_t end)
{
    for (uint64_t number = first; number < end; number++) {
        if (writer->has_page[number])
            continue;
        view_add_page(writer->view, number, &writer->json);
        field_values_add_page(writer->fields, number, &writer->json);
        if (!keep(writer))
            return false;
        writer->has_page[number] = true;
    }
    return true;
}

/* Before a lane begins and after it ends, the overview is empty too, and so will do. */
static void write_pieces(struct report_writer *writer, struct track_query query)
{
    for (unsigned i = 0; i < writer->view->chart->lanes->len; i++) {
        const struct lane_facts *lane = &writer->lanes[i];
        if (!lane->is_held && lane->extent.begin_ns <= query.end_ns &&
            lane->extent.end_ns >= query.begin_ns)
            view_add_piece(writer->view, i, query, &writer->json);
    }
}

static bool is_held(const struct report_writer *writer, struct detail_window window)
{
    for (unsigned i = 0; i < writer->windows->len; i++) {
        const struct detail_window *held = &g_array_index(writer->windows, struct detail_window, i);
        if (held->begin_ns <= window.begin_ns && held->end_ns >= window.end_ns)
            return true;
    }
    return false;
}

/* The pages of a window, with one on each side if the limit allows. */
static struct range find_pages(const struct event_log *log, struct detail_window window,
                               uint64_t limit)
{
    struct range pages = {event_log_find_page(log, window.begin_ns),
                          event_log_find_page(log, window.end_ns + 1) + 1};
    uint64_t margin = pages.upper - pages.lower + 2 <= limit;
    return (struct range){pages.lower - MIN(pages.lower, margin),
                          MIN(pages.upper + margin, event_log_page_count(log))};
}

/* Returns whether it is now held in full. */
static bool add_window(struct report_writer *writer, struct detail_window window,
                       uint64_t page_limit)
{
    const struct event_log *log = writer->view->log;
    struct range pages = find_pages(log, window, page_limit);
    if (is_held(writer, window))
        return true;
    if (pages.upper - pages.lower > page_limit || writer->windows->len == MAX_HELD_WINDOWS)
        return false;
    window.begin_ns = MIN(window.begin_ns, event_log_page_time_ns(log, pages.lower));
    window.end_ns = MAX(window.end_ns, event_log_page_time_ns(log, pages.upper));
    write_pieces(writer, (struct track_query){window.begin_ns, window.end_ns, EVERY_SPAN, NULL});
    writer->is_full |= !keep(writer) || !add_pages(writer, pages.lower, pages.upper);
    if (!writer->is_full)
        g_array_append_val(writer->windows, window);
    return !writer->is_full;
}

/* Draws it as finely as the room allows. Returns whether that is as fine as a screen. */
static bool add_drawing(struct report_writer *writer, struct detail_window window, size_t room)
{
    struct text_buffer *json = &writer->json;
    uint64_t cells = LONG_WINDOW_CELLS;
    for (;; cells /= 2, json->at = json->start + 1) {
        write_pieces(writer, divide(window.begin_ns, window.end_ns, cells));
        if (text_buffer_size(json) / PIECE_PACKING_RATIO <= room || cells == 1)
            break;
    }
    writer->is_full |= !keep(writer);
    return !writer->is_full && cells == LONG_WINDOW_CELLS;
}

/*
 * The page shows an instance with as much again on each side. Where that does not fit the room in
 * full, it is drawn, and only its ends are in full.
 */
static void add_target(struct report_writer *writer, struct target *target, size_t room)
{
    int64_t margin_ns = target->end_ns - target->begin_ns ?: MOMENT_MARGIN_NS;
    struct detail_window shown = {MAX(target->begin_ns - margin_ns, 0), target->end_ns + margin_ns};
    uint64_t page_limit = MIN(room / PACKED_PAGE_SIZE, MAX_WINDOW_PAGES);
    if (add_window(writer, shown, page_limit))
        return;
    if (!target->is_drawn)
        target->is_drawn = add_drawing(writer, shown, room / 2);
    add_window(writer, (struct detail_window){target->begin_ns, target->begin_ns}, page_limit);
    add_window(writer, (struct detail_window){target->end_ns, target->end_ns}, page_limit / 2);
}

static void list_target(const struct view *view, GArray *targets, const struct instance *instance,
                        uint64_t rank)
{
    struct target target = {chart_place(view->chart, instance->span, instance->begin_ns),
                            chart_place(view->chart, instance->span, instance->end_ns), rank,
                            false};
    /* Several rules often lead to one instance, which needs only one share of the room. */
    for (unsigned i = 0; i < targets->len; i++) {
        struct target *known = &g_array_index(targets, struct target, i);
        if (known->begin_ns == target.begin_ns && known->end_ns == target.end_ns) {
            known->rank = MIN(known->rank, rank);
            return;
        }
    }
    g_array_append_val(targets, target);
}

/* The first of each kind goes before the second of any. */
static void list_findings(const struct view *view, GArray *targets)
{
    g_autoptr(GArray) findings = view_list_findings(view);
    for (unsigned i = 0; i < findings->len; i++) {
        const struct listed_finding *finding = &g_array_index(findings, struct listed_finding, i);
        struct instance moment = {finding->time_ns, finding->time_ns, .span = finding->span};
        if (finding->instance || finding->time_ns != NO_VALUE)
            list_target(view, targets, finding->instance ? finding->instance : &moment,
                        finding->rank);
    }
}

static int compare_longest(const void *left, const void *right)
{
    const struct instance *first = *(const struct instance *const *)left;
    const struct instance *second = *(const struct instance *const *)right;
    int64_t left_ns = first->end_ns - first->begin_ns;
    int64_t right_ns = second->end_ns - second->begin_ns;
    return (left_ns < right_ns) - (left_ns > right_ns);
}

/* After the findings, the prominent figures take turns, each with its longest first. */
static void list_worst(const struct view *view, const GPtrArray *rows, const struct column *column,
                       GArray *targets)
{
    uint64_t tier = column->flags & IS_PROMINENT ? 1 : 2;
    g_autoptr(GPtrArray) instances = g_ptr_array_new();
    for (unsigned i = 0; i < rows->len; i++) {
        const struct instance *worst = row_worst_instance(rows->pdata[i], column);
        if (worst)
            g_ptr_array_add(instances, (void *)worst);
    }
    g_ptr_array_sort(instances, compare_longest);
    for (unsigned i = 0; i < MIN(instances->len, MAX_WINDOWS); i++)
        list_target(view, targets, instances->pdata[i], tier << 32 | i);
}

static int compare_ranks(const void *left, const void *right)
{
    uint64_t left_rank = ((const struct target *)left)->rank;
    uint64_t right_rank = ((const struct target *)right)->rank;
    return (left_rank > right_rank) - (left_rank < right_rank);
}

/* Each finding gets its share of the room first. What is left goes to the gravest cases. */
static void add_worst_cases(struct report_writer *writer)
{
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(struct target));
    list_findings(writer->view, targets);
    const unsigned finding_count = targets->len;
    for (unsigned i = 0; i < finding_count; i++)
        add_target(writer, &g_array_index(targets, struct target, i),
                   packer_room(writer->packer) / (finding_count - i + SPARE_SHARES));
    FOR_EACH_TABLE (table, writer->view->figures) {
        FOR_EACH_COLUMN (column, table->subject) {
            if (!column->witness)
                list_worst(writer->view, table->rows, column, targets);
        }
    }
    g_array_sort(targets, compare_ranks);
    for (unsigned i = 0; i < MIN(targets->len, finding_count + MAX_WINDOWS) && !writer->is_full;
         i++)
        add_target(writer, &g_array_index(targets, struct target, i), SIZE_MAX);
}

static bool add_everything(struct report_writer *writer)
{
    const struct view *view = writer->view;
    return count_spans(writer, ALL_LANES, UINT64_MAX) <= MAX_WHOLE_SPANS &&
           add_lanes(writer, ALL_LANES, UINT64_MAX) &&
           event_log_count(view->log) <= MAX_WHOLE_EVENTS &&
           add_pages(writer, 0, event_log_page_count(view->log));
}

static void add_coverage(struct report_writer *writer, bool is_complete)
{
    struct text_buffer *json = &writer->json;
    json_add_word(json, NULL, "{");
    json_add_word(json, "is_complete", is_complete ? "true" : "false");
    json_add_word(json, "windows", "[");
    for (unsigned i = 0; i < writer->windows->len; i++) {
        const struct detail_window *window =
            &g_array_index(writer->windows, struct detail_window, i);
        json_add_word(json, NULL, "[");
        json_add_signed(json, NULL, window->begin_ns);
        json_add_signed(json, NULL, window->end_ns);
        text_buffer_add(json, "]");
    }
    text_buffer_add(json, "]}");
}

/* Tables of thousands of explained rows are shortened, or they would leave the timeline no room. */
static void add_figures(struct report_writer *writer)
{
    struct text_buffer *json = &writer->json;
    size_t start = text_buffer_size(json);
    for (unsigned row_limit = MAX_FIGURE_ROWS;; json->at = json->start + start) {
        view_add_figures(writer->view, row_limit, true, json);
        size_t size = text_buffer_size(json) - start;
        if (size <= scale(writer, MAX_FIGURES_SIZE) || row_limit == 0)
            return;
        row_limit =
            (unsigned)((uint64_t)row_limit * scale(writer, MAX_FIGURES_SIZE) / size * 3 / 4);
    }
}

/* One array: the outline, the figures, the fields, any pieces and pages, and the coverage. */
static bool fill(struct report_writer *writer, bool *is_complete, GError **error)
{
    packer_add(writer->packer, "[", 1);
    text_buffer_add(&writer->json, "[");
    view_add_outline(writer->view, &writer->json);
    add_figures(writer);
    field_values_add_classes(writer->fields, &writer->json);
    pack_json(writer);
    if (!packer_has_room(writer->packer, 0) ||
        !add_overview(writer, SYSTEM_LANES, SYSTEM_OVERVIEW_CLUSTERS) ||
        !add_overview(writer, THREAD_LANES, THREAD_OVERVIEW_CLUSTERS))
        return error_set(error, ERROR_UNSUPPORTED,
                         "the trace has too many threads and functions for a report of %d MB; "
                         "narrow it with --begin and --end, or use 'contrail view'",
                         MAX_REPORT_SIZE / 1000000);
    add_worst_cases(writer);
    *is_complete = add_everything(writer);
    add_coverage(writer, *is_complete);
    text_buffer_add(&writer->json, "]");
    pack_json(writer);
    return view_check(writer->view, error);
}

size_t report_page_room(void)
{
    g_autoptr(GString) bare_page = page_create("");
    return MAX_REPORT_SIZE - bare_page->len;
}

char *report_pack_trace(const struct view *view, size_t room, bool *is_complete, GError **error)
{
    AUTO(packer) packer = packer_create(room - COVERAGE_ROOM);
    g_autoptr(GArray) windows = g_array_new(false, false, sizeof(struct detail_window));
    chart_catch_up(view->chart);
    g_autofree struct lane_facts *lanes = list_lanes(view->chart->lanes);
    g_autofree bool *has_page = g_new0(bool, event_log_page_count(view->log));
    AUTO(field_values) fields = field_values_create(view->log);
    struct report_writer writer = {
        .view = view,
        .fields = fields,
        .packer = packer,
        .room = room,
        .lanes = lanes,
        .has_page = has_page,
        .windows = windows,
    };
    bool is_filled = fill(&writer, is_complete, error);
    g_free(writer.json.start);
    return is_filled ? g_strdup(packer_finish(packer)) : NULL;
}

/* Its tables take up to half of the report. */
char *report_pack_campaign(const struct campaign_view *campaign, GArray **wanted)
{
    for (unsigned row_limit = MAX_FIGURE_ROWS;; row_limit /= 2) {
        struct text_buffer json = {0};
        json_begin_array(&json, NULL);
        g_autoptr(GArray) sources = campaign_add_answers(campaign, row_limit, &json);
        json_end_array(&json);
        g_autofree char *text = json.start;
        AUTO(packer) packer = packer_create(MAX_REPORT_SIZE / 2);
        packer_add(packer, text, text_buffer_size(&json));
        if (packer_has_room(packer, 0) || row_limit == 0) {
            *wanted = g_steal_pointer(&sources);
            return g_strdup(packer_finish(packer));
        }
    }
}
