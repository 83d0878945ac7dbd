/* The inside of a print plan, shared by the code that makes one and the code that runs it. */
#ifndef CONTRAIL_PRINT_PRINT_STEP_H
#define CONTRAIL_PRINT_PRINT_STEP_H

#include "print/print_plan.h"

enum step_kind {
    STEP_END,
    STEP_UNSIGNED,
    STEP_SIGNED,
    STEP_HEX,
    STEP_STRING,
    STEP_TEXT_ONLY,
    STEP_OCTAL,
    STEP_BINARY,
    STEP_BOOLEAN,
    STEP_REAL,
    STEP_LABELS,
    STEP_BLOB,
    STEP_ADDRESS,
    STEP_ARRAY,
    STEP_CHOICE, /* Runs the child plan that the value picks. */
    STEP_CUSTOM,
};

#define STEP_TEXT_SIZE 64

struct step {
    char text[STEP_TEXT_SIZE];
    uint32_t text_length;
    uint32_t slot;
    enum step_kind kind;
    bool is_in_packet;
    uint64_t mask; /* The bits that hexadecimal and octal show. */
    const struct field *field;
    GPtrArray *children; /* Plans, or the quoted labels of an enumeration. */
    struct field_printer *printer;
};

struct print_plan {
    const struct print_style *style;
    const struct event_plan *event;
    GArray *steps;
    struct text_buffer pending; /* Text for the next step. */
    size_t room;                /* Enough for all the steps' text and numbers. */
    enum escape string_escape;
    const char *quote;
};

#endif
