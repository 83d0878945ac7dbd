#include "analysis/campaign/pool_json.h"
#include "analysis/campaign/pool_text.h"
#include "analysis/modules/subjects.h"
#include "analysis/tables/baseline.h"
#include "analysis/tables/json.h"
#include "analysis/tables/text.h"
#include "base/error.h"
#include "cli/commands.h"
#include "read/runs.h"
#include "setup/campaigning.h"

#define DEFAULT_TOP 15

struct stats_flags {
    gboolean is_json;
    gboolean explains;
    gboolean pools;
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
        {"pool", 0, 0, G_OPTION_ARG_NONE, &flags->pools,
         "Join the rows of many runs, or of their saved --json, by name", NULL},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &flags->baseline,
         "Show what changed since this trace or saved --json", "OLD"},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    g_option_group_add_entries(group, entries);
    analysing_add_options(analysing, cli_front_end(), group);
    return cli_parse(argv, "INPUT...",
                     "Measures CPU load, interrupts, threads, deadlines, functions, locks,\n"
                     "queues, the heap, priority inversions and the time between events.",
                     "Examples:\n"
                     "  contrail stats capture.bin -e app.elf --explain\n"
                     "  contrail stats capture.bin --interval USER_1..USER_2\n"
                     "  contrail stats --pool runs/*.bin\n"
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
    g_autofree char *json =
        analyse(analysing, report, error) ? figures_to_json(analysing->figures, input) : NULL;
    analysing_close(analysing);
    analysing->reading.inputs = inputs;
    analysing->reading.saving.path = save_path;
    return json ? snapshot_create(json) : NULL;
}

struct stats_writing {
    const struct stats_flags *flags;
    const struct snapshot *old; /* Or NULL. */
    struct output output;
    unsigned run_count;
};

/* One run's figures, or else a pool's. */
struct stats_tables {
    const struct figures *figures;
    const char *input;
    const struct pool *pool;
};

static struct snapshot *take_snapshot(struct stats_tables tables)
{
    g_autofree char *json =
        tables.pool ? pool_to_json(tables.pool) : figures_to_json(tables.figures, tables.input);
    return snapshot_create(json);
}

static void write_text(struct stats_writing *writing, struct stats_tables tables)
{
    unsigned top = writing->flags->top > 0 ? (unsigned)writing->flags->top : UINT_MAX;
    AUTO(snapshot) new = writing->old ? take_snapshot(tables) : NULL;
    if (new)
        changes_write_text(writing->old, new, all_subjects, top, &writing->output);
    else if (tables.pool)
        pool_write_text(tables.pool, top, &writing->output);
    else
        figures_write_text(tables.figures, top, &writing->output);
}

static void write_json(struct stats_writing *writing, struct stats_tables tables)
{
    struct output *output = &writing->output;
    json_begin_object(&output->text, NULL);
    if (tables.pool)
        pool_add_json(tables.pool, output);
    else
        figures_add_json(tables.figures, tables.input, output);
    AUTO(snapshot) new = writing->old ? take_snapshot(tables) : NULL;
    if (new)
        changes_add_json(writing->old, new, all_subjects, &output->text);
    text_buffer_add(&output->text, "}\n");
}

static void write_tables(struct stats_writing *writing, struct stats_tables tables)
{
    process_survive_failed_writes();
    (writing->flags->is_json ? write_json : write_text)(writing, tables);
}

/* In JSON they are the elements of an array. */
static void show_run(void *context, const char *input, const struct figures *figures)
{
    struct stats_writing *writing = context;
    bool is_first = writing->run_count++ == 0;
    if (writing->flags->is_json)
        text_buffer_add(&writing->output.text, is_first ? "[" : ",\n");
    else if (!is_first)
        output_line(&writing->output, "%s", "");
    if (!writing->flags->is_json)
        output_line(&writing->output, "== %s ==", input);
    write_tables(writing, (struct stats_tables){figures, input, NULL});
}

static bool are_read_together(char **inputs)
{
    for (char **input = inputs; *input && inputs[1]; input++) {
        if (!input_is_ctf_directory(*input))
            return false;
    }
    return true;
}

static bool write_stats(struct stats_writing *writing, struct analysing *analysing,
                        struct report *report, GError **error)
{
    char **inputs = analysing->reading.inputs;
    bool pools = writing->flags->pools;
    if (!pools && are_read_together(inputs)) {
        if (!analyse(analysing, report, error))
            return false;
        write_tables(writing, (struct stats_tables){analysing->figures, *inputs, NULL});
        return true;
    }
    AUTO_CAMPAIGNING campaigning = {.is_asked_for = pools,
                                    .pools = pools,
                                    .leaves_rules = true,
                                    .show = pools ? NULL : show_run,
                                    .context = writing};
    if (!campaigning_find_runs(&campaigning, analysing, error) ||
        !campaigning_run(&campaigning, analysing, report, error))
        return false;
    if (pools)
        write_tables(writing, (struct stats_tables){.pool = campaigning.pool});
    else if (writing->flags->is_json)
        text_buffer_add(&writing->output.text, "]\n");
    return true;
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
    struct stats_writing writing = {&flags, old, {.fd = STANDARD_OUTPUT}, 0};
    bool is_done = !error && write_stats(&writing, &analysing, &report, &error);
    is_done &= output_finish(&writing.output, is_done ? &error : NULL);
    return is_done ? cli_conclude(&report) : cli_fail(error);
}
