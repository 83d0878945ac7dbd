#include "analysis/tables/snapshot.h"
#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/viewing.h"
#include "os/file.h"
#include "output/view/page.h"
#include "output/view/report_page.h"
#include "setup/campaigning.h"

#include <errno.h>

/* With less, a run's timeline would be too coarse to be of use. */
#define LEAST_ROOM_PER_RUN 400000

static bool parse(char **argv, struct destination *destination, struct viewing *viewing,
                  GError **error)
{
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    destination_add_options(destination, group);
    viewing_add_options(viewing, group);
    return cli_parse(argv, "INPUT... -o FILE.html",
                     "Writes the page of 'contrail view' as one file of under 10 MB. Of a large\n"
                     "trace it holds an overview, and full detail around the worst cases. Of many\n"
                     "runs it holds the pooled figures, and the timelines of the worst cases.",
                     "Examples:\n"
                     "  contrail report capture.bin -e app.elf -o timing.html\n"
                     "  contrail report trace/ --begin +2s --end +3s -o incident.html\n"
                     "  contrail report runs/*.bin --rules timing.rules -o campaign.html",
                     group, &viewing->analysing.reading.inputs, error);
}

static char *pack_trace(struct viewing *viewing, GError **error)
{
    if (!viewing_open(viewing, error) || !viewing_run(viewing, error))
        return NULL;
    g_autoptr(GPtrArray) hashes = viewing_hash_files(viewing);
    viewing->view.hashes = hashes;
    bool is_complete;
    char *answers = report_pack_trace(&viewing->view, report_page_room(), &is_complete, error);
    struct report terminal = cli_report(true);
    if (answers && !is_complete)
        report_add(&terminal, REPORT_SUMMARY,
                   "The trace is large, so the report holds an overview and full detail around "
                   "the worst cases.");
    return answers;
}

static bool can_read_again(const char *input)
{
    struct file_status status;
    return !g_str_equal(input, "-") && file_examine(input, -1, &status) &&
           status.kind != FILE_OTHER && !snapshot_is_saved_at(input);
}

/* NULL if the run has no timeline that fits. The page then says how to get it. */
static char *pack_run(const struct viewing *viewing, char **inputs, size_t room)
{
    if (!can_read_again(inputs[0]))
        return NULL;
    struct viewing run = {viewing->analysing, viewing->plugins, .is_quiet = true};
    run.analysing.reading.inputs = inputs;
    bool is_complete;
    char *answers = viewing_open(&run, NULL) && viewing_run(&run, NULL)
                        ? report_pack_trace(&run.view, room, &is_complete, NULL)
                        : NULL;
    viewing_close(&run);
    return answers;
}

static void add_timelines(GString *answers, const struct viewing *viewing, const GPtrArray *runs,
                          const GArray *wanted)
{
    const size_t room = report_page_room();
    for (unsigned i = 0; i < wanted->len && answers->len + LEAST_ROOM_PER_RUN <= room; i++) {
        unsigned index = g_array_index(wanted, unsigned, i);
        size_t share = MAX((room - answers->len) / (wanted->len - i), LEAST_ROOM_PER_RUN);
        g_autofree char *packed = pack_run(viewing, runs->pdata[index], share);
        if (packed)
            g_string_append_printf(answers, "\n%u:%s", index, packed);
    }
}

static char *pack_campaign(struct viewing *viewing, struct campaigning *campaigning, GError **error)
{
    viewing_listen(viewing);
    viewing->analysing.options.explains_all = true;
    if (!campaigning_run(campaigning, &viewing->analysing, &viewing->report, error))
        return NULL;
    g_autoptr(GPtrArray) hashes = viewing_hash_files(viewing);
    const struct campaign_view campaign = {campaigning->pool,        campaigning->sources,
                                           viewing->analysing.rules, campaigning->verdict,
                                           &viewing->messages,       hashes};
    g_autoptr(GArray) wanted = NULL;
    g_autofree char *packed = report_pack_campaign(&campaign, &wanted);
    GString *answers = g_string_new(packed);
    add_timelines(answers, viewing, campaigning->runs, wanted);
    return g_string_free(answers, false);
}

static char *pack_inputs(struct viewing *viewing, GError **error)
{
    AUTO_CAMPAIGNING campaigning = {.pools = true, .names_briefly = true};
    if (!campaigning_find_runs(&campaigning, &viewing->analysing, error))
        return NULL;
    return campaigning_is_needed(&campaigning) ||
                   snapshot_is_saved_at(viewing->analysing.reading.inputs[0])
               ? pack_campaign(viewing, &campaigning, error)
               : pack_trace(viewing, error);
}

static bool write_report(struct viewing *viewing, struct destination *destination, GError **error)
{
    g_autofree char *answers = pack_inputs(viewing, error);
    if (!answers)
        return false;
    g_autoptr(GString) page = page_create(answers);
    if (!file_write_all(destination->fd, page->str, page->len) && errno != EPIPE)
        return destination_fail(destination, error);
    return destination_commit(destination, error);
}

enum exit_status command_report(char **argv)
{
    g_autoptr(GError) error = NULL;
    AUTO_DESTINATION destination = {0};
    AUTO_VIEWING viewing = {0};
    if (!parse(argv, &destination, &viewing, &error) ||
        !destination_open(&destination, viewing.analysing.reading.inputs, &error) ||
        !write_report(&viewing, &destination, &error))
        return cli_fail(error);
    return cli_conclude(&viewing.report);
}
