/* The lanes, the names of all that they refer to, and what the reader must know of the input. */
#include "output/view/outline.h"

#include "analysis/tables/wording.h"
#include "base/json_writer.h"
#include "output/view/cells.h"
#include "output/view/names.h"

#include <inttypes.h>

struct outline_writer {
    const struct view *view;
    struct text_buffer *json;
    GHashTable *namesakes; /* In the list at hand. */
};

struct list_kind {
    const char *key;
    void (*add_members)(const struct outline_writer *writer, const void *item);
    char *(*name)(const void *item); /* If it may have namesakes. */
};

static void add_list(const struct view *view, const GPtrArray *items, struct list_kind kind,
                     struct text_buffer *json)
{
    g_autoptr(GHashTable) namesakes = namesakes_create();
    for (unsigned i = 0; kind.name && i < items->len; i++) {
        if (items->pdata[i])
            namesakes_add(namesakes, kind.name(items->pdata[i]));
    }
    json_begin_array(json, kind.key);
    for (unsigned i = 0; i < items->len; i++) {
        json_add_word(json, NULL, items->pdata[i] ? "{" : "null");
        if (items->pdata[i]) {
            kind.add_members(&(struct outline_writer){view, json, namesakes}, items->pdata[i]);
            json_end_object(json);
        }
    }
    json_end_array(json);
}

/* Takes over both. The identity may be NULL. */
static void add_name(const struct outline_writer *writer, char *name, char *identity)
{
    if (identity && namesakes_exist(writer->namesakes, name))
        json_add_bool(writer->json, "has_namesake", true);
    json_take_text(writer->json, "name", name);
    json_take_text(writer->json, "identity", identity);
}

static void add_lane(const struct outline_writer *writer, const void *item)
{
    const struct lane *lane = item;
    json_add_text(writer->json, "kind", lane_kinds[lane->kind].name);
    json_add_signed(writer->json, "owner", lane->owner);
    json_add_unsigned(writer->json, "part", lane->part);
    json_add_unsigned(writer->json, "count", track_span_count(&lane->track));
}

static char *name_cpu_item(const void *item)
{
    return name_cpu(item);
}

static void add_cpu(const struct outline_writer *writer, const void *item)
{
    const struct cpu *cpu = item;
    add_name(writer, name_cpu(cpu),
             describe_origin(writer->view->figures, cpu->span->machine, NULL));
    json_add_signed(writer->json, "id", cpu->id);
    json_add_unsigned(writer->json, "machine", cpu->span->machine->index);
}

static char *name_thread_item(const void *item)
{
    return describe_thread(item);
}

static void add_thread(const struct outline_writer *writer, const void *item)
{
    const struct thread *thread = item;
    add_name(writer, describe_thread(thread), identify_thread(writer->view->figures, thread));
    json_add_signed(writer->json, "id", thread->id);
    if (thread->priority != PRIORITY_UNKNOWN) {
        json_add_signed(writer->json, "priority", thread_shown_priority(thread));
        json_add_signed(writer->json, "rank", thread->priority);
    }
    json_add_signed(writer->json, "weight", thread->clock_ns);
}

static char *name_interrupt_item(const void *item)
{
    return name_interrupt(((const struct drawn_interrupt *)item)->interrupt);
}

static void add_interrupt(const struct outline_writer *writer, const void *item)
{
    const struct drawn_interrupt *drawn = item;
    add_name(writer, name_interrupt(drawn->interrupt),
             describe_origin(writer->view->figures, drawn->machine, NULL));
    json_add_signed(writer->json, "number", drawn->interrupt->number);
    json_add_bool(writer->json, "is_soft", drawn->interrupt->is_soft);
}

static char *name_function_item(const void *item)
{
    return describe_function(item);
}

static void add_function(const struct outline_writer *writer, const void *item)
{
    const struct function *function = item;
    add_name(writer, describe_function(function), g_strdup_printf("0x%" PRIx64, function->address));
}

static void add_wait(const struct outline_writer *writer, const void *item)
{
    const struct wait *wait = item;
    json_take_text(writer->json, "name", describe_wait(wait->reason, wait->object));
    json_take_text(writer->json, "text",
                   describe_cause(&(struct cause){CAUSE_BLOCKED, .wait = *wait}, NULL));
    json_add_bool(writer->json, "is_for_lock", wait->is_for_lock);
}

static void add_table_row(const struct outline_writer *writer, const void *item)
{
    struct row *row = (struct row *)item;
    const struct subject *subject = row->table->subject;
    if (!row->name && subject->identify) /* The tables have not been settled since it came. */
        subject->identify(row);
    add_name(writer, g_strdup(row->name ? row_label(row) : subject->name),
             row->name ? identify_row(row, true) : NULL);
    json_add_text(writer->json, "group", subject->title);
}

static void add_gap(const struct outline_writer *writer, const void *item)
{
    const struct gap *gap = &((const struct gap_lane *)item)->gap;
    struct text_buffer *json = writer->json;
    json_take_text(json, "cause",
                   gap->name ? g_strconcat(gap->name, ": ", gap->cause, NULL)
                             : g_strdup(gap->cause));
    json_add_bool(json, "is_doubt", gap->kind == GAP_KIND_DOUBT);
    json_add_signed(json, "cpu", gap->cpu ? (int)gap->cpu->index : NO_OWNER);
    json_add_text(json, "name", gap->name);
    json_begin_array(json, "hides");
    for (enum lane_kind kind = 0; kind < LANE_KIND_COUNT && !gap->name; kind++) {
        if (lane_kinds[kind].aspects & gap->aspects)
            json_add_text(json, NULL, lane_kinds[kind].name);
    }
    json_end_array(json);
}

