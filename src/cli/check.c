#include "analysis/rules/verdict_text.h"
#include "base/error.h"
#include "cli/commands.h"
#include "setup/judging.h"

struct checking {
    gboolean is_json;
    char *junit_path;
    int junit_fd;
    struct judging judging;
};

static void checking_deinit(struct checking *checking)
{
    judging_deinit(&checking->judging);
    file_close(checking->junit_fd);
    g_free(checking->junit_path);
}

static bool parse(char **argv, struct checking *checking, GError **error)
{
    struct analysing *analysing = &checking->judging.analysing;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &checking->is_json, "Write the verdict as JSON", NULL},
        {"junit", 0, 0, G_OPTION_ARG_FILENAME, &checking->junit_path,
         "Also write the verdict as JUnit XML", "FILE"},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    g_option_group_add_entries(group, entries);
    judging_add_options(&checking->judging, cli_front_end(), group);
    return cli_parse(
               argv, "--rules FILE INPUT...",
               "Holds a trace, or each of many runs, to timing rules. The status is 0 if all\n"
               "passed, 4 if one is violated, 3 if one is inconclusive, and 1 if one matches\n"
               "nothing.",
               "A rule file:\n"
               "  # subject   name       figure           limit\n"
               "  thread      ACS        response_max  <= 4ms\n"
               "  function    filter_*   execution_max <= 200us\n"
               "  cpu         *          load          <= 70%\n\n"
               "Examples:\n"
               "  contrail check --rules timing.rules capture.bin -e app.exe\n"
               "  contrail check --rules timing.rules runs/*.bin --junit report.xml",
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

static bool write_verdict(const struct checking *checking, GError **error)
{
    process_survive_failed_writes();
    struct output output = {.fd = STANDARD_OUTPUT};
    (checking->is_json ? judging_write_json : judging_write_text)(&checking->judging, &output);
    if (!output_finish(&output, error))
        return false;
    if (checking->junit_fd < 0)
        return true;
    output = (struct output){.fd = checking->junit_fd};
    judging_write_junit(&checking->judging, &output);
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
    __attribute__((cleanup(checking_deinit))) struct checking checking = {.junit_fd = -1};
    if (!parse(argv, &checking, &error) ||
        (checking.junit_path && !open_junit(checking.junit_path, &checking.junit_fd, &error)) ||
        !judging_run(&checking.judging, &report, &error))
        return cli_fail(error);

    enum exit_status status = cli_conclude(&report);
    if (!write_verdict(&checking, &error))
        return cli_fail(error);
    enum outcome outcome = judging_outcome(&checking.judging);
    if (outcome == OUTCOME_UNMATCHED) {
        error_set(&error, ERROR_INVALID, "%s has a rule that matches nothing",
                  checking.judging.analysing.rules->path);
        cli_fail(error);
    }
    return outcome == OUTCOME_PASSED ? status : statuses[outcome];
}
