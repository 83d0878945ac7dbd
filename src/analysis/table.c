#include "analysis/table.h"

#include "base/escape.h"

/* A longer cell pushes the rest of its own row aside, and leaves the others alone. */
#define MAX_COLUMN_WIDTH 48

struct column {
    size_t width;
    bool is_left;
};

struct entry {
    char *text;
    size_t width;
    bool is_note;
};

struct table {
    GArray *columns;
    GArray *entries;
    unsigned cell_count;
};

static void clear_entry(struct entry *entry)
{
    g_free(entry->text);
}

struct table *table_create(void)
{
    struct table *table = g_new0(struct table, 1);
    table->columns = g_array_new(false, false, sizeof(struct column));
    table->entries = g_array_new(false, false, sizeof(struct entry));
    g_array_set_clear_func(table->entries, (GDestroyNotify)clear_entry);
    return table;
}

void table_destroy(struct table *table)
{
    g_array_unref(table->columns);
    g_array_unref(table->entries);
    g_free(table);
}

static struct entry make_entry(char *text, bool is_note)
{
    struct text_buffer escaped = {0};
    escape_add(&escaped, text, ESCAPE_CONTROLS);
    text_buffer_append(&escaped, "", 1);
    g_free(text);
    struct entry entry = {g_utf8_make_valid(escaped.start, -1), 0, is_note};
    g_free(escaped.start);
    for (const char *at = entry.text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        entry.width += g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
    }
    return entry;
}

void table_add_column(struct table *table, const char *heading)
{
    struct column column = {.is_left = *heading == '<'};
    g_array_append_val(table->columns, column);
    table_add(table, g_strdup(heading + column.is_left));
}

void table_add(struct table *table, char *text)
{
    struct entry entry = make_entry(text, false);
    struct column *column =
        &g_array_index(table->columns, struct column, table->cell_count++ % table->columns->len);
    column->width = MAX(column->width, MIN(entry.width, MAX_COLUMN_WIDTH));
    g_array_append_val(table->entries, entry);
}

void table_add_note(struct table *table, char *text)
{
    struct entry entry = make_entry(text, true);
    g_array_append_val(table->entries, entry);
}

void table_write(const struct table *table, const char *title, struct output *output)
{
    if (table->cell_count == table->columns->len)
        return;
    output_line(output, "%s", "");
    output_line(output, "%s", title);
    g_autoptr(GString) line = g_string_new(NULL);
    unsigned at = 0;
    for (unsigned i = 0; i < table->entries->len; i++) {
        const struct entry *entry = &g_array_index(table->entries, struct entry, i);
        if (entry->is_note) {
            output_line(output, "    %s", entry->text);
            continue;
        }
        const struct column *column = &g_array_index(table->columns, struct column, at);
        int padding = (int)(MAX(column->width, entry->width) - entry->width);
        g_string_append_printf(line, "  %*s%s%*s", column->is_left ? 0 : padding, "", entry->text,
                               column->is_left ? padding : 0, "");
        if (++at == table->columns->len) {
            output_line(output, "%s", line->str);
            g_string_truncate(line, at = 0);
        }
    }
}
