/*
 * What the kernel has counted for each thread since it booted. That narrows the bounds which gaps
 * leave to the other modules' figures, so it settles after them.
 */
#include "analysis/modules/subjects.h"
#include "analysis/tables/estimates.h"

struct totals {
    bool has_cpu_time;
    int64_t cpu_ns;
    int64_t cpu_at_ns;
    bool may_have_run_on; /* The kernel's count is read later than it is stamped. */

    int64_t period_ns; /* 0 until its periods have been reported. */
    int64_t periods_at_ns;
    int64_t count, missed, response_ns, execution_ns, late_ns;
    int64_t first_release_ns; /* The latest that the first of those jobs can have been released. */
    bool has_changed;         /* It has had another period. */
    bool has_seen_last_job;   /* So no job that a gap hid was still open. */

    int64_t release_ns; /* Of its latest periodic job that was seen whole, if `has_release`. */
    bool has_release;
};

/* The kernel changes account a little before or after the switch is recorded. */
#define SWITCH_LAG_NS 10000

#define COUNTED "a gap hides jobs, of which the kernel's own count gives only a bound"
#define START_UP                                                                                   \
    "the kernel's own count leaves out what the thread did before its first period; a --begin "    \
    "after that leaves it out too"

static const struct column columns[] = {{0}};

static void take_periods(struct totals *part, const struct kernel_event *event)
{
    part->period_ns = kernel_event_amount(event, PERIOD_TOTALS_PERIOD_NS);
    part->periods_at_ns = event->time_ns;
    part->count = kernel_event_amount(event, PERIOD_TOTALS_COUNT);
    part->missed = kernel_event_amount(event, PERIOD_TOTALS_MISSED);
    part->response_ns = kernel_event_amount(event, PERIOD_TOTALS_MAX_RESPONSE_NS);
    part->execution_ns = kernel_event_amount(event, PERIOD_TOTALS_MAX_EXECUTION_NS);
    part->late_ns = kernel_event_amount(event, PERIOD_TOTALS_MAX_LATE_NS);
    part->has_seen_last_job =
        part->has_release && part->release_ns >= event->cpu->span->gaps[ASPECT_WAITS].clear_ns;
    __int128 first_ns = (part->has_seen_last_job ? part->release_ns : event->time_ns) -
                        (__int128)MAX(part->count - 1, 0) * part->period_ns;
    /* With one period, so many jobs would not fit, or so long a one would have been late. */
    part->has_changed = first_ns < event->cpu->span->clock_offset_ns - part->period_ns ||
                        (part->missed == 0 && part->response_ns > part->period_ns);
    part->first_release_ns = part->has_changed ? event->time_ns : (int64_t)first_ns;
}

static void on_kernel_event(struct observer *observer, const struct kernel_event *event)
{
    if (event->kind == VOCAB_PERIOD_TOTALS && event->thread) {
        take_periods(thread_part(analysis_of(observer), event->thread), event);
    } else if (event->kind == VOCAB_THREAD_TOTALS && event->thread) {
        struct totals *part = thread_part(analysis_of(observer), event->thread);
        part->has_cpu_time = true;
        part->cpu_ns = kernel_event_amount(event, THREAD_TOTALS_CPU_NS);
        part->cpu_at_ns = event->time_ns;
        part->may_have_run_on = event->thread->activity == ACTIVITY_RUNNING ||
                                event->thread->activity == ACTIVITY_READY;
    }
}

static void on_job(struct observer *observer, const struct job *job)
{
    if (job->release.period_ns == 0 || job->duration.extent != EXTENT_WHOLE)
        return;
    struct totals *part = thread_part(analysis_of(observer), job->thread);
    part->has_release = true;
    part->release_ns = job->release.time_ns;
}

/* Totals matter only once something has gone unseen. */
static void on_gap_begun(struct observer *observer, G_GNUC_UNUSED const struct gap *gap)
{
    struct analysis *analysis = analysis_of(observer);
    if (observer->job || !current_span(analysis)->capabilities->has_all_periods)
        return;
    observer->job = on_job;
    tracker_list_listeners(analysis->figures->tracker);
}

static void *cell_named(const struct row *row, const char *name)
{
    return row_cell(row, subject_find_column(&thread_subject, name));
}

/* Otherwise what the kernel counted may lie outside the span, and only upper bounds follow. */
static bool spans_whole_boot(const struct analysis *analysis, const struct recording_span *span)
{
    const GPtrArray *cpus = tracker_cpus(analysis->figures->tracker);
    for (unsigned i = 0; i < cpus->len; i++) {
        if (!((const struct cpu *)cpus->pdata[i])->is_shown)
            return false;
    }
    return span->chosen_begin_ns == NO_TIME && !span->capabilities->lacks_start;
}

static void narrow(struct number *number, int64_t low, int64_t high)
{
    low = MAX(low, number->value - number->below);
    high = MIN(high, add_or_unbounded(number->value, number->above));
    if (low > high)
        return;
    number->value = CLAMP(number->value, low, high);
    number_set_range(number, low, high);
}

/* Keeps the bounds, and shows the likeliest value within them. */
static void move_within_bounds(struct number *number, int64_t likeliest)
{
    int64_t low = number->value - number->below;
    int64_t high = add_or_unbounded(number->value, number->above);
    number->value = CLAMP(likeliest, low, high);
    number_set_range(number, low, high);
}

/* The switches that went unseen are taken to have come as often as the others. */
static int64_t accounting_error_ns(const struct row *row, int64_t seen_ns, int64_t counted_ns)
{
    int64_t switch_ins = ((const struct number *)cell_named(row, "switch_ins"))->value;
    if (seen_ns <= 0 || switch_ins <= 0)
        return MAX(counted_ns, SWITCH_LAG_NS);
    __int128 count = (__int128)switch_ins * MAX(counted_ns, seen_ns) / seen_ns + 1;
    return (int64_t)MIN(count, INT64_MAX / SWITCH_LAG_NS) * SWITCH_LAG_NS;
}

