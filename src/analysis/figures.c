/* Rows, and reading them. */
#include "analysis/measuring.h"

#include <fnmatch.h>

struct row *row_create(struct figures *figures, enum subject subject, size_t details_size)
{
    const struct subject_kind *kind = &subjects[subject];
    size_t size = sizeof(struct row) + kind->figure_count * sizeof(union cell);
    struct row *row = g_malloc0(size + details_size);
    row->subject = subject;
    row->details = (char *)row + size;
    for (unsigned i = 0; i < kind->figure_count; i++) {
        if (kind->figures[i].unit == UNIT_TIME)
            row->cells[i].number = NO_VALUE;
    }
    g_ptr_array_add(figures->all_rows, row);
    return row;
}

static void row_destroy(struct row *row)
{
    const struct subject_kind *kind = &subjects[row->subject];
    for (unsigned i = 0; i < kind->figure_count; i++) {
        if (kind->figures[i].unit == UNIT_DISTRIBUTION && row->cells[i].distribution)
            distribution_destroy(row->cells[i].distribution);
    }
    g_free(row->name);
    g_free(row);
}

void row_identify(struct row *row, uint64_t id, char *name)
{
    row->has_id = true;
    row->id = id;
    g_free(row->name);
    row->name = name;
}

void instance_set(struct figures *figures, const struct row *row, unsigned figure,
                  struct instance *instance, const struct sample *sample)
{
    instance->begin_ns = sample->begin_ns;
    instance->end_ns = sample->end_ns;
    instance->thread = sample->thread;
    instance->cpu = sample->cpu;
    instance->recording = latest_recording(figures)->number;
    if (figures->options.explained[row->subject] >> figure & 1 || row->subject == SUBJECT_INVERSION)
        history_explain_later(figures->history, instance);
}

static void store_cut_short(struct distribution *distribution, int64_t ns)
{
    if (!distribution->cut_short)
        distribution->cut_short = distribution_create();
    struct distribution *cut_short = distribution->cut_short;
    distribution_store(cut_short, ns);
    cut_short->min_ns = MIN(cut_short->min_ns, ns);
    cut_short->max_ns = MAX(cut_short->max_ns, ns);
}

void measure_extreme(struct figures *figures, struct row *row, unsigned figure,
                     struct sample sample)
{
    if (!row->cells[figure].distribution)
        row->cells[figure].distribution = distribution_create();
    struct distribution *distribution = row->cells[figure].distribution;
    if (sample.extent == UNFINISHED) {
        store_cut_short(distribution, sample.ns);
        if (sample.ns <= MAX(distribution->max_ns, distribution->unfinished_ns))
            return;
        if (!distribution->unfinished)
            distribution->unfinished = g_new0(struct instance, 1);
        distribution->unfinished_ns = sample.ns;
        instance_set(figures, row, figure, distribution->unfinished, &sample);
        return;
    }
    distribution_store(distribution, sample.ns);
    if (sample.ns < distribution->min_ns) {
        distribution->min_ns = sample.ns;
        distribution->min_at_ns = sample.begin_ns;
        distribution->min_recording = latest_recording(figures)->number;
    }
    if (sample.ns > distribution->max_ns) {
        distribution->max_ns = sample.ns;
        instance_set(figures, row, figure, &distribution->worst, &sample);
    }
}

void measure_afresh(struct figures *figures, struct row *row, unsigned figure)
{
    struct distribution *distribution = g_steal_pointer(&row->cells[figure].distribution);
    if (!distribution)
        return;
    history_forget(figures->history, &distribution->worst);
    if (distribution->unfinished)
        history_forget(figures->history, distribution->unfinished);
    distribution_destroy(distribution);
}

static bool explains_any(const struct figures_options *options)
{
    uint64_t figures = 0;
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        figures |= options->explained[subject];
    return figures != 0;
}

struct figures *figures_create(struct tracker *tracker, const struct figures_options *options,
                               GError **error)
{
    AUTO(figures) figures = g_new0(struct figures, 1);
    figures->options = *options;
    if (options->load_window_ns == 0)
        figures->options.load_window_ns = DEFAULT_LOAD_WINDOW_NS;
    figures->tracker = tracker;
    figures->recordings = g_array_new(false, false, sizeof(struct recording_span));
    figures->all_rows = g_ptr_array_new_with_free_func((GDestroyNotify)row_destroy);
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        figures->rows[subject] = g_ptr_array_new();
    figures->events = event_figures_create(figures, tracker, error);
    if (!figures->events)
        return NULL;
    figures->cpus = cpu_figures_create(figures, tracker);
    figures->threads = thread_figures_create(figures, tracker);
    figures->history = history_create(tracker, explains_any(options));
    return g_steal_pointer(&figures);
}

void figures_destroy(struct figures *figures)
{
    g_clear_pointer(&figures->history, history_destroy);
    g_clear_pointer(&figures->threads, thread_figures_destroy);
    g_clear_pointer(&figures->cpus, cpu_figures_destroy);
    g_clear_pointer(&figures->events, event_figures_destroy);
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        g_ptr_array_unref(figures->rows[subject]);
    g_ptr_array_unref(figures->all_rows);
    g_array_unref(figures->recordings);
    g_free(figures);
}

static int64_t total_ns(const struct distribution *distribution)
{
    return distribution ? (int64_t)MIN(distribution->total_ns, INT64_MAX) : 0;
}

