/* Each figure is taken as the range in which its true value lies, and that is held to the limit. */
#include "analysis/verdict.h"

#include <math.h>

static const char hidden_by_gap[] = "loss, damage or doubtful time could hide a violation";
static const char hidden_before_switch[] =
    "what a CPU ran before its first switch is unknown; --begin can leave that out";

struct judge {
    const struct figures *figures;
    GHashTable *may_miss; /* Rows. */
    bool is_damaged;
    int64_t unmeasured_ns;   /* The most of any CPU that has a switch. */
    bool has_switchless_cpu; /* Any thread that was never switched to may have had it. */
};

struct bounds {
    int64_t low;
    int64_t high;
    const char *doubt; /* Why they differ. */
};

static bool has_gap(const struct judge *judge, const struct row *row)
{
    return judge->is_damaged ||
           (row->subject == SUBJECT_CPU ? cpu_row_has_gap(row) : judge->figures->gap_count > 0);
}

/* The CPU may have been busy for all of the time that was not measured, or for none. */
static struct bounds bound_load(const struct figures *figures, const struct row *row)
{
    double whole = (double)MAX(figures->duration_ns, 1);
    double seen = (double)row->cells[CPU_MEASURED].number / whole;
    int64_t low = (int64_t)((double)row->cells[CPU_LOAD].number * seen);
    int64_t high = MAX(low + (int64_t)((1 - seen) * WHOLE_SHARE), row->cells[CPU_LOAD].number);
    return (struct bounds){low, high, "the CPU's thread is unknown for too much of the trace"};
}

static int64_t unmeasured_ns(const struct figures *figures, const struct row *cpu_row)
{
    return figures->duration_ns - cpu_row->cells[CPU_MEASURED].number;
}

static int64_t add_share(int64_t share, int64_t part_ns, int64_t whole_ns)
{
    double more = ceil((double)part_ns / (double)MAX(whole_ns, 1) * WHOLE_SHARE);
    return (int64_t)MIN((double)share + more, WHOLE_SHARE);
}

/* The most that a figure can be, though the time before a CPU's first switch counts for nobody. */
static int64_t add_unmeasured(const struct judge *judge, const struct finding *finding)
{
    const struct figures *figures = judge->figures;
    const struct row *row = finding->row;
    unsigned figure = finding->gauge.figure;
    if (row->subject == SUBJECT_CPU && figure == CPU_BUSY)
        return finding->value + unmeasured_ns(figures, row);
    if (row->subject == SUBJECT_CPU && figure == CPU_PEAK_LOAD)
        return add_share(finding->value, unmeasured_ns(figures, row),
                         figures->options.load_window_ns);
    if (row->subject == SUBJECT_FUNCTION && figure == FUNCTION_EXECUTION &&
        finding->gauge.statistic == STATISTIC_MAX)
        return MAX(finding->value, row->unfollowed_ns);
    if (row->subject != SUBJECT_THREAD || (figure != THREAD_CPU_TIME && figure != THREAD_LOAD))
        return finding->value;
    bool may_have_a_cpu = judge->has_switchless_cpu && row->cells[THREAD_SWITCH_INS].number == 0;
    int64_t ns = may_have_a_cpu ? figures->duration_ns : judge->unmeasured_ns;
    return figure == THREAD_LOAD
               ? add_share(finding->value, ns, thread_row_duration_ns(figures, row))
               : finding->value + ns;
}

static struct bounds bound(const struct judge *judge, const struct finding *finding)
{
    const struct row *row = finding->row;
    struct gauge gauge = finding->gauge;
    const struct statistic_kind *statistic = &statistics[gauge.statistic];
    struct bounds bounds = {finding->value, add_unmeasured(judge, finding), hidden_before_switch};
    if (row->subject == SUBJECT_CPU && gauge.figure == CPU_LOAD && !judge->is_damaged &&
        !cpu_row_has_instant_gap(row))
        return bound_load(judge->figures, row);
    if (statistic->per_mille && !finding->is_unfinished) {
        struct percentile percentile = distribution_percentile(
            figures_distribution(judge->figures, row, gauge.figure), statistic->per_mille);
        bounds = (struct bounds){percentile.low_ns, percentile.high_ns,
                                 "the limit lies within the percentile's error"};
    }
    if (gauge.statistic == STATISTIC_MAX && row->untimed_ns > bounds.high)
        bounds =
            (struct bounds){bounds.low, row->untimed_ns,
                            row->subject == SUBJECT_FUNCTION
                                ? "a call has no return, as after longjmp(), and may be longer"
                                : "too many threads were inside the interval to time them all"};
    if (!has_gap(judge, row))
        return bounds;
    enum drift drift = gauge.statistic ? statistic->drift : gauge_figure(gauge)->drift;
    int64_t most = gauge_unit(gauge) == UNIT_SHARE ? WHOLE_SHARE : INT64_MAX;
    return (struct bounds){drift == MAY_GROW ? bounds.low : 0,
                           drift == MAY_SHRINK ? bounds.high : most, hidden_by_gap};
}

