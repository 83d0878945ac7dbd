/* Jobs, from their releases to their ends. docs/timing.md defines them. */
#include "analysis/tracker/tracking.h"

/* Under lasting overload a thread never waits, and its oldest jobs are given up. */
#define MAX_OPEN_JOBS 256

static struct duration time_job(const struct tracker *tracker, const struct thread *thread,
                                const struct release *release, enum extent extent, int64_t end_ns)
{
    int64_t least_end_ns =
        release->maybe_end_ns == NO_TIME ? end_ns : MIN(release->maybe_end_ns, end_ns);
    int64_t doubt_ns = thread->jobs.doubt_ns;
    const struct recording_span *span = tracker->span;
    bool may_be_older = !release->is_exact || (release->period_ns == 0 && thread->jobs.is_periodic);
    if (doubt_ns != NO_TIME)
        extent = may_be_older && doubt_ns <= MAX(span->chosen_begin_ns, span->start_ns)
                     ? EXTENT_MARGINAL
                     : EXTENT_CUT;
    else if (release->precedes_start)
        extent = EXTENT_MARGINAL;
    else if (least_end_ns < end_ns)
        extent = EXTENT_WHOLE;
    struct duration duration =
        thread_duration(tracker, thread, extent, release->time_ns, least_end_ns);
    if (extent != EXTENT_CUT)
        duration.longer_ns += release->earlier_ns + MAX(end_ns - duration.end_ns, 0);
    return duration;
}

/* The thread's clock at a time that is past is at most `ns`, and at least `doubt_ns` less. */
struct past_clock {
    int64_t ns;
    int64_t doubt_ns;
};

static inline struct past_clock read_past_clock(const struct tracker *tracker,
                                                const struct thread *thread, int64_t time_ns)
{
    bool is_running = thread->activity == ACTIVITY_RUNNING;
    if (is_running && time_ns > thread->since_ns)
        return (struct past_clock){thread_clock_ns(tracker, thread), tracker->now_ns - time_ns};
    return (struct past_clock){is_running ? thread->scheduling.since_clock_ns : thread->clock_ns,
                               MAX(thread->last_active_ns, time_ns) - time_ns};
}

/* Where several jobs end at once, any of them may have had the time that the first seems to. */
static inline void time_execution(const struct tracker *tracker, struct job *job, bool is_shared)
{
    const struct release *release = &job->release;
    const struct release *first = job->thread->jobs.releases;
    int64_t length_ns = duration_ns(&job->duration);
    struct past_clock end = read_past_clock(tracker, job->thread, job->duration.end_ns);
    int64_t used_ns =
        first->start_ns == NO_TIME ? 0 : CLAMP(end.ns - first->start_clock_ns, 0, length_ns);
    job->execution_ns = release->start_ns == NO_TIME ? 0 : used_ns;
    job->less_execution_ns = end.doubt_ns + release->start_doubt_ns + job->duration.shorter_ns;
    job->more_execution_ns = job->duration.longer_ns;
    if (G_UNLIKELY(is_shared || job->thread->jobs.doubt_ns != NO_TIME))
        job->less_execution_ns = job->execution_ns;
    if (G_UNLIKELY(is_shared || !release->is_exact))
        job->more_execution_ns += (release->is_exact ? used_ns : length_ns) - job->execution_ns;
}

static inline bool may_precede_span(const struct thread *thread, const struct release *release)
{
    int64_t earliest_ns = release->time_ns - release->earlier_ns;
    return G_UNLIKELY(release->earlier_ns > 0) &&
           (earliest_ns < thread->span->chosen_begin_ns ||
            (earliest_ns <= thread->span->start_ns && !thread->is_seen_from_creation));
}

