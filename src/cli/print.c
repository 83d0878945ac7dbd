#include "base/error.h"
#include "cli/commands.h"
#include "output/print/hints.h"
#include "output/print/listing.h"
#include "setup/reading.h"

struct print_flags {
    char *format;
    bool is_short;
    gboolean shows_cycles;
    gboolean shows_seconds;
    gboolean shows_date;
    gboolean hides_delta;
    gboolean ignores_hints;
    char **plugins;
};

static void print_flags_deinit(struct print_flags *flags)
{
    g_free(flags->format);
    g_strfreev(flags->plugins);
}

static bool parse(char **argv, struct print_flags *flags, struct reading *reading, GError **error)
{
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &flags->format,
         "text (default), short, csv or jsonl", "FORMAT"},
        {"no-hints", 0, 0, G_OPTION_ARG_NONE, &flags->ignores_hints,
         "Ignore the trace's format strings and printers", NULL},
        {"plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->plugins,
         "Load printers from this shared object or directory", "PATH"},
        {"clock-cycles", 0, 0, G_OPTION_ARG_NONE, &flags->shows_cycles,
         "Show the clock's raw values", NULL},
        {"clock-seconds", 0, 0, G_OPTION_ARG_NONE, &flags->shows_seconds, "Show times in seconds",
         NULL},
        {"clock-date", 0, 0, G_OPTION_ARG_NONE, &flags->shows_date, "Show the date too", NULL},
        {"no-delta", 0, 0, G_OPTION_ARG_NONE, &flags->hides_delta,
         "Leave out the time since the last event", NULL},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    reading_add_options(reading, cli_front_end(), group);
    reading_add_object_options(reading, group);
    g_option_group_add_entries(group, entries);
    return cli_parse(argv, "INPUT...", "Prints the events of a trace or recording in time order.",
                     "Examples:\n"
                     "  contrail print trace/ --time=start --begin 1.5s --event 'sched_*'\n"
                     "  contrail print capture.bin --where 'next_tid == 7' --format=jsonl\n"
                     "  contrail print tcp://target -e app.elf",
                     group, &reading->inputs, error);
}

static bool check_flags(struct print_flags *flags, enum print_format *format, GError **error)
{
    flags->is_short = g_strcmp0(flags->format, "short") == 0;
    if (!flags->format || g_str_equal(flags->format, "text") || flags->is_short)
        *format = FORMAT_TEXT;
    else if (g_str_equal(flags->format, "csv"))
        *format = FORMAT_CSV;
    else if (g_str_equal(flags->format, "jsonl"))
        *format = FORMAT_JSONL;
    else
        return error_set(error, ERROR_USAGE, "--format is text, short, csv or jsonl, not '%s'",
                         flags->format);
    if (flags->shows_cycles && *format != FORMAT_TEXT)
        return error_set(error, ERROR_USAGE, "--clock-cycles needs --format=text");
    return true;
}

static void choose_looks(struct print_options *options, const struct print_flags *flags,
                         const struct reading *reading)
{
    const char *no_colour = g_getenv("NO_COLOR");
    options->style.is_for_terminal = file_is_terminal(STANDARD_OUTPUT);
    options->style.has_colour = options->style.is_for_terminal && !(no_colour && *no_colour);
    options->time_base = reading->filter_options.time_base;
    options->time_form = flags->shows_seconds || options->time_base != TIME_BASE_WALL
                             ? TIME_IN_SECONDS
                         : flags->shows_date ? TIME_WITH_DATE
                                             : TIME_OF_DAY;
    options->is_gmt = reading->is_gmt;
    options->shows_cycles = flags->shows_cycles;
    options->hides_delta = flags->hides_delta;
    options->is_short = flags->is_short;
}

enum exit_status command_print(char **argv)
{
    g_autoptr(GError) error = NULL;
    struct report report = cli_report(false);
    __attribute__((cleanup(print_flags_deinit))) struct print_flags flags = {0};
    AUTO_READING reading = {0};
    struct print_options options = {0};
    if (!parse(argv, &flags, &reading, &error) ||
        !check_flags(&flags, &options.style.format, &error))
        return cli_fail(error);
    if (flags.is_short && !reading.time_base && !flags.shows_date && !flags.shows_seconds &&
        !reading.is_gmt)
        reading.time_base = g_strdup("boot");
    reading.reader_options.import.keeps_cycles = flags.shows_cycles;
    /* On a terminal, or through a pipe to one, the progress line would run into the events. */
    reading.hides_progress = file_is_terminal(STANDARD_OUTPUT) || !file_can_seek(STANDARD_OUTPUT);
    AUTO(hinter) hinter = hinter_create(flags.plugins, &report, &error);
    if (!hinter || !reading_open(&reading, &report, &error))
        return cli_fail(error);
    if (!flags.ignores_hints)
        hinter_attach(hinter, &options.style);
    choose_looks(&options, &flags, &reading);

    struct listing listing = {
        .reader = reading.reader,
        .filter = reading.filter,
        .load_map = reading.load_map,
        .options = &options,
        .report = &report,
        .output = STANDARD_OUTPUT,
    };
    process_survive_failed_writes();
    return listing_print(&listing, &error) ? cli_conclude(&report) : cli_fail(error);
}