static void add_lists(const struct view *view, struct text_buffer *json)
{
    const struct chart *chart = view->chart;
    const struct tracker *tracker = view->figures->tracker;
    const struct {
        const GPtrArray *items;
        struct list_kind kind;
    } lists[] = {
        {chart->lanes, {"lanes", add_lane, NULL}},
        {tracker_cpus(tracker), {"cpus", add_cpu, name_cpu_item}},
        {tracker_threads(tracker), {"threads", add_thread, name_thread_item}},
        {chart->interrupts, {"interrupts", add_interrupt, name_interrupt_item}},
        {chart->functions, {"functions", add_function, name_function_item}},
        {chart->waits, {"waits", add_wait, NULL}},
        {chart->table_rows, {"table_rows", add_table_row, NULL}},
        {chart->gap_lanes.list, {"gaps", add_gap, NULL}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        add_list(view, lists[i].items, lists[i].kind, json);
    json_begin_array(json, "classes");
    for (unsigned i = 0; i < event_log_class_count(view->log); i++) {
        const struct event_plan *plan = event_log_class(view->log, i);
        json_add_text(json, NULL, plan ? plan->name : NULL);
    }
    json_end_array(json);
}

static void add_recordings(const struct view *view, struct text_buffer *json)
{
    const GArray *recordings = view->chart->recordings;
    json_begin_array(json, "recordings");
    for (unsigned i = 0; i < recordings->len; i++) {
        const struct placed_recording *placed =
            &g_array_index(recordings, struct placed_recording, i);
        const struct recording_span *span = placed->span;
        json_begin_object(json, NULL);
        json_take_text(json, "name", describe_origin(view->figures, span->machine, span));
        json_add_signed(json, "at", placed->at_ns);
        json_add_signed(json, "since_start",
                        time_in_base(TIME_BASE_START, span->begin_ns, 0, span->start_ns));
        /* JavaScript's numbers hold only 53 bits. */
        json_take_text(json, "shown",
                       g_strdup_printf("%" PRId64,
                                       figures_shown_time_ns(view->figures, span, span->begin_ns)));
        json_end_object(json);
    }
    json_end_array(json);
}

void outline_add_count(struct text_buffer *json, uint64_t count, const char *noun, const char *rest)
{
    if (count > 0)
        json_take_text(
            json, NULL,
            g_strdup_printf("%" PRIu64 " %s%s%s", count, noun, count > 1 ? "s" : "", rest));
}

void outline_add_limits(struct text_buffer *json, uint64_t gap_count, uint64_t lost_events,
                        const char *filter)
{
    outline_add_count(json, gap_count, "gap", "");
    outline_add_count(json, lost_events, "event", " lost");
    if (filter)
        json_take_text(json, NULL, g_strconcat("only ", filter, NULL));
}

/* All that keeps the page from being the whole truth, in a few words each. */
static void add_cautions(const struct view *view, struct text_buffer *json)
{
    const struct figures *figures = view->figures;
    uint64_t gap_count = 0;
    uint64_t lost_events = 0;
    bool is_cut = false;
    for (unsigned i = 0; i < figures->spans->len; i++) {
        const struct recording_span *span = figures->spans->pdata[i];
        gap_count += span->gap_count;
        lost_events += span->lost_events;
        is_cut |= span->cut_ns != NO_TIME;
    }
    json_begin_array(json, "cautions");
    if (crashes_list(view->crashes)->len > 0)
        json_add_text(json, NULL, "the target crashed");
    if (is_cut || figures_have_damage(figures) || figures->unplaced_gap)
        json_add_text(json, NULL, is_cut ? "cut off" : "damaged");
    outline_add_limits(json, gap_count, lost_events, figures->options.filter);
    json_end_array(json);
}

void outline_add_notes(struct messages *messages, const GPtrArray *hashes, struct text_buffer *json)
{
    pthread_mutex_lock(&messages->lock);
    json_add_texts(json, "messages", messages->texts);
    json_add_texts(json, "failures", messages->failures);
    pthread_mutex_unlock(&messages->lock);
    json_add_texts(json, "hashes", hashes);
}

static void add_status(const struct view *view, struct text_buffer *json)
{
    const struct progress *loading = view->loading;
    json_add_bool(json, "is_live", view->is_live);
    json_add_bool(json, "was_live", view->was_live);
    if (view->is_live) {
        json_add_unsigned(json, "held_records", view->held_records);
        json_add_signed(json, "quiet_ms", (g_get_monotonic_time() - view->grown_at_us) / 1000);
    }
    if (loading)
        json_add_unsigned(json, "percent_read",
                          MIN(100 * loading->done_bytes / MAX(loading->total_bytes, 1), 99));
    add_cautions(view, json);
    outline_add_notes(view->messages, view->hashes, json);
}

void view_add_outline(const struct view *view, struct text_buffer *json)
{
    chart_catch_up(view->chart);
    json_begin_object(json, NULL);
    json_add_text(json, "title", view->title);
    json_add_signed(json, "end", chart_end_ns(view->chart));
    json_add_unsigned(json, "events", event_log_count(view->log));
    json_add_unsigned(json, "events_per_page", EVENTS_PER_PAGE);
    add_status(view, json);
    add_recordings(view, json);
    add_lists(view, json);
    json_end_object(json);
}
