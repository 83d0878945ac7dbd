/* Python's format specification: what follows the colon in "{value:>8.3f}". */
#ifndef CONTRAIL_OUTPUT_PRINT_FORMAT_SPEC_H
#define CONTRAIL_OUTPUT_PRINT_FORMAT_SPEC_H

#include "base/digits.h"
#include "base/text_buffer.h"

#include <stdbool.h>
#include <stdint.h>

#define FORMAT_MAX_WIDTH 1000 /* And precision. */

enum format_subject {
    SUBJECT_INTEGER,
    SUBJECT_REAL,
    SUBJECT_TEXT,
};

/* A character that the specification leaves out is 0. */
struct format_spec {
    char fill[8]; /* One character of UTF-8. */
    char align;
    char sign;
    char grouping;
    char type;
    bool hides_negative_zero;
    bool is_alternate;
    int width;
    int precision; /* Or -1. */
};

/* Returns why Python would refuse it for this subject, or NULL. */
const char *format_spec_parse(struct format_spec *spec, const char *text, size_t length,
                              enum format_subject subject);

/* Returns false for type `c` and a number that is no character. */
bool format_integer(struct text_buffer *buffer, const struct format_spec *spec, uint64_t magnitude,
                    bool is_negative);
void format_real(struct text_buffer *buffer, const struct format_spec *spec, double real);
void format_text(struct text_buffer *buffer, const struct format_spec *spec, const char *text,
                 size_t length);

/* Escapes what could drive a terminal, but leaves newlines and tabs. */
void format_append_safely(struct text_buffer *buffer, const char *text, size_t length);

/* A number in parts, before grouping and padding. */
struct number_text {
    bool is_negative;
    const char *prefix; /* Two characters, or NULL. */
    const char *text;
    size_t whole_length; /* Of the digits to group. */
    size_t length;
};

void format_number(struct text_buffer *buffer, const struct format_spec *spec,
                   const struct number_text *number);

static inline char *put_lower_hex(char *at, uint64_t number)
{
    char *end = put_hex(at, number);
    for (; at < end; at += 8)
        put_eight(at, load_u64((const uint8_t *)at, false) | EACH_BYTE('a' - 'A'));
    return end;
}

#endif
