#include "base/error.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "output/export/folded.h"
#include "output/export/perfetto.h"
#include "setup/reading.h"

#include <errno.h>

struct export_flags {
    char *format;
    bool is_folded;
};

static void export_flags_deinit(struct export_flags *flags)
{
    g_free(flags->format);
}

static bool parse(char **argv, struct export_flags *flags, struct destination *destination,
                  struct reading *reading, GError **error)
{
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &flags->format, "perfetto (default) or folded",
         "FORMAT"},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    destination_add_options(destination, group);
    g_option_group_add_entries(group, entries);
    reading_add_options(reading, cli_front_end(), group);
    reading_add_object_options(reading, group);
    if (!cli_parse(argv, "INPUT... -o FILE",
                   "Writes a trace for the Perfetto UI, or folded stacks for a flame graph.",
                   "Examples:\n"
                   "  contrail export capture.bin -e app.elf -o capture.pftrace\n"
                   "  contrail export trace/ --format=folded | flamegraph.pl > flame.svg",
                   group, &reading->inputs, error))
        return false;
    flags->is_folded = g_strcmp0(flags->format, "folded") == 0;
    if (flags->format && !flags->is_folded && !g_str_equal(flags->format, "perfetto"))
        return error_set(error, ERROR_USAGE, "--format is perfetto or folded, not '%s'",
                         flags->format);
    if (!destination->path && (flags->is_folded || !file_is_terminal(STANDARD_OUTPUT)))
        destination->path = g_strdup("-");
    if (!reading->filter_options.conditions)
        reading->reader_options.needs_values =
            flags->is_folded ? tracker_needs_values : perfetto_needs_values;
    return true;
}

static bool export_folded(struct tracker *tracker, struct reading *reading,
                          const struct destination *destination, struct report *report,
                          GError **error)
{
    AUTO(folded) folded = folded_create(tracker);
    if (!tracker_run(tracker, reading->reader, error))
        return false;
    struct output output = {.fd = destination->fd};
    if (!folded_write(folded, &output))
        report_add(report, REPORT_WARNING,
                   "there are no stacks: the trace has no finished function call or span");
    return output_finish(&output, NULL) || destination_fail(destination, error);
}

/* A live input may never end, so each pause in it is a time to write, and to notice a failure. */
static bool export_perfetto(struct tracker *tracker, struct reading *reading,
                            const struct destination *destination, struct report *report,
                            GError **error)
{
    AUTO(perfetto)
    perfetto = perfetto_create(tracker, reading->filter_options.time_base, destination->fd);
    enum read_status status;
    do {
        status = tracker_advance(tracker, reading->reader, error);
        if (status != READ_FAILED && !perfetto_flush(perfetto))
            return errno == EPIPE || destination_fail(destination, error);
    } while (status == READ_IDLE);
    if (status == READ_END && perfetto_is_empty(perfetto))
        report_add(report, REPORT_WARNING, "there is nothing to export: no event has a time%s",
                   filter_is_empty(reading->filter) ? "" : " in the chosen span");
    return status == READ_END;
}

enum exit_status command_export(char **argv)
{
    g_autoptr(GError) error = NULL;
    struct report report = cli_report(false);
    __attribute__((cleanup(export_flags_deinit))) struct export_flags flags = {0};
    AUTO_DESTINATION destination = {0};
    AUTO_READING reading = {0};
    tracker_prepare_reader(&reading.reader_options);
    if (!parse(argv, &flags, &destination, &reading, &error) ||
        !destination_open(&destination, reading.inputs, &error) ||
        !reading_open(&reading, &report, &error))
        return cli_fail(error);

    AUTO(tracker) tracker = tracker_create(reading.filter, reading.load_map);
    bool is_written = flags.is_folded
                          ? export_folded(tracker, &reading, &destination, &report, &error)
                          : export_perfetto(tracker, &reading, &destination, &report, &error);
    if (!is_written || !destination_commit(&destination, &error))
        return cli_fail(error);
    filter_conclude(reading.filter, &report);
    return cli_conclude(&report);
}
