#include "analysis/rules/verdict_text.h"
#include "base/error.h"
#include "cli/analysing.h"
#include "cli/commands.h"

static bool parse(char **argv, gboolean *is_json, char **junit_path, struct analysing *analysing,
                  GError **error)
{
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, is_json, "Write the verdict as JSON", NULL},
        {"junit", 0, 0, G_OPTION_ARG_FILENAME, junit_path, "Also write the verdict as JUnit XML",
         "FILE"},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    g_option_group_add_entries(group, entries);
    analysing_add_options(analysing, group);
    return cli_parse(argv, "--rules FILE INPUT...",
                     "Holds a trace to timing rules. The status is 0 if all passed, 4 if one is\n"
                     "violated, 3 if one is inconclusive, and 1 if one matches nothing.",
                     "A rule file:\n"
                     "  # subject   name       figure           limit\n"
                     "  thread      ACS        response_max  <= 4ms\n"
                     "  function    filter_*   execution_max <= 200us\n"
                     "  cpu         *          load          <= 70%\n\n"
                     "Examples:\n"
                     "  contrail check --rules timing.rules capture.bin -e app.exe\n"
                     "  contrail check --rules timing.rules trace --junit report.xml",
                     group, &analysing->reading.inputs, error) &&
           (analysing->rules_paths ||
            error_set(error, ERROR_USAGE, "no --rules; see '%s --help'", g_get_prgname()));
}

/* Empties an earlier report at once, so that a failed run cannot leave a passing one behind. */
static bool open_junit(const char *path, int *fd, GError **error)
{
    char start[sizeof JUNIT_BEGINNING - 1];
    if (memcmp(start, JUNIT_BEGINNING, file_peek(path, start, sizeof start)) != 0)
        return error_set(error, ERROR_SYSTEM, "%s exists, and is no earlier report to replace",
                         path);
    if (!file_announce_output(path, error))
        return false;
    *fd = file_overwrite(path);
    return *fd >= 0 || error_set_errno(error, "cannot create %s", path);
}

static bool write_verdict(const struct verdict *verdict, bool is_json, int junit_fd, GError **error)
{
    process_survive_failed_writes();
    struct output output = {.fd = STANDARD_OUTPUT};
    (is_json ? verdict_write_json : verdict_write_text)(verdict, &output);
    if (!output_finish(&output, error))
        return false;
    if (junit_fd < 0)
        return true;
    output = (struct output){.fd = junit_fd};
    verdict_write_junit(verdict, &output);
    return output_finish(&output, error);
}

enum exit_status command_check(char **argv)
{
    static const enum exit_status statuses[] = {
        [OUTCOME_PASSED] = STATUS_DONE,
        [OUTCOME_INCONCLUSIVE] = STATUS_DAMAGED,
        [OUTCOME_VIOLATED] = STATUS_VIOLATED,
        [OUTCOME_UNMATCHED] = STATUS_FAILED,
    };
    g_autoptr(GError) error = NULL;
    struct report report = cli_report(false);
    gboolean is_json = false;
    g_autofree char *junit_path = NULL;
    AUTO_FD junit_fd = -1;
    AUTO_ANALYSING analysing = {.options.explains_requests = true};
    if (!parse(argv, &is_json, &junit_path, &analysing, &error) ||
        (junit_path && !open_junit(junit_path, &junit_fd, &error)) ||
        !analysing_open(&analysing, &report, &error) || !analysing_run(&analysing, &report, &error))
        return cli_fail(error);

    if (report.damage_count == 0 && figures_have_damage(analysing.figures))
        report_add(&report, REPORT_DAMAGE,
                   "the trace was made from a capture that is damaged or cut off");
    enum exit_status status = cli_conclude(&report);
    AUTO(verdict)
    verdict = verdict_create(analysing.rules, analysing.figures);
    if (!write_verdict(verdict, is_json, junit_fd, &error))
        return cli_fail(error);
    if (verdict->outcome == OUTCOME_UNMATCHED) {
        error_set(&error, ERROR_INVALID, "%s has a rule that matches nothing",
                  analysing.rules->path);
        cli_fail(error);
    }
    return verdict->outcome == OUTCOME_PASSED ? status : statuses[verdict->outcome];
}
