#include "output/arrow/column.h"

static bool has_offsets(const struct arrow_column *column)
{
    return column->type >= ARROW_TEXT && column->type <= ARROW_LIST;
}

static void add_offset(struct arrow_column *column, size_t offset)
{
    int32_t narrow = (int32_t)offset;
    text_buffer_append(&column->offsets, (const char *)&narrow, sizeof narrow);
}

struct arrow_column *arrow_column_create(enum arrow_type type, const char *name)
{
    struct arrow_column *column = g_new0(struct arrow_column, 1);
    column->name = g_utf8_make_valid(name, -1);
    column->type = type;
    column->children = g_ptr_array_new_with_free_func((GDestroyNotify)arrow_column_destroy);
    text_buffer_reserve(&column->data, 0); /* Not every reader takes a null pointer for no bytes. */
    if (has_offsets(column))
        add_offset(column, 0);
    return column;
}

void arrow_column_destroy(struct arrow_column *column)
{
    if (!column)
        return;
    g_ptr_array_unref(column->children);
    g_free(column->validity.start);
    g_free(column->offsets.start);
    g_free(column->data.start);
    g_free(column->name);
    g_free(column);
}

GHashTable *arrow_names_create(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void arrow_column_adopt(struct arrow_column *parent, struct arrow_column *child, GHashTable *names)
{
    char *key = g_ascii_strdown(child->name, -1);
    unsigned uses = GPOINTER_TO_UINT(g_hash_table_lookup(names, key)) + 1;
    g_hash_table_insert(names, key, GUINT_TO_POINTER(uses));
    if (uses == 1) {
        g_ptr_array_add(parent->children, child);
        return;
    }
    g_autofree char *taken = child->name;
    child->name = g_strdup_printf("%s_%u", taken, uses);
    arrow_column_adopt(parent, child, names);
}

bool arrow_columns_match(const struct arrow_column *left, const struct arrow_column *right)
{
    bool match = left->type == right->type && g_str_equal(left->name, right->name) &&
                 left->children->len == right->children->len;
    for (unsigned i = 0; match && i < left->children->len; i++)
        match = arrow_columns_match(arrow_column_child(left, i), arrow_column_child(right, i));
    return match;
}

size_t arrow_column_size(const struct arrow_column *column)
{
    size_t size = text_buffer_size(&column->data) + text_buffer_size(&column->offsets);
    for (unsigned i = 0; i < column->children->len; i++)
        size += arrow_column_size(arrow_column_child(column, i));
    return size;
}

/* New bits are set. */
static void extend_bits(struct text_buffer *bits, size_t count)
{
    size_t size = (count + 7) / 8;
    if (size <= text_buffer_size(bits))
        return;
    size_t added = size - text_buffer_size(bits);
    bits->at = (char *)memset(text_buffer_reserve(bits, added), 0xff, added) + added;
}

static void clear_bit(struct text_buffer *bits, size_t index)
{
    extend_bits(bits, index + 1);
    ((uint8_t *)bits->start)[index / 8] &= ~(1U << index % 8);
}

void arrow_column_set_null(struct arrow_column *column, size_t row)
{
    clear_bit(&column->validity, row);
    column->null_count++;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type. */
#define ADD_AS(type)                                                                               \
    do {                                                                                           \
        type *to = (type *)text_buffer_reserve(&column->data, count * sizeof(type));               \
        for (size_t i = 0; i < count; i++)                                                         \
            to[i] = (type)numbers[i];                                                              \
        column->data.at = (char *)(to + count);                                                    \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

static void add_booleans(struct arrow_column *column, const uint64_t *numbers, size_t count)
{
    extend_bits(&column->data, column->length + count);
    for (size_t i = 0; i < count; i++) {
        if (!numbers[i])
            clear_bit(&column->data, column->length + i);
    }
}

void arrow_column_add_numbers(struct arrow_column *column, const uint64_t *numbers, size_t count)
{
    switch (column->type) {
    case ARROW_INT8:
    case ARROW_UINT8:
        ADD_AS(uint8_t);
        break;
    case ARROW_INT16:
    case ARROW_UINT16:
        ADD_AS(uint16_t);
        break;
    case ARROW_INT32:
    case ARROW_UINT32:
    case ARROW_FLOAT32:
        ADD_AS(uint32_t);
        break;
    case ARROW_BOOLEAN:
        add_booleans(column, numbers, count);
        break;
    case ARROW_LIST:
        for (size_t i = 0; i < count; i++)
            add_offset(column, ((const uint32_t *)column->offsets.at)[-1] + numbers[i]);
        break;
    default:
        text_buffer_append(&column->data, (const char *)numbers, count * sizeof *numbers);
    }
    column->length += count;
}

static bool is_ascii(const char *text, size_t length)
{
    uint8_t bits = 0;
    for (size_t i = 0; i < length; i++)
        bits |= (uint8_t)text[i];
    return bits < 0x80;
}

void arrow_column_add_bytes(struct arrow_column *column, const char *bytes, size_t length)
{
    if (column->type == ARROW_TEXT && !is_ascii(bytes, length)) {
        g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)length);
        text_buffer_add(&column->data, valid);
    } else if (length > 0) {
        text_buffer_append(&column->data, bytes, length);
    }
    add_offset(column, text_buffer_size(&column->data));
    column->length++;
}

void arrow_column_add_text(struct arrow_column *column, const char *text)
{
    if (!text)
        arrow_column_set_null(column, column->length);
    arrow_column_add_bytes(column, text, text ? strlen(text) : 0);
}

struct arrow_column *arrow_column_take_rows(struct arrow_column *column, bool expects_more)
{
    struct arrow_column *taken = arrow_column_create(column->type, column->name);
    struct arrow_column empty = *taken;
    *taken = *column;
    *column = empty;
    column->children = taken->children;
    taken->children = empty.children;
    if (taken->null_count > 0)
        extend_bits(&taken->validity, taken->length);
    if (expects_more) {
        text_buffer_reserve(&column->data, text_buffer_size(&taken->data) / 8 * 9);
        text_buffer_reserve(&column->offsets, text_buffer_size(&taken->offsets) / 8 * 9);
    }
    for (unsigned i = 0; i < column->children->len; i++)
        g_ptr_array_add(taken->children,
                        arrow_column_take_rows(arrow_column_child(column, i), expects_more));
    return taken;
}
