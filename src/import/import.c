#include "import/import.h"

#include "base/error.h"
#include "import/recogniser.h"
#include "import/recorder/directory.h"
#include "import/recorder/snapshot.h"

/* How long events from a live source may wait in an unfinished packet. */
enum {
    FLUSH_INTERVAL_US = 200 * 1000
};

struct import {
    struct import_context context;
    struct source *source;
    struct byte_sink *input;
    struct recorder_directory *directory; /* If the source is its metadata. */
    gint64 next_flush_us;
};

char *import_find_in_directory(const char *path)
{
    return recorder_directory_find_metadata(path);
}

struct source *import_fetch_memory(const char *url, const struct source_options *source_options,
                                   const struct import_options *options, struct report *report,
                                   GError **error)
{
    if (source_options->limit_bytes) {
        error_set(error, ERROR_USAGE, "--limit does not apply to a target's memory");
        return NULL;
    }
    g_autoptr(GBytes) core = snapshot_take(url, source_options, options, report, error);
    struct capture_file *capture = source_options->capture;
    if (!core || (capture && !capture_file_write(capture, g_bytes_get_data(core, NULL),
                                                 g_bytes_get_size(core), error)))
        return NULL;
    return source_create_for_memory(url, core);
}

struct import *import_create(struct source *source, const struct import_options *options,
                             struct packet_sink *sink, struct report *report)
{
    struct import *import = g_new(struct import, 1);
    *import = (struct import){
        .context = {.options = options, .source = source, .sink = sink, .report = report},
        .source = source,
    };
    import->input = recogniser_create(&import->context, source_name(source));
    g_autofree char *metadata = import_find_in_directory(source_name(source));
    if (metadata)
        import->directory = recorder_directory_create(&import->context, metadata);
    return import;
}

void import_destroy(struct import *import)
{
    byte_sink_destroy(import->input);
    g_clear_pointer(&import->directory, recorder_directory_destroy);
    g_free(import);
}

static bool flush_if_due(struct import *import, GError **error)
{
    if (!source_is_live(import->source) || g_get_monotonic_time() < import->next_flush_us)
        return true;
    import->next_flush_us = g_get_monotonic_time() + FLUSH_INTERVAL_US;
    return byte_sink_flush(import->input, error);
}

static bool finish(struct import *import, enum ending ending, GError **error)
{
    struct import_context *context = &import->context;
    const char *name = source_name(import->source);
    if (!import->input->finish(import->input, ending, error))
        return false;
    if (context->lacks_end_mark && !source_save_stop(import->source, error))
        return false;
    if (source_offset(import->source) == 0)
        return error_set(error, ERROR_NOT_A_TRACE, "%s: there is no data", name);
    if (!context->is_recognised && context->report->damage_count > 0)
        return error_set(error, ERROR_INVALID, "%s: no recording in it can be read", name);
    if (!context->is_recognised)
        return recogniser_refuse(context, name, error);
    import_add_lost_recording(context);
    if (context->recording_count == 0) {
        report_add(context->report, REPORT_WARNING, "%s: the recording has no events", name);
        vocabulary_destroy(import_begin_recording(context, (struct vocab_target){.cpu_count = 1}));
    }
    return true;
}

static enum import_status step_source(struct import *import, GError **error)
{
    const uint8_t *bytes = NULL;
    size_t size = 0;
    enum source_status status = source_read(import->source, &bytes, &size, error);
    if (status == SOURCE_FAILED) {
        import->input->finish(import->input, ENDING_BROKEN, NULL); /* Save what is held back. */
        return IMPORT_FAILED;
    }
    bool is_last = status == SOURCE_END || status == SOURCE_STOPPED;
    bool is_good =
        is_last ? finish(import, status == SOURCE_END ? ENDING_COMPLETE : ENDING_STOPPED, error)
                : import->input->write(import->input, bytes, size, error) &&
                      flush_if_due(import, error);
    if (!is_good)
        return IMPORT_FAILED;
    return is_last ? IMPORT_DONE : IMPORT_MORE;
}

enum import_status import_step(struct import *import, GError **error)
{
    enum import_status status = import->directory
                                    ? recorder_directory_step(import->directory, error)
                                    : step_source(import, error);
    if (status == IMPORT_FAILED || !g_atomic_pointer_get(&import->context.sink->error))
        return status;
    g_propagate_error(error, g_error_copy(import->context.sink->error));
    return IMPORT_FAILED;
}
