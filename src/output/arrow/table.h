/* A table under construction, which hands its rows on in batches. */
#ifndef CONTRAIL_OUTPUT_ARROW_TABLE_H
#define CONTRAIL_OUTPUT_ARROW_TABLE_H

#include "output/arrow/batch.h"

/* What is wanted, and who takes it. */
struct arrow_request {
    char *table;          /* NULL for all. */
    char **columns;       /* NULL for all. */
    gboolean is_optional; /* A trace without that table is no failure. */
    gboolean wants_labels;
    void (*take)(void *context, struct arrow_batch *batch); /* Takes it over. */
    void *context;
};

struct arrow_table {
    const struct arrow_request *request;
    char *name;
    struct arrow_column *all; /* A struct of every column that it could have. */
    GArray *chosen;           /* The indexes of those that it has, as unsigned. */
    size_t length;
};

/* Takes `all` over, and hands on a batch with no rows. Fails if it lacks a wanted column. */
struct arrow_table *arrow_table_create(const struct arrow_request *request, const char *name,
                                       struct arrow_column *all, GError **error);
void arrow_table_destroy(struct arrow_table *table);

static inline unsigned arrow_table_chosen(const struct arrow_table *table, unsigned index)
{
    return g_array_index(table->chosen, unsigned, index);
}

/* After each chosen column has had so many more rows. Hands on a batch if there are enough. */
bool arrow_table_grow(struct arrow_table *table, size_t count, GError **error);

/* Hands on what rows there are. */
void arrow_table_flush(struct arrow_table *table);

#endif
