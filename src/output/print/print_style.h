/* How fields are to look. */
#ifndef CONTRAIL_OUTPUT_PRINT_PRINT_STYLE_H
#define CONTRAIL_OUTPUT_PRINT_PRINT_STYLE_H

#include "base/escape.h"
#include "ctf/decode/event.h"

enum print_format {
    FORMAT_TEXT,
    FORMAT_JSONL,
    FORMAT_CSV, /* Fields are JSON within a quoted cell. */
};

/* Replaces the usual text of one field, or of a whole scope. It belongs to one thread. */
struct field_printer {
    /* The field's value is `frame[field->slot]`, and likewise for its members. */
    void (*print)(struct field_printer *printer, const struct event *event,
                  const struct value *frame, struct text_buffer *buffer);
    void (*destroy)(struct field_printer *printer);
};

struct print_style {
    enum print_format format;
    bool is_for_terminal; /* Escape whatever could drive it. */
    bool has_colour;

    /*
     * Optional, and asked about each field of the text format when its plan is made, which happens
     * once in each printing thread. Returns NULL for the usual text.
     */
    struct field_printer *(*find_printer)(const struct print_style *style,
                                          const struct event_plan *event,
                                          const struct field *field);
    void *printer_context;

    /* Optional, and called from one thread only. Returns borrowed text, or NULL. */
    const char *(*describe_address)(void *context, const struct event *event, uint64_t address);
    void *address_context;
};

#endif
