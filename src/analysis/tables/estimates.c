#include "analysis/tables/estimates.h"

#include "os/glob.h"

#define NEW_NAME "in a gap, it was renamed or its id went to a new thread"

static const struct estimate no_estimate = {NO_VALUE, 1, 0, NULL, false};

struct span_list {
    const struct recording_span *const *spans;
    unsigned count;
};

static struct span_list spans_of(const struct figures *figures, const struct row *row)
{
    if (row && row->span)
        return (struct span_list){&row->span, 1};
    const GPtrArray *spans = row && row->machine ? row->machine->spans : figures->spans;
    return (struct span_list){(const void *)spans->pdata, spans->len};
}

struct gap_summary row_gaps(const struct figures *figures, const struct row *row, unsigned aspects,
                            const struct recording_span **span)
{
    struct span_list list = spans_of(figures, row);
    struct gap_summary summary = {0};
    for (unsigned i = 0; i < list.count; i++) {
        if (span && !summary.has_any)
            *span = list.spans[i];
        span_summarise_gaps(list.spans[i], figures_span_end_ns(figures, list.spans[i]),
                            aspects ? aspects : ALL_ASPECTS,
                            row && row->table->subject->has_named_gaps ? row->name : NULL,
                            &summary);
    }
    return summary;
}

const char *column_why_unknown(const struct figures *figures, const struct column *column,
                               const struct row *row)
{
    static const struct {
        unsigned evidence;
        enum lack lack;
    } lacks[] = {
        {HAS_SWITCHES, LACK_SWITCHES},
        {HAS_STATES | HAS_WAKEUPS, LACK_WAKEUPS},
        {HAS_LOCKS, LACK_LOCKS},
        {HAS_INTERRUPTS, LACK_INTERRUPTS},
        {HAS_STACK_USE | HAS_STACK_ROOM, LACK_STACK_USE},
        {HAS_KERNEL_EVENTS, LACK_KERNEL_EVENTS},
    };
    struct span_list list = spans_of(figures, row);
    unsigned missing =
        column->needs & ~(row && row->span ? row->span->evidence : figures->evidence);
    for (size_t i = 0; missing && i < G_N_ELEMENTS(lacks); i++) {
        if (missing & lacks[i].evidence)
            return capabilities_advice(list.count > 0
                                           ? list.spans[0]->capabilities
                                           : &(struct capabilities){.has_thread_states = true},
                                       lacks[i].lack);
    }
    return NULL;
}

static const struct distribution *distribution_in(const struct row *row,
                                                  const struct column *column)
{
    return *(struct distribution *const *)row_cell(row, column);
}

const struct distribution *row_distribution(const struct row *row, const struct column *column)
{
    if (!(column->flags & IS_DISTRIBUTION) || column_why_unknown(row->table->figures, column, row))
        return NULL;
    const struct distribution *distribution = distribution_in(row, column);
    return distribution && distribution_longest(distribution) ? distribution : NULL;
}

const struct instance *row_worst_instance(const struct row *row, const struct column *column)
{
    column = figures_witness(row->table->subject, column);
    const struct distribution *distribution = row_distribution(row, column);
    const struct analysis *analysis = table_analysis(row->table, column);
    if (distribution)
        return distribution_longest(distribution);
    return analysis->module->find_instance ? analysis->module->find_instance(analysis, row, column)
                                           : NULL;
}

static struct estimate read_cell(const struct row *row, const struct column *column,
                                 enum statistic statistic)
{
    if (!(column->flags & IS_DISTRIBUTION)) {
        const struct number *number = row_cell(row, column);
        if (number->value == NO_VALUE)
            return no_estimate;
        return (struct estimate){number->value,
                                 MAX(subtract_or_unbounded(number->value, number->below),
                                     MIN(number->value, column_floor(column, statistic))),
                                 add_or_unbounded(number->value, number->above), NULL, false};
    }
    const struct distribution *distribution = distribution_in(row, column);
    bool counts_unfinished = column->flags & COUNTS_UNFINISHED;
    struct estimate estimate =
        distribution ? distribution_estimate(distribution, statistic, counts_unfinished)
                     : no_estimate;
    bool is_zero =
        statistic == STATISTIC_COUNT || (counts_unfinished && !statistics[statistic].per_mille);
    if (estimate.value == NO_VALUE && is_zero && !estimate.is_unfinished)
        estimate = (struct estimate){0, 0, MAX(estimate.high, 0), estimate.cause, false};
    return estimate;
}

