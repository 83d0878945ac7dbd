#include "analysis/id_table.h"

void id_table_clear(struct id_table *table)
{
    g_free(table->entries);
    *table = (struct id_table){0};
}

static void grow(struct id_table *table)
{
    size_t old_size = table->entries ? table->mask + 1 : 0;
    g_autofree struct id_entry *old = table->entries;
    size_t size = MAX(2 * old_size, 256);
    table->entries = g_new0(struct id_entry, size);
    table->mask = size - 1;
    table->shift = 64 - g_bit_storage(table->mask);
    for (size_t i = 0; i < old_size; i++) {
        if (old[i].value)
            *id_table_probe(table, old[i].id) = old[i];
    }
}

void id_table_set(struct id_table *table, uint64_t id, void *value)
{
    if (!table->entries || table->count > table->mask / 4)
        grow(table);
    struct id_entry *entry = id_table_probe(table, id);
    table->count += !entry->value;
    *entry = (struct id_entry){id, value};
}