#define NO_WITNESS (-1)

/* The figure whose worst instance explains the gauge, or NO_WITNESS. */
static int find_witness(struct gauge gauge)
{
    if (gauge.subject == SUBJECT_CPU && gauge.figure <= CPU_PEAK_LOAD)
        return CPU_PEAK_LOAD;
    if (gauge.subject == SUBJECT_THREAD &&
        (gauge.figure == THREAD_MISSES || gauge.figure == THREAD_DEADLINE))
        return THREAD_RESPONSE;
    if (gauge.subject == SUBJECT_THREAD && gauge.figure == THREAD_JITTER)
        return THREAD_START_DELAY;
    return gauge.statistic == STATISTIC_NONE ? NO_WITNESS : (int)gauge.figure;
}

void verdict_request_explanations(const struct rules *rules, struct figures_options *options)
{
    for (unsigned i = 0; i < rules->list->len; i++) {
        struct gauge gauge = g_array_index(rules->list, struct rule, i).gauge;
        if (find_witness(gauge) != NO_WITNESS)
            options->explained[gauge.subject] |= UINT64_C(1) << find_witness(gauge);
    }
}

static void locate(const struct figures *figures, struct finding *finding, bool is_too_low)
{
    const struct row *row = finding->row;
    int figure = find_witness(finding->gauge);
    bool is_load = row->subject == SUBJECT_CPU && figure == CPU_PEAK_LOAD;
    const struct distribution *witness = figure == NO_WITNESS || is_load
                                             ? NULL
                                             : figures_distribution(figures, row, (unsigned)figure);
    if (witness && is_too_low) {
        finding->time_ns = witness->count > 0 ? witness->min_at_ns : NO_VALUE;
        finding->recording = witness->min_recording;
        return;
    }
    if (witness)
        finding->instance =
            distribution_has_unfinished(witness) ? witness->unfinished : &witness->worst;
    else if (is_load && !is_too_low)
        finding->instance = cpu_row_peak(row);

    unsigned time = gauge_figure(finding->gauge)->time;
    if (time) {
        finding->time_ns = row->cells[time].number;
        finding->recording = row->recording;
    } else if (finding->instance) {
        finding->time_ns = finding->instance->begin_ns;
        finding->recording = finding->instance->recording;
    }
}

/* The least that a statistic would be if the unfinished instances ended now. */
static int64_t with_unfinished(const struct distribution *distribution, enum statistic statistic)
{
    const struct distribution *cut_short = distribution->cut_short;
    uint64_t count = distribution->count + cut_short->count;
    unsigned __int128 total_ns = distribution->total_ns + cut_short->total_ns;
    if (statistic == STATISTIC_TOTAL || statistic == STATISTIC_MEAN)
        return (int64_t)MIN(total_ns / (statistic == STATISTIC_MEAN ? count : 1), INT64_MAX);
    return distribution_least_percentile_ns(
        distribution, statistic == STATISTIC_MAX ? 1000 : statistics[statistic].per_mille);
}

/* What never finished took at least as long as it had taken. */
static void count_unfinished(const struct figures *figures, const struct rule *rule,
                             struct finding *finding)
{
    struct gauge gauge = finding->gauge;
    bool is_jitter = rule_is_about(rule, SUBJECT_THREAD, THREAD_JITTER);
    if ((gauge.statistic == STATISTIC_NONE && !is_jitter) || gauge.statistic == STATISTIC_COUNT)
        return;
    const struct distribution *distribution =
        figures_distribution(figures, finding->row, (unsigned)find_witness(gauge));
    if (!distribution || !distribution->cut_short)
        return;
    int64_t least = is_jitter ? distribution->cut_short->max_ns - distribution->min_ns
                              : with_unfinished(distribution, gauge.statistic);
    if (least > MAX(rule->high, finding->value)) {
        finding->value = least;
        finding->is_unfinished = true;
    }
}

/* A thread with no inversion has lost no time to one, and a deadlock is an inversion too. */
static int64_t read_inversions(const struct figures *figures, const struct row *row,
                               struct gauge gauge)
{
    if (!figures_distribution(figures, row, THREAD_INVERSION))
        return statistics[gauge.statistic].per_mille ? NO_VALUE : 0;
    if (gauge.statistic != STATISTIC_COUNT)
        return figures_read(figures, row, gauge);
    const GPtrArray *inversions = figures->rows[SUBJECT_INVERSION];
    int64_t count = 0;
    for (unsigned i = 0; i < inversions->len; i++) {
        const struct row *inversion = inversions->pdata[i];
        count += inversion->thread == row->thread ? inversion->cells[SERIES_COUNT].number : 0;
    }
    return count;
}

