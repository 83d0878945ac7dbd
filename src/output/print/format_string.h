/* Python format strings, compiled for one field of one event class. */
#ifndef CONTRAIL_OUTPUT_PRINT_FORMAT_STRING_H
#define CONTRAIL_OUTPUT_PRINT_FORMAT_STRING_H

#include "output/print/print_plan.h"

/* The style comes from hinter_attach(). Warns and returns NULL if the field's format is faulty. */
struct field_printer *format_string_compile(const struct print_style *style,
                                            const struct event_plan *event,
                                            const struct field *field);

#endif
