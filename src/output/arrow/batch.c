#include "output/arrow/batch.h"

#define MAX_BUFFERS 3

struct arrow_batch *arrow_batch_create(const char *table, struct arrow_column *rows)
{
    struct arrow_batch *batch = g_atomic_rc_box_new(struct arrow_batch);
    *batch = (struct arrow_batch){g_strdup(table), rows};
    return batch;
}

static void clear_batch(void *data)
{
    struct arrow_batch *batch = data;
    g_free(batch->table);
    arrow_column_destroy(batch->rows);
}

void arrow_batch_release(struct arrow_batch *batch)
{
    if (batch)
        g_atomic_rc_box_release_full(batch, clear_batch);
}

/* A consumer may have moved a child away, so each holds on to the batch for itself. */
static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
        g_free(schema->children[i]);
    }
    g_free(schema->children);
    arrow_batch_release(schema->private_data);
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
        g_free(array->children[i]);
    }
    g_free(array->children);
    g_free(array->buffers);
    arrow_batch_release(array->private_data);
    array->release = NULL;
}

static void export_schema(struct arrow_batch *batch, const struct arrow_column *column,
                          struct ArrowSchema *schema)
{
    static const char *const formats[] = {
        [ARROW_INT8] = "c",    [ARROW_INT16] = "s",   [ARROW_INT32] = "i",   [ARROW_INT64] = "l",
        [ARROW_UINT8] = "C",   [ARROW_UINT16] = "S",  [ARROW_UINT32] = "I",  [ARROW_UINT64] = "L",
        [ARROW_FLOAT32] = "f", [ARROW_FLOAT64] = "g", [ARROW_BOOLEAN] = "b", [ARROW_TEXT] = "u",
        [ARROW_BINARY] = "z",  [ARROW_LIST] = "+l",   [ARROW_STRUCT] = "+s",
    };
    *schema = (struct ArrowSchema){
        .format = formats[column->type],
        .name = column->name,
        .flags = ARROW_FLAG_NULLABLE,
        .n_children = column->children->len,
        .children = g_new(struct ArrowSchema *, column->children->len),
        .release = release_schema,
        .private_data = g_atomic_rc_box_acquire(batch),
    };
    for (unsigned i = 0; i < column->children->len; i++) {
        schema->children[i] = g_new(struct ArrowSchema, 1);
        export_schema(batch, arrow_column_child(column, i), schema->children[i]);
    }
}

static void export_array(struct arrow_batch *batch, const struct arrow_column *column,
                         struct ArrowArray *array)
{
    *array = (struct ArrowArray){
        .length = (int64_t)column->length,
        .null_count = (int64_t)column->null_count,
        .n_children = column->children->len,
        .buffers = g_new(const void *, MAX_BUFFERS),
        .children = g_new(struct ArrowArray *, column->children->len),
        .release = release_array,
        .private_data = g_atomic_rc_box_acquire(batch),
    };
    array->buffers[array->n_buffers++] = column->validity.start;
    if (column->type >= ARROW_TEXT && column->type <= ARROW_LIST)
        array->buffers[array->n_buffers++] = column->offsets.start;
    if (column->type < ARROW_LIST)
        array->buffers[array->n_buffers++] = column->data.start;
    for (unsigned i = 0; i < column->children->len; i++) {
        array->children[i] = g_new(struct ArrowArray, 1);
        export_array(batch, arrow_column_child(column, i), array->children[i]);
    }
}

void arrow_batch_export_schema(struct arrow_batch *batch, struct ArrowSchema *schema)
{
    export_schema(batch, batch->rows, schema);
}

void arrow_batch_export_array(struct arrow_batch *batch, struct ArrowArray *array)
{
    export_array(batch, batch->rows, array);
}
