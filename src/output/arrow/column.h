/* A column in Arrow's memory layout, under construction. */
#ifndef CONTRAIL_OUTPUT_ARROW_COLUMN_H
#define CONTRAIL_OUTPUT_ARROW_COLUMN_H

#include "base/text_buffer.h"

#include <stdbool.h>
#include <stdint.h>

enum arrow_type {
    ARROW_INT8,
    ARROW_INT16,
    ARROW_INT32,
    ARROW_INT64,
    ARROW_UINT8,
    ARROW_UINT16,
    ARROW_UINT32,
    ARROW_UINT64,
    ARROW_FLOAT32,
    ARROW_FLOAT64,
    ARROW_BOOLEAN,
    ARROW_TEXT,
    ARROW_BINARY,
    ARROW_LIST,
    ARROW_STRUCT,
};

struct arrow_column {
    char *name;
    enum arrow_type type;
    GPtrArray *children;
    size_t length;
    size_t null_count;
    struct text_buffer validity; /* Only as long as the last null needs. */
    struct text_buffer offsets;
    struct text_buffer data;
};

struct arrow_column *arrow_column_create(enum arrow_type type, const char *name);
void arrow_column_destroy(struct arrow_column *column);

/* Takes the child over. A name that is taken, in either case, gets _2, _3 and so on. */
void arrow_column_adopt(struct arrow_column *parent, struct arrow_column *child, GHashTable *names);
GHashTable *arrow_names_create(void);

static inline struct arrow_column *arrow_column_child(const struct arrow_column *column,
                                                      unsigned index)
{
    return column->children->pdata[index];
}

bool arrow_columns_match(const struct arrow_column *left, const struct arrow_column *right);
size_t arrow_column_size(const struct arrow_column *column);

/* The row still needs a value, which nobody will read. */
void arrow_column_set_null(struct arrow_column *column, size_t row);

/* Integers, booleans, the bits of floats, or the lengths of lists. */
void arrow_column_add_numbers(struct arrow_column *column, const uint64_t *numbers, size_t count);

/* In text, a byte that is not UTF-8 becomes U+FFFD. */
void arrow_column_add_bytes(struct arrow_column *column, const char *bytes, size_t length);
/* NULL is null. */
void arrow_column_add_text(struct arrow_column *column, const char *text);

/* Moves the rows into a new column. With `expects_more`, makes room for as many again. */
struct arrow_column *arrow_column_take_rows(struct arrow_column *column, bool expects_more);

#endif
