/* What the commands answer, as JSON. */
#include "analysis/rules/verdict_text.h"
#include "base/error.h"
#include "base/json_writer.h"
#include "library/worker.h"
#include "read/runs.h"
#include "setup/judging.h"
#include "setup/stats.h"

static GOptionGroup *new_group(void)
{
    return g_option_group_new(NULL, NULL, NULL, NULL, NULL);
}

static bool answer(struct worker *worker, struct output *output, bool is_done)
{
    char *json = output_take_text(output);
    if (is_done)
        worker_deliver(worker, json);
    else
        g_free(json);
    return is_done;
}

static bool ask_stats(struct worker *worker, GError **error)
{
    AUTO_STATS stats = {.is_json = true};
    GOptionGroup *group = new_group();
    stats_add_options(&stats, worker_front_end(worker), group);
    struct output output = {.fd = OUTPUT_KEEP};
    return answer(worker, &output,
                  worker_parse(worker, group, &stats.analysing.reading, error) &&
                      stats_write(&stats, &output, worker_report(worker), error));
}

static bool ask_check(struct worker *worker, GError **error)
{
    __attribute__((cleanup(judging_deinit))) struct judging judging = {0};
    GOptionGroup *group = new_group();
    judging_add_options(&judging, worker_front_end(worker), group);
    if (!worker_parse(worker, group, &judging.analysing.reading, error))
        return false;
    if (!judging.analysing.rules_paths)
        return error_set(error, ERROR_USAGE, "no --rules");
    if (!judging_run(&judging, worker_report(worker), error))
        return false;
    struct output output = {.fd = OUTPUT_KEEP};
    judging_write_text(&judging, &output);
    g_autofree char *text = output_take_text(&output);
    output = (struct output){.fd = OUTPUT_KEEP};
    json_begin_object(&output.text, NULL);
    json_add_string(&output.text, "outcome", outcome_keys[judging_outcome(&judging)]);
    json_add_bool(&output.text, "is_damaged", worker_report(worker)->damage_count > 0);
    json_add_string(&output.text, "text", text);
    json_add_key(&output.text, "verdict");
    judging_write_json(&judging, &output);
    json_end_object(&output.text);
    return answer(worker, &output, true);
}

/* A path need not be UTF-8. */
static void add_path(struct text_buffer *json, const char *path)
{
    json_begin_array(json, NULL);
    for (; *path; path++)
        json_add_unsigned(json, NULL, (uint8_t)*path);
    json_end_array(json);
}

static bool parse_analysing(struct worker *worker, struct analysing *analysing, GError **error)
{
    GOptionGroup *group = new_group();
    analysing_add_options(analysing, worker_front_end(worker), group);
    return worker_parse(worker, group, &analysing->reading, error);
}

static bool ask_runs(struct worker *worker, GError **error)
{
    AUTO_ANALYSING analysing = {0};
    AUTO_CAMPAIGNING campaigning = {.is_asked_for = true};
    if (!parse_analysing(worker, &analysing, error) ||
        !campaigning_find_runs(&campaigning, &analysing, error))
        return false;
    struct output output = {.fd = OUTPUT_KEEP};
    json_begin_array(&output.text, NULL);
    for (unsigned i = 0; i < campaigning.runs->len; i++) {
        json_begin_array(&output.text, NULL);
        for (char **input = campaigning.runs->pdata[i]; *input; input++)
            add_path(&output.text, *input);
        json_end_array(&output.text);
    }
    json_end_array(&output.text);
    return answer(worker, &output, true);
}

static bool ask_capture(struct worker *worker, GError **error)
{
    AUTO_ANALYSING analysing = {0};
    struct reading *reading = &analysing.reading;
    struct report unheard = {0}; /* Whoever reads the trace will hear of it then. */
    if (!parse_analysing(worker, &analysing, error))
        return false;
    struct output output = {.fd = OUTPUT_KEEP};
    /* Its metadata can take as long to read as all its events. */
    if (input_is_ctf_directory(*reading->inputs) && !reading->saving.path) {
        json_add_null(&output.text, NULL);
        return answer(worker, &output, analysing_prepare(&analysing, error));
    }
    if (!reading_open(reading, &unheard, error))
        return false;
    const struct capture_file *capture = reading->saving.capture;
    struct event event;
    enum read_status status;
    do
        status = reader_next(reading->reader, &event, error);
    while (status < READ_END && (capture || status != READ_EVENT));
    if (status == READ_FAILED && capture && capture->size > 0)
        g_prefix_error(error, "%s: ", capture->path);
    if (capture)
        add_path(&output.text, capture->path);
    else
        json_add_null(&output.text, NULL);
    reading_close(reading);
    return answer(worker, &output, status != READ_FAILED);
}

char *contrail_ask(enum contrail_question question, const char *const *arguments,
                   const struct contrail_listener *listener, struct contrail_error **error)
{
    static const struct work works[] = {
        [CONTRAIL_STATS] = {ask_stats, g_free, false},
        [CONTRAIL_CHECK] = {ask_check, g_free, false},
        [CONTRAIL_RUNS] = {ask_runs, g_free, false},
        [CONTRAIL_CAPTURE] = {ask_capture, g_free, true},
    };
    if ((size_t)question >= G_N_ELEMENTS(works)) {
        error_set((GError **)error, ERROR_USAGE, "no such question");
        return NULL;
    }
    AUTO(worker) worker = worker_create(&works[question], arguments, listener);
    return worker_next(worker, error);
}
