#include "cli/commands.h"
#include "cli/destination.h"
#include "cli/viewing.h"
#include "os/file.h"
#include "output/view/report_page.h"

#include <errno.h>

static bool parse(char **argv, struct destination *destination, struct viewing *viewing,
                  GError **error)
{
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    destination_add_options(destination, group);
    viewing_add_options(viewing, group);
    return cli_parse(argv, "INPUT... -o FILE.html",
                     "Writes the page of 'contrail view' as one file of under 10 MB. Of a large\n"
                     "trace it holds an overview, and full detail around the worst cases.",
                     "Examples:\n"
                     "  contrail report capture.bin -e app.elf -o timing.html\n"
                     "  contrail report trace/ --begin +2s --end +3s -o incident.html",
                     group, &viewing->analysing.reading.inputs, error);
}

static bool write_report(const struct view *view, struct destination *destination, GError **error)
{
    bool is_complete;
    g_autoptr(GString) page = report_page_create(view, &is_complete, error);
    if (!page)
        return false;
    if (!file_write_all(destination->fd, page->str, page->len) && errno != EPIPE)
        return destination_fail(destination, error);
    struct report terminal = cli_report(true);
    if (!is_complete)
        report_add(&terminal, REPORT_SUMMARY,
                   "The trace is large, so the report holds an overview and full detail around "
                   "the worst cases.");
    return destination_commit(destination, error);
}

enum exit_status command_report(char **argv)
{
    g_autoptr(GError) error = NULL;
    AUTO_DESTINATION destination = {0};
    AUTO_VIEWING viewing = {0};
    if (!parse(argv, &destination, &viewing, &error) ||
        !destination_open(&destination, viewing.analysing.reading.inputs, &error) ||
        !viewing_open(&viewing, &error) || !viewing_run(&viewing, &error))
        return cli_fail(error);
    g_autoptr(GPtrArray) hashes = viewing_hash_files(&viewing);
    viewing.view.hashes = hashes;
    if (!write_report(&viewing.view, &destination, &error))
        return cli_fail(error);
    return cli_conclude(&viewing.report);
}
