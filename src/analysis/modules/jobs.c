/* How soon each thread ran and finished, and whether it met its deadline. */
#include "analysis/modules/subjects.h"
#include "analysis/tables/estimates.h"
#include "analysis/tables/patterns.h"

struct job_times {
    struct distribution *response, *latency, *period, *start_delay;
    struct last_time last_release;
    bool has_lost_release; /* Since that one. */
    bool is_periodic;
    bool has_unseen_jobs;
    bool has_late_deadline; /* A rule's, which came with a name after jobs had been judged. */
    unsigned naming;        /* For which `ruled_ns` holds, plus 1. */
    const GSList *tried_names;
    int64_t ruled_ns;
    int64_t shortest_period_ns; /* Or 0. */
    int64_t late_jobs, maybe_late_jobs, reported_misses;
    int64_t unseen_ns; /* The longest job that may not have been judged, plus 1. */
    struct number misses, first_miss_at, deadline, jitter;
};

struct jobs {
    struct analysis analysis;
    struct patterns *deadlines; /* Of struct request, or NULL. */
    GPtrArray *found;
};

#define OF_JOBS HAS_JOBS, .aspects = OF_ASPECT(WAITS)
#define TIMES (IS_DISTRIBUTION | IS_BOUNDED)
#define UNCLEAR_JOB .cause = "the trace does not show just where a job begins or ends"

static const struct column columns[] = {
    {"missed_deadlines", "missed_deadlines", CELL(job_times, misses), UNIT_COUNT,
     IS_BOUNDED | IS_FIRST_SEEN | IS_FAULT_COUNT, "Deadlines", "missed", "Missed deadlines",
     OF_JOBS, UNCLEAR_JOB, .time = "first_miss_at", .witness = "response",
     .absence = "the thread has no job with a period; give it a rule like 'deadline <= 4ms'"},
    {"first_miss_at", "first_miss_at_ns", CELL(job_times, first_miss_at), UNIT_TIME, 0, "Deadlines",
     "first at", "First miss at", OF_JOBS},
    {"deadline", "deadline_ns", CELL(job_times, deadline), UNIT_NS, STARTS_UNKNOWN | IS_BOUNDED,
     "Deadlines", NULL, "Deadline", OF_JOBS, .witness = "response", .judged_as = "response_max",
     .waived_by = "missed_deadlines", .pooling = POOL_MIN},
    {"jitter", "jitter_ns", CELL(job_times, jitter), UNIT_NS, IS_BOUNDED, "Deadlines", NULL,
     "Jitter", OF_JOBS, UNCLEAR_JOB, .witness = "start_delay"},
    {"response", "response", CELL(job_times, response), UNIT_NS,
     TIMES | IS_EXPLAINED | IS_PROMINENT, "Thread timing", NULL, "Response time", OF_JOBS,
     UNCLEAR_JOB},
    {"wakeup_latency", "wakeup_latency", CELL(job_times, latency), UNIT_NS,
     TIMES | IS_EXPLAINED | IS_PROMINENT, "Thread timing", NULL, "Wake-up latency", OF_JOBS},
    {"period", "period", CELL(job_times, period), UNIT_NS, TIMES | IS_SPACING, "Thread timing",
     NULL, "Period", OF_JOBS, UNCLEAR_JOB},
    {"start_delay", "start_delay", CELL(job_times, start_delay), UNIT_NS, TIMES, NULL, NULL,
     "Start delay", OF_JOBS, UNCLEAR_JOB},
    {0},
};

static const struct column *const deadline_column = &columns[2];

/* The shortest that the rules give the thread under any name that it has had, or NO_VALUE. */
static int64_t find_ruled_ns(struct jobs *self, struct job_times *part, const struct thread *thread)
{
    if (!self->deadlines)
        return NO_VALUE;
    if (G_LIKELY(part->naming == thread->naming + 1))
        return part->ruled_ns;
    int64_t before_ns = part->naming > 0 ? part->ruled_ns : NO_VALUE;
    g_ptr_array_set_size(self->found, 0);
    patterns_find_name(self->deadlines, thread->name, self->found);
    for (const GSList *former = thread->former_names; former != part->tried_names;
         former = former->next)
        patterns_find_name(self->deadlines, former->data, self->found);
    part->tried_names = thread->former_names;
    patterns_find_id(self->deadlines, (uint64_t)thread->id, self->found);
    part->ruled_ns = before_ns;
    for (unsigned i = 0; i < self->found->len; i++) {
        int64_t limit = ((const struct request *)self->found->pdata[i])->limit;
        part->ruled_ns = part->ruled_ns == NO_VALUE ? limit : MIN(part->ruled_ns, limit);
    }
    part->has_late_deadline |= part->naming > 0 && part->ruled_ns != before_ns && part->response;
    part->naming = thread->naming + 1;
    return part->ruled_ns;
}

