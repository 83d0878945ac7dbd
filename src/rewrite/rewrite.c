#include "rewrite/rewrite.h"

#include "base/error.h"
#include "ctf/directory/directory_writer.h"
#include "ctf/metadata.h"
#include "os/file.h"
#include "read/survey.h"
#include "rewrite/copier.h"
#include "rewrite/slice.h"
#include "source/unpacker.h"

/* Returns NULL for other input, and for a recorder's own directory, which needs translating. */
static char *find_root(const char *input)
{
    g_autofree char *recorded = import_find_in_directory(input);
    if (recorded)
        return NULL;
    g_autofree char *name = g_path_get_basename(input);
    if (!g_str_equal(input, "-") && g_file_test(input, G_FILE_TEST_IS_DIR))
        return g_strdup(input);
    bool is_metadata = g_str_equal(name, "metadata") && g_file_test(input, G_FILE_TEST_IS_REGULAR);
    return is_metadata ? g_path_get_dirname(input) : NULL;
}

/* The same for CTF whose files cannot be copied as they lie. */
static char *find_other_root(const char *input, const struct reader_options *options)
{
    if (options->metadata_path)
        return g_path_get_dirname(input);
    return unpacker_recognises_file(input) ? g_strdup(input) : NULL;
}

bool rewrite_is_ctf(const char *input, const struct reader_options *options)
{
    g_autofree char *root = find_other_root(input, options) ?: find_root(input);
    return root != NULL;
}

/* Refuses all that can be foreseen, before the output is touched. */
static bool prepare(const struct rewriting *rewriting, const GPtrArray *directories,
                    const char *root, bool keeps_files, GError **error)
{
    for (guint i = 0; i < directories->len; i++) {
        const struct trace_directory *directory = directories->pdata[i];
        if (!metadata_can_express(directory->schema, rewriting->version, error)) {
            g_prefix_error(error, "%s: ", directory->path);
            return false;
        }
        if (!output_directory_claim(rewriting->output, path_below(directory->path, root), error))
            return false;
        for (guint j = 0; keeps_files && j < directory->stream_paths->len; j++) {
            if (!output_directory_claim(rewriting->output,
                                        path_below(directory->stream_paths->pdata[j], root), error))
                return false;
        }
    }
    return true;
}

/* The metadata comes last, so that an interrupted copy does not pass for a whole trace. */
static bool copy_trace(const struct rewriting *rewriting, const struct trace_directory *directory,
                       const char *root, GError **error)
{
    const char *name = path_below(directory->path, root);
    if (!output_directory_begin_trace(rewriting->output, 1, name, error))
        return false;
    for (guint i = 0; i < directory->stream_paths->len; i++) {
        const char *from = directory->stream_paths->pdata[i];
        g_autofree char *to =
            output_directory_trace_path(rewriting->output, 1, path_below(from, root));
        if (!file_copy(from, to, rewriting->reader_options.progress, error))
            return false;
    }
    g_autofree char *text = metadata_format(directory->schema, rewriting->version, error);
    return text && output_directory_set_metadata(rewriting->output, 1, name, text, error);
}

static bool is_sound(struct reader *reader, const struct rewriting *rewriting,
                     const struct report *report, struct slice_totals *totals)
{
    AUTO(survey) survey = survey_create(reader, rewriting->filter, NULL);
    if (!survey || survey->has_other_uuid || report->damage_count > 0 || report->has_step_back)
        return false;
    *totals = (struct slice_totals){.events = survey->total.events, .lost = survey->total.lost};
    return true;
}

static bool has_time_stamp(const struct type *type)
{
    if (!type)
        return false;
    for (size_t i = 0; i < type->member_count; i++) {
        if (has_time_stamp(type->members[i].type))
            return true;
    }
    return type->roles & (ROLE_TIMESTAMP | ROLE_PACKET_END_TIMESTAMP) ||
           has_time_stamp(type->element);
}

/* CTF 2 can give a stream a clock that no field sets. In TSDL only a field ties the two. */
static bool needs_time_stamps(const GPtrArray *directories)
{
    for (guint i = 0; i < directories->len; i++) {
        const struct schema *schema =
            ((const struct trace_directory *)directories->pdata[i])->schema;
        for (guint j = 0; schema->version == CTF_2 && j < schema->stream_classes->len; j++) {
            const struct stream_class *class = schema->stream_classes->pdata[j];
            if (class->clock && !has_time_stamp(class->packet_context) &&
                !has_time_stamp(class->event_header))
                return true;
        }
    }
    return false;
}

static bool copy_traces(const struct rewriting *rewriting, const GPtrArray *directories,
                        const char *root, GError **error)
{
    if (!prepare(rewriting, directories, root, true, error))
        return false;
    struct progress *progress = rewriting->reader_options.progress;
    progress_begin(progress, "Copied", progress ? progress->total_bytes : 0);
    for (guint i = 0; i < directories->len; i++) {
        if (!copy_trace(rewriting, directories->pdata[i], root, error))
            return false;
    }
    return true;
}

static bool encode_again(const struct rewriting *rewriting, const char *root, GError **error)
{
    const char *const inputs[] = {rewriting->input, NULL};
    struct reader_options options = rewriting->reader_options;
    options.wants_edges = options.import.waits_for_losses = true;
    AUTO(reader) reader = reader_create(inputs, &options, rewriting->report, error);
    if (reader && reader_directories(reader)->len == 0)
        root = NULL; /* It is translated, and so laid out as an import is. */
    if (!reader || (root && !prepare(rewriting, reader_directories(reader), root, false, error)))
        return false;
    AUTO(directory_writer) writer = directory_writer_create(rewriting->output, rewriting->version);
    bool is_read = slice_write(reader, rewriting->filter, root, directory_writer_sink(writer),
                               rewriting->report, error);
    return directory_writer_finish(writer, is_read ? error : NULL) && is_read;
}

bool rewrite(const struct rewriting *rewriting, GError **error)
{
    g_autofree char *other_root = find_other_root(rewriting->input, &rewriting->reader_options);
    if (other_root)
        return encode_again(rewriting, other_root, error);
    g_autofree char *root = find_root(rewriting->input);
    if (!root || !filter_is_empty(rewriting->filter) || rewriting->reader_options.translates)
        return encode_again(rewriting, root, error);

    struct report silent = {0};
    const char *const inputs[] = {root, NULL};
    struct reader_options options = rewriting->reader_options;
    options.needs_values = survey_needs_values;
    AUTO(reader) reader = reader_create(inputs, &options, &silent, error);
    if (!reader)
        return false;
    struct slice_totals totals = {0};
    if (!is_sound(reader, rewriting, &silent, &totals))
        return encode_again(rewriting, root, error);
    if (totals.events > 0 && rewriting->version != CTF_2 &&
        needs_time_stamps(reader_directories(reader)))
        return encode_again(rewriting, root, error);
    if (!copy_traces(rewriting, reader_directories(reader), root, error))
        return false;
    slice_totals_report(&totals, rewriting->report);
    return true;
}
