/* Fields as text. A plan is a list of steps, each some fixed text and then one value. */
#ifndef CONTRAIL_OUTPUT_PRINT_PRINT_PLAN_H
#define CONTRAIL_OUTPUT_PRINT_PRINT_PLAN_H

#include "output/print/print_style.h"

/* The style is borrowed. */
struct print_plan *print_plan_create(const struct print_style *style,
                                     const struct event_plan *event);
void print_plan_destroy(struct print_plan *plan);

/* These extend the plan, until print_plan_finish(). */
void print_plan_add_text(struct print_plan *plan, const char *text, enum escape escape);
void print_plan_add_field(struct print_plan *plan, const struct field *field);
/* The plan takes the printer over. */
void print_plan_add_printer(struct print_plan *plan, const struct field *field,
                            struct field_printer *printer);
/* A struct's members with no braces. Returns how many have been added, with `count` before. */
size_t print_plan_add_members(struct print_plan *plan, const struct field *field, size_t count,
                              const struct field *left_out);
void print_plan_finish(struct print_plan *plan);

/* Fields of the packet's own frame come from the event, and all others from `frame`. */
void print_plan_run(const struct print_plan *plan, const struct event *event,
                    const struct value *frame, struct text_buffer *buffer);

/* How to write a name, which stands with no quotes in text. */
enum escape print_style_name_escape(const struct print_style *style);

/* Whether it is worth looking up in an executable. */
bool field_is_address(const struct event_plan *event, const struct field *field);

#endif