static void note_miss(struct job_times *part, int64_t time_ns)
{
    int64_t *first_ns = &part->first_miss_at.value;
    *first_ns = *first_ns == NO_VALUE ? time_ns : MIN(*first_ns, time_ns);
}

static void judge(struct analysis *analysis, struct job_times *part, const struct job *job,
                  int64_t ruled_ns)
{
    const struct duration *duration = &job->duration;
    int64_t deadline_ns = ruled_ns != NO_VALUE ? ruled_ns : job->release.period_ns;
    int64_t blur_ns = job->thread->span->capabilities->time_resolution_ns;
    int64_t late_ns = duration_ns(duration) - deadline_ns;
    part->deadline.value = deadline_ns;
    if (job->release.period_ns > 0)
        part->shortest_period_ns =
            MIN(part->shortest_period_ns ?: UNBOUNDED, job->release.period_ns);
    if (late_ns > add_or_unbounded(duration->shorter_ns, blur_ns)) {
        int64_t due_ns = duration->begin_ns + deadline_ns;
        part->late_jobs++;
        note_miss(part, due_ns);
        highlight(analysis, (struct highlight){"misses", 1, job->thread, due_ns, due_ns,
                                               (uint64_t)late_ns, NULL});
    } else if (add_or_unbounded(duration->longer_ns, blur_ns) > -late_ns) {
        part->maybe_late_jobs++;
    }
}

/* Once a thread has shown a period, its wake-ups between releases would only blur these figures. */
static void become_periodic(struct analysis *analysis, struct job_times *part,
                            const struct thread *thread)
{
    /* What looked like jobs may have been pieces of a periodic one whose release was not seen. */
    if (has_instances(part->response) && (part->unseen_ns > 0 || !thread->is_seen_from_creation))
        distribution_doubt_whole(part->response, "a job began before its thread showed a period");
    measure_afresh(analysis, &part->period);
    measure_afresh(analysis, &part->start_delay);
    part->is_periodic = true;
    part->last_release = (struct last_time){0};
    if (part->unseen_ns > 0)
        allow_unseen(&part->start_delay, part->unseen_ns - 1, !part->has_unseen_jobs, NULL);
}

static void time_start(struct analysis *analysis, struct job_times *part, const struct job *job)
{
    const struct release *release = &job->release;
    struct duration delay = job->duration;
    if (release->start_ns != NO_TIME) {
        delay.end_ns = MAX(release->start_ns, delay.begin_ns);
        delay.shorter_ns = 0;
        if (delay.extent == EXTENT_OPEN ||
            (delay.extent == EXTENT_CUT && release->is_exact && !release->may_be_queued))
            delay.extent = EXTENT_WHOLE;
        if (delay.end_ns < job->thread->span->chosen_begin_ns)
            return;
    }
    delay.longer_ns = release->earlier_ns;
    if (!release->is_exact || release->may_have_run) /* The job may have run already. */
        delay.shorter_ns = duration_ns(&delay);
    struct sample sample = sample_of(&delay, job->thread, NULL);
    sample.is_borderline = job->is_borderline && release->earlier_ns > 0;
    if (release->start_ns == NO_TIME && !job->is_starved)
        allow_unseen(&part->start_delay, duration_ns(&job->duration) + job->duration.longer_ns,
                     delay.extent == EXTENT_MARGINAL, columns[0].cause);
    else if (!release->is_exact && delay.extent == EXTENT_MARGINAL) /* Even before the span. */
        allow_unseen(&part->start_delay, sample.value + sample.above, true, columns[0].cause);
    else
        measure(analysis, part, &part->start_delay, sample);
}

static inline void time_period(struct analysis *analysis, struct job_times *part,
                               const struct job *job)
{
    const struct recording_span *span = job->thread->span;
    const struct release *release = &job->release;
    if (G_UNLIKELY(!release->is_exact)) {
        if (!part->last_release.span && !release->precedes_start)
            part->last_release = (struct last_time){span, span->start_ns, false};
        part->has_lost_release = part->last_release.span != NULL;
        return;
    }
    bool is_repeat = part->last_release.span != NULL;
    if (G_UNLIKELY(part->has_lost_release) && release->time_ns > span->chosen_begin_ns)
        allow_unseen(
            &part->period,
            gap_set_longest_between(job->gaps, part->last_release.time_ns, release->time_ns), false,
            job->gaps->clear_ns < part->last_release.time_ns ? columns[0].cause : NULL);
    else if (G_LIKELY(job->duration.extent != EXTENT_UNTIMED))
        measure_spacing(analysis, part, &part->period, &part->last_release, span, release->time_ns,
                        job->gaps, job->thread);
    part->last_release = (struct last_time){span, release->time_ns, is_repeat};
    part->has_lost_release = false;
}

