#include "setup/analysing.h"

#include "analysis/modules/subjects.h"
#include "base/error.h"

void analysing_add_options(struct analysing *analysing, const struct front_end *front_end,
                           GOptionGroup *group)
{
    const GOptionEntry entries[] = {
        {"rules", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &analysing->rules_paths,
         "Timing rules, which also give deadlines and intervals", "FILE"},
        {"interval", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &analysing->intervals,
         "Time from one event or call to another: 'send{id}..done{id}'", "FROM..TO"},
        {"spacing", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &analysing->spacings,
         "Time between events of one kind: 'USER_1[data==3]'", "EVENT"},
        {"schedulability", 0, 0, G_OPTION_ARG_NONE, &analysing->wants_schedulability,
         "Calculate each periodic thread's worst response", NULL},
        {"window", 0, 0, G_OPTION_ARG_FILENAME, &analysing->window,
         "The window of peak CPU load (default: 100ms)", "TIME"},
        {0},
    };
    g_option_group_add_entries(group, entries);
    reading_add_options(&analysing->reading, front_end, group);
    reading_add_object_options(&analysing->reading, group);
}

static void add_requests(GArray *requests, const struct subject *subject, char **texts)
{
    for (; texts && *texts; texts++)
        g_array_append_val(requests, ((struct request){subject, *texts, NULL, 0}));
}

static bool gather_options(struct analysing *analysing, GError **error)
{
    struct figures_options *options = &analysing->options;
    options->filter = analysing->filter =
        filter_options_describe(&analysing->reading.filter_options);
    options->requests = analysing->requests = g_array_new(false, false, sizeof(struct request));
    add_requests(analysing->requests, &interval_subject, analysing->intervals);
    add_requests(analysing->requests, &event_subject, analysing->spacings);
    if (analysing->wants_schedulability)
        add_requests(analysing->requests, &schedule_subject, (char *[]){"*", NULL});
    if (analysing->rules_paths) {
        if (analysing->rules_paths[1])
            return error_set(error, ERROR_USAGE, "--rules is given twice; join the files into one");
        analysing->rules_path = analysing->rules_paths[0];
        if (!analysing->rules)
            analysing->rules = rules_create(analysing->rules_path, error);
        if (!analysing->rules)
            return false;
        rules_list_requests(analysing->rules, analysing->requests);
    }
    if (!analysing->window)
        return true;
    struct typed_time window;
    if (!typed_time_parse(&window, analysing->window, TIME_BASE_START, false, NULL) ||
        window.base != TIME_BASE_START || window.ns <= 0)
        return error_set(error, ERROR_USAGE, "--window is a length of time like 10ms, not '%s'",
                         analysing->window);
    options->load_window_ns = window.ns;
    return true;
}

/* Such as USER_1[data==3] or send{id}, which may read any field. */
static bool has_tests(const GArray *requests)
{
    for (unsigned i = 0; i < requests->len; i++) {
        if (strpbrk(g_array_index(requests, struct request, i).pattern, "[{"))
            return true;
    }
    return false;
}

static bool has_several_machines(const GPtrArray *boots)
{
    for (unsigned i = 1; i < boots->len; i++) {
        const struct boot *first = boots->pdata[0];
        const struct boot *boot = boots->pdata[i];
        if (g_strcmp0(boot->machine, first->machine) != 0 ||
            !g_str_equal(boot->input, first->input))
            return true;
    }
    return false;
}

bool analysing_prepare(struct analysing *analysing, GError **error)
{
    bool is_fine = gather_options(analysing, error) && reading_prepare(&analysing->reading, error);
    analysing_close(analysing);
    return is_fine;
}

bool analysing_open(struct analysing *analysing, struct report *report, GError **error)
{
    struct reading *reading = &analysing->reading;
    if (!gather_options(analysing, error))
        return false;
    if (!analysing->needs_all_values && !reading->filter_options.conditions &&
        !has_tests(analysing->requests))
        reading->reader_options.needs_values = tracker_needs_values;
    tracker_prepare_reader(&reading->reader_options);
    if (!reading_open(reading, report, error))
        return false;

    analysing->options.time_base = reading->filter_options.time_base;
    analysing->options.has_several_machines = has_several_machines(reader_boots(reading->reader));
    analysing->tracker = tracker_create(reading->filter, reading->load_map);
    analysing->figures =
        figures_create(analysing->tracker, all_subjects, &analysing->options, error);
    return analysing->figures != NULL;
}

bool analysing_run(struct analysing *analysing, struct report *report, GError **error)
{
    if (!tracker_run(analysing->tracker, analysing->reading.reader, error))
        return false;
    figures_settle(analysing->figures);
    filter_conclude(analysing->reading.filter, report);
    figures_conclude(analysing->figures, report);
    if (analysing->figures->spans->len == 0)
        report_add(report, REPORT_WARNING, "there is nothing to measure: no event has a time%s",
                   filter_is_empty(analysing->reading.filter) ? "" : " in the chosen span");
    return true;
}

void analysing_report_old_damage(const struct analysing *analysing, struct report *report)
{
    if (report->damage_count == 0 && figures_have_damage(analysing->figures))
        report_add(report, REPORT_DAMAGE,
                   "the trace was made from a capture that is damaged or cut off");
}

void analysing_close(struct analysing *analysing)
{
    g_clear_pointer(&analysing->figures, figures_destroy);
    g_clear_pointer(&analysing->tracker, tracker_destroy);
    g_clear_pointer(&analysing->requests, g_array_unref);
    g_clear_pointer(&analysing->filter, g_free);
    reading_close(&analysing->reading);
}

void analysing_deinit(struct analysing *analysing)
{
    analysing_close(analysing);
    reading_deinit(&analysing->reading);
    g_clear_pointer(&analysing->rules, rules_destroy);
    g_strfreev(analysing->rules_paths);
    g_strfreev(analysing->intervals);
    g_strfreev(analysing->spacings);
    g_free(analysing->window);
}
