#include "output/arrow/table.h"

#include "base/error.h"

#define BATCH_ROWS 65536
#define BATCH_BYTES (8 << 20)

static void hand_on(struct arrow_table *table, bool expects_more)
{
    struct arrow_column *rows = arrow_column_create(ARROW_STRUCT, "");
    rows->length = table->length;
    table->length = 0;
    for (unsigned i = 0; i < table->chosen->len; i++) {
        struct arrow_column *column = arrow_column_child(table->all, arrow_table_chosen(table, i));
        g_ptr_array_add(rows->children, arrow_column_take_rows(column, expects_more));
    }
    table->request->take(table->request->context, arrow_batch_create(table->name, rows));
}

static bool choose_column(struct arrow_table *table, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (unsigned i = 0; i < table->all->children->len; i++) {
        const char *other = arrow_column_child(table->all, i)->name;
        if (g_str_equal(name, other)) {
            g_array_append_val(table->chosen, i);
            return true;
        }
        g_string_append_printf(known, "%s%s", i > 0 ? ", " : "", other);
    }
    return error_set(error, ERROR_USAGE, "the table '%s' has no column '%s'; it has %s",
                     table->name, name, known->str);
}

static bool choose_columns(struct arrow_table *table, GError **error)
{
    char **names = table->request->columns;
    for (unsigned i = 0; !names && i < table->all->children->len; i++)
        g_array_append_val(table->chosen, i);
    for (; names && *names; names++) {
        if (g_strv_contains((const char *const *)names + 1, *names))
            return error_set(error, ERROR_USAGE, "the column '%s' is asked for twice", *names);
        if (!choose_column(table, *names, error))
            return false;
    }
    return true;
}

struct arrow_table *arrow_table_create(const struct arrow_request *request, const char *name,
                                       struct arrow_column *all, GError **error)
{
    struct arrow_table *table = g_new(struct arrow_table, 1);
    *table = (struct arrow_table){request, g_strdup(name), all,
                                  g_array_new(false, false, sizeof(unsigned)), 0};
    if (!choose_columns(table, error)) {
        arrow_table_destroy(table);
        return NULL;
    }
    hand_on(table, false);
    return table;
}

void arrow_table_destroy(struct arrow_table *table)
{
    if (!table)
        return;
    arrow_column_destroy(table->all);
    g_array_unref(table->chosen);
    g_free(table->name);
    g_free(table);
}

bool arrow_table_grow(struct arrow_table *table, size_t count, GError **error)
{
    table->length += count;
    size_t size = arrow_column_size(table->all);
    if (size > INT32_MAX) /* Arrow's offsets have 32 bits. */
        return error_set(error, ERROR_UNSUPPORTED, "the events '%s' are too large for a table",
                         table->name);
    if (table->length >= BATCH_ROWS || size >= BATCH_BYTES)
        hand_on(table, true);
    return true;
}

void arrow_table_flush(struct arrow_table *table)
{
    if (table->length > 0)
        hand_on(table, false);
}
