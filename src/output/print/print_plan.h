/* Fields as text. A plan is a list of steps, each some fixed text and then one value. */
#ifndef CONTRAIL_OUTPUT_PRINT_PRINT_PLAN_H
#define CONTRAIL_OUTPUT_PRINT_PRINT_PLAN_H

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

/* The style is borrowed. */
struct print_plan *print_plan_create(const struct print_style *style,
                                     const struct event_plan *event);
void print_plan_destroy(struct print_plan *plan);

/* These extend the plan, until print_plan_finish(). */
void print_plan_add_text(struct print_plan *plan, const char *text, enum escape escape);
void print_plan_add_field(struct print_plan *plan, const struct field *field);
/* A struct's members with no braces. Returns how many have been added, with `count` before. */
size_t print_plan_add_members(struct print_plan *plan, const struct field *field, size_t count,
                              const struct field *left_out);
void print_plan_finish(struct print_plan *plan);

/* Fields of the packet's own frame come from the event, and all others from `frame`. */
void print_plan_run(const struct print_plan *plan, const struct event *event,
                    const struct value *frame, struct text_buffer *buffer);

/* How to write a name, which stands with no quotes in text. */
enum escape print_style_name_escape(const struct print_style *style);

#endif
