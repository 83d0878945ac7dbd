#include "analysis/figures_json.h"
#include "cli/analysing.h"
#include "cli/commands.h"

#include <unistd.h>

enum exit_status command_stats(char **argv)
{
    g_autoptr(GError) error = NULL;
    struct report report = cli_report(false);
    AUTO_ANALYSING analysing = {0};
    gboolean is_json = false;
    gboolean explains = false;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &is_json, "Write JSON", NULL},
        {"explain", 0, 0, G_OPTION_ARG_NONE, &explains, "Show where each worst case's time went",
         NULL},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    g_option_group_add_entries(group, entries);
    analysing_add_options(&analysing, group);
    if (!cli_parse(argv, "INPUT...", "Measures CPUs, interrupts, threads, functions and events.",
                   NULL, group, &analysing.reading.inputs, &error))
        return cli_fail(error);
    analysing.options.explains = explains;
    if (!analysing_open(&analysing, &report, &error) || !analysing_run(&analysing, &report, &error))
        return cli_fail(error);
    signal(SIGPIPE, SIG_IGN);
    struct output output = {.fd = STDOUT_FILENO};
    figures_write_json(analysing.figures, &output);
    return output_finish(&output, &error) ? cli_conclude(&report) : cli_fail(error);
}
