#include "base/json_writer.h"
#include "output/view/view.h"

#include <inttypes.h>

typedef void add_members(struct text_buffer *json, const void *item);

static void add_list(struct text_buffer *json, const char *key, const GPtrArray *items,
                     add_members *add)
{
    json_add_word(json, key, "[");
    for (unsigned i = 0; i < items->len; i++) {
        json_add_word(json, NULL, items->pdata[i] ? "{" : "null");
        if (items->pdata[i]) {
            add(json, items->pdata[i]);
            text_buffer_add(json, "}");
        }
    }
    text_buffer_add(json, "]");
}

/* JavaScript's numbers hold only 53 bits. */
static void add_hex(struct text_buffer *json, const char *key, uint64_t number)
{
    char text[MAX_NUMBER_LENGTH];
    g_snprintf(text, sizeof text, "0x%" PRIx64, number);
    json_add_text(json, key, text);
}

static void add_lane(struct text_buffer *json, const void *item)
{
    const struct lane *lane = item;
    json_add_text(json, "kind", lane_names[lane->kind]);
    json_add_signed(json, "owner", lane->owner);
    json_add_unsigned(json, "part", lane->part);
    json_add_unsigned(json, "count", track_span_count(&lane->track));
}

static void add_cpu(struct text_buffer *json, const void *item)
{
    json_add_signed(json, "id", ((const struct cpu *)item)->id);
}

static void add_thread(struct text_buffer *json, const void *item)
{
    const struct thread *thread = item;
    json_add_signed(json, "id", thread->id);
    json_add_text(json, "name", thread->name);
    json_add_unsigned(json, "life", thread->life);
    json_add_unsigned(json, "recording", thread->span->number);
    if (thread->priority != PRIORITY_UNKNOWN)
        json_add_signed(json, "priority", thread->priority);
    json_add_signed(json, "weight", thread->clock_ns);
}

static void add_interrupt(struct text_buffer *json, const void *item)
{
    const struct interrupt *interrupt = item;
    json_add_signed(json, interrupt->is_soft ? "softirq" : "irq", interrupt->number);
    json_add_text(json, "name", interrupt->name);
}

static void add_function(struct text_buffer *json, const void *item)
{
    const struct function *function = item;
    add_hex(json, "address", function->address);
    json_add_text(json, "name", function->name);
}

static void add_wait(struct text_buffer *json, const void *item)
{
    const struct wait *wait = item;
    json_add_text(json, "reason", wait->reason);
    json_add_word(json, "is_for_lock", wait->is_for_lock ? "true" : "false");
    if (wait->owner)
        json_add_unsigned(json, "owner", wait->owner->index);
    if (!wait->object)
        return;
    json_add_word(json, "object", "{");
    add_hex(json, "id", wait->object->id);
    json_add_text(json, "name", wait->object->name);
    json_add_text(json, "kind", wait->object->kind);
    text_buffer_add(json, "}");
}

static void add_recordings(const struct view *view, struct text_buffer *json)
{
    const GArray *recordings = view->chart->recordings;
    json_add_word(json, "recordings", "[");
    for (unsigned i = 0; i < recordings->len; i++) {
        const struct placed_recording *placed =
            &g_array_index(recordings, struct placed_recording, i);
        const struct recording_span *span = placed->span;
        g_autofree char *shown =
            g_strdup_printf("%" PRId64, figures_shown_time_ns(view->figures, span, span->begin_ns));
        json_add_word(json, NULL, "{");
        json_add_unsigned(json, "number", span->number);
        json_add_signed(json, "at", placed->at_ns);
        json_add_signed(json, "since_start",
                        time_in_base(TIME_BASE_START, span->begin_ns, 0, span->start_ns));
        json_add_text(json, "shown", shown);
        text_buffer_add(json, "}");
    }
    text_buffer_add(json, "]");
}

void view_add_outline(const struct view *view, struct text_buffer *json)
{
    struct chart *chart = view->chart;
    chart_catch_up(chart);
    json_add_word(json, NULL, "{");
    json_add_text(json, "title", view->title);
    json_add_word(json, "is_live", view->is_live ? "true" : "false");
    json_add_signed(json, "end", chart_end_ns(chart));
    json_add_unsigned(json, "events", event_log_count(view->log));
    json_add_unsigned(json, "events_per_page", EVENTS_PER_PAGE);
    json_add_unsigned(json, "lost", view->figures->lost_events);
    add_recordings(view, json);
    add_list(json, "lanes", chart->lanes, add_lane);
    add_list(json, "cpus", tracker_cpus(view->figures->tracker), add_cpu);
    add_list(json, "threads", tracker_threads(view->figures->tracker), add_thread);
    add_list(json, "interrupts", chart->interrupts, add_interrupt);
    add_list(json, "functions", chart->functions, add_function);
    add_list(json, "waits", chart->waits, add_wait);
    json_add_word(json, "classes", "[");
    for (unsigned i = 0; i < event_log_class_count(view->log); i++)
        json_add_text(json, NULL, event_log_class_name(view->log, i));
    text_buffer_add(json, "]");
    json_add_word(json, "messages", "[");
    pthread_mutex_lock(&view->messages->lock);
    for (unsigned i = 0; i < view->messages->texts->len; i++)
        json_add_text(json, NULL, view->messages->texts->pdata[i]);
    pthread_mutex_unlock(&view->messages->lock);
    text_buffer_add(json, "]}");
}