static const char *why_row_lacks(const struct figures *figures, const struct row *row,
                                 struct gauge gauge)
{
    if (row->subject == SUBJECT_CPU)
        return row->cells[CPU_MEASURED].number == 0
                   ? "no switch says which thread this CPU runs"
                   : "no stretch of the trace is as long as the window; see --window";
    if (row->subject == SUBJECT_THREAD && gauge.figure == THREAD_MISSES)
        return "the thread has no job with a period; give it a rule like 'deadline <= 4ms'";
    if (row->subject == SUBJECT_FUNCTION && gauge.figure == FUNCTION_EXECUTION &&
        !(figures->evidence & HAS_SWITCHES))
        return evidence_advice(HAS_SWITCHES, false);
    return "the trace has no whole instance of it";
}

static struct finding judge_row(const struct judge *judge, const struct rule *rule,
                                const struct row *row)
{
    const struct figures *figures = judge->figures;
    struct finding finding = {.row = row, .gauge = rule->gauge, .time_ns = NO_VALUE};
    if (rule_is_about(rule, SUBJECT_THREAD, THREAD_DEADLINE))
        finding.gauge = (struct gauge){SUBJECT_THREAD, THREAD_RESPONSE, STATISTIC_MAX};
    finding.value = rule_is_about(rule, SUBJECT_THREAD, THREAD_INVERSION)
                        ? read_inversions(figures, row, finding.gauge)
                        : figures_read(figures, row, finding.gauge);
    count_unfinished(figures, rule, &finding);
    if (finding.value == NO_VALUE) {
        finding.outcome = OUTCOME_INCONCLUSIVE;
        finding.doubt = why_row_lacks(figures, row, finding.gauge);
        return finding;
    }
    struct bounds bounds = bound(judge, &finding);
    if (bounds.low > rule->high || bounds.high < rule->low) {
        finding.outcome = OUTCOME_VIOLATED;
        locate(figures, &finding, bounds.high < rule->low);
    } else if (bounds.low < rule->low || bounds.high > rule->high) {
        finding.outcome = OUTCOME_INCONCLUSIVE;
        finding.doubt = bounds.doubt;
    }
    return finding;
}

static bool applies_to(const struct rule *rule, const struct row *row)
{
    if (row->subject == SUBJECT_THREAD && row->thread->id == 0 &&
        !g_str_has_prefix(rule->pattern, "IDLE"))
        return false;
    if (row->subject == SUBJECT_INTERRUPT && row->interrupt->is_soft)
        return name_matches(rule->pattern, row->name, NULL);
    if (row->subject == SUBJECT_INTERVAL ||
        (row->subject == SUBJECT_EVENT && event_row_is_requested(row) && strchr(row->name, '[')))
        return g_str_equal(rule->pattern, row->name) && event_row_has_matched(row);
    if (row->subject == SUBJECT_EVENT && !event_row_has_matched(row))
        return false;
    /* On ARM, recorded addresses have the Thumb bit and listings do not. */
    return row_matches(row, rule->pattern) ||
           (row->subject == SUBJECT_FUNCTION &&
            name_matches(rule->pattern, row->name, &(uint64_t){row->id & ~UINT64_C(1)}));
}

/* A deadline allows no miss, unless another rule says how many. */
static GHashTable *find_threads_that_may_miss(const struct rules *rules,
                                              const struct figures *figures)
{
    GHashTable *rows = g_hash_table_new(NULL, NULL);
    const GPtrArray *threads = figures->rows[SUBJECT_THREAD];
    for (unsigned i = 0; i < rules->list->len; i++) {
        const struct rule *rule = &g_array_index(rules->list, struct rule, i);
        bool allows_some = rule_is_about(rule, SUBJECT_THREAD, THREAD_MISSES) && rule->high > 0 &&
                           rule->high < INT64_MAX;
        for (unsigned j = 0; allows_some && j < threads->len; j++) {
            struct row *row = threads->pdata[j];
            if (row->cells[THREAD_MISSES].number != NO_VALUE && applies_to(rule, row))
                g_hash_table_add(rows, row);
        }
    }
    return rows;
}

static bool leaves_it_to_another(const struct judge *judge, const struct rule *rule,
                                 const struct row *row)
{
    return rule_is_about(rule, SUBJECT_THREAD, THREAD_DEADLINE) &&
           g_hash_table_contains(judge->may_miss, row);
}

