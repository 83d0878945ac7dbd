/* Numbers to pointers, for look-ups at every event. A zeroed table is empty. */
#ifndef CONTRAIL_ANALYSIS_ID_TABLE_H
#define CONTRAIL_ANALYSIS_ID_TABLE_H

#include <glib.h>
#include <stdint.h>

struct id_entry {
    uint64_t id;
    void *value; /* NULL in a free entry. */
};

struct id_table {
    struct id_entry *entries;
    size_t mask;
    size_t count;
    unsigned shift; /* Leaves a hash's top bits, which spread evenly spaced ids best. */
};

/* Leaves it empty and usable. */
void id_table_clear(struct id_table *table);

/* Replaces any earlier value. */
void id_table_set(struct id_table *table, uint64_t id, void *value);

static inline struct id_entry *id_table_probe(const struct id_table *table, uint64_t id)
{
    size_t at = (size_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> table->shift);
    while (table->entries[at].id != id && table->entries[at].value)
        at = (at + 1) & table->mask;
    return &table->entries[at];
}

static inline void *id_table_find(const struct id_table *table, uint64_t id)
{
    return G_LIKELY(table->entries) ? id_table_probe(table, id)->value : NULL;
}

/* For arrays that are kept by an `index`. New places hold NULL. */
static inline void **array_place(GPtrArray *array, unsigned index)
{
    if (G_UNLIKELY(index >= array->len))
        g_ptr_array_set_size(array, (int)index + 1);
    return &array->pdata[index];
}

#endif