void jobs_end(struct tracker *tracker, struct thread *thread, unsigned count, enum extent extent,
              int64_t end_ns)
{
    struct job_queue *jobs = &thread->jobs;
    if (count == 0)
        return;
    for (unsigned i = 0; i < count; i++) {
        const struct release *release = &jobs->releases[i];
        struct job job = {thread, *release, time_job(tracker, thread, release, extent, end_ns),
                          gaps_in_waits(tracker, thread),
                          .is_starved =
                              (i == 0 || jobs->marks_period_waits) && release->start_ns == NO_TIME};
        job.is_borderline = job.duration.extent == EXTENT_WHOLE &&
                            (extent == EXTENT_OPEN || may_precede_span(thread, release));
        time_execution(tracker, &job, count > 1 && !jobs->marks_period_waits);
        NOTIFY(tracker, job, &job);
    }
    jobs->count -= count;
    if (jobs->count > 0)
        memmove(jobs->releases, jobs->releases + count, jobs->count * sizeof *jobs->releases);
}

void jobs_push(struct tracker *tracker, struct thread *thread, struct release release)
{
    struct job_queue *jobs = &thread->jobs;
    if (jobs->count == MAX_OPEN_JOBS) {
        jobs->doubt_ns = jobs->doubt_ns == NO_TIME ? jobs->releases->time_ns : jobs->doubt_ns;
        jobs_end(tracker, thread, 1, EXTENT_CUT, tracker->now_ns);
    }
    if (!jobs->releases || jobs->count > 0)
        jobs->releases = g_renew(struct release, jobs->releases, jobs->count + 1);
    jobs->releases[jobs->count++] = release;
    thread_watch(tracker, thread);
}

static void tell_unseen_jobs(struct tracker *tracker, const struct thread *thread, int64_t begin_ns,
                             int64_t end_ns)
{
    bool has_gap = has_gap_since(tracker, ASPECT_WAITS, begin_ns);
    if (end_ns > tracker->span->chosen_begin_ns)
        tell_unseen(tracker,
                    (struct unseen){
                        UNSEEN_JOBS, thread,
                        .longest_ns = longest_between(tracker, ASPECT_WAITS, begin_ns, end_ns),
                        .cause = has_gap ? NULL : "the trace does not show where some jobs end"});
}

void jobs_resolve_doubt(struct tracker *tracker, struct thread *thread, int64_t time_ns)
{
    if (thread->jobs.doubt_ns == NO_TIME || is_out_of_sight(tracker, thread))
        return;
    tell_unseen_jobs(tracker, thread, thread->jobs.doubt_ns, time_ns);
    thread->jobs.doubt_ns = NO_TIME;
}

void jobs_find_active(struct tracker *tracker, struct thread *thread, int64_t time_ns,
                      int64_t earliest_ns, bool precedes_start)
{
    if (thread->jobs.count > 0)
        return;
    struct release release = release_at(MAX(time_ns, thread->jobs.finished_ns), earliest_ns);
    release.precedes_start = precedes_start;
    release.is_exact &= !precedes_start && thread->jobs.doubt_ns == NO_TIME;
    jobs_push(tracker, thread, release);
    if (precedes_start)
        thread->jobs.unproven_ns = earliest_ns;
}

/*
 * After a period_wait the thread may have gone on with a job that was released unseen, and wait
 * within that. Where every miss is reported, its next release will tell.
 */
static bool waits_for_period(const struct thread *thread)
{
    const struct capabilities *capabilities = thread->span->capabilities;
    if (capabilities->period_wait_reason)
        return g_strcmp0(capabilities->period_wait_reason, thread->wait.reason) == 0;
    return !capabilities->has_all_periods;
}

void jobs_block(struct tracker *tracker, struct thread *thread)
{
    struct job_queue *jobs = &thread->jobs;
    if (infers_period_waits(thread)) {
        period_waits_block(tracker, thread);
        return;
    }
    bool is_between_periods = jobs->awaits_period && jobs->count == 0;
    if (jobs->count > 0 && jobs->releases->period_ns == 0)
        jobs_end(tracker, thread, 1, EXTENT_WHOLE, tracker->now_ns);
    if (G_LIKELY(jobs->doubt_ns == NO_TIME) ||
        (jobs->is_periodic && !(is_between_periods && waits_for_period(thread))))
        return;
    if (!jobs->is_periodic)
        jobs->unproven_ns = jobs->unproven_ns == NO_TIME || jobs->is_aperiodic
                                ? jobs->doubt_ns
                                : MIN(jobs->unproven_ns, jobs->doubt_ns);
    jobs_resolve_doubt(tracker, thread, tracker->now_ns);
}