static void settle_cpu_time(struct row *row, const struct totals *part, bool is_whole_boot)
{
    const struct recording_span *span = row->span;
    struct number *time = cell_named(row, "cpu_time");
    if (!part->has_cpu_time || part->cpu_at_ns != span->end_ns || time->above == 0)
        return;
    int64_t error_ns = accounting_error_ns(row, time->value, part->cpu_ns);
    int64_t most_ns = add_or_unbounded(part->cpu_ns, error_ns);
    bool is_lower_bound = is_whole_boot && !part->may_have_run_on;
    narrow(time, is_lower_bound ? part->cpu_ns - error_ns : 0, most_ns);
    if (is_lower_bound)
        move_within_bounds(time, part->cpu_ns);
    struct number *load = cell_named(row, "load");
    int64_t length_ns = span->end_ns - (is_whole_boot ? span->clock_offset_ns : span->begin_ns);
    row->recorded_ns = is_whole_boot ? length_ns : 0;
    if (is_whole_boot)
        number_set_share(load, time, length_ns, 0);
    else if (load->value != NO_VALUE)
        narrow(load, 0, share_of(MIN(most_ns, length_ns), length_ns));
}

static void confine(const struct row *row, const char *name, int64_t low, int64_t high,
                    const char *cause)
{
    struct distribution *distribution = *(struct distribution **)cell_named(row, name);
    if (distribution)
        distribution_confine(distribution, low, high, cause);
}

/* The kernel's deadline is the period. A rule may have given another. */
static void settle_misses(const struct row *row, const struct totals *part, int64_t low_ns,
                          int64_t periodic_ns, int64_t any_ns, bool is_whole_boot)
{
    struct number *misses = cell_named(row, "missed_deadlines");
    struct number *deadline = cell_named(row, "deadline");
    if (deadline->value == NO_VALUE)
        deadline->value = part->period_ns;
    if (misses->value == NO_VALUE)
        *misses = (struct number){0, 0, UNBOUNDED};
    bool is_period = deadline->value == part->period_ns;
    int64_t longest_ns = is_period ? periodic_ns : any_ns;
    int64_t least = !is_period && low_ns > deadline->value;
    if (is_whole_boot && deadline->value <= part->period_ns)
        least = MAX(least, part->missed);
    bool hides_none = longest_ns <= deadline->value && !(is_period && part->missed > 0);
    narrow(misses, least, hides_none ? misses->value : UNBOUNDED);
    if (is_period && part->has_changed)
        return;
    confine(row, "slack", low_ns == NO_VALUE ? NO_VALUE : low_ns - deadline->value,
            longest_ns == UNBOUNDED ? UNBOUNDED : longest_ns - deadline->value, COUNTED);
}

static void settle_jobs(const struct row *row, const struct totals *part, bool is_whole_boot)
{
    const struct recording_span *span = row->span;
    int64_t hidden_ns = MIN(span->gaps[ASPECT_WAITS].clear_ns, span->end_ns);
    if (part->period_ns == 0 || part->periods_at_ns < MIN(hidden_ns, row->thread->last_ns))
        return;
    /* A job that is still open is not in the maxima, but would count as missed if it were late. */
    int64_t open_ns = part->has_seen_last_job ? 0 : part->missed > 0 ? UNBOUNDED : part->period_ns;
    int64_t periodic_ns = MAX(part->response_ns + part->late_ns, open_ns);
    int64_t start_up_ns = part->first_release_ns > span->chosen_begin_ns
                              ? MAX(part->first_release_ns - span->clock_offset_ns, 0)
                              : 0;
    int64_t any_ns = MAX(periodic_ns, start_up_ns);
    /* The kernel adds late jobs together, so after a miss its maxima may be too high. */
    int64_t low_ns = !is_whole_boot     ? NO_VALUE
                     : part->missed > 0 ? MIN(part->response_ns, part->period_ns)
                                        : part->response_ns;
    confine(row, "response", low_ns, any_ns, start_up_ns > periodic_ns ? START_UP : COUNTED);
    /* The kernel's execution times have the interrupts in them, so they are no lower bound. */
    int64_t execution_ns = MAX(part->execution_ns, open_ns);
    confine(row, "execution", NO_VALUE, MAX(execution_ns, start_up_ns),
            start_up_ns > execution_ns ? START_UP : COUNTED);
    settle_misses(row, part, low_ns, periodic_ns, any_ns, is_whole_boot);
}

static void settle(struct analysis *analysis, struct row *row)
{
    const struct totals *part = row_part(analysis, row);
    if (!row->span->has_ended || (!part->has_cpu_time && part->period_ns == 0) ||
        !row_gaps(analysis->figures, row, OF_ASPECT(WAITS), NULL).has_any)
        return;
    bool is_whole_boot = spans_whole_boot(analysis, row->span);
    settle_cpu_time(row, part, is_whole_boot);
    settle_jobs(row, part, is_whole_boot);
    row->is_always_shown |= part->period_ns > 0;
    row->is_alarming |= ((const struct number *)cell_named(row, "missed_deadlines"))->value > 0;
}

const struct module totals_module = {
    .columns = columns,
    .part_size = sizeof(struct totals),
    .observer = {.kernel_event = on_kernel_event,
                 .gap_begun = on_gap_begun,
                 .early_topics = TOPIC_BIT(kernel_event) | TOPIC_BIT(gap_begun)},
    .settle = settle,
};
