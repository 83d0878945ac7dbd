#include "output/print/info.h"

#include "base/error.h"
#include "cli/commands.h"
#include "setup/reading.h"

#define MAX_KEPT_MESSAGES 1000

/* Keeps the messages for the output. All but the summaries also go to standard error. */
struct kept_messages {
    struct report shown;
    GPtrArray *summaries;
    GPtrArray *warnings;
};

static void keep_message(void *context, enum report_level level, const char *text)
{
    struct kept_messages *messages = context;
    GPtrArray *list = level == REPORT_SUMMARY ? messages->summaries : messages->warnings;
    if (list->len < MAX_KEPT_MESSAGES)
        g_ptr_array_add(list, g_strdup(text));
    messages->shown.show(messages->shown.context, level, text);
}

static bool parse(char **argv, gboolean *is_json, struct reading *reading, GError **error)
{
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, is_json, "Write JSON", NULL},
        {0},
    };
    GOptionGroup *group = g_option_group_new(NULL, NULL, NULL, NULL, NULL);
    g_option_group_add_entries(group, entries);
    reading_add_options(reading, cli_front_end(), group);
    return cli_parse(argv, "INPUT...",
                     "Reads a whole trace or recording, and tells of its target, duration, event\n"
                     "counts, loss and doubts about time.",
                     "Examples:\n"
                     "  contrail info trace/\n"
                     "  contrail info capture.bin --json",
                     group, &reading->inputs, error);
}

static bool write_info(const struct info *info, bool is_json, GError **error)
{
    struct text_buffer text = {0};
    (is_json ? info_write_json : info_write_text)(info, &text);
    g_autofree char *bytes = text.start;
    process_survive_failed_writes();
    return file_write_all(STANDARD_OUTPUT, bytes, text_buffer_size(&text)) || errno == EPIPE ||
           error_set_errno(error, "cannot write the output");
}

enum exit_status command_info(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) summaries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    struct kept_messages messages = {cli_report(false), summaries, warnings};
    struct report report = {.show = keep_message, .context = &messages};
    gboolean is_json = false;
    AUTO_READING reading = {0};
    if (!parse(argv, &is_json, &reading, &error))
        return cli_fail(error);
    if (!reading.filter_options.conditions)
        reading.reader_options.needs_values = survey_needs_values;
    if (!reading_open(&reading, &report, &error))
        return cli_fail(error);

    AUTO(survey) survey = survey_create(reading.reader, reading.filter, &error);
    if (!survey)
        return cli_fail(error);
    filter_conclude(reading.filter, &report);
    struct info info = {
        .survey = survey,
        .origins = reader_origins(reading.reader),
        .summaries = summaries,
        .warnings = warnings,
        .damage_count = report.damage_count,
        .is_gmt = reading.is_gmt,
    };
    return write_info(&info, is_json, &error) ? cli_conclude(&report) : cli_fail(error);
}
