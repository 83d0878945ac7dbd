#include "setup/stats.h"

#include "analysis/campaign/pool_json.h"
#include "analysis/campaign/pool_text.h"
#include "analysis/modules/subjects.h"
#include "analysis/tables/baseline.h"
#include "analysis/tables/json.h"
#include "analysis/tables/text.h"
#include "base/error.h"
#include "read/runs.h"
#include "setup/campaigning.h"

#define DEFAULT_TOP 15

void stats_deinit(struct stats *stats)
{
    analysing_deinit(&stats->analysing);
    g_free(stats->baseline);
}

void stats_add_options(struct stats *stats, const struct front_end *front_end, GOptionGroup *group)
{
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &stats->is_json, "Write JSON, with every row", NULL},
        {"explain", 0, 0, G_OPTION_ARG_NONE, &stats->explains,
         "Show where each worst case's time went", NULL},
        {"top", 0, 0, G_OPTION_ARG_INT, &stats->top,
         "Rows in each table, or 0 for all (default: " G_STRINGIFY(DEFAULT_TOP) ")", "N"},
        {"pool", 0, 0, G_OPTION_ARG_NONE, &stats->pools,
         "Join the rows of many runs, or of their saved --json, by name", NULL},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &stats->baseline,
         "Show what changed since this trace or saved --json", "OLD"},
        {0},
    };
    stats->top = DEFAULT_TOP;
    g_option_group_add_entries(group, entries);
    analysing_add_options(&stats->analysing, front_end, group);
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
    const struct stats *stats;
    const struct snapshot *old; /* Or NULL. */
    struct output *output;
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
    unsigned top = writing->stats->top > 0 ? (unsigned)writing->stats->top : UINT_MAX;
    AUTO(snapshot) new = writing->old ? take_snapshot(tables) : NULL;
    if (new)
        changes_write_text(writing->old, new, all_subjects, top, writing->output);
    else if (tables.pool)
        pool_write_text(tables.pool, top, writing->output);
    else
        figures_write_text(tables.figures, top, writing->output);
}

static void write_json(struct stats_writing *writing, struct stats_tables tables)
{
    struct output *output = writing->output;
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
    const struct front_end *front_end = writing->stats->analysing.reading.front_end;
    if (front_end->survive_failed_writes)
        front_end->survive_failed_writes();
    (writing->stats->is_json ? write_json : write_text)(writing, tables);
}

/* In JSON they are the elements of an array. */
static void show_run(void *context, const char *input, const struct figures *figures)
{
    struct stats_writing *writing = context;
    bool is_first = writing->run_count++ == 0;
    if (writing->stats->is_json)
        text_buffer_add(&writing->output->text, is_first ? "[" : ",\n");
    else if (!is_first)
        output_line(writing->output, "%s", "");
    if (!writing->stats->is_json)
        output_line(writing->output, "== %s ==", input);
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
    bool pools = writing->stats->pools;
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
    else if (writing->stats->is_json)
        text_buffer_add(&writing->output->text, "]\n");
    return true;
}

bool stats_write(struct stats *stats, struct output *output, struct report *report, GError **error)
{
    struct analysing *analysing = &stats->analysing;
    if (stats->top < 0)
        return error_set(error, ERROR_USAGE, "--top cannot be negative");
    analysing->options.explains_all = stats->explains;
    AUTO(snapshot) old = NULL;
    if (stats->baseline && !(old = take_baseline(stats->baseline, analysing, report, error)))
        return false;
    return write_stats(&(struct stats_writing){stats, old, output, 0}, analysing, report, error);
}
