/*
 * An observer that keeps every event, for the table and the search. Events are numbered from 0, and
 * read back a page at a time. Most are kept as bare values, and become text only when they are
 * read.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_EVENT_LOG_H
#define CONTRAIL_OUTPUT_VIEW_EVENT_LOG_H

#include "output/print/print_plan.h"
#include "output/view/chart.h"

#define EVENTS_PER_PAGE 256

struct logged_event {
    int64_t time_ns; /* On the timeline. */
    const struct event_plan *plan;
    unsigned cpu_index;
    int thread_index; /* Or NO_OWNER. */
    size_t text_at;   /* Of its fields, in the page's text. */
    size_t text_length;
};

struct event_page {
    size_t count;
    struct logged_event events[EVENTS_PER_PAGE];
    struct text_buffer text;
};

/* The chart and the style are borrowed. */
struct event_log *event_log_create(struct tracker *tracker, const struct chart *chart,
                                   const struct print_style *style);
void event_log_destroy(struct event_log *log);

bool event_log_check(struct event_log *log, GError **error);

uint64_t event_log_count(const struct event_log *log);
uint64_t event_log_page_count(const struct event_log *log);

unsigned event_log_class_count(const struct event_log *log);
/* NULL if no event had it. */
const struct event_plan *event_log_class(const struct event_log *log, unsigned index);

/* The last page that begins before the time, or the first. */
uint64_t event_log_find_page(const struct event_log *log, int64_t time_ns);

/* Of its first event. Past the last page, that of the last event. */
int64_t event_log_page_time_ns(const struct event_log *log, uint64_t page_number);

/* It is borrowed until the next call. Past the end, pages are empty. */
const struct event_page *event_log_read(struct event_log *log, uint64_t page_number);

/*
 * The event has all the values that a condition can name. Those of its packet stay in their place
 * until the page ends. `index` counts within the page.
 */
typedef void event_visitor(void *context, size_t index, const struct event *event,
                           const struct logged_event *logged);

/* Returns the number of events in the page. It makes no text. */
size_t event_log_visit(struct event_log *log, uint64_t page_number, event_visitor *visit,
                       void *context);

/* Whether one of the event's integers has this value. For an event_visitor. */
bool event_log_finds_number(const struct event_log *log, const struct event *event,
                            uint64_t number);

/* Calls this now and then while events come. */
void event_log_watch(struct event_log *log, void (*on_growth)(void *context), void *context);

#endif