static int compare_findings(const void *left_finding, const void *right_finding, void *rule)
{
    const struct finding *left = left_finding;
    const struct finding *right = right_finding;
    if (left->outcome != right->outcome)
        return (int)right->outcome - (int)left->outcome;
    int order = (left->value < right->value) - (left->value > right->value);
    return ((const struct rule *)rule)->high == INT64_MAX ? -order : order;
}

static void add_whole(GArray *findings, const struct rule *rule, enum outcome outcome,
                      const char *doubt)
{
    struct finding finding = {outcome, NULL, rule->gauge, NO_VALUE, doubt, .time_ns = NO_VALUE};
    g_array_append_val(findings, finding);
}

/* Where a rule matches many, those that never had the figure do not count, unless none had it. */
static void drop_inapplicable(const struct judge *judge, GArray *findings)
{
    struct finding *all = (struct finding *)findings->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < findings->len; i++) {
        if (all[i].value != NO_VALUE || all[i].row->subject == SUBJECT_CPU ||
            has_gap(judge, all[i].row))
            all[kept++] = all[i];
    }
    g_array_set_size(findings, kept > 0 ? kept : findings->len);
}

static const char *why_trace_lacks(const struct figures *figures, struct gauge gauge)
{
    if (figures->recordings->len == 0)
        return "no event has a time in the chosen span";
    if (figures->rows[SUBJECT_CPU]->len == 0 && figures->evidence & HAS_SWITCHES)
        return "the trace has none of the chosen CPUs";
    return figures_why_unknown(figures, gauge.subject, gauge.figure);
}

static GArray *judge_rule(const struct judge *judge, const struct rule *rule)
{
    GArray *findings = g_array_new(false, false, sizeof(struct finding));
    const GPtrArray *rows = judge->figures->rows[rule->gauge.subject];
    const char *lack = why_trace_lacks(judge->figures, rule->gauge);
    bool has_match = false;
    for (unsigned i = 0; i < rows->len; i++) {
        if (!applies_to(rule, rows->pdata[i]))
            continue;
        has_match = true;
        if (lack || leaves_it_to_another(judge, rule, rows->pdata[i]))
            continue;
        struct finding finding = judge_row(judge, rule, rows->pdata[i]);
        g_array_append_val(findings, finding);
    }
    if (findings->len == 0)
        add_whole(findings, rule,
                  !has_match ? OUTCOME_UNMATCHED
                  : lack     ? OUTCOME_INCONCLUSIVE
                             : OUTCOME_PASSED,
                  lack);
    else
        drop_inapplicable(judge, findings);
    g_array_sort_with_data(findings, compare_findings, (void *)rule);
    return findings;
}

static void clear_ruling(struct ruling *ruling)
{
    g_array_unref(ruling->findings);
}

static struct judge make_judge(const struct figures *figures, GHashTable *may_miss, bool is_damaged)
{
    struct judge judge = {.figures = figures, .may_miss = may_miss, .is_damaged = is_damaged};
    const GPtrArray *cpus = figures->rows[SUBJECT_CPU];
    for (unsigned i = 0; i < cpus->len; i++) {
        const struct row *row = cpus->pdata[i];
        if (row->cells[CPU_MEASURED].number == 0 && row->cells[CPU_SWITCHES].number == 0)
            judge.has_switchless_cpu = true;
        else
            judge.unmeasured_ns = MAX(judge.unmeasured_ns, unmeasured_ns(figures, row));
    }
    return judge;
}

struct verdict *verdict_create(const struct rules *rules, const struct figures *figures,
                               bool is_damaged)
{
    struct verdict *verdict = g_new(struct verdict, 1);
    *verdict = (struct verdict){.rules = rules,
                                .figures = figures,
                                .rulings = g_array_new(false, false, sizeof(struct ruling))};
    g_array_set_clear_func(verdict->rulings, (GDestroyNotify)clear_ruling);
    g_autoptr(GHashTable) may_miss = find_threads_that_may_miss(rules, figures);
    const struct judge judge = make_judge(figures, may_miss, is_damaged);
    for (unsigned i = 0; i < rules->list->len; i++) {
        const struct rule *rule = &g_array_index(rules->list, struct rule, i);
        struct ruling ruling = {rule, judge_rule(&judge, rule)};
        enum outcome outcome = ruling_finding(&ruling, 0)->outcome;
        g_array_append_val(verdict->rulings, ruling);
        verdict->counts[outcome]++;
        verdict->outcome = MAX(verdict->outcome, outcome);
    }
    return verdict;
}

void verdict_destroy(struct verdict *verdict)
{
    g_array_unref(verdict->rulings);
    g_free(verdict);
}
