/* The `printer_context` of a style that follows hints. */
#ifndef CONTRAIL_OUTPUT_PRINT_HINT_SCOPE_H
#define CONTRAIL_OUTPUT_PRINT_HINT_SCOPE_H

#include "ctf/decode/event.h"

struct hint_scope {
    struct hinter *hinter;
    /* Warns once for each format, however many threads and classes have it. */
    void (*warn)(struct hinter *hinter, const struct event_plan *event, const char *format,
                 const char *problem);
    const struct field *unhinted; /* Gets its usual text. */
    uint64_t repeats;             /* How often the formats around it may print a field. */
};

#endif
