#include "base/error.h"
#include "base/words.h"
#include "cli/commands.h"
#include "ctf/directory/directory_writer.h"
#include "import/import.h"
#include "import/rtems/frame/event_names.h"
#include "os/link.h"
#include "rewrite/rewrite.h"
#include "setup/reading.h"

struct convert_options {
    char *output;
    gboolean force;
    gboolean translates;
    char *version_name;
    enum ctf_version version;
    struct reading reading;
    gboolean prints_defaults;
    char *host;
    int port;
    gboolean is_log;
    gboolean is_encoded;
    char **inputs;
};

static void convert_options_deinit(struct convert_options *options)
{
    g_free(options->output);
    g_free(options->version_name);
    reading_deinit(&options->reading);
    g_free(options->host);
    g_strfreev(options->inputs);
}

static bool check_options(const struct convert_options *options, GError **error)
{
    if (g_strv_length(options->inputs) > 1)
        return error_set(error, ERROR_USAGE, "expected one input, but '%s' is a second",
                         options->inputs[1]);
    if (options->is_log && options->is_encoded)
        return error_set(error, ERROR_USAGE, "-t cannot be used with -b or -z");
    if (options->port < 1 || options->port > UINT16_MAX)
        return error_set(error, ERROR_USAGE, "a port is a number from 1 to 65535");
    return true;
}

/* rtems-record-lttng takes a value right after its letter, as in -p1234. GLib does not. */
static char **detach_values(char **argv, const char *letters)
{
    g_autoptr(GPtrArray) words = words_new(NULL);
    bool is_value = false;
    for (; *argv; argv++) {
        const char *word = *argv;
        const char *letter =
            !is_value && word[0] == '-' && word[1] != '-' ? strpbrk(word, letters) : NULL;
        g_autofree char *option =
            g_strndup(word, letter ? (size_t)(letter + 1 - word) : strlen(word));
        words_add(words, option, NULL);
        if (letter && letter[1])
            words_add(words, letter + 1, NULL);
        is_value = letter && !letter[1];
    }
    return words_to_strv(words);
}

static bool parse_version(const char *name, enum ctf_version *version, GError **error)
{
    if (!name || g_str_equal(name, "1.8"))
        *version = CTF_1_8;
    else if (g_str_equal(name, "1.9"))
        *version = CTF_1_9;
    else if (g_str_equal(name, "2") || g_str_equal(name, "2.0"))
        *version = CTF_2;
    else
        return error_set(error, ERROR_USAGE, "--ctf is 1.8, 1.9 or 2, not '%s'", name);
    return true;
}

static bool parse_options(char **argv, struct convert_options *options, GError **error)
{
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
         "Write the trace here (default: the current directory)", "DIR"},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &options->force, "Replace an earlier trace", NULL},
        {"ctf", 0, 0, G_OPTION_ARG_FILENAME, &options->version_name,
         "Write this version: 1.8 (default), 1.9 or 2", "VERSION"},
        {"translate", 0, 0, G_OPTION_ARG_NONE, &options->translates,
         "Write perf's or Zephyr's events as LTTng's, for Trace Compass", NULL},
        {"defaults", 'd', 0, G_OPTION_ARG_NONE, &options->prints_defaults,
         "Print a file for --config with the usual names", NULL},
        {"host", 'H', 0, G_OPTION_ARG_FILENAME, &options->host,
         "With no INPUT, the record server's host (default: 127.0.0.1)", "HOST"},
        {"port", 'p', 0, G_OPTION_ARG_INT, &options->port, "And its port (default: 1234)", "PORT"},
        {"log", 't', 0, G_OPTION_ARG_NONE, &options->is_log,
         "The input is a console log (known from the content anyway)", NULL},
        {"base64", 'b', 0, G_OPTION_ARG_NONE, &options->is_encoded, "It is base64 (likewise)",
         NULL},
        {"zlib", 'z', 0, G_OPTION_ARG_NONE, &options->is_encoded, "It is compressed (likewise)",
         NULL},
        {0},
    };
    GOptionGroup *group = g_option_group_new("convert", "", "", NULL, NULL);
    g_option_group_add_entries(group, entries);
    reading_add_options(&options->reading, cli_front_end(), group);
    g_auto(GStrv) words = detach_values(argv, "oecHpl");
    return cli_parse(words, "[INPUT]",
                     "Write a recording or trace as CTF, for Babeltrace and Trace Compass.",
                     "Examples:\n"
                     "  contrail convert crash.log -e app.exe -o trace\n"
                     "  contrail convert tcp://target -o trace\n"
                     "  contrail convert trace --ctf=2 --begin +2s --end +3s -o slice\n"
                     "  contrail convert 'serial:///dev/ttyUSB0?baud=115200' -o trace\n",
                     group, &options->inputs, error) &&
           check_options(options, error) &&
           parse_version(options->version_name, &options->version, error) &&
           reading_prepare(&options->reading, error);
}