static void let_drift(struct estimate *estimate, const struct column *column,
                      enum statistic statistic, const char *cause)
{
    enum drift drift = statistic ? statistics[statistic].drift : column->drift;
    if (drift != MAY_GROW || estimate_is_empty(estimate))
        estimate->low = MIN(estimate->low, column_floor(column, statistic));
    if (drift != MAY_SHRINK || estimate->value == NO_VALUE)
        estimate->high = statistic == STATISTIC_COUNT ? UNBOUNDED : column_ceiling(column);
    estimate->cause = cause;
}

/* Any end of an instance may be among what is missing, so only tallies and levels still hold. */
static void doubt_wholly(struct estimate *estimate, const struct column *column,
                         enum statistic statistic, const char *cause)
{
    let_drift(estimate, column, statistic, cause);
    if (statistic || column->unit == UNIT_NS || column->unit == UNIT_SHARE ||
        column->flags & (IS_FAULT_COUNT | IS_INFERRED)) {
        estimate->low = column_floor(column, statistic);
        estimate->high = column_ceiling(column);
    }
}

/* Each time is off by up to one step of the clock. */
static void blur(struct estimate *estimate, const struct row *row, const struct column *column,
                 enum statistic statistic, const struct recording_span *span)
{
    const struct figures *figures = row->table->figures;
    bool is_share = column->unit == UNIT_SHARE;
    if (statistic == STATISTIC_COUNT || (column->unit != UNIT_NS && !is_share) ||
        column->judged_as || estimate_is_empty(estimate))
        return;
    int64_t steps = statistic == STATISTIC_TOTAL   ? read_cell(row, column, STATISTIC_COUNT).low + 1
                    : statistic                    ? 1
                    : column->witness && !is_share ? 2
                                                   : (int64_t)span->edge_count + 1;
    __int128 error = (__int128)span->capabilities->time_resolution_ns * steps;
    if (is_share)
        error = error * WHOLE_SHARE /
                    MAX(column->flags & IS_OF_WINDOW ? figures->options.load_window_ns
                                                     : figures_span_length_ns(figures, span),
                        1) +
                1;
    estimate->low = (int64_t)MAX(estimate->low - error, column_floor(column, statistic));
    estimate->high = (int64_t)MIN(estimate->high + error, column_ceiling(column));
    estimate->cause = estimate->cause ?: "the target's clock is too coarse";
}

/* After the data of one CPU has ended, an event there could have ended the worst instance. */
static void allow_for_tail(struct estimate *estimate, const struct distribution *distribution)
{
    if (!distribution || distribution->whole.count == 0 || estimate->is_unfinished)
        return;
    const struct instance *worst = &distribution->worst;
    int64_t doubt_ns = worst->end_ns - (worst->span->end_ns - worst->span->tail_ns);
    if (worst->span->tail_ns > 0 && doubt_ns > 0) {
        estimate->low = MAX(subtract_or_unbounded(estimate->low, doubt_ns), distribution->floor);
        estimate->cause = estimate->cause ?: ENDS_BEFORE_ANOTHER;
    }
}

/* It may have run unseen on the CPU that had ended, so that its later waits seem to be longer. */
static bool has_waits_in_tail(const struct thread *thread, const struct column *column)
{
    const struct recording_span *span = thread->span;
    return span->tail_ns > 0 && column->aspects == OF_ASPECT(WAITS) &&
           column->flags & IS_DISTRIBUTION &&
           thread->scheduling.switched_ns > span->end_ns - span->tail_ns;
}

static struct estimate estimate_cell(const struct row *row, const struct column *column,
                                     enum statistic statistic)
{
    const struct figures *figures = row->table->figures;
    if (column_why_unknown(figures, column, row))
        return no_estimate;
    struct estimate estimate = read_cell(row, column, statistic);
    if (column->unit == UNIT_TIME)
        return estimate;
    if (statistic == STATISTIC_MAX && column->unit == UNIT_NS)
        allow_for_tail(&estimate, distribution_in(row, column));
    const struct recording_span *coarsest = NULL;
    const char *unplaced_gap = figures->unplaced_gap;
    bool has_gap = false;
    bool has_ended = true;
    struct span_list list = spans_of(figures, row);
    for (const struct recording_span *const *span = list.spans; span < list.spans + list.count;
         span++) {
        if ((*span)->capabilities->time_resolution_ns >
            (coarsest ? coarsest->capabilities->time_resolution_ns : 0))
            coarsest = *span;
        unplaced_gap = unplaced_gap ?: (*span)->unplaced_gap;
        has_gap |= (*span)->gap_count > 0 || !(*span)->has_ended;
        has_ended &= (*span)->has_ended;
    }
    /* A module's own bounds are complete only at the end, and only for a row that has a value. */
    bool is_bounded = column->flags & IS_BOUNDED && has_ended &&
                      (estimate.value != NO_VALUE || column->flags & IS_DISTRIBUTION);
    const struct thread *thread = row->thread;
    if (thread && (thread->may_be_two_lives || (unplaced_gap && thread->former_names)))
        estimate = (struct estimate){estimate.value, column_floor(column, statistic), UNBOUNDED,
                                     unplaced_gap ?: NEW_NAME, false};
    else if (unplaced_gap)
        doubt_wholly(&estimate, column, statistic, unplaced_gap);
    else if (thread && statistic != STATISTIC_MAX && has_waits_in_tail(thread, column))
        doubt_wholly(&estimate, column, statistic, ENDS_BEFORE_ANOTHER);
    else if (thread && thread->may_be_part_of_life)
        let_drift(&estimate, column, statistic, NEW_NAME);
    else if (has_gap && !is_bounded && row_gaps(figures, row, column->aspects, NULL).has_any)
        let_drift(&estimate, column, statistic, NULL);
    if (coarsest)
        blur(&estimate, row, column, statistic, coarsest);
    return estimate;
}

