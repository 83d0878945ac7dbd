/* C's printf(), for the arguments of a target whose types may be narrower than the host's. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_PRINTF_FORMAT_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_PRINTF_FORMAT_H

#include "base/text_buffer.h"

#include <stdbool.h>
#include <stdint.h>

#define PRINTF_MAX_WIDTH 1000 /* And the precision of a number. */

enum printf_type {
    PRINTF_INTEGER, /* Or a pointer. */
    PRINTF_REAL,
    PRINTF_TEXT, /* For %p it has the address, in hex. */
};

struct printf_argument {
    enum printf_type type;
    unsigned size_bits; /* Of an integer, whose higher bits do not count. */
    uint64_t integer;
    double real;
    const char *text;
};

/*
 * Returns what is wrong, and then leaves part of the text in the buffer; or NULL. Where C leaves
 * the text to the library, it is glibc's. A null character is written as \x00.
 */
const char *printf_format(struct text_buffer *buffer, const char *format,
                          const struct printf_argument *arguments, size_t count);

#endif