static void on_job(struct observer *observer, const struct job *job)
{
    struct analysis *analysis = analysis_of(observer);
    struct job_times *part = thread_part(analysis, job->thread);
    bool is_periodic = job->release.period_ns > 0;
    if (G_UNLIKELY((is_periodic || job->thread->jobs.is_periodic) && !part->is_periodic))
        become_periodic(analysis, part, job->thread);
    if (is_periodic == part->is_periodic)
        time_period(analysis, part, job);
    if (job->duration.extent == EXTENT_UNTIMED) {
        if (is_periodic && !part->response) /* The span may have no job, and so no miss. */
            part->deadline.value = job->release.period_ns;
        return;
    }
    int64_t ruled_ns = find_ruled_ns((struct jobs *)analysis, part, job->thread);
    measure(analysis, part, &part->response, sample_of_job(job));
    if (is_periodic || ruled_ns != NO_VALUE)
        judge(analysis, part, job, ruled_ns);
    if (is_periodic == part->is_periodic)
        time_start(analysis, part, job);
}

static void on_latency(struct observer *observer, const struct latency *latency)
{
    struct job_times *part = thread_part(analysis_of(observer), latency->thread);
    measure(analysis_of(observer), part, &part->latency,
            sample_of(&latency->duration, latency->thread, NULL));
}

static void on_period_miss(struct observer *observer, const struct thread *thread, int64_t time_ns)
{
    struct job_times *part = thread_part(analysis_of(observer), thread);
    part->reported_misses++;
    note_miss(part, time_ns);
    highlight(analysis_of(observer),
              (struct highlight){"misses", 0, thread, time_ns, time_ns, 0, NULL});
}

static void on_unseen(struct observer *observer, const struct unseen *unseen)
{
    if (unseen->kind != UNSEEN_JOBS && unseen->kind != UNSEEN_LATENCIES)
        return;
    struct job_times *part = thread_part(analysis_of(observer), unseen->thread);
    if (unseen->kind == UNSEEN_LATENCIES) {
        allow_for(&part->latency, unseen);
        return;
    }
    allow_for(&part->response, unseen);
    allow_for(&part->start_delay, unseen);
    part->has_unseen_jobs |= !unseen->is_marginal;
    part->unseen_ns = MAX(part->unseen_ns, add_or_unbounded(unseen->longest_ns, 1));
}

/* What looked like its jobs may have been pieces of periodic ones. */
static void allow_for_period(struct job_times *part)
{
    static const char cause[] = "a gap may hide that the thread has a period";
    if (has_instances(part->response))
        distribution_doubt_whole(part->response, cause);
    struct distribution *const of_releases[] = {part->start_delay, part->period};
    for (size_t i = 0; i < G_N_ELEMENTS(of_releases); i++) {
        if (of_releases[i]) {
            distribution_doubt_whole(of_releases[i], cause);
            distribution_blur(of_releases[i], UNBOUNDED);
        }
    }
}

/* A target that tells of a release after it was due may be about to. */
static void close_period(struct analysis *analysis, struct job_times *part,
                         const struct thread *thread, bool expects_release)
{
    const struct recording_span *span = thread->span;
    const struct gap_set *gaps = &span->gaps[ASPECT_WAITS];
    int64_t last_ns = part->last_release.time_ns;
    int64_t due_ns = thread->jobs.next_due_ns;
    int64_t end_ns = MIN(span->end_ns, thread->last_ns);
    if (expects_release && span->capabilities->has_all_periods && gaps->clear_ns <= last_ns &&
        last_ns < due_ns && due_ns < end_ns &&
        (span->goes_on || end_ns - due_ns < due_ns - last_ns)) {
        allow_unseen(&part->period, end_ns - last_ns, false, "a release was overdue at the end");
        end_ns = due_ns;
    }
    close_spacing(analysis, part, &part->period, &part->last_release, end_ns, gaps,
                  expects_release);
}

