#include "analysis/tables/grid.h"

#include "base/escape.h"

/* A longer cell pushes the rest of its own row aside, and leaves the others alone. */
#define MAX_COLUMN_WIDTH 48

struct grid_column {
    size_t width;
    bool is_left;
};

struct grid_entry {
    char *text;
    size_t width;
    bool is_note;
};

struct grid {
    GArray *columns;
    GArray *entries;
    unsigned cell_count;
};

static void clear_entry(struct grid_entry *entry)
{
    g_free(entry->text);
}

struct grid *grid_create(void)
{
    struct grid *grid = g_new0(struct grid, 1);
    grid->columns = g_array_new(false, false, sizeof(struct grid_column));
    grid->entries = g_array_new(false, false, sizeof(struct grid_entry));
    g_array_set_clear_func(grid->entries, (GDestroyNotify)clear_entry);
    return grid;
}

void grid_destroy(struct grid *grid)
{
    g_array_unref(grid->columns);
    g_array_unref(grid->entries);
    g_free(grid);
}

static struct grid_entry make_entry(char *text, bool is_note)
{
    struct text_buffer escaped = {0};
    escape_add(&escaped, text, ESCAPE_CONTROLS);
    text_buffer_append(&escaped, "", 1);
    g_free(text);
    struct grid_entry entry = {g_utf8_make_valid(escaped.start, -1), 0, is_note};
    g_free(escaped.start);
    for (const char *at = entry.text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        entry.width += g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
    }
    return entry;
}

void grid_add_column(struct grid *grid, const char *heading)
{
    struct grid_column column = {.is_left = *heading == '<'};
    g_array_append_val(grid->columns, column);
    grid_add(grid, g_strdup(heading + column.is_left));
}

void grid_add(struct grid *grid, char *text)
{
    struct grid_entry entry = make_entry(text, false);
    struct grid_column *column =
        &g_array_index(grid->columns, struct grid_column, grid->cell_count++ % grid->columns->len);
    column->width = MAX(column->width, MIN(entry.width, MAX_COLUMN_WIDTH));
    g_array_append_val(grid->entries, entry);
}

void grid_add_note(struct grid *grid, char *text)
{
    struct grid_entry entry = make_entry(text, true);
    g_array_append_val(grid->entries, entry);
}

void grid_write(const struct grid *grid, const char *title, struct output *output)
{
    if (grid->cell_count == grid->columns->len)
        return;
    output_line(output, "%s", "");
    output_line(output, "%s", title);
    g_autoptr(GString) line = g_string_new(NULL);
    unsigned at = 0;
    for (unsigned i = 0; i < grid->entries->len; i++) {
        const struct grid_entry *entry = &g_array_index(grid->entries, struct grid_entry, i);
        if (entry->is_note) {
            output_line(output, "    %s", entry->text);
            continue;
        }
        const struct grid_column *column = &g_array_index(grid->columns, struct grid_column, at);
        int padding = (int)(MAX(column->width, entry->width) - entry->width);
        g_string_append_printf(line, "  %*s%s%*s", column->is_left ? 0 : padding, "", entry->text,
                               column->is_left ? padding : 0, "");
        if (++at == grid->columns->len) {
            output_line(output, "%s", line->str);
            g_string_truncate(line, at = 0);
        }
    }
}
