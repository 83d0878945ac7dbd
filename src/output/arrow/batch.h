/* Finished rows of a table, and their export through Arrow's C data interface. */
#ifndef CONTRAIL_OUTPUT_ARROW_BATCH_H
#define CONTRAIL_OUTPUT_ARROW_BATCH_H

#include "output/arrow/column.h"

#include <contrail/arrow.h>

/* Counted with g_atomic_rc_box_acquire() and arrow_batch_release(). */
struct arrow_batch {
    char *table;
    struct arrow_column *rows; /* A struct. */
};

/* Takes the rows over. */
struct arrow_batch *arrow_batch_create(const char *table, struct arrow_column *rows);
void arrow_batch_release(struct arrow_batch *batch);

/* Nothing is copied. What is exported holds on to the batch. */
void arrow_batch_export_schema(struct arrow_batch *batch, struct ArrowSchema *schema);
void arrow_batch_export_array(struct arrow_batch *batch, struct ArrowArray *array);

#endif
