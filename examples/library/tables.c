/* Counts the rows of each table. It takes the options of `contrail stats`, and --analysis. */
#include <contrail/tables.h>

#include <inttypes.h>
#include <stdio.h>

static void show(struct contrail_batch *batch)
{
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray rows;
    contrail_batches_to_stream(&batch, 1, &stream);
    stream.get_schema(&stream, &schema);
    while (stream.get_next(&stream, &rows) == 0 && rows.release) {
        printf("%" PRId64 " rows of %" PRId64 " columns: %s\n", rows.length, schema.n_children,
               contrail_batch_table(batch));
        rows.release(&rows);
    }
    schema.release(&schema);
    stream.release(&stream);
}

int main(int argc, char **argv)
{
    struct contrail_error *error = NULL;
    struct contrail_scan *scan = contrail_scan_open((const char *const *)argv + (argc > 0), NULL);
    for (struct contrail_batch *batch; (batch = contrail_scan_next(scan, &error));) {
        show(batch);
        contrail_batch_release(batch);
    }
    contrail_scan_close(scan);
    if (!error)
        return 0;
    fprintf(stderr, "%s\n", contrail_error_message(error));
    contrail_error_destroy(error);
    return 1;
}