struct estimate row_estimate(const struct row *row, const struct column *column,
                             enum statistic statistic)
{
    if (!(column->flags & IS_NEGATED) || statistic == STATISTIC_COUNT)
        return estimate_cell(row, column, statistic);
    struct estimate held = estimate_cell(row, column,
                                         statistic == STATISTIC_MIN   ? STATISTIC_MAX
                                         : statistic == STATISTIC_MAX ? STATISTIC_MIN
                                                                      : statistic);
    return estimate_negate(held);
}

/* Why a row that the pattern matches may be missing however short the gaps are, or NULL. */
static const char *find_hidden_row(const struct table *table, const char *pattern,
                                   const struct recording_span *span)
{
    GHashTableIter named_gaps;
    const char *name;
    const struct gap_set *set;
    g_hash_table_iter_init(&named_gaps, span->named_gaps);
    while (table->subject->has_named_gaps &&
           g_hash_table_iter_next(&named_gaps, (void **)&name, (void **)&set)) {
        if (set->clear_ns > span->chosen_begin_ns &&
            set->first.aspects & table->subject->hiding_aspects && glob_matches(pattern, name))
            return set->first.cause;
    }
    return span->unplaced_gap;
}

/* What came only in a gap before the chosen times has been silent ever since. */
static const char *find_earlier_gap(const struct table *table, const struct column *column,
                                    const struct recording_span *span)
{
    for (enum aspect aspect = 0; column->flags & IS_SPACING && aspect < ASPECT_COUNT; aspect++) {
        int64_t clear_ns = span->gaps[aspect].clear_ns;
        if (table->subject->hiding_aspects >> aspect & 1 && clear_ns != NO_TIME &&
            span->chosen_begin_ns != NO_TIME)
            return "it may have fallen silent in a gap before the span";
    }
    return NULL;
}

struct estimate table_estimate_unseen_row(const struct table *table, const char *pattern,
                                          const struct column *column, enum statistic statistic)
{
    const struct figures *figures = table->figures;
    struct gap_summary gaps = row_gaps(figures, NULL, table->subject->hiding_aspects, NULL);
    struct estimate estimate = no_estimate;
    const char *unplaced_gap = figures->unplaced_gap;
    for (unsigned i = 0; i < figures->spans->len && !unplaced_gap; i++)
        unplaced_gap = find_hidden_row(table, pattern, figures->spans->pdata[i])
                           ?: find_earlier_gap(table, column, figures->spans->pdata[i]);
    if (!unplaced_gap && (table->subject->hiding_aspects == 0 || !gaps.has_any))
        return estimate;
    let_drift(&estimate, column, statistic, unplaced_gap);
    if (unplaced_gap || table->subject->outlasts_gaps || column->flags & IS_SIGNED)
        return estimate;
    if (column->unit == UNIT_NS && statistic != STATISTIC_COUNT && statistic != STATISTIC_TOTAL)
        estimate.high = statistic ? gaps.longest_ns : gaps.total_ns;
    else if (column->unit == UNIT_SHARE && gaps.total_ns < figures->duration_ns)
        estimate.high = (int64_t)((__int128)gaps.total_ns * WHOLE_SHARE / figures->duration_ns) + 1;
    return estimate;
}

bool estimate_is_exact(const struct estimate *estimate, enum statistic statistic)
{
    if (estimate->value == NO_VALUE)
        return estimate_is_empty(estimate);
    int64_t error = statistics[statistic].per_mille && estimate->cause == percentile_error
                        ? ABS(estimate->value) >> BUCKET_BITS
                        : 0;
    return estimate->low >= estimate->value - error &&
           estimate->high <= add_or_unbounded(estimate->value, error);
}
