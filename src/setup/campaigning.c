#include "setup/campaigning.h"

#include "analysis/campaign/saved_pool.h"
#include "analysis/modules/subjects.h"
#include "analysis/tables/json.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/replace.h"
#include "read/runs.h"

#define MAX_THREADS 16
#define MAX_MESSAGES_PER_RUN 100

struct campaign_work {
    struct campaigning *campaigning;
    const struct analysing *analysing;
    struct report *report;
    size_t hidden_length; /* Of the directories that all runs' names begin with. */
    _Atomic unsigned next_run;
    struct turns turns;

    /* For the thread whose turn it is. */
    unsigned read_count;
    GError *error; /* The first, or else one of usage. */
};

struct run_message {
    enum report_level level;
    char *text;
};

/* What is kept of a run until its turn. */
struct run_in_hand {
    const char *name;
    struct analysing analysing;
    struct report report;
    GArray *messages;
    struct pool *pool;
    struct verdict *verdict;
    GError *error;
};

bool campaigning_find_runs(struct campaigning *campaigning, const struct analysing *analysing,
                           GError **error)
{
    const char *const *inputs = (const char *const *)analysing->reading.inputs;
    if (!*inputs)
        return error_set(error, ERROR_USAGE, "no input; see '%s --help'", g_get_prgname());
    unsigned piped = 0;
    for (const char *const *input = inputs; *input; input++)
        piped += g_str_equal(*input, "-");
    if (piped > 1)
        return error_set(error, ERROR_USAGE, "standard input can be read only once");
    campaigning->runs = runs_find(inputs, !campaigning->is_asked_for);
    return true;
}

bool campaigning_is_needed(const struct campaigning *campaigning)
{
    return campaigning->is_asked_for || campaigning->runs->len > 1;
}

void campaigning_deinit(struct campaigning *campaigning)
{
    g_clear_pointer(&campaigning->runs, g_ptr_array_unref);
    g_clear_pointer(&campaigning->pool, pool_destroy);
    g_clear_pointer(&campaigning->verdict, campaign_verdict_destroy);
    g_clear_pointer(&campaigning->sources, g_array_unref);
}

static void keep_message(void *context, enum report_level level, const char *text)
{
    GArray *messages = context;
    if (level != REPORT_SUMMARY && (level == REPORT_DAMAGE || messages->len < MAX_MESSAGES_PER_RUN))
        g_array_append_val(messages, ((struct run_message){level, g_strdup(text)}));
}

static void pool_snapshot(struct run_in_hand *run, struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    run->pool = pool_create_from_snapshot(all_subjects, snapshot, &run->error);
    snapshot_destroy(snapshot);
}

static void read_saved(const struct campaigning *campaigning, struct run_in_hand *run)
{
    if (!campaigning->pools) {
        error_set(&run->error, ERROR_INVALID, "it is saved JSON, which only 'stats --pool' takes");
        return;
    }
    pool_snapshot(run, snapshot_create_from_file(run->analysing.reading.inputs[0], &run->error));
    if (run->pool && pool_sum_runs(run->pool).is_damaged)
        report_add(&run->report, REPORT_DAMAGE, "it holds a run that is damaged or cut off");
}

static void read_trace(const struct campaigning *campaigning, struct run_in_hand *run)
{
    struct analysing *analysing = &run->analysing;
    if (!analysing_open(analysing, &run->report, &run->error) ||
        !analysing_run(analysing, &run->report, &run->error))
        return;
    analysing_report_old_damage(analysing, &run->report);
    if (campaigning->verdict)
        run->verdict = verdict_create(analysing->rules, analysing->figures);
    if (campaigning->pools) {
        g_autofree char *json = figures_to_json(analysing->figures, run->name);
        pool_snapshot(run, snapshot_create(json));
    }
}

static void report_of_run(struct report *report, const struct run_in_hand *run,
                          enum report_level level, const char *text)
{
    const char *input = run->analysing.reading.inputs[0];
    if (strstr(text, input))
        report_add(report, level, "%s", text);
    else
        report_add(report, level, "%s: %s", input, text);
}

static void pool_in_turn(struct campaign_work *work, struct run_in_hand *run, unsigned index,
                         const char *reason)
{
    struct campaigning *campaigning = work->campaigning;
    if (run->error) {
        AUTO(pool) unreadable = pool_create_unreadable(all_subjects, run->name, reason);
        pool_merge(campaigning->pool, unreadable, NULL);
    }
    while (campaigning->sources->len < campaigning->pool->runs->len)
        g_array_append_val(campaigning->sources, index);
}