static char *input_name(const struct convert_options *options)
{
    if (options->inputs[0]) {
        char *metadata = import_find_in_directory(options->inputs[0]);
        return metadata ? metadata : g_strdup(options->inputs[0]);
    }
    const char *host = options->host ? options->host : "127.0.0.1";
    bool needs_brackets = strchr(host, ':') && *host != '[';
    return g_strdup_printf(needs_brackets ? LINK_TCP_PREFIX "[%s]:%d" : LINK_TCP_PREFIX "%s:%d",
                           host, options->port);
}

static bool import_all(struct source *source, const struct reader_options *options,
                       struct packet_sink *sink, struct report *report, GError **error)
{
    AUTO(import) import = import_create(source, &options->import, sink, report);
    progress_begin(options->progress, "Read", source_size(source));
    enum import_status status;
    while ((status = import_step(import, error)) == IMPORT_MORE)
        progress_reach(options->progress, source_offset(source));
    progress_end(options->progress);
    return status == IMPORT_DONE;
}

/* A whole recording needs no decoding: the importer's packets go straight to the disk. */
static bool write_as_imported(const struct rewriting *job, GError **error)
{
    const struct reader_options *options = &job->reader_options;
    AUTO(source)
    source = link_is_debugger(job->input)
                 ? import_fetch_memory(job->input, &options->source, &options->import, job->report,
                                       error)
                 : source_create(job->input, &options->source, job->report, error);
    if (!source)
        return false;

    AUTO(directory_writer) writer = directory_writer_create(job->output, job->version);
    bool is_imported =
        import_all(source, options, directory_writer_sink(writer), job->report, error);
    return directory_writer_finish(writer, is_imported ? error : NULL) && is_imported;
}

/* Part of a trace is better than none, but not better than the earlier one. */
static void salvage(struct output_directory *output, const char *input, const GError *failure,
                    struct report *report)
{
    if (source_input_is_link(input) || !g_error_matches(failure, ERROR_DOMAIN, ERROR_NOT_A_TRACE))
        output_directory_keep_capture(output, report);
    if (output_directory_would_replace(output))
        report_add(report, REPORT_WARNING, "the earlier trace is not replaced");
    else if (output_directory_publish(output, NULL) && output_directory_is_published(output))
        report_add(report, REPORT_WARNING, "the trace is incomplete");
}

/* Unless the user says otherwise, the bytes of any live input are kept beside the trace. */
static bool open_capture(struct rewriting *job, struct saving *saving,
                         struct capture_file *beside_trace, GError **error)
{
    if (saving->path || saving->is_off || !output_directory_is_live(job->output)) {
        bool is_open = saving_open(saving, job->input, error);
        job->reader_options.source.capture = saving->capture;
        return is_open;
    }
    job->reader_options.source.capture = beside_trace;
    beside_trace->fd = output_directory_open_capture(job->output, &beside_trace->path, error);
    return beside_trace->fd >= 0;
}

static bool write_trace(struct convert_options *options, struct report *report, GError **error)
{
    g_autofree char *input = input_name(options);
    bool is_ctf = rewrite_is_ctf(input, &options->reading.reader_options);
    bool is_live = source_input_is_live(input) && (!is_ctf || options->reading.metadata_path);
    AUTO(output_directory)
    output = output_directory_create(options->output ? options->output : ".", options->force,
                                     is_live && !is_ctf, error);
    struct rewriting job = {
        .input = input,
        .reader_options = options->reading.reader_options,
        .filter = options->reading.filter,
        .output = output,
        .version = options->version,
        .report = report,
    };
    job.reader_options.translates =
        options->translates ? TRANSLATION_FOR_VIEWERS : TRANSLATION_NONE;
    struct capture_file beside_trace = {.fd = -1};
    if (!output || !open_capture(&job, &options->reading.saving, &beside_trace, error))
        return false;
    job.reader_options.source.stop = is_ctf && !is_live ? NULL : process_catch_interrupt();
    bool is_written = is_ctf || !filter_is_empty(job.filter) ? rewrite(&job, error)
                                                             : write_as_imported(&job, error);
    const volatile sig_atomic_t *stop = job.reader_options.source.stop;
    if (is_written && stop && *stop && output_directory_would_replace(output))
        is_written = error_set(error, ERROR_SYSTEM, "interrupted");
    if (!is_written || !output_directory_complete(output, error)) {
        salvage(output, input, *error, report);
        return false;
    }
    if (beside_trace.size > 0 && source_input_is_link(input))
        report_add(report, REPORT_SUMMARY, "the bytes received are kept in %s", beside_trace.path);
    return true;
}

static bool convert(struct convert_options *options, struct report *report, GError **error)
{
    if (options->prints_defaults) {
        g_autofree char *defaults = event_names_format_defaults();
        return file_write_all(STANDARD_OUTPUT, defaults, strlen(defaults)) ||
               error_set_errno(error, "cannot write the output");
    }
    process_survive_failed_writes(); /* A capture outlives whoever reads its messages. */
    return write_trace(options, report, error);
}

enum exit_status command_convert(char **argv)
{
    struct convert_options options = {.port = LINK_DEFAULT_PORT};
    struct report report = cli_report(true);
    g_autoptr(GError) error = NULL;
    bool is_done = parse_options(argv, &options, &error) && convert(&options, &report, &error);
    convert_options_deinit(&options);
    return is_done ? cli_conclude(&report) : cli_fail(error);
}
