/* The public face of the tables. A scan is a worker, and a batch is our own under another name. */
#include "base/error.h"
#include "library/worker.h"
#include "output/arrow/analysis_tables.h"
#include "output/arrow/event_tables.h"
#include "setup/analysing.h"

#include <errno.h>

static void deliver(void *worker, struct arrow_batch *batch)
{
    worker_deliver(worker, batch);
}

static void request_deinit(struct arrow_request *request)
{
    g_free(request->table);
    g_strfreev(request->columns);
}

static bool scan_events(struct arrow_request *request, struct reading *reading,
                        struct report *report, GError **error)
{
    reading->reader_options.separates_boots = true; /* As the analysis counts recordings. */
    /* Conditions and the load map read the fields of other events too. */
    if (!reading->filter_options.conditions && !reading->executable_path &&
        !reading->has_debug_info && !reading->sysroot) {
        reading->reader_options.needs_values = event_tables_need_values;
        reading->reader_options.context = request;
    }
    if (!reading_open(reading, report, error))
        return false;
    struct chosen_events chosen = {reading->reader, reading->filter, reading->load_map, NULL};
    return event_tables_read(request, &chosen, reading->filter_options.time_base, report, error);
}

static bool scan_analysis(const struct arrow_request *request, struct analysing *analysing,
                          struct report *report, GError **error)
{
    if (!analysing_open(analysing, report, error))
        return false;
    AUTO(analysis_tables)
    tables = analysis_tables_create(request, analysing->figures, analysing->rules, error);
    if (!tables || !analysing_run(analysing, report, error))
        return false;
    analysing_report_old_damage(analysing, report);
    analysis_tables_finish(tables);
    return true;
}

static bool scan(struct worker *worker, GError **error)
{
    __attribute__((cleanup(request_deinit))) struct arrow_request request = {.take = deliver,
                                                                             .context = worker};
    AUTO_ANALYSING analysing = {0};
    gboolean wants_analysis = false;
    const GOptionEntry entries[] = {
        {"table", 0, 0, G_OPTION_ARG_FILENAME, &request.table, NULL, NULL},
        {"column", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.columns, NULL, NULL},
        {"if-present", 0, 0, G_OPTION_ARG_NONE, &request.is_optional, NULL, NULL},
        {"analysis", 0, 0, G_OPTION_ARG_NONE, &wants_analysis, NULL, NULL},
        {"labels", 0, 0, G_OPTION_ARG_NONE, &request.wants_labels, NULL, NULL},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    g_option_group_add_entries(group, entries);
    analysing_add_options(&analysing, worker_front_end(worker), group);
    if (!worker_parse(worker, group, &analysing.reading, error))
        return false;
    if (request.table ? analysis_has_table(request.table) : wants_analysis)
        return scan_analysis(&request, &analysing, worker_report(worker), error);
    return scan_events(&request, &analysing.reading, worker_report(worker), error);
}

struct contrail_scan *contrail_scan_open(const char *const *arguments,
                                         const struct contrail_listener *listener)
{
    static const struct work work = {scan, (GDestroyNotify)arrow_batch_release, false};
    return (struct contrail_scan *)worker_create(&work, arguments, listener);
}

void contrail_scan_close(struct contrail_scan *scan)
{
    if (scan)
        worker_destroy((struct worker *)scan);
}

struct contrail_batch *contrail_scan_next(struct contrail_scan *scan, struct contrail_error **error)
{
    return worker_next((struct worker *)scan, error);
}

const char *contrail_batch_table(const struct contrail_batch *batch)
{
    return ((const struct arrow_batch *)batch)->table;
}

void contrail_batch_release(struct contrail_batch *batch)
{
    arrow_batch_release((struct arrow_batch *)batch);
}

/* The batches that it holds come first, and then those of its scan. */
struct batch_stream {
    struct arrow_batch *first;
    GQueue held;
    struct worker *scan; /* Or NULL. */
    GError *failure;
};

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    arrow_batch_export_schema(((struct batch_stream *)stream->private_data)->first, schema);
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    struct batch_stream *self = stream->private_data;
    array->release = NULL;
    while (!array->release && !self->failure) {
        struct arrow_batch *batch = g_queue_pop_head(&self->held);
        if (!batch && self->scan)
            batch = worker_next(self->scan, (struct contrail_error **)&self->failure);
        if (!batch)
            break;
        if (!g_str_equal(batch->table, self->first->table))
            error_set(&self->failure, ERROR_USAGE, "a stream holds only one table");
        else if (batch->rows->length > 0)
            arrow_batch_export_array(batch, array);
        arrow_batch_release(batch);
    }
    return self->failure ? EIO : 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    const struct batch_stream *self = stream->private_data;
    return self->failure ? self->failure->message : NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    struct batch_stream *self = stream->private_data;
    g_clear_pointer(&self->scan, worker_destroy);
    g_queue_clear_full(&self->held, (GDestroyNotify)arrow_batch_release);
    arrow_batch_release(self->first);
    g_clear_error(&self->failure);
    g_free(self);
    stream->release = NULL;
}

void contrail_batches_to_stream(struct contrail_batch *const *batches, size_t count,
                                struct ArrowArrayStream *stream)
{
    struct batch_stream *self = g_new0(struct batch_stream, 1);
    self->first = g_atomic_rc_box_acquire((struct arrow_batch *)*batches);
    for (size_t i = 0; i < count; i++)
        g_queue_push_tail(&self->held, g_atomic_rc_box_acquire((struct arrow_batch *)batches[i]));
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
}

bool contrail_scan_to_stream(struct contrail_scan *scan, struct ArrowArrayStream *stream,
                             struct contrail_error **error)
{
    struct contrail_batch *first = contrail_scan_next(scan, error);
    if (!first) {
        if (error && !*error)
            error_set((GError **)error, ERROR_USAGE, "the scan has no table");
        contrail_scan_close(scan);
        return false;
    }
    contrail_batches_to_stream(&first, 1, stream);
    contrail_batch_release(first);
    ((struct batch_stream *)stream->private_data)->scan = (struct worker *)scan;
    return true;
}