static int64_t weigh(const struct row *row)
{
    switch (row->subject) {
    case SUBJECT_CPU:
        return -row->cpu->id;
    case SUBJECT_INTERRUPT:
        return total_ns(row->cells[INTERRUPT_EXECUTION].distribution);
    case SUBJECT_THREAD:
        return row->thread->id == 0 ? -1 : row->cells[THREAD_CPU_TIME].number;
    case SUBJECT_FUNCTION:
        return total_ns(row->cells[FUNCTION_SELF].distribution);
    case SUBJECT_EVENT: /* On stock RTEMS, the application's own come before the kernel's. */
        return row->cells[SERIES_COUNT].number +
               (g_str_has_prefix(row->name, "USER_") ? INT64_MAX / 2 : 0);
    case SUBJECT_INVERSION:
        return total_ns(row->cells[SERIES_LENGTH].distribution);
    default:
        return 0;
    }
}

static int compare_rows(const void *left, const void *right)
{
    int64_t left_weight = (*(struct row *const *)left)->weight;
    int64_t right_weight = (*(struct row *const *)right)->weight;
    return (left_weight < right_weight) - (left_weight > right_weight);
}

void figures_settle(struct figures *figures)
{
    figures->evidence = tracker_evidence(figures->tracker);
    cpu_figures_settle(figures->cpus);
    thread_figures_settle(figures->threads);
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        g_ptr_array_set_size(figures->rows[subject], 0);
    for (unsigned i = 0; i < figures->all_rows->len; i++) {
        struct row *row = figures->all_rows->pdata[i];
        if (!row->name)
            continue;
        row->weight = weigh(row);
        g_ptr_array_add(figures->rows[row->subject], row);
    }
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        g_ptr_array_sort(figures->rows[subject], compare_rows);
}

void figures_conclude(const struct figures *figures, struct report *report)
{
    event_figures_conclude(figures->events, report);
}

static int compare_recordings(const void *left, const void *right)
{
    unsigned first = ((const struct recording_span *)left)->number;
    unsigned second = ((const struct recording_span *)right)->number;
    return (first > second) - (first < second);
}

const struct recording_span *find_recording(const struct figures *figures, unsigned number)
{
    unsigned at;
    struct recording_span wanted = {.number = number};
    return g_array_binary_search(figures->recordings, &wanted, compare_recordings, &at)
               ? &g_array_index(figures->recordings, struct recording_span, at)
               : NULL;
}

int64_t figures_shown_time_ns(const struct figures *figures, unsigned recording, int64_t time_ns)
{
    const struct recording_span *span = find_recording(figures, recording);
    return span ? time_in_base(figures->options.time_base, time_ns, span->clock_offset_ns,
                               span->start_ns)
                : time_ns;
}

static bool is_supported(const struct figures *figures, enum subject subject, unsigned figure)
{
    return (subjects[subject].figures[figure].needs & ~figures->evidence) == 0;
}

const char *figures_why_unknown(const struct figures *figures, enum subject subject,
                                unsigned figure)
{
    unsigned missing = subjects[subject].figures[figure].needs & ~figures->evidence;
    return missing ? evidence_advice(missing, tracker_is_stock_rtems(figures->tracker)) : NULL;
}

const struct distribution *figures_distribution(const struct figures *figures,
                                                const struct row *row, unsigned figure)
{
    return is_supported(figures, row->subject, figure) ? row->cells[figure].distribution : NULL;
}

int64_t figures_read(const struct figures *figures, const struct row *row, struct gauge gauge)
{
    if (!is_supported(figures, row->subject, gauge.figure))
        return NO_VALUE;
    if (gauge.statistic == STATISTIC_NONE)
        return row->cells[gauge.figure].number;
    const struct distribution *distribution = row->cells[gauge.figure].distribution;
    int64_t count = distribution ? (int64_t)distribution->count : 0;
    if (gauge.statistic == STATISTIC_COUNT)
        return count;
    if (count == 0)
        return NO_VALUE;
    switch (gauge.statistic) {
    case STATISTIC_MIN:
        return distribution->min_ns;
    case STATISTIC_MEAN:
        return distribution_mean_ns(distribution);
    case STATISTIC_MAX:
        return distribution->max_ns;
    case STATISTIC_TOTAL:
        return total_ns(distribution);
    default:
        return distribution_percentile(distribution, statistics[gauge.statistic].per_mille).ns;
    }
}

static inline bool is_plain(char character)
{
    return character != '*' && character != '?' && character != '[' && character != '\\';
}

/* Each of many rules meets each of many names, and nearly all differ before any wildcard. */
static bool differ_early(const char *pattern, const char *name)
{
    for (; *pattern && *pattern == *name && is_plain(*pattern); pattern++)
        name++;
    return *pattern != *name && is_plain(*pattern);
}

bool name_matches(const char *pattern, const char *name, const uint64_t *id)
{
    if (!differ_early(pattern, name) &&
        (g_str_equal(pattern, name) || fnmatch(pattern, name, 0) == 0))
        return true;
    if (!id || !g_ascii_isdigit(*pattern))
        return false;
    bool is_hex = g_ascii_strncasecmp(pattern, "0x", 2) == 0;
    char *end;
    return g_ascii_strtoull(pattern, &end, is_hex ? 16 : 10) == *id && !*end;
}
