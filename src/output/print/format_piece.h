/* A compiled format string: what its compiler hands to its interpreter. */
#ifndef CONTRAIL_OUTPUT_PRINT_FORMAT_PIECE_H
#define CONTRAIL_OUTPUT_PRINT_FORMAT_PIECE_H

#include "output/print/field_path.h"
#include "output/print/format_spec.h"
#include "output/print/hint_scope.h"
#include "output/print/print_plan.h"

enum piece_kind {
    PIECE_NOTHING,
    /* The most common specifications, which need no layout. */
    PIECE_PLAIN_UNSIGNED,
    PIECE_PLAIN_SIGNED,
    PIECE_PLAIN_HEX,
    PIECE_PLAIN_STRING,

    PIECE_INTEGER,
    PIECE_REAL,
    PIECE_STRING,
    PIECE_AS_TEXT, /* Turned into text first, to which the specification applies. */
};

/* Literal text, and then a replacement field. */
struct format_piece {
    enum piece_kind kind;
    char *literal; /* With TEXT_BUFFER_SLACK after it. */
    size_t literal_length;
    struct field_path path;
    char conversion; /* 'r', 's', 'a' or 0. */
    struct format_spec spec;
    GArray *spec_pieces;     /* If the specification has replacement fields of its own. */
    struct print_plan *plan; /* For a field with parts, or with hints of its own. */
};

struct format {
    struct field_printer printer;
    const struct event_plan *event;
    const struct field *owner;
    GArray *pieces;
    struct text_buffer scratch;

    /* For the fields inside the owner, and for all others, whose hints could lead back here. */
    struct hint_scope scope;
    struct print_style inner_style;
    struct print_style outer_style;
    struct print_plan *fallback; /* Made when an event first does not fit the format. */
};

/* Sets the kind and the specification. Returns what is wrong with that, or NULL. */
const char *piece_specify(struct format_piece *piece, const char *spec, size_t length);

/* Adds those that an enumeration or bit map has for the value. Returns false if there are none. */
bool format_labels(struct text_buffer *buffer, const struct field *field, uint64_t value);

void format_print(struct field_printer *printer, const struct event *event,
                  const struct value *frame, struct text_buffer *buffer);

#endif