static void note_failure(struct campaign_work *work, struct run_in_hand *run)
{
    bool is_of_usage = run->error->code == ERROR_USAGE;
    if (!is_of_usage && work->campaigning->runs->len > 1)
        report_of_run(work->report, run, REPORT_DAMAGE, run->error->message);
    if (work->error && (!is_of_usage || work->error->code == ERROR_USAGE))
        return;
    g_clear_error(&work->error);
    work->error = g_error_copy(run->error);
    if (!is_of_usage && !strstr(work->error->message, run->analysing.reading.inputs[0]))
        g_prefix_error(&work->error, "%s: ", run->analysing.reading.inputs[0]);
}

static char *describe_failure(const struct run_in_hand *run)
{
    const char *input = run->analysing.reading.inputs[0];
    GString *text = g_string_new(
        run->error ? run->error->message : "saved JSON holds too little to judge; give its trace");
    if (*input)
        replace_text(text, input, run->name, 0);
    return g_string_free(text, false);
}

static void take_turn(struct campaign_work *work, struct run_in_hand *run, unsigned index)
{
    struct campaigning *campaigning = work->campaigning;
    for (unsigned i = 0; i < run->messages->len; i++) {
        struct run_message message = g_array_index(run->messages, struct run_message, i);
        report_of_run(work->report, run, message.level, message.text);
        g_free(message.text);
    }
    if (run->pool)
        pool_merge(campaigning->pool, run->pool, &run->error);
    g_clear_pointer(&run->pool, pool_destroy); /* It shares counted references with the other. */
    g_autofree char *reason = describe_failure(run);
    if (campaigning->pools)
        pool_in_turn(work, run, index, reason);
    if (run->verdict)
        campaign_verdict_add(campaigning->verdict, run->name, run->verdict);
    else if (campaigning->verdict)
        campaign_verdict_add_unjudged(campaigning->verdict, run->name, reason);
    if (run->error)
        note_failure(work, run);
    else if (campaigning->show)
        campaigning->show(campaigning->context, run->name, run->analysing.figures);
    work->read_count += !run->error;
}

static void work_on_run(struct campaign_work *work, unsigned index)
{
    char **inputs = work->campaigning->runs->pdata[index];
    g_autoptr(GArray) messages = g_array_new(false, false, sizeof(struct run_message));
    struct run_in_hand run = {*inputs + work->hidden_length,
                              *work->analysing,
                              {.show = keep_message, .context = messages},
                              .messages = messages};
    run.analysing.reading.inputs = inputs;
    run.analysing.reading.hides_progress = true;
    (snapshot_is_saved_at(*inputs) ? read_saved : read_trace)(work->campaigning, &run);
    turns_await(&work->turns, index);
    take_turn(work, &run, index);
    turns_pass(&work->turns);
    g_clear_pointer(&run.verdict, verdict_destroy);
    g_clear_error(&run.error);
    analysing_close(&run.analysing);
}

static void *work_on_runs(void *context)
{
    struct campaign_work *work = context;
    for (unsigned index; (index = work->next_run++) < work->campaigning->runs->len;)
        work_on_run(work, index);
    return NULL;
}

static size_t measure_shared_directories(const GPtrArray *runs)
{
    const char *first = *(char **)runs->pdata[0];
    size_t length = 0;
    for (size_t at = 0; first[at] && first[at + 1]; at++) {
        for (unsigned i = 0; i < runs->len; i++) {
            const char *input = *(char **)runs->pdata[i];
            if (input[at] != first[at] || !input[at + 1])
                return length;
        }
        length = first[at] == G_DIR_SEPARATOR ? at + 1 : length;
    }
    return length;
}

bool campaigning_run(struct campaigning *campaigning, struct analysing *analysing,
                     struct report *report, GError **error)
{
    const GPtrArray *runs = campaigning->runs;
    if (analysing->reading.saving.path && runs->len > 1)
        return error_set(error, ERROR_USAGE, "--save is for one input");
    if (!analysing_prepare(analysing, error))
        return false;
    campaigning->sources = g_array_new(false, false, sizeof(unsigned));
    if (campaigning->pools)
        campaigning->pool = pool_create(all_subjects);
    if (analysing->rules && !campaigning->leaves_rules)
        campaigning->verdict = campaign_verdict_create(analysing->rules);
    struct campaign_work work = {campaigning, analysing, report,
                                 campaigning->names_briefly ? measure_shared_directories(runs) : 0,
                                 .turns = TURNS_INITIALIZER(0)};
    parallel_run(work_on_runs, &work, MIN(MIN(g_get_num_processors(), MAX_THREADS), runs->len), 0);
    g_autoptr(GError) failure = work.error;
    if (!failure || (work.read_count > 0 && failure->code != ERROR_USAGE))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
