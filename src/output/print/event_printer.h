/* Events as lines of text, JSON or CSV. A printer belongs to one thread. */
#ifndef CONTRAIL_OUTPUT_PRINT_EVENT_PRINTER_H
#define CONTRAIL_OUTPUT_PRINT_EVENT_PRINTER_H

#include "output/print/print_plan.h"
#include "read/time_base.h"
#include "read/time_text.h"

struct print_options {
    struct print_style style;
    enum time_base time_base;
    enum time_form time_form;
    bool is_gmt;
    bool shows_cycles;
    bool hides_delta;
    bool is_short; /* Of the text format. */
};

/* What a line needs to know about the events before it. */
struct print_history {
    int64_t start_ns; /* The time of the recording's first event. */
    bool has_previous;
    int64_t previous_ns;
    uint64_t previous_cycles;
};

/* The options are borrowed. */
struct event_printer *event_printer_create(const struct print_options *options);
void event_printer_destroy(struct event_printer *printer);
DEFINE_AUTO(event_printer)

/* Frees what it has worked out for each class, as is wise after a recording. */
void event_printer_forget_classes(struct event_printer *printer);

/* What comes before the first event. */
const char *event_printer_heading(const struct print_options *options);

void event_printer_print(struct event_printer *printer, const struct event *events, size_t count,
                         struct print_history *history, struct text_buffer *buffer);

static inline void print_history_add(struct print_history *history, const struct event *event)
{
    if (!event_has_time(event))
        return;
    history->has_previous = true;
    history->previous_ns = event->time_ns;
    history->previous_cycles = event->cycles;
}

#endif