/* A thread that lives on is waiting for its next release, unless its period was cancelled. */
static void on_recording_ended(struct observer *observer, const struct recording_span *span)
{
    struct analysis *analysis = analysis_of(observer);
    const GPtrArray *rows = analysis->table->all_rows;
    for (unsigned i = rows->len; i-- > 0 && ((const struct row *)rows->pdata[i])->span == span;) {
        const struct thread *thread = ((const struct row *)rows->pdata[i])->thread;
        struct job_times *part = row_part(analysis, rows->pdata[i]);
        bool expects_release =
            thread->last_ns == INT64_MAX &&
            (part->is_periodic ? thread->jobs.is_periodic : part->last_release.is_repeat);
        if (part->has_lost_release)
            allow_unseen(&part->period,
                         gap_set_longest_between(&span->gaps[ASPECT_WAITS],
                                                 part->last_release.time_ns,
                                                 MIN(span->end_ns, thread->last_ns)),
                         false, span->gap_count > 0 ? NULL : columns[0].cause);
        else if (thread->id > 0 && (part->last_release.span || part->has_unseen_jobs))
            close_period(analysis, part, thread, expects_release);
        if (thread->jobs.may_hide_period)
            allow_for_period(part);
    }
}

static void settle_jitter(struct job_times *part)
{
    part->jitter.value = NO_VALUE;
    if (!part->start_delay || part->start_delay->whole.count == 0)
        return;
    struct estimate least = distribution_estimate(part->start_delay, STATISTIC_MIN, false);
    struct estimate most = distribution_estimate(part->start_delay, STATISTIC_MAX, false);
    int64_t low = MAX(most.low - least.high, 0);
    /* A job that is still starved raises it. */
    part->jitter.value = MAX(most.value - least.value, low);
    number_set_range(&part->jitter, low,
                     most.high == UNBOUNDED ? UNBOUNDED : most.high - least.low);
}

/* The target reports the same misses, and also those whose job a gap has hidden. */
static void settle_misses(struct jobs *self, struct job_times *part, const struct thread *thread)
{
    int64_t ruled_ns = find_ruled_ns(self, part, thread);
    if (ruled_ns != NO_VALUE && (part->response || part->deadline.value != NO_VALUE))
        part->deadline.value = ruled_ns;
    int64_t misses = MAX(part->late_jobs, part->reported_misses);
    if (part->deadline.value == NO_VALUE && misses == 0) {
        part->misses.value = NO_VALUE;
        return;
    }
    struct estimate longest = part->response
                                  ? distribution_estimate(part->response, STATISTIC_MAX, false)
                                  : (struct estimate){.low = -1, .high = -1};
    bool hides_misses =
        part->unseen_ns - 1 > MIN(part->deadline.value, part->shortest_period_ns ?: UNBOUNDED);
    if (part->has_late_deadline && longest.high > ruled_ns) {
        misses = MAX(misses, longest.low > ruled_ns);
        hides_misses = true;
    }
    part->misses.value = misses;
    number_set_range(&part->misses, misses,
                     hides_misses ? UNBOUNDED : part->late_jobs + part->maybe_late_jobs);
}

static void settle(struct analysis *analysis, struct row *row)
{
    struct job_times *part = row_part(analysis, row);
    settle_jitter(part);
    settle_misses((struct jobs *)analysis, part, row->thread);
    row->is_always_shown |=
        part->misses.value != NO_VALUE && (row->span->evidence & HAS_JOBS) == HAS_JOBS;
    row->is_alarming |= part->misses.value > 0;
}

static bool init(struct analysis *analysis, G_GNUC_UNUSED GError **error)
{
    struct jobs *self = (struct jobs *)analysis;
    const GArray *requests = analysis->figures->options.requests;
    self->found = g_ptr_array_new();
    for (unsigned i = 0; requests && i < requests->len; i++) {
        struct request *request = &g_array_index(requests, struct request, i);
        if (request->column != deadline_column)
            continue;
        if (!self->deadlines)
            self->deadlines = patterns_create();
        patterns_add(self->deadlines, request->pattern, request);
    }
    return true;
}

static void deinit(struct analysis *analysis)
{
    struct jobs *self = (struct jobs *)analysis;
    g_clear_pointer(&self->deadlines, patterns_destroy);
    g_clear_pointer(&self->found, g_ptr_array_unref);
}

const struct module jobs_module = {
    .columns = columns,
    .part_size = sizeof(struct job_times),
    .state_size = sizeof(struct jobs),
    .observer = {.job = on_job,
                 .latency = on_latency,
                 .period_miss = on_period_miss,
                 .unseen = on_unseen,
                 .recording_ended = on_recording_ended,
                 .early_topics = TOPIC_BIT(job)},
    .init = init,
    .deinit = deinit,
    .settle = settle,
};
