#include "analysis/tables/baseline.h"
#include "analysis/tables/json.h"
#include "analysis/tables/text.h"
#include "base/error.h"
#include "cli/analysing.h"
#include "cli/commands.h"

#define DEFAULT_TOP 15

struct stats_flags {
    gboolean is_json;
    gboolean explains;
    int top;
    char *baseline;
};

static void stats_flags_deinit(struct stats_flags *flags)
{
    g_free(flags->baseline);
}

static bool parse(char **argv, struct stats_flags *flags, struct analysing *analysing,
                  GError **error)
{
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &flags->is_json, "Write JSON, with every row", NULL},
        {"explain", 0, 0, G_OPTION_ARG_NONE, &flags->explains,
         "Show where each worst case's time went", NULL},
        {"top", 0, 0, G_OPTION_ARG_INT, &flags->top,
         "Rows in each table, or 0 for all (default: " G_STRINGIFY(DEFAULT_TOP) ")", "N"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &flags->baseline,
         "Show what changed since this trace or saved --json", "OLD"},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    g_option_group_add_entries(group, entries);
    analysing_add_options(analysing, group);
    return cli_parse(argv, "INPUT...",
                     "Measures CPU load, interrupts, threads, deadlines, functions, priority\n"
                     "inversions and the time between events.",
                     "Examples:\n"
                     "  contrail stats capture.bin -e app.elf --explain\n"
                     "  contrail stats capture.bin --interval USER_1..USER_2\n"
                     "  contrail stats today.bin --baseline yesterday.json",
                     group, &analysing->reading.inputs, error) &&
           (flags->top >= 0 || error_set(error, ERROR_USAGE, "--top cannot be negative"));
}

static bool analyse(struct analysing *analysing, struct report *report, GError **error)
{
    return analysing_open(analysing, report, error) && analysing_run(analysing, report, error);
}

static struct snapshot *take_baseline(char *input, struct analysing *analysing,
                                      struct report *report, GError **error)
{
    if (snapshot_is_saved_at(input))
        return snapshot_create_from_file(input, error);
    if (analysing->reading.executable_path)
        report_add(report, REPORT_WARNING,
                   "-e names the baseline's functions too; for another build, give its --json");
    char **inputs = analysing->reading.inputs;
    char *save_path = g_steal_pointer(&analysing->reading.saving.path);
    analysing->reading.inputs = (char *[]){input, NULL};
    struct snapshot *snapshot =
        analyse(analysing, report, error) ? snapshot_create(analysing->figures) : NULL;
    analysing_close(analysing);
    analysing->reading.inputs = inputs;
    analysing->reading.saving.path = save_path;
    return snapshot;
}

static void write_figures(const struct stats_flags *flags, const struct figures *figures,
                          const struct snapshot *old, struct output *output)
{
    unsigned top = flags->top > 0 ? (unsigned)flags->top : UINT_MAX;
    if (!flags->is_json) {
        if (old)
            changes_write_text(old, figures, top, output);
        else
            figures_write_text(figures, top, output);
        return;
    }
    json_begin_object(&output->text, NULL);
    figures_add_json(figures, output);
    if (old)
        changes_add_json(old, figures, &output->text);
    text_buffer_add(&output->text, "}\n");
}

enum exit_status command_stats(char **argv)
{
    g_autoptr(GError) error = NULL;
    struct report report = cli_report(false);
    __attribute__((cleanup(stats_flags_deinit))) struct stats_flags flags = {.top = DEFAULT_TOP};
    AUTO_ANALYSING analysing = {0};
    if (!parse(argv, &flags, &analysing, &error))
        return cli_fail(error);
    analysing.options.explains_all = flags.explains;
    AUTO(snapshot) old = NULL;
    if (flags.baseline)
        old = take_baseline(flags.baseline, &analysing, &report, &error);
    if (error || !analyse(&analysing, &report, &error))
        return cli_fail(error);

    process_survive_failed_writes();
    struct output output = {.fd = STANDARD_OUTPUT};
    write_figures(&flags, analysing.figures, old, &output);
    return output_finish(&output, &error) ? cli_conclude(&report) : cli_fail(error);
}