/* The release of its next job overtook it as it began to wait for that. */
void jobs_wake_running(struct tracker *tracker, struct thread *thread)
{
    if (thread->jobs.count > 1 && infers_period_waits(thread) &&
        thread->jobs.missed_ns < thread->jobs.releases->time_ns) {
        jobs_end(tracker, thread, thread->jobs.count - 1, EXTENT_WHOLE, tracker->now_ns);
        jobs_start(thread, tracker->now_ns);
    }
}

/* A period no longer than the other threads' would have shown between the last gap and then. */
static void look_for_period(const struct tracker *tracker, struct thread *thread, int64_t until_ns)
{
    int64_t watched_ns = until_ns - hidden_until_ns(tracker, ASPECT_WAITS, thread->first_ns);
    int64_t period_ns = thread->span->longest_period_ns;
    thread->jobs.is_aperiodic |= period_ns > 0 && watched_ns / 2 > period_ns;
}

/* Its waits since a gap may have been in mid-job, and all its releases in gaps or after the end. */
static void allow_for_hidden_period(struct tracker *tracker, struct thread *thread)
{
    struct job_queue *jobs = &thread->jobs;
    look_for_period(tracker, thread, tracker->now_ns);
    jobs->may_hide_period = !jobs->is_periodic && !jobs->is_aperiodic &&
                            thread->span->longest_period_ns > 0 && jobs->unproven_ns != NO_TIME &&
                            has_gap_since(tracker, ASPECT_WAITS, jobs->unproven_ns);
    if (jobs->may_hide_period)
        tell_unseen_jobs(tracker, thread, jobs->unproven_ns, tracker->now_ns);
}

void jobs_forget(struct tracker *tracker, struct thread *thread, int64_t since_ns)
{
    struct job_queue *jobs = &thread->jobs;
    if (thread->id <= 0 || !thread->span->capabilities->has_thread_states)
        return;
    int64_t doubt_ns =
        thread->activity == ACTIVITY_UNKNOWN ? MIN(thread->since_ns, since_ns) : since_ns;
    if (jobs->count > 0)
        doubt_ns = MIN(doubt_ns, jobs->releases->time_ns - jobs->releases->earlier_ns);
    look_for_period(tracker, thread, since_ns);
    if (infers_period_waits(thread))
        period_waits_forget(tracker, thread, since_ns);
    jobs->doubt_ns = jobs->doubt_ns == NO_TIME ? doubt_ns : MIN(jobs->doubt_ns, doubt_ns);
    jobs->awaits_period = false;
    jobs_end(tracker, thread, jobs->count, EXTENT_CUT, since_ns);
}

/* A late release is recorded after it was due, which may be after the end. */
static void allow_for_overdue_release(struct tracker *tracker, const struct thread *thread)
{
    const struct job_queue *jobs = &thread->jobs;
    if (jobs->is_periodic && jobs->next_due_ns != 0 && jobs->next_due_ns < tracker->now_ns &&
        jobs->doubt_ns == NO_TIME && thread->last_ns == INT64_MAX &&
        thread->span->capabilities->has_all_periods)
        tell_unseen(tracker, (struct unseen){UNSEEN_JOBS, thread, .is_marginal = true,
                                             .longest_ns = tracker->now_ns - jobs->next_due_ns,
                                             .cause = "a release was overdue at the end"});
}

void jobs_close(struct tracker *tracker, struct thread *thread)
{
    struct job_queue *jobs = &thread->jobs;
    if (infers_period_waits(thread))
        period_waits_close(tracker, thread);
    jobs_end(tracker, thread, jobs->count, EXTENT_OPEN, tracker->now_ns);
    allow_for_overdue_release(tracker, thread);
    allow_for_hidden_period(tracker, thread);
    if (jobs->doubt_ns != NO_TIME)
        tell_unseen_jobs(tracker, thread, jobs->doubt_ns, tracker->now_ns);
    jobs->doubt_ns = NO_TIME;
}

