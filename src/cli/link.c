#include "cli/commands.h"
#include "link/rtems.h"
#include "link/tld/tld.h"

#include <stdio.h>

struct link_arguments {
    struct relink_options options;
    struct tld_options tld;
    struct rtems_link_options rtems;
    char **flag_lists;
    gboolean is_quiet;
    char **command;
};

static void link_arguments_deinit(struct link_arguments *arguments)
{
    struct relink_options *options = &arguments->options;
    char **lists[] = {options->traces,
                      options->lenient_traces,
                      options->skips,
                      options->declarations.headers,
                      options->readings.at_entry,
                      options->readings.at_exit,
                      options->maps.files,
                      options->maps.texts,
                      options->compile_flags,
                      arguments->flag_lists,
                      arguments->command};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    char *texts[] = {options->port, options->compiler, options->kept_directory,
                     options->kept_wrappers, options->manifest};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    tld_options_deinit(&arguments->tld);
    g_free(arguments->rtems.apis);
    g_free(arguments->rtems.serial_device);
    g_free(arguments->rtems.marker_header);
}

static bool split_flags(struct link_arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) flags = words_new(NULL);
    for (char **list = arguments->flag_lists; list && *list; list++) {
        g_auto(GStrv) words = NULL;
        if (*g_strstrip(*list) && !g_shell_parse_argv(*list, NULL, &words, NULL))
            return error_set(error, ERROR_USAGE, "--cflags %s: a quotation is not closed", *list);
        words_add_all(flags, (const char *const *)words);
    }
    arguments->options.compile_flags = words_to_strv(flags);
    return true;
}

static bool print_version(void)
{
    puts("contrail " CONTRAIL_VERSION);
    exit(STATUS_DONE);
}

static void add_tld_options(GOptionGroup *group, struct tld_options *tld)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"config", 'C', 0, text, &tld->configuration, "rtems-tld: its configuration", "INI"},
        {"path", 'P', 0, G_OPTION_ARG_FILENAME_ARRAY, &tld->search_paths,
         "rtems-tld: where to look for included files", "DIRECTORY"},
        {"wrapper", 'W', 0, text, &tld->wrapper_base, "rtems-tld: keep the wrappers as BASE.c",
         "BASE"},
        {"keep", 'k', 0, G_OPTION_ARG_NONE, &tld->keeps_files, "rtems-tld: keep temporary files",
         NULL},
        {"compiler", 'c', 0, text, &tld->compiler, "rtems-tld: the compiler", "CC"},
        {"linker", 'l', 0, text, &tld->linker, "rtems-tld: the driver that links", "CC"},
        {"exec-prefix", 'E', 0, text, &tld->tool_prefix, "rtems-tld: the tools' prefix", "PREFIX"},
        {"rtems-path", 'r', 0, text, &tld->rtems_path, "rtems-tld: where RTEMS is installed",
         "DIRECTORY"},
        {"rtems-bsp", 'B', 0, text, &tld->bsp, "rtems-tld: take this BSP's flags", "ARCH/BSP"},
        {"warn", 'w', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &tld->warns, NULL, NULL},
        {"version", 'V', G_OPTION_FLAG_HIDDEN | G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK,
         print_version, NULL, NULL},
        {0},
    };
    g_option_group_add_entries(group, entries);
}

/*
 * rtems-tld reads -Cfile as getopt() does. Its --rtems takes a directory, which is how it is told
 * from ours.
 */
static char **respell_tld_options(char **argv)
{
    g_autoptr(GPtrArray) words = words_new(NULL);
    for (; *argv && !g_str_equal(*argv, "--"); argv++) {
        const char *word = *argv;
        bool is_flags =
            words->len > 0 && (g_str_equal(argv[-1], "-f") || g_str_equal(argv[-1], "--cflags"));
        if (!is_flags && word[0] == '-' && word[1] && strchr("CPWclErBfts", word[1]) && word[2])
            words_add(words, (char[]){'-', word[1], '\0'}, word + 2, NULL);
        else if (g_str_has_prefix(word, "--rtems=") && g_file_test(word + 8, G_FILE_TEST_IS_DIR))
            words_add(words, "-r", word + 8, NULL);
        else if (g_str_equal(word, "--rtems") && argv[1] &&
                 g_file_test(argv[1], G_FILE_TEST_IS_DIR))
            words_add(words, "-r", NULL);
        else
            words_add(words, word, NULL);
    }
    words_add_all(words, (const char *const *)argv);
    return words_to_strv(words);
}

