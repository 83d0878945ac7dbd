#include "setup/stats.h"
#include "cli/commands.h"

static bool parse(char **argv, struct stats *stats, GError **error)
{
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    stats_add_options(stats, cli_front_end(), group);
    return cli_parse(argv, "INPUT...",
                     "Measures CPU load, interrupts, threads, deadlines, functions, locks,\n"
                     "queues, the heap, priority inversions and the time between events.",
                     "Examples:\n"
                     "  contrail stats capture.bin -e app.elf --explain\n"
                     "  contrail stats capture.bin --interval USER_1..USER_2\n"
                     "  contrail stats --pool runs/*.bin\n"
                     "  contrail stats today.bin --baseline yesterday.json",
                     group, &stats->analysing.reading.inputs, error);
}

enum exit_status command_stats(char **argv)
{
    g_autoptr(GError) error = NULL;
    struct report report = cli_report(false);
    AUTO_STATS stats = {0};
    if (!parse(argv, &stats, &error))
        return cli_fail(error);
    struct output output = {.fd = STANDARD_OUTPUT};
    bool is_done = stats_write(&stats, &output, &report, &error);
    is_done &= output_finish(&output, is_done ? &error : NULL);
    return is_done ? cli_conclude(&report) : cli_fail(error);
}