/* What looked like whole jobs since a gap may have been parts of one, with waits between. */
static void become_periodic(struct tracker *tracker, struct thread *thread,
                            const struct release *release)
{
    struct job_queue *jobs = &thread->jobs;
    int64_t hidden_ns = hidden_until_ns(tracker, ASPECT_WAITS, jobs->unproven_ns);
    if (jobs->unproven_ns != NO_TIME && (release->time_ns - hidden_ns) / 2 <= release->period_ns) {
        if (has_gap_since(tracker, ASPECT_WAITS, jobs->unproven_ns))
            jobs->doubt_ns = jobs->unproven_ns;
        else if (thread->activity != ACTIVITY_RUNNING && jobs->count == 0)
            tell_unseen(tracker, (struct unseen){UNSEEN_JOBS, thread, .is_marginal = true,
                                                 .longest_ns = thread->since_ns - jobs->unproven_ns,
                                                 .cause = "a job began before the trace did"});
    }
    jobs->unproven_ns = NO_TIME;
    jobs->is_periodic = true;
    jobs->marks_period_waits |= tracker->class->capabilities->has_all_period_waits;
    if (!jobs->clues)
        jobs->clues = period_clues_create();
}

/* With several CPUs, a wake-up may come before the thread has left its own, and it then stays. */
static bool may_run_unseen(const struct tracker *tracker, const struct thread *thread)
{
    const GPtrArray *cpus = tracker->present_cpus;
    bool is_unknown = thread->activity == ACTIVITY_UNKNOWN && !thread->scheduling.is_new;
    bool may_have_stayed = thread->activity == ACTIVITY_READY && cpus->len > 1;
    for (unsigned i = 0; (is_unknown || may_have_stayed) && i < cpus->len; i++) {
        const struct cpu *cpu = cpus->pdata[i];
        if (!cpu->thread && (is_unknown || cpu->gaps[ASPECT_SWITCHES].clear_ns != NO_TIME))
            return true;
    }
    return false;
}

/* The thread was woken before its release was reported, and it is all one job. */
static void merge_with_wake(const struct tracker *tracker, struct thread *thread,
                            struct release *release)
{
    const struct capabilities *capabilities = tracker->class->capabilities;
    const struct release *woken = thread->jobs.releases;
    bool is_timely = capabilities->period_wait_reason || capabilities->has_all_periods ||
                     release->time_ns < tracker->now_ns;
    thread->jobs.count = 0;
    if (woken->start_ns != NO_TIME)
        release->start_ns = MAX(woken->start_ns, release->time_ns);
    bool may_be_waiting = woken->start_ns == NO_TIME && !woken->precedes_start;
    if (may_be_waiting && !release->may_have_run)
        release->time_ns = MIN(release->time_ns, woken->time_ns);
    else if (may_be_waiting || !is_timely)
        release->earlier_ns = MAX(release->time_ns - (woken->time_ns - woken->earlier_ns), 0);
}