static bool parse(char **argv, struct link_arguments *arguments, GError **error)
{
    struct relink_options *options = &arguments->options;
    const GOptionArg list = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"trace", 't', 0, list, &options->traces,
         "Trace these functions: a name, an object or archive, or FILE:NAME, with * and ?",
         "PATTERN"},
        {"skip", 's', 0, list, &options->skips, "Leave these out", "PATTERN"},
        {"list", 0, 0, G_OPTION_ARG_NONE, &options->only_lists,
         "Show what could be traced, and link nothing", NULL},
        {"header", 0, 0, list, &options->declarations.headers,
         "Take the signatures that DWARF lacks from this header", "FILE"},
        {"strings", 0, 0, G_OPTION_ARG_NONE, &options->readings.reads_all_strings,
         "Record every const char * as a string", NULL},
        {"read", 0, 0, list, &options->readings.at_entry, "Record what a pointer points to",
         "FUNCTION:POINTER[COUNT]"},
        {"read-after", 0, 0, list, &options->readings.at_exit, "The same, as the function returns",
         "FUNCTION:POINTER[COUNT]"},
        {"read-limit", 0, 0, G_OPTION_ARG_INT, &options->readings.limit,
         "Read at most this much through a pointer (default 64)", "BYTES"},
        {"map", 'm', 0, list, &options->maps.texts,
         "Start with these enables and triggers, as 'contrail control' takes them", "STATEMENTS"},
        {"map-file", 0, 0, list, &options->maps.files, "The same from a file, before any --map",
         "FILE"},
        {"port", 0, 0, G_OPTION_ARG_FILENAME, &options->port,
         "The recorder's port, by name or directory (default: by the compiler's target)", "PORT"},
        {"rtems", 0, 0, G_OPTION_ARG_NONE, &arguments->rtems.is_rtems,
         "Trace the RTEMS kernel: switches, wake-ups, waits, periods and interrupts", NULL},
        {"rtems-calls", 0, 0, G_OPTION_ARG_STRING, &arguments->rtems.apis,
         "And calls to its APIs: classic, posix or classic,posix", "APIS"},
        {"rtems-serial", 0, 0, G_OPTION_ARG_FILENAME, &arguments->rtems.serial_device,
         "And stream the trace to this device of the target, such as /dev/console", "DEVICE"},
        {"rtems-all-locks", 0, 0, G_OPTION_ARG_NONE, &arguments->rtems.has_all_locks,
         "And who holds the mutexes of RTEMS itself and the C library", NULL},
        {"cfs-markers", 0, 0, G_OPTION_ARG_FILENAME, &arguments->rtems.marker_header,
         "And name cFS's performance markers from this header", "HEADER"},
        {"cflags", 'f', 0, list, &arguments->flag_lists,
         "More options for compiling headers, wrappers and the recorder", "FLAGS"},
        {"strict", 0, 0, G_OPTION_ARG_NONE, &options->is_strict,
         "Fail unless every selected function is traced in full", NULL},
        {"manifest", 0, 0, G_OPTION_ARG_FILENAME, &options->manifest,
         "Check the linked file against its inputs, and write the evidence as JSON", "FILE"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &arguments->is_quiet,
         "Report only what is not traced in full", NULL},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &options->is_verbose, "Show the commands", NULL},
        {"keep-in", 0, 0, G_OPTION_ARG_FILENAME, &options->kept_directory,
         "Keep the generated files here", "DIRECTORY"},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    g_option_group_add_entries(group, entries);
    add_tld_options(group, &arguments->tld);
    options->readings.limit = DEFAULT_READ_LIMIT;
    g_auto(GStrv) words = respell_tld_options(argv);
    if (!cli_parse(words, "-- CC ARGUMENT...",
                   "Runs a GCC, Clang or ld link command so that the program records calls to the\n"
                   "chosen functions, with their arguments and results. No input is changed.",
                   "Examples:\n"
                   "  contrail link --trace 'filter_*' --skip filter_init -- gcc -o app main.o "
                   "libcontrol.a\n"
                   "  contrail link --trace libcontrol.a --header filter.h -- gcc -o app main.o "
                   "libcontrol.a\n"
                   "  CONTRAIL_OUTPUT=app.trace ./app && contrail print app.trace",
                   group, &arguments->command, error))
        return false;
    if (!arguments->command[0])
        return error_set(error, ERROR_USAGE,
                         "expected a link command after --; see 'contrail link --help'");
    if (options->only_lists && !options->traces && !arguments->tld.configuration)
        options->traces = g_strsplit("*", " ", 1);
    return split_flags(arguments, error) && rtems_apply_options(&arguments->rtems, options, error);
}

static void show(void *context, const struct traced *traced)
{
    static const char *const words[] = {"traced", "partly traced", "refused"};
    const struct link_arguments *arguments = context;
    if (arguments->is_quiet && traced->extent == TRACED_WHOLLY)
        return;
    const struct link_function *function = traced->function;
    const char *symbol = function->names->pdata[0];
    g_autofree char *whole = symbol_source_name(symbol, true);
    const char *name = strchr(symbol, '.') ? symbol : strchr(whole, '(') ? whole : traced->name;
    g_autofree char *line = g_strdup_printf(
        "%-13s %s%s%s%s%s%s", words[traced->extent], name, function->unit ? " [" : "",
        function->unit ? function->unit->label : "", function->unit ? "]" : "",
        traced->remarks->len > 0 ? ": " : "", traced->remarks->str);
    cli_print_line(arguments->options.only_lists ? stdout : stderr, line);
}

enum exit_status command_link(char **argv)
{
    g_autoptr(GError) error = NULL;
    __attribute__((cleanup(link_arguments_deinit))) struct link_arguments arguments = {
        .options = {.show = show, .context = &arguments}};
    if (!parse(argv, &arguments, &error))
        return cli_fail(error);
    AUTO(tld_setup)
    tld = tld_setup_create(&arguments.tld, &arguments.options, &arguments.command, &error);
    if (!tld)
        return cli_fail(error);
    struct report report = cli_report(!arguments.is_quiet);
    if (tld->names_no_function && !arguments.options.traces)
        report_add(&report, REPORT_WARNING,
                   "%s: [tracer] leads to no `trace` key; keys are case-sensitive",
                   arguments.tld.configuration);
    arguments.options.stop = process_catch_interrupt();
    bool is_linked = relink(arguments.command, &arguments.options, &report, &error);
    if (*arguments.options
             .stop) /* Make and shells stop only for a command that the signal ended. */
        raise(*arguments.options.stop);
    return is_linked ? cli_finish_output() : cli_fail(error);
}
