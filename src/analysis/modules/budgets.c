/* The CPU time of each job, and how much of its deadline it had to spare. */
#include "analysis/modules/subjects.h"

struct budget {
    struct distribution *execution, *slack;
    int64_t deadline_ns; /* Of the latest job that had one, or 0. */
    int64_t shortest_deadline_ns;
    int64_t longest_job_ns;
    int64_t unseen_ns; /* The longest job that went unseen, plus 1. */
    bool has_unseen_jobs;
    bool is_periodic;
    bool has_late_deadline; /* A rule's, which came with a name after jobs had been judged. */
};

struct budgets {
    struct analysis analysis;
    size_t deadline_offset; /* In a row's parts. */
};

#define TIMES (IS_DISTRIBUTION | IS_BOUNDED)
#define OF_JOBS HAS_JOBS, .aspects = OF_ASPECT(WAITS)
#define UNCLEAR_JOB "the trace does not show just where a job begins or ends"
#define UNSEEN_INTERRUPTS "the trace does not show all interrupts"

static const struct column columns[] = {
    {"execution", "execution", CELL(budget, execution), UNIT_NS, TIMES, "Thread timing", NULL,
     "Execution time", OF_JOBS, .cause = UNCLEAR_JOB},
    {"slack", "slack", CELL(budget, slack), UNIT_NS, TIMES | IS_SIGNED | IS_NEGATED,
     "Thread timing", NULL, "Slack", OF_JOBS, .cause = UNCLEAR_JOB,
     .absence = "the thread has no job with a period; give it a rule like 'deadline <= 4ms'"},
    {0},
};

/* The jobs module comes first, so this is the deadline of the job in hand. */
static inline int64_t deadline_of(const struct analysis *analysis, const struct row *row)
{
    size_t offset = ((const struct budgets *)analysis)->deadline_offset;
    return ((const struct number *)((const char *)row->parts + offset))->value;
}

static void allow_for_deadline(struct budget *part, int64_t deadline_ns)
{
    if (!part->slack)
        part->slack = distribution_create();
    part->slack->floor = MIN(part->slack->floor, -deadline_ns);
    part->shortest_deadline_ns = MIN(part->shortest_deadline_ns ?: UNBOUNDED, deadline_ns);
}

static void time_slack(struct analysis *analysis, struct budget *part, const struct job *job,
                       int64_t deadline_ns)
{
    part->has_late_deadline |= deadline_ns != part->deadline_ns &&
                               deadline_ns != job->release.period_ns && part->longest_job_ns > 0;
    part->deadline_ns = deadline_ns;
    allow_for_deadline(part, deadline_ns);
    struct sample sample = sample_of_job(job);
    measure_slowly(analysis, part, &part->slack, sample_with(sample, sample.value - deadline_ns));
}

static inline void time_execution(struct analysis *analysis, struct budget *part,
                                  const struct job *job)
{
    const struct recording_span *span = job->thread->span;
    struct sample sample = sample_of_job(job);
    sample.value = job->execution_ns;
    sample.below = MIN(job->less_execution_ns, sample.value);
    sample.above = job->more_execution_ns;
    if (G_UNLIKELY(span_may_hide_interrupts(span, job->duration.begin_ns))) {
        sample.below = sample.value;
        sample.cause = UNSEEN_INTERRUPTS;
    }
    measure(analysis, part, &part->execution, sample);
}

static void on_job(struct observer *observer, const struct job *job)
{
    struct analysis *analysis = analysis_of(observer);
    if (job->duration.extent == EXTENT_UNTIMED)
        return;
    const struct row *row = thread_row(analysis->table, job->thread);
    struct budget *part = row_part(analysis, row);
    bool is_periodic = job->release.period_ns > 0;
    if (G_UNLIKELY(is_periodic && !part->is_periodic) && has_instances(part->execution) &&
        (part->unseen_ns > 0 || !job->thread->is_seen_from_creation))
        distribution_doubt_whole(part->execution, "a job began before its thread showed a period");
    time_execution(analysis, part, job);
    int64_t deadline_ns = deadline_of(analysis, row);
    if (deadline_ns != NO_VALUE && (is_periodic || !part->is_periodic))
        time_slack(analysis, part, job, deadline_ns);
    part->is_periodic |= is_periodic;
    part->longest_job_ns = MAX(part->longest_job_ns, duration_ns(&job->duration));
}

static void on_unseen(struct observer *observer, const struct unseen *unseen)
{
    if (unseen->kind != UNSEEN_JOBS)
        return;
    struct budget *part = thread_part(analysis_of(observer), unseen->thread);
    allow_for(&part->execution, unseen);
    part->has_unseen_jobs |= !unseen->is_marginal;
    part->unseen_ns = MAX(part->unseen_ns, add_or_unbounded(unseen->longest_ns, 1));
}

static void settle(struct analysis *analysis, struct row *row)
{
    struct budget *part = row_part(analysis, row);
    if (row->span->revoked_ns > 0 && part->execution)
        distribution_blur(part->execution, row->span->revoked_ns);
    int64_t deadline_ns = deadline_of(analysis, row);
    if (deadline_ns == NO_VALUE) {
        if (part->has_unseen_jobs) { /* One of those may have had a period. */
            allow_for_deadline(part, UNBOUNDED);
            allow_unseen(&part->slack, part->unseen_ns, false, NULL);
        }
        return;
    }
    allow_for_deadline(part, deadline_ns);
    if (part->unseen_ns > 0)
        allow_unseen(&part->slack,
                     part->unseen_ns == UNBOUNDED
                         ? UNBOUNDED
                         : part->unseen_ns - 1 - part->shortest_deadline_ns,
                     !part->has_unseen_jobs, NULL);
    if (part->has_late_deadline || (deadline_ns != part->deadline_ns && !part->is_periodic))
        allow_unseen(&part->slack, part->longest_job_ns - deadline_ns, false,
                     "the thread got the name that the deadline is for after some of its jobs");
}

static bool init(struct analysis *analysis, G_GNUC_UNUSED GError **error)
{
    const struct column *column = subject_find_column(&thread_subject, "deadline");
    ((struct budgets *)analysis)->deadline_offset =
        table_analysis(analysis->table, column)->part_offset + column->offset;
    return true;
}

const struct module budgets_module = {
    .columns = columns,
    .part_size = sizeof(struct budget),
    .state_size = sizeof(struct budgets),
    .observer = {.job = on_job, .unseen = on_unseen},
    .init = init,
    .settle = settle,
};