void track_release(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, PERIOD_RELEASE_TID, PERIOD_RELEASE_COMM);
    if (!thread || thread->id == 0 || thread->activity == ACTIVITY_ENDED)
        return;
    uint64_t late_ns = has_field(tracker, PERIOD_RELEASE_LATE_NS)
                           ? value_of(tracker, PERIOD_RELEASE_LATE_NS)->u
                           : 0;
    int64_t due_ns =
        tracker->now_ns - (int64_t)MIN(late_ns, (uint64_t)(tracker->now_ns - EARLIEST_NS));
    struct release release = release_at(due_ns, due_ns);
    release.period_ns = CLAMP(value_of(tracker, PERIOD_RELEASE_PERIOD_NS)->i, 1, -EARLIEST_NS);
    tracker->span->longest_period_ns = MAX(tracker->span->longest_period_ns, release.period_ns);
    release.may_have_run = may_run_unseen(tracker, thread);

    struct job_queue *jobs = &thread->jobs;
    if (thread->activity == ACTIVITY_UNKNOWN && jobs->doubt_ns == NO_TIME &&
        has_gap_since(tracker, ASPECT_WAITS, thread->since_ns))
        jobs->doubt_ns = thread->since_ns;
    if (!jobs->is_periodic)
        become_periodic(tracker, thread, &release);
    if (is_out_of_sight(tracker, thread))
        return;
    bool was_woken = jobs->count > 0 && jobs->releases->period_ns == 0;
    if (was_woken && jobs->missed_ns >= jobs->releases->time_ns) /* In the job that overran. */
        jobs_end(tracker, thread, 1, EXTENT_CUT, tracker->now_ns);
    else if (was_woken)
        merge_with_wake(tracker, thread, &release);
    if (infers_period_waits(thread))
        period_waits_release(tracker, thread, &release);
    else if (jobs->count == 0 && jobs->missed_ns < tracker->now_ns - release.period_ns / 2 &&
             !has_gap_since(tracker, ASPECT_WAITS, due_ns - release.period_ns / 64) &&
             tracker->class->capabilities->has_all_periods)
        jobs_resolve_doubt(tracker, thread, due_ns); /* With no miss, no earlier job is open. */
    if (release.start_ns != NO_TIME) {
        struct past_clock start = read_past_clock(tracker, thread, release.start_ns);
        release.start_clock_ns = start.ns - start.doubt_ns;
        release.start_doubt_ns = start.doubt_ns;
    }
    jobs->awaits_period = false;
    jobs->next_due_ns = add_or_unbounded(due_ns, release.period_ns);
    release.may_be_queued = jobs->doubt_ns != NO_TIME;
    jobs_push(tracker, thread, release);
    if (thread->activity == ACTIVITY_RUNNING)
        jobs_start(thread, tracker->now_ns);
}

/* The thread turns out to be in a periodic job, which may have been open since before the trace. */
static void doubt_first_job(struct thread *thread)
{
    struct job_queue *jobs = &thread->jobs;
    int64_t since_ns = thread->is_seen_from_creation ? jobs->unproven_ns : thread->span->start_ns;
    if (!jobs->is_periodic && since_ns != NO_TIME && jobs->doubt_ns == NO_TIME &&
        (jobs->unproven_ns != NO_TIME || jobs->count == 0))
        jobs->doubt_ns = since_ns;
}

void track_period_wait(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, PERIOD_WAIT_TID, PERIOD_WAIT_COMM);
    if (!thread || thread->id == 0)
        return;
    doubt_first_job(thread);
    thread->jobs.marks_period_waits = thread->jobs.is_periodic = true;
    thread->jobs.finished_ns = tracker->now_ns;
    thread->jobs.awaits_period = !is_out_of_sight(tracker, thread);
    jobs_end(tracker, thread, MIN(thread->jobs.count, 1), EXTENT_WHOLE, tracker->now_ns);
    jobs_start(thread, tracker->now_ns);
}

void track_period_cancel(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, PERIOD_CANCEL_TID, PERIOD_CANCEL_COMM);
    if (!thread || !thread->jobs.is_periodic)
        return;
    jobs_end(tracker, thread, thread->jobs.count, EXTENT_WHOLE, tracker->now_ns);
    jobs_resolve_doubt(tracker, thread, tracker->now_ns);
    thread->jobs.is_periodic = false;
}

void track_period_miss(struct tracker *tracker)
{
    struct thread *thread = thread_find(tracker, PERIOD_MISS_TID, PERIOD_MISS_COMM);
    if (!thread)
        return;
    doubt_first_job(thread);
    thread->jobs.missed_ns = tracker->now_ns;
    if (thread->jobs.clues)
        period_waits_miss(thread);
    if (is_shown(thread->cpu) ||
        (thread->jobs.count > 0 && thread->scheduling.shown_ns > thread->jobs.releases->time_ns))
        NOTIFY(tracker, period_miss, thread, tracker->now_ns);
}
